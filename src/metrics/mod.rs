//! Figures for monitoring.
//!
//! `gauges` names them, and `figures` computes them from a study or from what `watch` has counted.
//! `publisher` sends them to a Prometheus textfile, to Spark's `sinks` and to the HTTP `endpoint`, which
//! also serves a service's `health`.

mod endpoint;
pub mod figures;
mod gauges;
pub mod health;
pub mod publisher;
mod sinks;
