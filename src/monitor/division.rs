//! The ways in which a sampler can divide each directory's bytes.

use crate::model::{Contents, Dataset};
use crate::spark::block::FileKind;
use crate::study::goal::SpaceAmount;
use crate::study::parts::{Part, parts_of};

/// A part of a directory that has a growth rate of its own.
pub trait Division: Copy + Ord {
    /// Whether walks must tally blocks by RDD and shuffle, which costs memory.
    const NEEDS_DATASETS: bool;

    /// Divides a directory's bytes into its parts.
    fn sizes(contents: &Contents) -> Vec<(Self, u64)>;

    /// The part that such a file belongs to.
    fn of_file(kind: FileKind, dataset: Option<Dataset>) -> Self;
}

/// The two things that a disk can run out of. Each is a figure for the directory as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Resource {
    Bytes,
    Inodes,
}

impl Resource {
    pub const BOTH: [Self; 2] = [Self::Bytes, Self::Inodes];

    pub fn of(self, amount: SpaceAmount) -> u64 {
        match self {
            Self::Bytes => amount.bytes,
            Self::Inodes => amount.inodes,
        }
    }

    pub fn amounts_in(contents: &Contents) -> SpaceAmount {
        let total = contents.total();
        SpaceAmount {
            bytes: total.bytes,
            inodes: total.files + contents.directories,
        }
    }
}

impl Division for Resource {
    const NEEDS_DATASETS: bool = false;

    fn sizes(contents: &Contents) -> Vec<(Self, u64)> {
        let amounts = Self::amounts_in(contents);
        Self::BOTH
            .map(|resource| (resource, resource.of(amounts)))
            .into()
    }

    fn of_file(_: FileKind, _: Option<Dataset>) -> Self {
        Self::Bytes
    }
}

impl Division for Part {
    const NEEDS_DATASETS: bool = true;

    fn sizes(contents: &Contents) -> Vec<(Self, u64)> {
        let parts = parts_of(contents).into_iter();
        parts.map(|(part, tally)| (part, tally.bytes)).collect()
    }

    fn of_file(kind: FileKind, dataset: Option<Dataset>) -> Self {
        Self::of(kind, dataset)
    }
}
