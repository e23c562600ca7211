//! Figures for monitoring: the gauges, and the textfile, sinks and endpoint that they are published to.

pub mod endpoint;
pub mod figures;
pub mod gauges;
pub mod publisher;
pub mod sinks;
