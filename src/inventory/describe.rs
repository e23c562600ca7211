//! Makes an [`Entry`] of a directory that was found.

use crate::fs::{Observed, Stat};
use crate::host::Host;
use crate::model::{
    Entry, FolderMark, HalfRemoved, JOB_ATTRIBUTE, ParentFolder, STAMP_ATTRIBUTE, Seal, Stamp,
    StampedJob, Volume, is_changed_after_writing,
};
use crate::spark::kinds::{Kind, NeededBy, kind_by_surroundings, kind_of_dir};
use crate::spark::layout::{Layout, Place, managers_base};
use crate::spark::names::{folders_above, last_name};
use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::sync::Arc;

/// The mode bits that mark a directory as being removed: set-user-id and sticky, which mean nothing together on
/// a directory. A removal sets them first. Unlike a rename or a marker file, that needs no free block.
pub const HALF_REMOVED: u32 = 0o5000;

/// Whether a removal of this directory was begun, and when if that can be told.
pub fn half_removed(stat: &Stat) -> Option<HalfRemoved> {
    if !stat.is_dir() || stat.mode & HALF_REMOVED != HALF_REMOVED {
        return None;
    }
    // Adding or removing a name sets both times. Setting the mark moves only the ctime.
    Some(if stat.ctime > stat.mtime {
        HalfRemoved::At(stat.ctime)
    } else {
        HalfRemoved::Undated
    })
}

/// The kind of the directory at `path`, also where only what lies in it or beside it tells.
pub fn kind_on_disk(host: &dyn Host, path: &Path) -> Option<Kind> {
    let has_child = |dir: &Path, wanted: &dyn Fn(&[u8]) -> bool| {
        let children = host.children(dir, |name, _| wanted(name));
        // What this tells apart is never deleted, so a failed read counts as a yes.
        match Observed::from(children) {
            Observed::Seen(found) => !found.is_empty(),
            Observed::Absent => false,
            Observed::Failed(error) => error.kind() != io::ErrorKind::PermissionDenied,
        }
    };
    kind_of_dir(path).or_else(|| kind_by_surroundings(path, &has_child))
}

/// Reads the directory's stamp. One that cannot be read may name a live maker, so that is an error.
fn stamp_on(
    attribute: impl Fn(&'static str) -> Observed<Vec<u8>>,
    path: &Path,
    stat: &Stat,
) -> io::Result<Option<Box<Stamp>>> {
    let seal = Seal::of(last_name(path), stat.id.ino, stat.birth);
    let bytes = attribute(STAMP_ATTRIBUTE).unless_failed()?;
    let Some(mut stamp) = bytes.and_then(|bytes| Stamp::from_bytes(&bytes, seal)) else {
        return Ok(None);
    };
    let job = attribute(JOB_ATTRIBUTE).unless_failed()?;
    stamp.job = job
        .and_then(|bytes| StampedJob::from_bytes(&bytes, seal))
        .unwrap_or_default();
    Ok(Some(stamp.into()))
}

/// Describes the folder `path`, which holds an entry. It fails if the folder's marks cannot be read, since it
/// may then have any.
///
/// `attribute_names` are its own. `as_far_as_the_root` gives it and the folders above it, unless it is above
/// the root.
pub fn parent_folder<'a>(
    path: &Path,
    attribute_names: Observed<Vec<u8>>,
    as_far_as_the_root: impl Iterator<Item = &'a Path>,
    stat_of: impl Fn(&Path) -> io::Result<Stat>,
    fs_type: &str,
) -> io::Result<Arc<ParentFolder>> {
    let marks = FolderMark::all_in(&attribute_names.unless_failed()?.unwrap_or_default());
    let base = managers_base(path);
    // A NodeManager sets the modes of a user's two folders again for each job.
    let yarns_own = if base.is_some() && path.ends_with("appcache") {
        2
    } else {
        0
    };
    let mut in_place_since = None;
    let mut folders = as_far_as_the_root.enumerate().skip(yarns_own).peekable();
    while let Some((steps_up, dir)) = folders.next() {
        let stat = stat_of(dir)?;
        // Writing a mark changes a ctime too.
        let may_be_marked = folders.peek().is_none() || steps_up == 0 && !marks.is_empty();
        let was_moved =
            !may_be_marked && is_changed_after_writing(stat.birth, stat.mtime, stat.ctime);
        let since = if was_moved {
            Some(stat.ctime)
        } else {
            stat.birth
        };
        in_place_since = in_place_since.max(since);
    }
    Ok(Arc::new(ParentFolder {
        birth: stat_of(path)?.birth,
        in_place_since,
        managers_base: base.map(&stat_of).transpose()?.map(|base| base.id),
        fs_type: fs_type.into(),
        marks,
    }))
}

/// Makes the entry for `path`. Returns `None` if what is there now is of the wrong type, such as a link.
/// `attribute` reads an extended attribute of `path`, and `stat_of` follows no link.
pub fn describe(
    attribute: impl Fn(&'static str) -> Observed<Vec<u8>>,
    stat_of: impl Fn(&Path) -> io::Result<Stat>,
    path: &Path,
    kind: Kind,
    volume: Volume,
    folder: Arc<ParentFolder>,
) -> io::Result<Option<Entry>> {
    let stat = stat_of(path)?;
    if stat.is_dir() == kind.is_a_file() {
        return Ok(None);
    }
    let mut place = Place::of(path);
    // The path alone does not say that these are YARN's.
    if kind.needed_by() == NeededBy::NodeManager {
        place.manager = Some(Layout::Yarn);
    }
    if kind == Kind::YarnLogs {
        place.app_id = path.file_name().and_then(OsStr::to_str).map(Into::into);
    }
    let may_have_our_stamp = volume == Volume::Disk && !kind.is_leftover();
    Ok(Some(Entry {
        path: path.into(),
        name: str::from_utf8(last_name(path)).unwrap_or_default().into(),
        kind,
        root: 0,
        parent: None,
        id: stat.id,
        within: stat_of(folders_above(path).next().unwrap_or(path))?.id,
        sandbox_id: (place.sandbox())
            .map(|sandbox| stat_of(&sandbox.path))
            .transpose()?
            .map(|dir| dir.id),
        uid: stat.uid,
        daemon_dir: (place.daemon_dir.as_deref())
            .map(&stat_of)
            .transpose()?
            .map(|dir| (dir.uid, dir.id)),
        place: place.into(),
        folder,
        is_in_a_root: false,
        protected: None,
        birth: stat.birth,
        mtime: stat.mtime,
        ctime: stat.ctime,
        volume,
        stamp: if may_have_our_stamp {
            stamp_on(attribute, path, &stat)?
        } else {
            None
        },
        beyond_mount: None,
        is_beyond_our_rights: false,
        half_removed: half_removed(&stat),
        was_empty: false,
        is_private: stat.mode & 0o077 == 0,
        contents: None,
    }))
}
