//! What `top` and `watch` remember of folders between two walks, so that the next costs little.
//!
//! Only figures rest on it. A removal has a walk of its own, with no memory.

use super::preallocation::Preallocations;
use super::sum::Sum;
use crate::fs::lock;
use crate::model::{Contents, Dataset, Dated, FileId, Flaw, Tally, Time};
use crate::spark::block::FileKind;
use std::collections::HashMap;
use std::ffi::CString;
use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// After this many seconds a folder is read whole again, in case something has changed a finished file.
/// Each draws its own span, so that they do not all fall due together.
const LIFE_SPANS: Range<u64> = 300..600;
/// The most bytes that are remembered. Further folders are read whole each time.
const LIMIT: usize = 32 << 20;
/// Roughly what a folder takes besides its lists.
const BYTES_PER_FOLDER: usize = 640;

#[derive(Debug, Default)]
pub struct Memory {
    folders: Mutex<RememberedFolders>,
    pub preallocations: Preallocations,
}

#[derive(Debug, Default)]
struct RememberedFolders {
    by_id: HashMap<FileId, Arc<RememberedFolder>>,
    bytes: usize,
}

/// What is remembered of one folder, which has no folder in it.
#[derive(Clone, Debug)]
pub struct RememberedFolder {
    /// Its ctime when it was listed. While that stays, it has the same names. `None` if it was changing as it
    /// was read.
    pub ctime: Option<Time>,
    /// What its finished files add up to.
    pub finished: FinishedTotals,
    /// Their inodes, sorted.
    pub inodes: Vec<u64>,
    /// The first and the last of those, which mostly spares a look at the rest.
    span: (u64, u64),
    /// The sum of their names' hashes, which tells when an inode has gone to another file.
    pub names_hash: u64,
    /// The files that may still change.
    pub unfinished: Vec<CString>,
    expires: Instant,
}

/// The part of a [`Sum`] that finished files can have. Most of a refresh is spent in fetching these.
#[derive(Clone, Debug, Default)]
pub struct FinishedTotals {
    by_kind: Vec<(FileKind, Tally)>,
    by_dataset: Vec<(Dataset, Dated)>,
    newest: Time,
    newest_file: Time,
    last_block_read: Time,
    has_worker_files: bool,
    flaw: Option<Flaw>,
}

impl FinishedTotals {
    pub fn of(sum: Sum) -> Self {
        Self {
            by_kind: Contents::kinds_present(&sum.by_kind),
            by_dataset: sum.by_dataset.into_iter().collect(),
            newest: sum.contents.newest,
            newest_file: sum.contents.newest_file,
            last_block_read: sum.contents.last_block_read,
            has_worker_files: sum.contents.has_worker_files,
            flaw: sum.contents.flaw,
        }
    }

    pub fn add_to(&self, sum: &mut Sum) {
        let contents = &mut sum.contents;
        for (kind, tally) in &self.by_kind {
            sum.by_kind[*kind as usize] += *tally;
            contents.unshared_bytes += tally.bytes;
        }
        for (dataset, share) in &self.by_dataset {
            *sum.by_dataset.entry(*dataset).or_default() += *share;
        }
        contents.newest = contents.newest.max(self.newest);
        contents.newest_file = contents.newest_file.max(self.newest_file);
        contents.last_block_read = contents.last_block_read.max(self.last_block_read);
        contents.has_worker_files |= self.has_worker_files;
        if contents.flaw.is_none() {
            contents.flaw.clone_from(&self.flaw);
        }
    }
}

impl RememberedFolder {
    pub fn new() -> Self {
        Self {
            ctime: None,
            finished: FinishedTotals::default(),
            inodes: Vec::new(),
            span: (0, 0),
            names_hash: 0,
            unfinished: Vec::new(),
            expires: Instant::now() + Duration::from_secs(fastrand::u64(LIFE_SPANS)),
        }
    }

    pub fn sort_inodes(&mut self) {
        self.inodes.sort_unstable();
        self.inodes.shrink_to_fit();
        let ends = self.inodes.first().zip(self.inodes.last());
        self.span = ends.map_or((0, 0), |(first, last)| (*first, *last));
    }

    /// One of its finished files that is among `held`, which are sorted and on its device.
    pub fn held_among(&self, held: &[FileId]) -> Option<FileId> {
        let (first, last) = self.span;
        let from_first = held[held.partition_point(|id| id.ino < first)..].iter();
        let mut in_range = from_first.take_while(|id| id.ino <= last);
        in_range
            .find(|id| self.inodes.binary_search(&id.ino).is_ok())
            .copied()
    }

    fn bytes(&self) -> usize {
        BYTES_PER_FOLDER + 8 * self.inodes.len() + 96 * self.unfinished.len()
    }
}

impl Memory {
    pub(super) fn get(&self, id: FileId) -> Option<Arc<RememberedFolder>> {
        lock(&self.folders).by_id.get(&id).cloned()
    }

    /// Replaces what is remembered of a folder. `None` forgets it, and so does a lack of room.
    pub(super) fn set(&self, id: FileId, folder: Option<RememberedFolder>) {
        let mut folders = lock(&self.folders);
        if let Some(old) = folders.by_id.remove(&id) {
            folders.bytes -= old.bytes();
        }
        if let Some(folder) = folder.filter(|folder| folders.bytes + folder.bytes() <= LIMIT) {
            folders.bytes += folder.bytes();
            folders.by_id.insert(id, folder.into());
        }
    }

    /// Forgets the folders whose time is up. Nothing else drops one that has been deleted.
    pub(super) fn forget_the_expired(&self) {
        let (mut folders, now) = (lock(&self.folders), Instant::now());
        let expired = folders.by_id.extract_if(|_, folder| folder.expires <= now);
        let freed: usize = expired.map(|(_, folder)| folder.bytes()).sum();
        folders.bytes -= freed;
    }
}
