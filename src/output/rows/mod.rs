//! The rows that describe a study, as data. `scan` prints them all, and other commands take what they need.

pub mod amount;
pub mod applications;
pub mod directories;
pub mod filesystems;
pub mod pods;
pub mod selection;
pub mod whose;
