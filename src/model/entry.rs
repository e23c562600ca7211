//! A scratch directory or a leftover, as it was listed.

use super::{Contents, FileId, FolderMark, Stamp, Tally, Time};
use crate::spark::block::FileKind;
use crate::spark::ids::{AppId, DirName};
use crate::spark::kinds::Kind;
use crate::spark::layout::Place;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

#[derive(Clone, Debug)]
pub struct Entry {
    pub path: PathBuf,
    /// The last name of the path. Unique on the host, except for `merge_manager` and some leftovers.
    pub name: DirName,
    pub kind: Kind,
    pub place: Arc<Place>,
    /// Index of the root that it was found under.
    pub root: usize,
    /// Index of the nearest entry that holds it, which always comes earlier.
    pub parent: Option<usize>,
    pub id: FileId,
    /// The directory that it is directly in.
    pub within: FileId,
    pub folder: Arc<ParentFolder>,
    /// It is a root, or lies directly in one, in a root's `work`, or in a manager's tree that a root was meant for.
    pub is_in_a_root: bool,
    /// The directory of the innermost sandbox on its path.
    pub sandbox_id: Option<FileId>,
    pub uid: u32,
    /// The owner and the inode of [`Place::daemon_dir`].
    pub daemon_dir: Option<(u32, FileId)>,
    pub birth: Option<Time>,
    pub mtime: Time,
    pub ctime: Time,
    pub volume: Volume,
    /// What `watch` wrote on this very directory.
    pub stamp: Option<Box<Stamp>>,
    /// A mount point lies between its root and it.
    pub beyond_mount: Option<PathBuf>,
    /// It, or an entry that holds it, has the mark of a removal that was begun.
    pub half_removed: Option<HalfRemoved>,
    /// This run lacks the rights to remove it.
    pub is_beyond_our_rights: bool,
    /// It had no name in it when it was listed, and any name since has changed its ctime.
    pub was_empty: bool,
    /// Only its owner may enter it.
    pub is_private: bool,
    /// Why `--exclude` or `--keep-app` covers it, though no pattern matches its path.
    pub protected: Option<Arc<str>>,
    /// What the walk found, without the entries nested in it. `None` until it is walked.
    pub contents: Option<Box<Contents>>,
}

/// What is known of the folder that an entry is directly in.
#[derive(Clone, Debug, Default)]
pub struct ParentFolder {
    pub birth: Option<Time>,
    /// When it, or a folder between it and the root, was last made or moved. What is older was brought here.
    pub in_place_since: Option<Time>,
    /// The top of the manager's tree that it belongs to. See [`crate::spark::layout::managers_base`].
    pub managers_base: Option<FileId>,
    /// Its filesystem's type, as the mount table gives it. It is empty if the mount is not known.
    pub fs_type: String,
    pub marks: BTreeSet<FolderMark>,
}

/// How long a new directory's ctime may still move. Spark sets its mode, and `watch` its stamp, within moments
/// of making it.
pub const SETTING_UP: Duration = Duration::from_secs(1);

/// Whether the mtime is older than the birth, as on a copy that has kept its original's dates.
pub fn is_dated_before_birth(birth: Option<Time>, mtime: Time) -> bool {
    birth.is_some_and(|birth| mtime < birth)
}

/// Whether a directory was moved, or given another mode or owner, after a name was last added to it or removed.
/// One that is dated before its own birth cannot show that.
pub fn is_changed_after_writing(birth: Option<Time>, mtime: Time, ctime: Time) -> bool {
    !is_dated_before_birth(birth, mtime) && ctime > mtime.plus(SETTING_UP)
}

impl Entry {
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it lies somewhere below `other`. Both paths are canonical, so comparing their bytes is enough.
    pub fn lies_in(&self, other: &Self) -> bool {
        let [own, others] = [self, other].map(|entry| entry.path.as_os_str().as_encoded_bytes());
        own.strip_prefix(others)
            .is_some_and(|rest| rest.starts_with(b"/"))
    }

    /// The user whose job it is: the one that its path names, or else its owner. YARN may run every user's
    /// containers under one account.
    pub fn user(&self, name_of: impl Fn(u32) -> String) -> String {
        self.place.user.clone().unwrap_or_else(|| name_of(self.uid))
    }

    /// The application that its maker was started for.
    pub fn stamped_app_id(&self) -> Option<AppId> {
        self.stamp.as_ref()?.job.app_id.as_deref().map(Into::into)
    }

    /// Its birth, or else a time that is no earlier.
    pub fn born_by(&self) -> Time {
        self.birth.unwrap_or(self.ctime)
    }

    /// Whether all of it was read, apart from the entries nested in it.
    pub fn is_measured(&self) -> bool {
        self.contents
            .as_ref()
            .is_some_and(|contents| !contents.is_partial)
    }

    /// Whether it was listed, and the walk then found nothing there.
    pub fn has_vanished(&self) -> bool {
        let is_nothing =
            |contents: &Contents| contents.directories == 0 && contents.by_kind.is_empty();
        self.is_measured() && self.contents.as_deref().is_some_and(is_nothing)
    }

    /// Counts its files of one kind, without those of the entries nested in it.
    pub fn files_of(&self, kind: FileKind) -> u64 {
        let kinds = self.contents.iter().flat_map(|contents| &contents.by_kind);
        kinds
            .filter(|(present, _)| *present == kind)
            .map(|(_, tally)| tally.files)
            .sum()
    }

    /// Its files and bytes, without the entries nested in it. Zero until it is walked.
    pub fn own(&self) -> Tally {
        self.contents
            .as_deref()
            .map(Contents::total)
            .unwrap_or_default()
    }
}

/// When an earlier run marked a directory as being removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HalfRemoved {
    /// The mark was the last change to the directory, so its ctime dates the mark.
    At(Time),
    /// Names came or went since, which hides when the mark was set.
    Undated,
}

/// How a filesystem behaves when we read it. Whether others may share it is for the verdict to say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Volume {
    /// Of any type that is not known to have a server.
    Disk,
    /// A container's own writable layer.
    ContainerLayer,
    /// It has a server, which might never answer.
    Network,
    /// No mount is known to hold it.
    Unrecognised,
}
