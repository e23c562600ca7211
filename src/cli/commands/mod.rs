//! Each command's own arguments, and how they become its options.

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
