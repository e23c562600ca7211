//! Groups block directories by executor, and checks where each group's blocks lie.

use super::blocks::{BlockDir, BlockFile};
use super::executor::ExecutorDirs;
use super::outcome::{Checked, Rule, Violation};
use super::selection::Selection;
use super::shape::{DeclaredShape, MOST_DISKS, SAMPLE, Shape, best_shapes};
use super::{checksum, map_outputs};
use crate::fs::Pulse;
use crate::inventory::{Inventory, Walker};
use crate::model::{Entry, Facts};
use crate::spark::block::FileKind;
use crate::spark::hash::Placement;
use crate::spark::ids::DirName;
use crate::spark::kinds::Kind;
use rayon::prelude::*;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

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

/// The names of an executor's directories in their order, and its count of sub-directories.
type RecordedDirs = (Vec<DirName>, Option<u32>);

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

    pub fn examine(&self, deep: bool, pulse: &Pulse) -> Checked {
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
        let mut checked = Checked::default();
        checked
            .problems
            .extend(dirs.iter().flat_map(|dir| dir.problems.iter().cloned()));
        let examined = executors.par_iter().map(|executor| {
            let (mut checked, outputs) = executor.examine();
            checked.absorb(if deep {
                checksum::verify(executor, &outputs, pulse)
            } else {
                Checked::default()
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

impl<'a> ExecutorDirs<'a> {
    fn new(dirs: Vec<&'a BlockDir<'a>>, declared: Option<&DeclaredShape>) -> Self {
        let sample = |dir: &&BlockDir| {
            let spread = dir
                .files
                .iter()
                .step_by(dir.files.len().div_ceil(SAMPLE).max(1));
            spread
                .filter_map(|file| Some((file.placement, file.sub_dir?)))
                .collect()
        };
        Self {
            shapes: best_shapes(&dirs.iter().map(sample).collect::<Vec<_>>(), declared),
            dirs,
        }
    }

    fn recorded(dirs: Vec<&'a BlockDir<'a>>, (names, sub_dirs): &RecordedDirs) -> Self {
        let disk_of = |dir: &&BlockDir| {
            names
                .iter()
                .position(|name| &**name == dir.entry.name())
                .map(|disk| disk as u32)
        };
        let declared = DeclaredShape {
            disks: names.len() as u32,
            sub_dirs: *sub_dirs,
            order: dirs.iter().map(disk_of).collect(),
        };
        Self::new(dirs, Some(&declared))
    }

    fn could_join(&self, other: &Self) -> bool {
        let fits = |one: &&BlockDir| {
            other
                .dirs
                .iter()
                .all(|dir| could_be_siblings(one.entry, dir.entry))
        };
        self.dirs.len() + other.dirs.len() <= MOST_DISKS as usize && self.dirs.iter().all(fits)
    }

    /// Whether a block of this name would be among the files that were read, whichever shape is true.
    pub fn would_show(&self, name: &str) -> bool {
        self.dirs.iter().all(|dir| dir.problems.is_empty())
            && self
                .shapes
                .iter()
                .all(|shape| shape.shows(Placement::of(name)))
    }

    pub fn starting_with(
        &self,
        prefix: &str,
    ) -> impl Iterator<Item = (&'a BlockDir<'a>, &'a BlockFile)> {
        self.dirs.iter().flat_map(move |dir| {
            dir.starting_with(prefix)
                .iter()
                .map(move |file| (*dir, file))
        })
    }

    fn examine(&self) -> (Checked, Vec<map_outputs::MapOutput>) {
        let mut checked = Checked::default();
        for (position, dir) in self.dirs.iter().enumerate() {
            checked.blocks += dir.files.len() as u64;
            let fits = |file: &BlockFile| {
                file.sub_dir.is_some_and(|sub_dir| {
                    self.shapes[0].explains(position, (file.placement, sub_dir))
                })
            };
            let misfits: Vec<_> = dir.files.iter().filter(|file| !fits(file)).collect();
            // The sample may allow several shapes, of which the other blocks rule some out.
            let explained = |shape: &Shape| {
                dir.files.iter().all(|file| {
                    file.sub_dir
                        .is_some_and(|sub_dir| shape.explains(position, (file.placement, sub_dir)))
                })
            };
            if !misfits.is_empty() && !self.shapes[1..].iter().any(explained) {
                checked.violations.extend(
                    misfits
                        .into_iter()
                        .map(|file| self.misplaced(position, file)),
                );
            }
        }
        let outputs = map_outputs::pair_up(self, &mut checked);
        (checked, outputs)
    }

    fn misplaced(&self, position: usize, file: &BlockFile) -> Violation {
        let (shape, dir) = (&self.shapes[0], self.dirs[position]);
        let (disk, sub_dir) = (
            file.placement.disk(shape.disks),
            file.placement.sub_dir(shape.disks, shape.sub_dirs),
        );
        let home = shape.order.iter().position(|known| *known == Some(disk));
        let home = home.map_or(format!("<disk {disk} of {}>", shape.disks), |home| {
            self.dirs[home].entry.name().into()
        });
        let place = if shape.order[position] == Some(disk) {
            "in the wrong sub-directory"
        } else {
            "on the wrong disk"
        };
        let message = format!(
            "a block is {place}, given {} local dirs and {} sub-directories",
            shape.disks, shape.sub_dirs
        );
        let found_in = file
            .sub_dir
            .map(|number| format!("/{number:02x}"))
            .unwrap_or_default();
        let (expected, actual) = (
            format!("{home}/{sub_dir:02x}"),
            format!("{}{found_in}", dir.entry.name()),
        );
        Violation::new(
            Rule::Placement,
            &dir.path_of(file),
            message,
            expected,
            actual,
        )
    }
}

/// Guesses the executors of directories that no log or database names. Two belong together if one has the
/// index of the other's data, or if they were born together, and joining them brings few new violations.
fn infer_groups<'a>(dirs: &[&'a BlockDir<'a>], pulse: &Pulse) -> Vec<ExecutorDirs<'a>> {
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
