//! The one door to the machine: its processes, mounts, listeners and clocks, and the files that
//! evidence is read from. Everything above it can run on a fake as well as on Linux.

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
