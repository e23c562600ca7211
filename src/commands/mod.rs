//! One module for each command, which computes and renders its own result. Each has a `run` that takes its
//! options and a `Round`. The types that derive `Serialize` are the public JSON.

pub mod check;
pub mod clean;
pub mod demo;
pub mod doctor;
pub mod du;
pub mod explain;
pub mod logs;
pub mod metrics;
pub mod report;
pub mod run;
pub mod scan;
pub mod top;
pub mod watch;
