//! The formats that sparkdirs stores: the journal, the events and saved scans.
//!
//! Each has a folder with its writer beside its only reader. The readers share the rest: `files` finds
//! rotated files, `objects` cuts a file into JSON objects, `record` tells the formats apart, and
//! `first_release` fills in what old records lack.

pub mod events;
pub mod files;
pub mod first_release;
pub mod journal;
pub mod objects;
pub mod record;
pub mod scans;
