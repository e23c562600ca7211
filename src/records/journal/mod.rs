//! `--journal`: one JSON line for each action of a `clean`.

pub mod line;
pub mod log;
pub mod reader;
pub mod writer;
