//! Adds up records as they are read, each once, so that no file stays in memory.
//!
//! [`Collection`] hands each record to its node, and to the sums for its question.

mod collection;
mod deletions;
pub mod leaks;
mod losses;
mod newest;
pub mod node;
pub mod scan_summary;
mod shortages;
mod sizing;
mod trial;
mod usage;

pub use collection::Collection;
