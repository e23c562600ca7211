//! Looks up the neighbouring scratch directories by inode, by name and by birth.

use crate::model::{FileId, NeighbourDir, Neighbours, Time};
use crate::spark::ids::DirName;
use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;
use std::sync::Arc;

pub struct NeighbourIndex {
    pub all: Arc<Neighbours>,
    /// The folders that hold a directory which is dated before its own birth.
    pub restored_folders: HashSet<FileId>,
    by_id: HashMap<FileId, usize>,
    by_name: HashMap<DirName, usize>,
}

impl NeighbourIndex {
    pub fn new(all: &Arc<Neighbours>) -> Self {
        let dirs = all.dirs.iter().enumerate();
        Self {
            all: all.clone(),
            restored_folders: (all.dirs.iter())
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
        }
    }

    pub fn with_id(&self, id: FileId) -> Option<&NeighbourDir> {
        self.by_id
            .get(&id)
            .map(|position| &self.all.dirs[*position])
    }

    pub fn named(&self, name: &str) -> Option<&NeighbourDir> {
        self.by_name
            .get(name)
            .map(|position| &self.all.dirs[*position])
    }

    /// The directory of this name, unless a link stands for it. Such a one was born when it was moved, so its
    /// birth dates nothing.
    pub fn unmoved(&self, name: &str) -> Option<&NeighbourDir> {
        self.named(name).filter(|dir| !self.all.has_link_to(dir))
    }

    /// The directories whose births lie in this range, oldest first.
    pub fn born_during(&self, births: RangeInclusive<Time>) -> &[NeighbourDir] {
        let dirs = &self.all.dirs[..];
        let dirs = &dirs[..dirs.partition_point(|dir| dir.birth <= Some(*births.end()))];
        &dirs[dirs.partition_point(|dir| dir.birth < Some(*births.start()))..]
    }
}
