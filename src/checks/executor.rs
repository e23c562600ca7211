//! The block directories of one executor.

use super::blocks::{BlockDir, BlockFile};
use super::shape::{DeclaredShape, SAMPLE, Shape, best_shapes};
use crate::spark::hash::Placement;
use crate::spark::ids::DirName;

/// The names of an executor's directories in their order, and its count of sub-directories.
pub type RecordedDirs = (Vec<DirName>, Option<u32>);

/// The directories of one executor that are in view.
pub struct ExecutorDirs<'a> {
    pub dirs: Vec<&'a BlockDir<'a>>,
    /// The shapes that fit best, likeliest first.
    pub shapes: Vec<Shape>,
}

impl<'a> ExecutorDirs<'a> {
    pub fn new(dirs: Vec<&'a BlockDir<'a>>, declared: Option<&DeclaredShape>) -> Self {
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

    pub fn recorded(dirs: Vec<&'a BlockDir<'a>>, (names, sub_dirs): &RecordedDirs) -> Self {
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
}
