//! What a walk found in one directory.

use super::{FileId, Time};
use crate::named::Named;
use crate::spark::block::FileKind;
use std::collections::BTreeMap;
use std::ops::AddAssign;
use std::path::PathBuf;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Tally {
    /// Everything but directories.
    pub files: u64,
    /// Allocated bytes.
    pub bytes: u64,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.files += other.files;
        self.bytes += other.bytes;
    }
}

impl std::iter::Sum for Tally {
    fn sum<I: Iterator<Item = Self>>(tallies: I) -> Self {
        let mut total = Self::default();
        tallies.for_each(|tally| total += tally);
        total
    }
}

/// Some files, and the newest change to any of them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dated {
    pub tally: Tally,
    pub newest: Time,
    /// The highest map id in their names, if they are a shuffle's. From Spark 3 on, that is a task's id.
    pub last_task: Option<u64>,
}

impl Dated {
    /// Files that are no shuffle's.
    pub fn new(tally: Tally, newest: Time) -> Self {
        Self {
            tally,
            newest,
            last_task: None,
        }
    }
}

impl AddAssign for Dated {
    fn add_assign(&mut self, other: Self) {
        self.tally += other.tally;
        self.newest = self.newest.max(other.newest);
        self.last_task = self.last_task.max(other.last_task);
    }
}

/// The size from which a file that is not Spark's own is worth naming.
pub const LARGE_FILE: u64 = 256 << 10;

/// Some large files.
#[derive(Clone, Debug)]
pub struct LargeFiles {
    pub all: Dated,
    /// The largest one's size and path.
    pub largest: (u64, PathBuf),
}

impl LargeFiles {
    pub fn add_to(self, sum: &mut Option<Box<Self>>) {
        let Some(sum) = sum else {
            *sum = Some(self.into());
            return;
        };
        sum.all += self.all;
        if self.largest > sum.largest {
            sum.largest = self.largest;
        }
    }
}

/// A file with several names, of which `seen` are in the entry.
#[derive(Clone, Copy, Debug)]
pub struct HardLink {
    pub kind: FileKind,
    pub bytes: u64,
    pub links: u64,
    pub seen: u64,
    /// Its bytes are in this entry's tallies, and so in no other's.
    pub counted: bool,
}

/// One RDD's or one shuffle's blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dataset {
    Rdd(u32),
    Shuffle(u32),
}

#[derive(Clone, Debug, Default)]
pub struct Contents {
    pub by_kind: Vec<(FileKind, Tally)>,
    /// How many directories it has, itself included.
    pub directories: u64,
    /// The files of each RDD and shuffle. Filled only on request, and in order.
    pub by_dataset: Box<[(Dataset, Dated)]>,
    /// The last change to a spill or a temporary file.
    pub newest_spill: Time,
    /// Its logs and heap dumps of [`LARGE_FILE`] or more.
    pub large_logs: Option<Box<LargeFiles>>,
    /// Its other files of that size that are neither Spark's nor archives, such as a job's own temporary files.
    pub large_others: Option<Box<LargeFiles>>,
    /// What a trim would take: spills and uncommitted output, or a sandbox's jars, older than the minimum age.
    pub trimmable: Tally,
    /// The bytes of such files that are still too young for a trim.
    pub young_spill_bytes: u64,
    /// Bytes of files with one name, and of directories: what a removal is sure to free.
    pub unshared_bytes: u64,
    /// The files that have several names, by inode.
    pub hard_links: BTreeMap<u64, HardLink>,
    /// The last change to anything in it.
    pub newest: Time,
    /// The last change to a file in it, and the last read of a block that a shuffle service could serve. A walk
    /// with a memory does not notice a later read.
    pub newest_file: Time,
    pub last_block_read: Time,
    /// The last change to a log or a heap dump in it.
    pub newest_log: Option<Time>,
    /// It has a `pyspark-*` at its top.
    pub has_python_folder: bool,
    /// The first name at the top of a `spark-*` that Spark does not generate.
    pub odd_name: Option<Box<str>>,
    /// It has an output stream or a jar where a Worker's sandbox would.
    pub has_worker_files: bool,
    /// A file or directory in it that a process has open.
    pub held: Option<FileId>,
    pub flaw: Option<Flaw>,
    /// Some of it could not be read, so its size and its age are not known.
    pub is_partial: bool,
    /// This run lacks the rights to read or to empty a directory in it.
    pub is_beyond_our_rights: bool,
}

/// Why a directory's contents cannot be vouched for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Flaw {
    Foreign(PathBuf),
    Excluded(PathBuf),
    Unreadable(String),
    /// A scratch directory that was not there when the roots were listed.
    Unjudged(PathBuf),
}

impl Contents {
    pub fn total(&self) -> Tally {
        self.by_kind.iter().map(|(_, tally)| *tally).sum()
    }

    /// The kinds that occur, from a table with a slot for every kind.
    pub fn kinds_present(table: &[Tally; FileKind::COUNT]) -> Vec<(FileKind, Tally)> {
        let all = FileKind::ALL.iter().copied().zip(table.iter().copied());
        let present = all.filter(|(_, tally)| *tally != Tally::default());
        // Allocate no spare room, because there is one such list for each of a node's directories.
        let mut kinds = Vec::with_capacity(present.clone().count());
        kinds.extend(present);
        kinds
    }
}
