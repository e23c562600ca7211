//! The formats that sparkdirs stores: the journal, the events and saved scans. Each has its writer beside
//! its only reader.

pub mod events;
pub mod files;
pub mod first_release;
pub mod journal;
pub mod objects;
pub mod record;
pub mod scans;
