//! Builds a candidate for each live JVM, and looks for its own directories once.

use super::candidate::Candidate;
use super::neighbour_index::NeighbourIndex;
use super::own_dirs::folders_with_own;
use super::own_records;
use crate::model::{Facts, FileId, NeighbourDir, Neighbours, Processes, Time};
use crate::spark::kinds::Kind;
use std::collections::HashSet;

pub fn all(facts: &Facts, processes: &Processes, neighbours: &NeighbourIndex) -> Vec<Candidate> {
    let mut candidates: Vec<_> = processes
        .jvms
        .iter()
        .map(|jvm| Candidate::new(jvm, &processes.jvms, &facts.gaps))
        .collect();
    for candidate in &mut candidates {
        candidate.chowned_uids = chowned_uids_of(candidate, neighbours);
        candidate.used_main_dirs = main_dirs_used_by(candidate, neighbours);
        candidate.own_records =
            own_records::of(candidate, &facts.records, |name| neighbours.unmoved(name));
    }
    find_own_directories(&mut candidates, &neighbours.all);
    candidates
}

/// The accounts that `chown` may have given its directories to. They own the block directories that were born
/// with its context, in a folder where none of those can be its own.
fn chowned_uids_of(candidate: &Candidate, neighbours: &NeighbourIndex) -> Vec<u32> {
    let Some(span) = candidate.contexts.span() else {
        return Vec::new();
    };
    let born_with_it = neighbours.born_during(candidate.clock_step.unwrap_or_default().widen(span));
    let block_dirs = born_with_it.iter().filter(|dir| dir.kind.holds_blocks());
    let (own, others): (Vec<_>, Vec<_>) =
        block_dirs.partition(|dir| candidate.may_own_locally(dir.uid));
    let may_have_been_its = |dir: &&NeighbourDir| !own.iter().any(|own| own.within == dir.within);
    others
        .into_iter()
        .filter(may_have_been_its)
        .map(|dir| dir.uid)
        .collect()
}

/// The `spark-*` that were given a `userFiles-*` as one of its running contexts started.
fn main_dirs_used_by(candidate: &Candidate, neighbours: &NeighbourIndex) -> Vec<NeighbourDir> {
    let spans = candidate.contexts.user_files_spans();
    let main_dirs = neighbours.all.dirs.iter();
    main_dirs
        .filter(|main_dir| candidate.has_user_files_in(main_dir, &spans))
        .cloned()
        .collect()
}

/// Fills in [`Candidate::own_found_in`] for each candidate whose directories can be dated.
fn find_own_directories(candidates: &mut [Candidate], neighbours: &Neighbours) {
    let dated = |date: fn(&NeighbourDir) -> Option<Time>| {
        neighbours
            .dirs
            .iter()
            .filter(|dir| !neighbours.has_link_to(dir))
            .filter_map(|dir| Some((date(dir)?, dir)))
            .collect()
    };
    let block_dirs = dated(|dir| {
        if dir.kind.holds_blocks() {
            dir.birth
        } else {
            None
        }
    });
    let block_dirs = folders_with_own(
        candidates,
        |candidate| candidate.contexts.block_dir_spans(),
        block_dirs,
    );
    let main_dirs = folders_with_own(
        candidates,
        |candidate| candidate.contexts.user_files_spans(),
        dated(date_as_a_drivers_main_dir),
    );
    let artifacts = dated(|dir| {
        if dir.kind == Kind::Artifacts {
            dir.birth
        } else {
            None
        }
    });
    let artifacts = folders_with_own(
        candidates,
        |candidate| candidate.contexts.artifact_spans(),
        artifacts,
    );
    for (((candidate, block_dirs), main_dirs), artifacts) in candidates
        .iter_mut()
        .zip(block_dirs)
        .zip(main_dirs)
        .zip(artifacts)
    {
        if candidate.can_date_own_dirs() {
            candidate.own_found_in.block_dirs = for_every_context(block_dirs);
            candidate.own_found_in.main_dirs = for_every_context(main_dirs);
        }
        // Not every `Cleaner` thread is Spark's, so one with a directory is enough.
        if candidate.is_observable()
            && candidate.clock_step.is_some()
            && candidate.contexts.has_readable_threads()
        {
            candidate.own_found_in.artifacts = artifacts.into_iter().flatten().collect();
        }
    }
}

/// The time by which to match a `spark-*` to a driver's context, if it can be a driver's main directory. That
/// outlives its contexts, so it is dated by the `userFiles-*` of the running one. Only one of a driver's main
/// directories has that, and the others are dated by their own births.
fn date_as_a_drivers_main_dir(dir: &NeighbourDir) -> Option<Time> {
    let top = dir.top.as_ref()?;
    match top.user_files.iter().copied().max() {
        Some(newest) => newest,
        None if dir.is_private && !top.has_executor_dir => dir.birth,
        None => None,
    }
}

/// The folders that are in every context's set.
fn for_every_context(folders: Vec<HashSet<FileId>>) -> HashSet<FileId> {
    folders
        .into_iter()
        .reduce(|common, next| &common & &next)
        .unwrap_or_default()
}
