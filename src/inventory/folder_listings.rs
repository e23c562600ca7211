//! What the search saw in the folders outside scratch, so that the search for logs need not list them again.

use rustix::fs::FileType;
use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;

/// For each folder that was read to its end, its logs and the folders in it. It leaves out those that are
/// named like scratch and are no mount point, since no log is looked for in them.
#[derive(Clone, Debug, Default)]
pub struct FolderListings(HashMap<OsString, Vec<(OsString, FileType)>>);

impl FolderListings {
    pub(super) fn insert(&mut self, folder: &Path, names: Vec<(OsString, FileType)>) {
        self.0.insert(folder.into(), names);
    }

    pub(super) fn absorb(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    /// The names that were kept for `folder`, or `None` if it has to be listed.
    pub fn names_in(&self, folder: &Path) -> Option<impl Iterator<Item = (&OsStr, FileType)>> {
        let names = self.0.get(folder.as_os_str())?.iter();
        Some(names.map(|(name, file_type)| (&**name, *file_type)))
    }
}
