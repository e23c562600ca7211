//! The file of `--events`: one JSON line for each thing that `watch` sees happen.
//!
//! `event`, `guard`, `history` and `shortage` are the format that `writer` appends, and `rotation` keeps the file
//! to a size. `reader` parses a line of any release, `log` searches the files, and `words` puts an event into a sentence.

pub mod event;
pub mod guard;
pub mod history;
pub mod log;
pub mod reader;
mod rotation;
pub mod shortage;
mod words;
pub mod writer;
