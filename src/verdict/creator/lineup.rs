//! All the suspects, each with its own directories looked for once.

use super::accounting::folders_with_own;
use super::own_records;
use super::suspect::Suspect;
use crate::model::{Facts, FileId, Neighbours, Processes, Sighting, Time};
use crate::spark::ids::DirName;
use crate::spark::kinds::Kind;
use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use std::sync::Arc;

pub struct Lineup {
    pub suspects: Vec<Suspect>,
    pub neighbours: Arc<Neighbours>,
    /// Those that hold a directory which is dated before its own birth.
    pub restored_folders: HashSet<FileId>,
    by_id: HashMap<FileId, usize>,
    by_name: HashMap<DirName, usize>,
}

impl Lineup {
    pub fn new(facts: &Facts, processes: &Processes) -> Self {
        let dirs = facts.neighbours.dirs.iter().enumerate();
        let mut lineup = Self {
            suspects: Vec::new(),
            neighbours: facts.neighbours.clone(),
            restored_folders: (facts.neighbours.dirs.iter())
                .filter(|dir| dir.is_restored)
                .map(|dir| dir.within)
                .collect(),
            by_id: dirs
                .clone()
                .map(|(position, dir)| (dir.id, position))
                .collect(),
            by_name: dirs
                .map(|(position, dir)| (dir.name.clone(), position))
                .collect(),
        };
        let mut suspects: Vec<_> = processes
            .jvms
            .iter()
            .map(|jvm| Suspect::new(jvm, &processes.jvms, &facts.gaps))
            .collect();
        for suspect in &mut suspects {
            suspect.heirs = lineup.heirs_of(suspect);
            suspect.used_roots = lineup.roots_used_by(suspect);
            suspect.own_records =
                own_records::of(suspect, &facts.records, |name| lineup.unmoved(name));
        }
        find_own_directories(&mut suspects, &facts.neighbours);
        lineup.suspects = suspects;
        lineup
    }

    /// In a folder where every block directory that was born with its context is another's, `chown` may have run.
    fn heirs_of(&self, suspect: &Suspect) -> Vec<u32> {
        let Some(span) = suspect.contexts.span() else {
            return Vec::new();
        };
        let born_with_it = self.born_during(suspect.step.unwrap_or_default().widen(span));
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

    fn roots_used_by(&self, suspect: &Suspect) -> Vec<Sighting> {
        let spans = suspect.contexts.root_spans();
        let roots = self.neighbours.dirs.iter();
        roots
            .filter(|root| suspect.has_user_files_in(root, &spans))
            .cloned()
            .collect()
    }

    pub fn with_id(&self, id: FileId) -> Option<&Sighting> {
        self.by_id
            .get(&id)
            .map(|position| &self.neighbours.dirs[*position])
    }

    pub fn named(&self, name: &str) -> Option<&Sighting> {
        self.by_name
            .get(name)
            .map(|position| &self.neighbours.dirs[*position])
    }

    /// One that a link stands for was born when it was moved, so its birth dates nothing.
    fn unmoved(&self, name: &str) -> Option<&Sighting> {
        self.named(name)
            .filter(|dir| !self.neighbours.has_link_to(dir))
    }

    /// Oldest first.
    pub fn born_during(&self, births: RangeInclusive<Time>) -> &[Sighting] {
        let dirs = &self.neighbours.dirs[..];
        let dirs = &dirs[..dirs.partition_point(|dir| dir.birth <= Some(*births.end()))];
        &dirs[dirs.partition_point(|dir| dir.birth < Some(*births.start()))..]
    }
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
