//! The guard, on real processes and small disks. What needs a real JVM or a listening port is in `tests/cluster`.

mod culprits;
mod settings;
mod steps;
mod wrong_jobs;
