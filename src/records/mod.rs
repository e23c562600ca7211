//! The formats that sparkdirs stores: the journal, the events and saved scans. Each has its writer beside
//! its only reader.

pub mod events;
pub mod journal;
pub mod lines;
pub mod objects;
pub mod record;
pub mod scans;
