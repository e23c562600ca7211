//! Explains Apache Spark's scratch directories, and deletes the ones that it can prove are dead.
//!
//! The public interface is the command line and its JSON. `docs/architecture.md` maps the code.

mod cli;
mod commands;
mod evidence;
mod fs;
mod host;
mod inventory;
mod model;
mod named;
mod output;
mod reclaim;
#[cfg(test)]
mod simulator;
mod spark;
mod study;
#[cfg(test)]
mod testing;
mod verdict;

pub use cli::run;
