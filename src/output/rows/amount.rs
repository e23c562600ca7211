//! Directories, files and bytes, added up.

use crate::model::{Entry, Verdict};
use crate::named::Named;
use serde::Serialize;
use std::collections::BTreeMap;

/// A count of directories, with their files and bytes. Each byte counts once.
#[derive(Clone, Copy, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct DirTally {
    pub directories: u64,
    pub files: u64,
    pub bytes: u64,
}

impl DirTally {
    pub fn add(&mut self, entry: &Entry) {
        let own = entry.own();
        *self = Self {
            directories: self.directories + 1,
            files: self.files + own.files,
            bytes: self.bytes + own.bytes,
        };
    }
}

/// A map with a zero amount for every verdict.
pub fn zero_by_verdict() -> BTreeMap<Verdict, DirTally> {
    Verdict::ALL
        .iter()
        .map(|verdict| (*verdict, DirTally::default()))
        .collect()
}
