//! Reads the machine: its processes, mounts, listeners and clocks, and the files that evidence comes from.
//!
//! Evidence is read through the [`Host`] trait, so it can be gathered from a fake as well as from [`Linux`].
//! [`Audited`] wraps a host to record failed reads, and [`Guarded`] to survive hangs.
//!
//! Code that needs no fake goes round the trait. The inventory uses [`Linux`] and descriptors directly, and
//! `watch` and `run` also use [`Glance`] and [`Notices`].

mod audited;
#[cfg(test)]
pub mod fake;
mod guarded;
pub mod interface;
mod linux;
mod process;

pub use audited::{Audited, Failure, FailureKind};
pub use guarded::Guarded;
pub use interface::{FileReader, Host, OpenFile, ProcessTable, is_gone};
pub use linux::{DirKey, Glance, Linux, Notice, Notices, WatchedMount, attributes, end_of};
pub use process::{Connection, Handle, Link, Listener, Process, Thread, ThreadList};
