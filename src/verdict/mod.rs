//! Facts to verdicts. Every decision that frees data is in this folder, and it does no I/O.
//!
//! > orphan = no hold, no relevant gap, and a proof for the creator and for the shuffle service.
//!
//! Read it in this order:
//!
//! - [`judge`] puts the answers together, and is the only place that asks for a [`Proof`]. A [`ruling`] of
//!   orphan cannot be made without both of its grounds.
//! - [`holds`], [`keepers`], [`copies`] and [`python`] are the reasons to keep that were observed, and
//!   [`sight`] and [`gaps`] are what we could not observe. No proof overrides any of them.
//! - [`creator`] proves that no live JVM made the directory. A stamp, which [`witness`] reads, spares it
//!   every inference.
//! - [`service`] proves that no shuffle service needs it, often because its [`application`] ended.
//! - [`leftover`] does both for what is not Spark's own scratch.
//! - [`age`] makes what is dead wait, and [`proof`] says what a removal may then take.
//! - [`marks`] is what a later run must be told.
//!
//! Each step of a proof is a [`Rule`], and each condition that one rests on is a [`premise::Premise`]. The
//! simulator drops the premises one at a time, and must then find live data that is lost.

// A new reason, kind or role must not compile until someone has decided what it means here.
#![deny(clippy::wildcard_enum_match_arm)]
// A `Keep` is as usual an answer as a `Ground`, so boxing it would only add an allocation.
#![expect(clippy::result_large_err)]

mod age;
mod application;
mod case;
mod copies;
mod copy_signs;
mod creator;
mod docket;
mod finding;
mod gaps;
mod holds;
mod judge;
mod keepers;
mod known_places;
mod launchers;
mod leftover;
mod marks;
pub mod premise;
mod proof;
mod python;
mod rule;
mod ruling;
mod service;
mod services;
mod sight;
mod trust;
mod witness;
mod wordings;

pub use application::manager_of;
pub use case::Clock;
pub use creator::Likelihood;
pub use docket::logs_of;
pub use judge::{Judge, SecondLook};
pub use marks::is_the_only_protection;
pub use proof::{Proof, Scope, shelf_life};
pub use rule::Rule;
pub use sight::is_local_filesystem;
pub use trust::trusts_account;
pub use witness::{is_a_spark_jvm, is_maker_alive, stamp_for};
