//! Blocks that files have beyond their ends.
//!
//! XFS doubles the blocks of a file that is being appended to, ahead of its writer, and takes the spare
//! ones back when the disk fills. Sizes count them, as `df` does. Rates must not, or a steady writer would
//! seem to stand still and then leap.

use crate::fs::{Stat, lock};
use crate::model::{Dataset, FileId};
use crate::spark::block::FileKind;
use rustix::fs::CWD;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

/// How many bytes beyond its size any file may have, for its last block and its extent tree.
const ROUNDING: u64 = 64 << 10;
/// The most files that are tracked. The blocks of further ones count as written.
const MOST_FILES: usize = 4096;

/// The blocks that one file has beyond its end.
#[derive(Debug)]
pub struct Preallocation {
    /// The entry that the file counts for, and as what.
    pub entry: FileId,
    pub kind: FileKind,
    pub dataset: Option<Dataset>,
    pub path: PathBuf,
    pub bytes: u64,
}

#[derive(Debug, Default)]
pub struct Preallocations {
    /// Those that the current walk has found. They are keyed by file, since a walk that hangs is started again.
    of_this_walk: Mutex<HashMap<FileId, Preallocation>>,
    of_last_walk: Mutex<Arc<[Preallocation]>>,
}

/// The bytes that a file has beyond its end. It is 0 if they are few, or the file has several links.
#[inline]
pub fn preallocated_bytes(file: &Stat) -> u64 {
    let spare = file.allocated.saturating_sub(file.size);
    if spare > ROUNDING && file.links == 1 {
        spare
    } else {
        0
    }
}

impl Preallocations {
    pub(super) fn note(&self, file: FileId, preallocation: Preallocation) {
        let mut noted = lock(&self.of_this_walk);
        if noted.len() < MOST_FILES {
            noted.insert(file, preallocation);
        }
    }

    pub(super) fn end_walk(&self) {
        let noted = std::mem::take(&mut *lock(&self.of_this_walk));
        *lock(&self.of_last_walk) = noted.into_values().collect();
    }

    pub fn of_last_walk(&self) -> Arc<[Preallocation]> {
        lock(&self.of_last_walk).clone()
    }

    /// The bytes that the last walk's files on `device` have preallocated now. It stats them again, so that the
    /// sum can be set against the free space of this very moment.
    pub fn bytes_now(&self, device: u64) -> u64 {
        let preallocations = self.of_last_walk();
        let here = preallocations
            .iter()
            .filter(|preallocation| preallocation.entry.dev == device);
        let files = here.filter_map(|preallocation| Stat::quick(CWD, &preallocation.path).ok());
        files.map(|file| preallocated_bytes(&file)).sum()
    }
}
