//! The journal of `--journal`: one JSON line for each action of a `clean`.
//!
//! `line` is the format that `writer` appends. `reader` parses a line of any release, and `log` searches the
//! files for removals.

pub mod line;
pub mod log;
pub mod reader;
pub mod writer;
