//! Facts to verdicts. Every decision that frees data is in this folder, and it does no I/O.
//!
//! > orphan = no hold, no relevant gap, and a proof for the maker and for the shuffle service.
//!
//! Read it in this order:
//!
//! - [`judge`] puts the answers together, and is the only place that asks for a [`Proof`]. A [`decision`] of
//!   orphan cannot be made without both of its grounds, and [`related`] can only lower it.
//! - [`holds`], [`kept_for_later`], [`copies`] and [`python`] are the reasons to keep that were observed, and
//!   [`visibility`] and [`gaps`] are what we could not observe. No proof overrides any of them.
//! - [`maker`] proves that no live JVM made the directory. Where there is a stamp, [`stamps`] names the maker,
//!   and nothing needs to be inferred.
//! - [`service`] proves that no shuffle service needs it, often because its [`application`] ended.
//! - [`leftover`] does both for what is not Spark's own scratch.
//! - [`age`] makes a dead directory wait, and [`proof`] says what a removal may then take.
//! - [`marks`] says what to write on a folder for later runs.
//!
//! Each step of a proof is a [`Rule`], and each condition that one rests on is a [`premise::Premise`]. The
//! simulator drops the premises one at a time, and must then find live data that is lost.

// A new reason, kind or role must not compile until someone has decided what it means here.
#![deny(clippy::wildcard_enum_match_arm)]
// A `Keep` is as usual an answer as a `Ground`, so boxing it would only add an allocation.
#![expect(clippy::result_large_err)]

mod age;
mod application;
mod copies;
mod copy_signs;
mod decision;
mod finding;
mod gaps;
mod holds;
mod input;
mod judge;
mod kept_for_later;
mod known_places;
mod launchers;
mod leftover;
mod maker;
mod marks;
pub mod premise;
mod proof;
mod python;
mod related;
mod rule;
mod running_services;
mod service;
mod shared_reasons;
mod stamps;
mod trust;
mod visibility;

pub use application::{listed_as_running, manager_of, word_of_its_end};
pub use input::Clock;
pub use judge::{Judge, RemovalWalk};
pub use maker::Likelihood;
pub use marks::is_the_only_protection;
pub use proof::{Proof, Scope, max_evidence_age};
pub use related::logs_of;
pub use rule::Rule;
pub use stamps::{is_a_spark_jvm, is_maker_alive, stamp_for};
pub use trust::trusts_account;
pub use visibility::is_local_filesystem;
