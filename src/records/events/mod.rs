//! The file of `--events`: one JSON line for each thing that `watch` sees happen.
//!
//! `event` and `guard` are the format that `writer` appends. `reader` parses a line of any release, `log` searches the
//! files, and `words` puts an event into a sentence.

pub mod event;
pub mod guard;
pub mod log;
pub mod reader;
mod words;
pub mod writer;
