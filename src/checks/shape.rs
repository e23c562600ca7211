//! Infers an executor's number of disks, their order and its `spark.diskStore.subDirectories` from
//! where its blocks lie.

use crate::spark::hash::Placement;
use std::collections::{BTreeSet, HashMap};

pub const MOST_DISKS: u32 = 256;
const MOST_SUB_DIRS: u32 = 1 << 16;
const DEFAULT_SUB_DIRS: u32 = 64;
/// Blocks per directory from which a shape is inferred. All are checked against it.
pub const SAMPLE: usize = 96;

/// A block's hash and the sub-directory that it was found in.
pub type FoundBlock = (Placement, u32);

/// One way in which an executor may be configured, which fixes where each of its blocks belongs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shape {
    pub disks: u32,
    pub sub_dirs: u32,
    /// Which disk each directory is. `None` for one that has no block to tell by.
    pub order: Vec<Option<u32>>,
}

/// What a log or a database says of an executor.
#[derive(Clone, Debug)]
pub struct DeclaredShape {
    pub disks: u32,
    pub sub_dirs: Option<u32>,
    pub order: Vec<Option<u32>>,
}

impl Shape {
    /// Whether a block that was found in directory `dir` is where this shape puts it.
    pub fn explains(&self, dir: usize, (placement, sub_dir): FoundBlock) -> bool {
        self.order[dir] == Some(placement.disk(self.disks))
            && placement.sub_dir(self.disks, self.sub_dirs) == sub_dir
    }

    /// Whether the directory that such a block belongs in is one of those in view.
    pub fn shows(&self, placement: Placement) -> bool {
        self.order.len() == self.disks as usize
            || self.order.contains(&Some(placement.disk(self.disks)))
    }

    fn score(&self, dirs: &[Vec<FoundBlock>]) -> usize {
        let explained = |(dir, blocks): (usize, &Vec<FoundBlock>)| {
            blocks
                .iter()
                .filter(|block| self.explains(dir, **block))
                .count()
        };
        dirs.iter().enumerate().map(explained).sum()
    }
}

/// Every shape that explains the most blocks, likeliest first. Never empty.
pub fn best_shapes(dirs: &[Vec<FoundBlock>], declared: Option<&DeclaredShape>) -> Vec<Shape> {
    let blocks: usize = dirs.iter().map(Vec::len).sum();
    if let Some(declared) = declared {
        let choices = declared.sub_dirs.map_or_else(
            || sub_dir_counts(dirs, declared.disks),
            |count| [count].into(),
        );
        let shapes = choices.into_iter().map(|sub_dirs| Shape {
            disks: declared.disks,
            sub_dirs,
            order: declared.order.clone(),
        });
        let best = keep_best(shapes, dirs, blocks);
        // A log that lost its first lines declares too few disks.
        if best[0].score(dirs) * 2 > blocks || blocks == 0 {
            return best;
        }
    }
    let fewest = dirs.len().max(1) as u32;
    let shapes = (fewest..=MOST_DISKS.max(fewest)).flat_map(|disks| {
        let (order, on_their_disk) = likeliest_order(dirs, disks);
        let plausible = disks == fewest || on_their_disk * 2 > blocks;
        let counts = if plausible {
            sub_dir_counts(dirs, disks)
        } else {
            BTreeSet::new()
        };
        counts.into_iter().map(move |sub_dirs| Shape {
            disks,
            sub_dirs,
            order: order.clone(),
        })
    });
    keep_best(shapes, dirs, blocks)
}

fn keep_best(
    shapes: impl Iterator<Item = Shape>,
    dirs: &[Vec<FoundBlock>],
    blocks: usize,
) -> Vec<Shape> {
    let scored: Vec<_> = shapes.map(|shape| (shape.score(dirs), shape)).collect();
    let top = scored.iter().map(|(score, _)| *score).max().unwrap_or(0);
    let mut best: Vec<_> = scored
        .into_iter()
        .filter(|(score, _)| *score == top)
        .map(|(_, shape)| shape)
        .collect();
    best.sort_by_key(|shape| {
        (
            shape.sub_dirs != DEFAULT_SUB_DIRS,
            shape.disks,
            shape.sub_dirs,
        )
    });
    // Some odd count fits any one block, but two that fit the default are no accident.
    if blocks > 1 && best[0].sub_dirs == DEFAULT_SUB_DIRS {
        best.retain(|shape| shape.sub_dirs == DEFAULT_SUB_DIRS);
    }
    best
}

/// Gives each directory the disk that most of its blocks hash to, and counts those blocks.
fn likeliest_order(dirs: &[Vec<FoundBlock>], disks: u32) -> (Vec<Option<u32>>, usize) {
    let mut votes: HashMap<(usize, u32), usize> = HashMap::new();
    for (dir, blocks) in dirs.iter().enumerate() {
        blocks.iter().for_each(|(placement, _)| {
            *votes.entry((dir, placement.disk(disks))).or_default() += 1
        });
    }
    let mut votes: Vec<_> = votes.into_iter().collect();
    votes.sort_unstable_by_key(|(choice, count)| (std::cmp::Reverse(*count), *choice));
    let (mut order, mut total) = (vec![None; dirs.len()], 0);
    for ((dir, disk), count) in votes {
        if order[dir].is_none() && !order.contains(&Some(disk)) {
            order[dir] = Some(disk);
            total += count;
        }
    }
    (order, total)
}

/// Returns the counts of sub-directories that could explain the blocks, and always the default.
///
/// The true count divides `hash / disks - sub_dir` for every block in its right place. Several handfuls are
/// tried, so that one block in the wrong place cannot hide it.
fn sub_dir_counts(dirs: &[Vec<FoundBlock>], disks: u32) -> BTreeSet<u32> {
    let blocks: Vec<_> = dirs.iter().flatten().collect();
    let mut counts = BTreeSet::from([DEFAULT_SUB_DIRS]);
    for handful in blocks
        .chunks((blocks.len() / 6).max(2))
        .chain([&blocks[..]])
    {
        let distances = handful
            .iter()
            .map(|(placement, sub_dir)| placement.sub_dir(disks, u32::MAX).abs_diff(*sub_dir));
        let common = distances.fold(0, gcd);
        let highest = handful
            .iter()
            .map(|(_, sub_dir)| *sub_dir)
            .max()
            .unwrap_or(0);
        let small = (1..=common.isqrt()).filter(|divisor| common % divisor == 0);
        let divisors = small.flat_map(|divisor| [divisor, common / divisor]);
        counts.extend(divisors.filter(|count| (highest + 1..=MOST_SUB_DIRS).contains(count)));
    }
    counts
}

fn gcd(a: u32, b: u32) -> u32 {
    if b == 0 { a } else { gcd(b, a % b) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::seeded;
    use proptest::prelude::*;

    fn lay_out(disks: u32, sub_dirs: u32, maps: u32) -> Vec<Vec<FoundBlock>> {
        let mut dirs = vec![Vec::new(); disks as usize];
        for name in (0..maps)
            .flat_map(|map| ["data", "index"].map(|end| format!("shuffle_3_{map}_0.{end}")))
        {
            let placement = Placement::of(&name);
            dirs[placement.disk(disks) as usize]
                .push((placement, placement.sub_dir(disks, sub_dirs)));
        }
        dirs
    }

    fn misplaced(dirs: &[Vec<FoundBlock>]) -> usize {
        dirs.iter().map(Vec::len).sum::<usize>() - best_shapes(dirs, None)[0].score(dirs)
    }

    proptest! {
        #![proptest_config(seeded(48))]

        #[test]
        fn any_part_of_an_intact_executor_is_explained(disks in 1..25u32, sub_dirs in 1..600u32, maps in 1..40u32, seen: prop::sample::Index) {
            let mut dirs = lay_out(disks, sub_dirs, maps);
            dirs.reverse();
            dirs.truncate(seen.index(disks as usize) + 1);
            prop_assert_eq!(misplaced(&dirs), 0);
        }

        #[test]
        fn one_moved_block_is_the_only_one_blamed(disks in 1..6u32, sub_dirs in 8..300u32, maps in 20..40u32) {
            let mut dirs = lay_out(disks, sub_dirs, maps);
            let moved = dirs.iter_mut().flatten().next().unwrap();
            moved.1 = (moved.1 + 1) % sub_dirs;
            prop_assert_eq!(misplaced(&dirs), 1);
        }
    }
}
