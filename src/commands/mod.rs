//! One module for each command, which computes and renders its own result. Each has a `run` that takes
//! its options and the settings. The JSON types in the `report` files are the public interface.

pub mod check;
pub mod clean;
pub mod demo;
pub mod doctor;
pub mod du;
pub mod events;
pub mod explain;
mod fate;
mod growth;
mod history;
mod line_files;
pub mod logs;
pub mod metrics;
pub mod report;
pub mod run;
pub mod scan;
mod story;
pub mod top;
mod troubles;
pub mod watch;
