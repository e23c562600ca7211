//! Builds a candidate for each live JVM, and looks for its own directories once.

use super::accounting::folders_with_own;
use super::neighbour_index::NeighbourIndex;
use super::own_records;
use super::suspect::Suspect;
use crate::model::{Facts, FileId, Neighbours, Processes, Sighting, Time};
use crate::spark::kinds::Kind;
use std::collections::HashSet;

pub fn all(facts: &Facts, processes: &Processes, neighbours: &NeighbourIndex) -> Vec<Suspect> {
    let mut suspects: Vec<_> = processes
        .jvms
        .iter()
        .map(|jvm| Suspect::new(jvm, &processes.jvms, &facts.gaps))
        .collect();
    for suspect in &mut suspects {
        suspect.heirs = heirs_of(suspect, neighbours);
        suspect.used_roots = roots_used_by(suspect, neighbours);
        suspect.own_records =
            own_records::of(suspect, &facts.records, |name| neighbours.unmoved(name));
    }
    find_own_directories(&mut suspects, &neighbours.all);
    suspects
}

/// In a folder where every block directory that was born with its context is another's, `chown` may have run.
fn heirs_of(suspect: &Suspect, neighbours: &NeighbourIndex) -> Vec<u32> {
    let Some(span) = suspect.contexts.span() else {
        return Vec::new();
    };
    let born_with_it = neighbours.born_during(suspect.step.unwrap_or_default().widen(span));
    let block_dirs = born_with_it.iter().filter(|dir| dir.kind.holds_blocks());
    let (own, others): (Vec<_>, Vec<_>) =
        block_dirs.partition(|dir| suspect.may_own_locally(dir.uid));
    let may_have_been_its = |dir: &&Sighting| !own.iter().any(|own| own.within == dir.within);
    others
        .into_iter()
        .filter(may_have_been_its)
        .map(|dir| dir.uid)
        .collect()
}

fn roots_used_by(suspect: &Suspect, neighbours: &NeighbourIndex) -> Vec<Sighting> {
    let spans = suspect.contexts.root_spans();
    let roots = neighbours.all.dirs.iter();
    roots
        .filter(|root| suspect.has_user_files_in(root, &spans))
        .cloned()
        .collect()
}

fn find_own_directories(suspects: &mut [Suspect], neighbours: &Neighbours) {
    let dated = |date: fn(&Sighting) -> Option<Time>| {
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
        suspects,
        |suspect| suspect.contexts.block_dir_spans(),
        block_dirs,
    );
    let roots = folders_with_own(
        suspects,
        |suspect| suspect.contexts.root_spans(),
        dated(date_as_a_drivers_root),
    );
    let artifacts = dated(|dir| {
        if dir.kind == Kind::Artifacts {
            dir.birth
        } else {
            None
        }
    });
    let artifacts = folders_with_own(
        suspects,
        |suspect| suspect.contexts.artifact_spans(),
        artifacts,
    );
    for (((suspect, block_dirs), roots), artifacts) in suspects
        .iter_mut()
        .zip(block_dirs)
        .zip(roots)
        .zip(artifacts)
    {
        if suspect.is_accountable() {
            suspect.found.block_dirs = for_every_context(block_dirs);
            suspect.found.roots = for_every_context(roots);
        }
        // Not every `Cleaner` thread is Spark's, so one with a directory is enough.
        if suspect.is_observable() && suspect.step.is_some() && suspect.contexts.is_legible() {
            suspect.found.artifacts = artifacts.into_iter().flatten().collect();
        }
    }
}

/// A root outlives its contexts, so it is dated by the `userFiles-*` of the running one. Only one of a
/// driver's roots has that, and the others are dated by their own births.
fn date_as_a_drivers_root(dir: &Sighting) -> Option<Time> {
    let top = dir.top.as_ref()?;
    match top.user_files.iter().copied().max() {
        Some(newest) => newest,
        None if dir.is_private && !top.has_executor_dir => dir.birth,
        None => None,
    }
}

fn for_every_context(folders: Vec<HashSet<FileId>>) -> HashSet<FileId> {
    folders
        .into_iter()
        .reduce(|common, next| &common & &next)
        .unwrap_or_default()
}
