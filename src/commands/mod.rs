//! One module for each command, which computes and renders its own result. Each has a `run` that takes
//! its options and the settings. The JSON types in the `report` files are the public interface.

mod blockage;
pub mod check;
pub mod clean;
pub mod console;
mod creations;
pub mod demo;
pub mod doctor;
pub mod du;
pub mod events;
pub mod explain;
mod fate;
pub mod filter;
pub mod goal;
mod growth;
mod history;
mod ledger;
mod line_files;
pub mod logs;
pub mod metrics;
pub mod parsed;
mod parts;
pub mod render;
pub mod report;
pub mod run;
pub mod scan;
pub mod status;
pub mod steps;
mod story;
pub mod top;
mod troubles;
pub mod watch;
pub mod watchdog;
