//! `run`: checking a job, giving it a fresh directory, and standing between it and the shell.

mod fresh_directory;
mod with_a_path;
mod wrapping;
