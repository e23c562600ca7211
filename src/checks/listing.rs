//! Reads the block directories, groups them by executor, and has each group checked.

use super::blocks::BlockDir;
use super::checksum;
use super::executor::{ExecutorDirs, RecordedDirs};
use super::grouping::infer_groups;
use super::outcome::CheckOutcome;
use super::selection::Selection;
use crate::fs::Pulse;
use crate::inventory::{Inventory, Walker};
use crate::model::{Entry, Facts};
use crate::spark::kinds::Kind;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The block directories to check, with all that it takes to check them on another thread.
pub struct BlockDirListing {
    inventory: Arc<Inventory>,
    walker: Arc<Walker>,
    /// Each block directory's index, and what a database or log says of it.
    dirs: Vec<(usize, Option<RecordedDirs>)>,
}

fn record(facts: &Facts, entry: &Entry) -> Option<RecordedDirs> {
    let registered = facts
        .records
        .registrations_of(entry.name())
        .iter()
        .map(|known| (known.block_dirs.to_vec(), Some(known.sub_dirs)));
    let logged = facts
        .records
        .origins_of(entry.name())
        .iter()
        .map(|origin| (origin.start.block_dirs.clone(), None));
    registered.chain(logged).find(|(names, sub_dirs)| {
        *sub_dirs != Some(0) && names.iter().any(|name| &**name == entry.name())
    })
}

impl BlockDirListing {
    pub fn of(selection: &Selection) -> Self {
        let study = selection.study;
        let with_blocks = selection
            .entries()
            .filter(|(_, entry)| entry.kind.holds_blocks() || entry.kind == Kind::MergeManager);
        let dirs = with_blocks
            .map(|(index, entry)| (index, record(&study.evidence.facts, entry)))
            .collect();
        Self {
            inventory: study.inventory.clone(),
            walker: study.walker.clone(),
            dirs,
        }
    }

    pub fn examine(&self, deep: bool, pulse: &Pulse) -> CheckOutcome {
        let read = |(index, _): &(usize, _)| {
            BlockDir::read(&self.inventory.entries[*index], &self.walker.held, pulse)
        };
        let dirs: Vec<_> = self.dirs.par_iter().map(read).collect();
        let (mut recorded, mut loose) = (BTreeMap::<&RecordedDirs, Vec<_>>::new(), Vec::new());
        for (dir, (_, record)) in dirs.iter().zip(&self.dirs) {
            let group = record
                .as_ref()
                .map(|record| recorded.entry(record).or_default());
            // A second directory of the same name is a copy.
            match group.filter(|group| {
                group
                    .iter()
                    .all(|other: &&BlockDir| other.entry.name() != dir.entry.name())
            }) {
                Some(group) => group.push(dir),
                None => loose.push(dir),
            }
        }
        let mut executors: Vec<_> = recorded
            .into_par_iter()
            .map(|(record, dirs)| ExecutorDirs::recorded(dirs, record))
            .collect();
        executors.extend(infer_groups(&loose, pulse));
        let mut checked = CheckOutcome::default();
        checked
            .problems
            .extend(dirs.iter().flat_map(|dir| dir.problems.iter().cloned()));
        let examined = executors.par_iter().map(|executor| {
            let (mut checked, outputs) = executor.examine();
            checked.absorb(if deep {
                checksum::verify(executor, &outputs, pulse)
            } else {
                CheckOutcome::default()
            });
            checked
        });
        examined
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|one| checked.absorb(one));
        checked
    }
}
