//! What `du` is asked to count.

use super::printer::Unit;
use super::report::DuSize;
use crate::fs::du::Measure;
use crate::named::named_enum;
use std::path::PathBuf;

named_enum! {
    Grouping {
        Kind = "kind",
        User = "user",
        App = "app",
        Executor = "executor",
        Rdd = "rdd",
        Shuffle = "shuffle",
        Submitter = "submitter",
    }
}

pub struct Options {
    pub paths: Vec<PathBuf>,
    pub by: Option<Grouping>,
    pub unit: Unit,
    pub measure: Measure,
    pub max_depth: usize,
    pub list_files: bool,
    pub one_file_system: bool,
    pub separate_dirs: bool,
    /// Print how long each group has been unchanged.
    pub age: bool,
    /// End with a grand total.
    pub total: bool,
}

impl Options {
    pub fn counts_inodes(&self) -> bool {
        matches!(self.measure, Measure::Inodes)
    }

    /// Labels `amount` as bytes or as inodes, whichever is being counted.
    pub fn size(&self, amount: u64) -> DuSize {
        if self.counts_inodes() {
            DuSize {
                bytes: None,
                inodes: Some(amount),
            }
        } else {
            DuSize {
                bytes: Some(amount),
                inodes: None,
            }
        }
    }
}
