//! The ways in which a sampler can divide each directory's bytes.

use crate::model::{Contents, Dataset};
use crate::spark::block::FileKind;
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

/// The directory as a whole.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Whole;

impl Division for Whole {
    const NEEDS_DATASETS: bool = false;

    fn sizes(contents: &Contents) -> Vec<(Self, u64)> {
        vec![(Self, contents.total().bytes)]
    }

    fn of_file(_: FileKind, _: Option<Dataset>) -> Self {
        Self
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
