//! What is to be explained, and where its records are.

use std::path::PathBuf;

pub struct Question {
    /// The path, name, id or error message to explain. `None` stands for the first error in the logs that
    /// were named.
    pub what: Option<PathBuf>,
    pub roots: Vec<PathBuf>,
    pub journal: Option<PathBuf>,
    pub events: Option<PathBuf>,
}
