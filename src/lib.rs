//! Explains Apache Spark's scratch directories, and deletes the ones that it can prove are dead.
//!
//! The public interface is the command line and its JSON. `docs/architecture.md` maps the code.

mod checks;
mod cli;
mod commands;
mod diagnose;
mod evidence;
mod fs;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod guard;
mod host;
mod inventory;
mod metrics;
mod model;
mod monitor;
mod named;
mod output;
mod reclaim;
mod records;
#[cfg(test)]
mod simulator;
mod spark;
mod study;
#[cfg(test)]
mod testing;
mod verdict;

pub use cli::run;

// That feature lets a variable hide processes from a deleter, so no optimised build that ships may have it.
#[cfg(all(feature = "hermetic-tests", not(debug_assertions)))]
compile_error!(
    "`hermetic-tests` is only for tests; to run them optimised, use `--profile simulator`"
);
