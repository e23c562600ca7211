//! Finds a JVM's own directories by their births.
//!
//! A JVM makes one directory of a kind in each local directory, at a moment that its threads give away.
//! If that directory is there, then the JVM owns no other of that kind beside it. If it is missing, it
//! may have been moved, restored or made again, and any younger one may be it.

use super::candidate::Candidate;
use crate::model::{FileId, NamedBy, NeighbourDir, Time};
use crate::verdict::premise::Premise;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::RangeInclusive;

/// The directories that one JVM made at one moment, one in each of its local directories.
struct ExpectedDirs<'a> {
    candidate: &'a Candidate,
    /// For each folder, the positions of the directories in it that fit.
    fitting_dirs: BTreeMap<FileId, BTreeSet<usize>>,
}

/// For each candidate, and for each of its `spans`, the folders in which its own directory is found. `dirs` are
/// the directories of one kind, each with the time that dates it.
pub fn folders_with_own(
    candidates: &[Candidate],
    spans: impl Fn(&Candidate) -> Vec<RangeInclusive<Time>>,
    mut dirs: Vec<(Time, &NeighbourDir)>,
) -> Vec<Vec<HashSet<FileId>>> {
    dirs.sort_by_key(|(time, _)| *time);
    let expected_of = |candidate| {
        spans(candidate)
            .iter()
            .map(|span| ExpectedDirs::new(candidate, span, &dirs))
            .collect()
    };
    let all_expected: Vec<Vec<ExpectedDirs>> = candidates.iter().map(expected_of).collect();
    let folders_of = |expected: &ExpectedDirs| {
        let folders = expected.fitting_dirs.keys().copied();
        folders
            .filter(|folder| {
                expected.candidate.has_one_local_dir_in(*folder)
                    && Premise::OwnIsNoRivals
                        .holds(expected.has_enough(*folder, all_expected.iter().flatten()))
            })
            .collect()
    };
    all_expected
        .iter()
        .map(|own| own.iter().map(folders_of).collect())
        .collect()
}

impl<'a> ExpectedDirs<'a> {
    fn new(
        candidate: &'a Candidate,
        span: &RangeInclusive<Time>,
        dirs: &[(Time, &NeighbourDir)],
    ) -> Self {
        let mut fitting_dirs: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for births in candidate.clock_step.unwrap_or_default().likely(span) {
            let first = dirs.partition_point(|(time, _)| time < births.start());
            let fitting = dirs
                .iter()
                .enumerate()
                .skip(first)
                .take_while(|(_, (time, _))| time <= births.end());
            for (position, (_, dir)) in
                fitting.filter(|(_, (_, dir))| candidate.may_own_locally(dir.uid))
            {
                fitting_dirs.entry(dir.within).or_default().insert(position);
            }
        }
        Self {
            candidate,
            fitting_dirs,
        }
    }

    /// The directories in `folder` that fit, unless a variable sends its JVM to other folders.
    fn fitting_dirs_as_rival(&self, folder: FileId) -> Option<&BTreeSet<usize>> {
        let named = self
            .candidate
            .jvm
            .local_dirs
            .as_ref()
            .filter(|named| named.named_by == NamedBy::Variable);
        if named.is_some_and(|named| !named.dirs.contains(&folder)) {
            None
        } else {
            self.fitting_dirs.get(&folder)
        }
    }

    /// Whether `folder` has a fitting directory for each JVM that competes for these. JVMs that started
    /// together fit the same directories, and with too few, the one that was found may be another's.
    fn has_enough<'c>(
        &self,
        folder: FileId,
        all: impl Iterator<Item = &'c ExpectedDirs<'c>>,
    ) -> bool {
        let Some(own) = self.fitting_dirs_as_rival(folder) else {
            return false;
        };
        let rivals: Vec<_> = all
            .filter_map(|expected| expected.fitting_dirs_as_rival(folder))
            .filter(|theirs| !theirs.is_disjoint(own))
            .collect();
        let pool: BTreeSet<_> = rivals.iter().copied().flatten().collect();
        pool.len() >= rivals.len()
    }
}
