//! The scratch directories in the folders that matter, whether or not they are being judged. A live
//! JVM is accounted for by finding its own directories among these.

use super::entry::{Entry, is_dated_before_birth};
use super::{FileId, Time};
use crate::spark::ids::DirName;
use crate::spark::kinds::Kind;
use std::collections::HashSet;

#[derive(Clone, Debug, Default)]
pub struct Neighbours {
    /// The directories, oldest first.
    pub dirs: Vec<NeighbourDir>,
    /// The names of links that stand where a scratch directory would.
    pub links: HashSet<DirName>,
    /// A read failed, so a directory or a link may be missing.
    pub has_failed_read: bool,
}

impl Neighbours {
    /// Whether a link has the name of `dir`. If so, it was moved here and so born again, and is a JVM's own in
    /// the folder that links to it.
    pub fn has_link_to(&self, dir: &NeighbourDir) -> bool {
        self.links.contains(&dir.name)
    }
}

/// One scratch directory among the neighbours.
#[derive(Clone, Debug)]
pub struct NeighbourDir {
    pub name: DirName,
    pub kind: Kind,
    pub id: FileId,
    /// The folder that it is directly in.
    pub within: FileId,
    /// The name of the enclosure that it lies in. See [`crate::spark::layout::Place::enclosure`].
    pub enclosure: Option<DirName>,
    pub uid: u32,
    pub birth: Option<Time>,
    pub ctime: Time,
    /// It is dated before its own birth, as a copy is.
    pub is_restored: bool,
    /// Only its owner may enter it.
    pub is_private: bool,
    /// What is directly in a `spark-*`. `None` for other kinds, and if it could not be listed.
    pub top: Option<SparkDirSummary>,
}

impl NeighbourDir {
    /// The entry as a neighbour, with nothing known of what is in it.
    pub fn of(entry: &Entry) -> Self {
        Self {
            name: entry.name.clone(),
            kind: entry.kind,
            id: entry.id,
            within: entry.within,
            enclosure: entry.place.enclosure().map(Into::into),
            uid: entry.uid,
            birth: entry.birth,
            ctime: entry.ctime,
            is_restored: is_dated_before_birth(entry.birth, entry.mtime),
            is_private: entry.is_private,
            top: None,
        }
    }
}

/// A summary of what is directly in a `spark-*`.
#[derive(Clone, Debug, Default)]
pub struct SparkDirSummary {
    /// How many names it has.
    pub names: usize,
    pub has_executor_dir: bool,
    /// It has a folder or a fetch cache that only a driver or an executor puts in its main directory.
    pub has_job_files: bool,
    /// The births of a driver's `userFiles-*`, each of which lasts as long as its context.
    pub user_files: Vec<Option<Time>>,
}
