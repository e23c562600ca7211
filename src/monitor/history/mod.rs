//! Turns what `watch` measures into the lines of a node's history. It does no I/O.
//!
//! `tenants` says whose each directory is, and adds a walk up into a [`Sample`]. From those, `runs` makes the `usage`
//! lines. From them and the free space, `hours` makes the `watched` lines, and `shortages` the `shortage` lines.

mod hours;
mod runs;
mod shortages;
mod tenants;
#[cfg(test)]
mod tests;

pub use hours::Hours;
pub use runs::Runs;
pub use shortages::{DiskReading, Shortages};
pub use tenants::{Sample, Tenants};
