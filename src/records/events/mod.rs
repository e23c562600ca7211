//! `--events`: one JSON line for each thing that `watch` sees happen.

pub mod event;
pub mod log;
pub mod reader;
pub mod words;
pub mod writer;
