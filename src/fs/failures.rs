//! What went wrong in one tree. However many names failed, the tree is one error.

use crate::model::Problem;
use std::path::{Path, PathBuf};

/// How many names failed, and the first of them.
#[derive(Debug, Default)]
pub struct Failures {
    pub count: usize,
    pub first: Option<Problem>,
}

impl Failures {
    pub fn add(&mut self, path: impl FnOnce() -> PathBuf, message: impl ToString) {
        self.count += 1;
        self.first
            .get_or_insert_with(|| Problem::new(path(), message));
    }

    pub fn merge(&mut self, other: Self) {
        self.count += other.count;
        self.first = self.first.take().or(other.first);
    }

    /// Returns one problem for all failures, if there were any. A single failure keeps its own path. Several
    /// are put down to `tree`, with one as an example.
    pub fn in_one(self, tree: &Path) -> Option<Problem> {
        let first = self.first?;
        if self.count == 1 {
            return Some(first);
        }
        let example = first
            .path
            .strip_prefix(tree)
            .unwrap_or(&first.path)
            .display();
        let message = format!("{} ({example}, and {} more)", first.message, self.count - 1);
        Some(Problem::new(tree, message))
    }
}
