//! Whether a path that a log names is still there. A log can name any path, even one on a dead mount.

use crate::fs::Mounts;
use crate::host::{Host, Linux};
use crate::model::Volume;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// The cache of folders is emptied when it has this many.
const MOST_FOLDERS: usize = 10_000;

#[derive(Clone, Copy)]
enum FolderState {
    Missing,
    Local,
    Remote,
}

/// Tests whether paths exist without hanging. A guarded call costs many times a plain one, so each folder is
/// resolved by one guarded call, and names in a local folder are tested by plain ones.
pub struct PresenceChecker {
    guarded: Box<dyn Host>,
    mounts: Mounts,
    folders: HashMap<PathBuf, FolderState>,
}

impl PresenceChecker {
    pub fn new(guarded: Box<dyn Host>) -> Self {
        Self {
            mounts: guarded.mounts(None),
            guarded,
            folders: HashMap::new(),
        }
    }

    pub fn is_present(&mut self, path: &Path) -> bool {
        let host: &dyn Host = match self.folder(path.parent().unwrap_or(path)) {
            FolderState::Missing => return false,
            FolderState::Local => &Linux,
            FolderState::Remote => &*self.guarded,
        };
        host.type_of(path).is_some()
    }

    fn folder(&mut self, dir: &Path) -> FolderState {
        if let Some(known) = self.folders.get(dir) {
            return *known;
        }
        if self.folders.len() == MOST_FOLDERS {
            self.folders.clear();
        }
        let folder = match self.guarded.real_path(dir) {
            Err(_) => FolderState::Missing,
            Ok(real) if self.mounts.volume_of(&real) == Volume::Disk => FolderState::Local,
            Ok(_) => FolderState::Remote,
        };
        self.folders.insert(dir.into(), folder);
        folder
    }
}
