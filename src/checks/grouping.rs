//! Guesses which block directories are one executor's, where no log or database says.

use super::blocks::BlockDir;
use super::executor::ExecutorDirs;
use super::shape::MOST_DISKS;
use crate::fs::Pulse;
use crate::model::Entry;
use crate::spark::block::FileKind;
use rayon::prelude::*;
use std::cmp::Reverse;
use std::collections::HashMap;

/// Directories born within this many nanoseconds may be one executor's, since a block manager makes them in
/// one loop.
const BORN_TOGETHER: u64 = 500_000_000;

/// How many directories may claim one map output before it is no clue to any of them.
const MOST_CLAIMANTS: usize = 64;

/// How many of the directories born after it each one is tried with. A few are enough, because an executor's
/// are born one after another.
const NEXT_BORN: usize = 3;

/// How many of its likeliest partners a directory is tried with. Each try costs a search for shapes.
const MOST_TRIES: usize = 8;

impl ExecutorDirs<'_> {
    fn could_join(&self, other: &Self) -> bool {
        let fits = |one: &&BlockDir| {
            other
                .dirs
                .iter()
                .all(|dir| could_be_siblings(one.entry, dir.entry))
        };
        self.dirs.len() + other.dirs.len() <= MOST_DISKS as usize && self.dirs.iter().all(fits)
    }
}

/// Guesses the executors of directories that no log or database names. Two belong together if one has the
/// index of the other's data, or if they were born together, and joining them brings few new violations.
pub fn infer_groups<'a>(dirs: &[&'a BlockDir<'a>], pulse: &Pulse) -> Vec<ExecutorDirs<'a>> {
    let alone = |dir: &&'a BlockDir<'a>| {
        let executor = ExecutorDirs::new(vec![*dir], None);
        Some((executor.examine().0.violations.len(), executor))
    };
    let mut groups: Vec<_> = dirs.par_iter().map(alone).collect();
    let mut group_of: Vec<_> = (0..dirs.len()).collect();
    let mut members: Vec<_> = (0..dirs.len()).map(|dir| vec![dir]).collect();
    let mut failures = vec![0; dirs.len()];
    for (one, other, allowance) in candidate_pairs(dirs) {
        pulse.beat(0);
        if pulse.stopped() {
            break;
        }
        if failures[one].min(failures[other]) >= MOST_TRIES {
            continue;
        }
        let (a, b) = (group_of[one], group_of[other]);
        let (Some((violations_a, first)), Some((violations_b, second)), false) =
            (&groups[a], &groups[b], a == b)
        else {
            continue;
        };
        if !first.could_join(second) {
            continue;
        }
        let joined = ExecutorDirs::new([&first.dirs[..], &second.dirs[..]].concat(), None);
        let violations = joined.examine().0.violations.len();
        if violations <= violations_a + violations_b + allowance {
            (groups[a], groups[b]) = (Some((violations, joined)), None);
            let moved = std::mem::take(&mut members[b]);
            moved.iter().for_each(|dir| group_of[*dir] = a);
            members[a].extend(moved);
        } else {
            failures[one] += 1;
            failures[other] += 1;
        }
    }
    groups
        .into_iter()
        .flatten()
        .map(|(_, executor)| executor)
        .collect()
}

fn could_be_siblings(a: &Entry, b: &Entry) -> bool {
    a.kind.holds_blocks()
        && a.kind == b.kind
        && a.within != b.within
        && a.uid == b.uid
        && a.place.app_id == b.place.app_id
}

/// Pairs of directories, likeliest first, each with how many new violations joining them may bring.
fn candidate_pairs(dirs: &[&BlockDir]) -> Vec<(usize, usize, usize)> {
    let mut indexes: HashMap<(&str, u64), Vec<usize>> = HashMap::new();
    for (position, dir) in dirs.iter().enumerate() {
        for (stem, end) in dir
            .files
            .iter()
            .filter_map(|file| file.name.strip_suffix(".index").zip(file.end))
        {
            indexes.entry((stem, end)).or_default().push(position);
        }
    }
    let mut shared: HashMap<(usize, usize), usize> = HashMap::new();
    for (position, dir) in dirs.iter().enumerate() {
        for data in dir
            .files
            .iter()
            .filter(|file| file.kind == FileKind::ShuffleData)
        {
            let holders = indexes.get(&(data.name.trim_end_matches(".data"), data.size));
            let holders = holders
                .filter(|holders| holders.len() <= MOST_CLAIMANTS && !holders.contains(&position));
            for other in holders.into_iter().flatten() {
                *shared
                    .entry((position.min(*other), position.max(*other)))
                    .or_default() += 1;
            }
        }
    }
    let mut by_birth: Vec<_> = dirs
        .iter()
        .enumerate()
        .filter_map(|(position, dir)| Some((dir.birth?, position)))
        .collect();
    by_birth.sort_unstable();
    let mut neighbours = vec![Vec::new(); dirs.len()];
    for (start, (birth, a)) in by_birth.iter().enumerate() {
        let first = by_birth.partition_point(|(other, _)| {
            other.0.abs_diff(birth.0) > BORN_TOGETHER && other < birth
        });
        let end = by_birth.partition_point(|(other, _)| {
            other.0.abs_diff(birth.0) <= BORN_TOGETHER || other < birth
        });
        // So many at once were born of `cp -r` or `tar x`, and their births say nothing of executors.
        if end - first > MOST_DISKS as usize {
            continue;
        }
        let close = by_birth[start + 1..end]
            .iter()
            .filter(|(_, b)| could_be_siblings(dirs[*a].entry, dirs[*b].entry));
        for (rank, (_, b)) in close.enumerate() {
            if rank < NEXT_BORN {
                shared.entry((*a.min(b), *a.max(b))).or_default();
            }
            neighbours[*a].push(dirs[*b].entry.within);
            neighbours[*b].push(dirs[*a].entry.within);
        }
    }
    let is_only_neighbour = |a: usize, b: usize| {
        neighbours[a]
            .iter()
            .filter(|disk| **disk == dirs[b].entry.within)
            .count()
            == 1
    };
    let apart = |a: usize, b: usize| {
        dirs[a]
            .birth
            .zip(dirs[b].birth)
            .map_or(0, |(a, b)| a.0.abs_diff(b.0))
    };
    let mut pairs: Vec<_> = shared.into_iter().collect();
    pairs.sort_unstable_by_key(|&((a, b), outputs)| {
        (
            apart(a, b) > BORN_TOGETHER,
            Reverse(outputs),
            apart(a, b),
            a,
            b,
        )
    });
    let allowance = |a, b, outputs: usize| match apart(a, b) {
        ..=BORN_TOGETHER => outputs.max(usize::from(
            is_only_neighbour(a, b) && is_only_neighbour(b, a),
        )),
        // Two runs of one job look alike, so births far apart want near agreement.
        _ => outputs / 4,
    };
    pairs
        .into_iter()
        .map(|((a, b), outputs)| (a, b, allowance(a, b, outputs)))
        .collect()
}
