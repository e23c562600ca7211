//! Facts to verdicts. Every decision that frees data is in this folder, and it does no I/O.
//!
//! > orphan = no hold, no relevant gap, and a proof for the creator and for the shuffle service.
//!
//! Read it in this order:
//!
//! - [`judge`] puts the answers together, and is the only place that makes a [`Proof`].
//! - [`holds`] are the reasons to keep that were observed, and [`sight`] and [`gaps`] are what we
//!   could not observe. No proof overrides any of them.
//! - [`creator`] proves that no live JVM made the directory. A stamp, which [`witness`] reads, spares it
//!   every inference.
//! - [`service`] proves that no shuffle service needs it, often because its [`application`] ended.
//! - [`leftover`] does both for what is not Spark's own scratch.
//! - [`lent`] is apart from these. It frees a local directory that `run` made for one job.
//!
//! Each condition that a proof rests on is a [`premise::Premise`]. The simulator drops them one at a
//! time, and must then find live data that is lost.

mod age;
mod application;
mod case;
mod creator;
mod docket;
mod finding;
mod gaps;
mod holds;
mod judge;
mod launchers;
mod leftover;
pub mod lent;
pub mod premise;
mod service;
mod services;
mod sight;
mod trust;
mod unregistered;
mod witness;
mod wordings;

pub use application::manager_of;
pub use case::Clock;
pub use creator::Likelihood;
pub use docket::logs_of;
pub use judge::{Judge, Proof, Scope, SecondLook};
pub use trust::trusts_account;
pub use witness::is_maker_alive;
