//! The guard: keeps a floor of free space on each disk, and ends a runaway before it takes its neighbours down.
//!
//! `measurer` walks the roots, and `register` says which live `job` writes each directory. The rest of the
//! deciding is pure: `history` keeps what grew, `culprit` finds who is filling a disk, and `planner` puts the
//! facts to the `policy`. `duty` starts what that decides, `hands` carry it out, and `announcer` records it.

mod announcer;
mod attempts;
mod charge;
mod culprit;
mod disk;
mod duty;
mod hands;
mod history;
mod job;
mod measurement;
mod measurer;
mod order;
mod planner;
mod policy;
mod register;
mod settings;
#[cfg(test)]
mod simulation;
mod steps;

pub use disk::{DiskState, Floor};
pub use duty::Guard;
pub use measurement::Measurement;
pub use measurer::Measurer;
pub use settings::{GuardSettings, Standing, Step};
pub use steps::Reach;
