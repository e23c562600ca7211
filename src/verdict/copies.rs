//! Scratch is what Spark wrote, where Spark put it. A copy that someone has kept is dead, and still wanted.
//!
//! In a folder that is known as a local directory, dates say nothing: disks are restored and drained. Anywhere
//! else a directory must look untouched.

use super::case::Case;
use super::finding::Keep;
use super::keepers::how_to_unmark;
use crate::model::{Code, Entry, FileId, FolderMark, is_changed_after_writing};
use crate::spark::kinds::{Goes, Kind};
use crate::spark::layout::{Layout, managers_base};
use crate::spark::names::{is_lent, last_name};
use std::collections::{HashMap, HashSet};
use std::path::Path;

const MARKED: &str = "an earlier run found a copy in its folder";

/// What the whole list says of its folders.
pub struct Folders {
    /// Those in which a log or a stamp shows that Spark made a block directory.
    known: HashSet<FileId>,
    /// The outermost entries that have, or hold, the generated name of another. The older may be the copy, since a disk that is
    /// restored has all of its directories born anew.
    duplicates: HashSet<FileId>,
}

impl Folders {
    fn of(case: &Case) -> Self {
        let was_made_here = |entry: &&Entry| {
            let mut origins = case.facts.records.origins_of(entry.name()).iter();
            let is_logged = origins
                .any(|origin| origin.created_at.as_deref().map(Path::new) == Some(&entry.path));
            // A stamp follows its directory through a rename.
            let is_stamped = entry
                .stamp
                .as_ref()
                .is_some_and(|stamp| stamp.is_sparks_own);
            is_logged || is_stamped && sign_of_handling(entry).is_none()
        };
        let block_dirs = case.listed.iter().filter(|entry| entry.kind.holds_blocks());
        let (mut first_of_name, mut duplicates) = (HashMap::new(), HashSet::new());
        for entry in case
            .listed
            .iter()
            .filter(|entry| entry.kind.prefix().is_some())
        {
            let first = *first_of_name.entry(entry.name()).or_insert(entry);
            if first.id != entry.id {
                duplicates.extend([first, entry].map(|entry| outermost(case, entry).id));
            }
        }
        Self {
            known: block_dirs
                .filter(was_made_here)
                .map(|entry| entry.within)
                .collect(),
            duplicates,
        }
    }
}

fn folders<'a>(case: &Case<'a>) -> &'a Folders {
    case.folders.get_or_init(|| Folders::of(case))
}

/// What is nested was copied along with what holds it.
fn outermost<'a>(case: &'a Case, mut entry: &'a Entry) -> &'a Entry {
    while let Some(parent) = entry.parent {
        entry = case.entry(parent);
    }
    entry
}

pub fn hold(case: &Case, entry: &Entry) -> Option<Keep> {
    let top = outermost(case, entry);
    // A PATH does not outrank a mark, because `/data/*` makes one of every folder.
    let is_marked = top.folder.marks.contains(&FolderMark::Copies);
    let is_named = top.is_in_a_root && !is_marked;
    if is_named || entry.kind.goes() == Goes::Never || is_where_spark_works(case, top) {
        return None;
    }
    let name_it = || {
        let folder = managers_base(&top.path)
            .or(top.path.parent())
            .unwrap_or(&top.path);
        format!(
            "if Spark does work there, name {} as a PATH",
            folder.display()
        )
    };
    let outside = |sign: &str| format!("it is outside every known local directory, and {sign}");
    let sign = sign_of_a_copy(case, top).map(outside);
    if let Some(cause) = sign.or_else(|| is_marked.then(|| MARKED.into())) {
        let unmark = how_to_unmark(top, &FolderMark::Copies);
        let remedy = format!("{}, and run: {unmark}", name_it());
        return Some(Keep::unknown(Code::Copied, cause, &remedy));
    }
    let contents = entry.contents.as_ref().filter(|_| entry.id == top.id)?;
    let odd_name = contents.odd_name.as_ref()?;
    let cause = outside(&format!(
        "Spark does not generate the name {odd_name} in it"
    ));
    Some(Keep::unknown(Code::ForeignContents, cause, &name_it()))
}

/// Its sign may not last: the original goes, or someone touches it. So its folder is marked.
pub fn is_a_copy(case: &Case, entry: &Entry) -> bool {
    entry.parent.is_none()
        && entry.kind.goes() != Goes::Never
        && sign_of_a_copy(case, entry).is_some()
        && !is_where_spark_works(case, entry)
}

pub fn shows_handling(entry: &Entry) -> bool {
    sign_of_handling(entry).is_some()
}

fn sign_of_a_copy(case: &Case, top: &Entry) -> Option<&'static str> {
    if top.is_in_a_root {
        return None;
    }
    let is_a_duplicate = || folders(case).duplicates.contains(&top.id);
    sign_of_handling(top).or_else(|| is_a_duplicate().then_some("another has its name"))
}

/// A path of YARN's or Mesos's shape does not show this, because a copy of the tree has that too.
fn is_where_spark_works(case: &Case, entry: &Entry) -> bool {
    let is_named = |folder| case.facts.host_config.local_dirs.contains(&folder);
    // That is a pod's own local directory, or else kubelet keeps it.
    entry.place.manager == Some(Layout::Kubernetes)
        || is_named(entry.within)
        || entry.folder.managers_base.is_some_and(is_named)
        || folders(case).known.contains(&entry.within)
}

/// What shows that something other than Spark put it here.
fn sign_of_handling(entry: &Entry) -> Option<&'static str> {
    let is_born_before = |time| {
        entry
            .birth
            .zip(time)
            .is_some_and(|(birth, time)| birth < time)
    };
    let is_change_explained = entry.half_removed.is_some() || entry.kind == Kind::YarnDeleted;
    let mut above_its_folder = entry.path.ancestors().skip(2);
    let signs = [
        (
            above_its_folder.any(|dir| is_lent(last_name(dir))),
            "it lies in a folder that a job of `run` made for itself",
        ),
        (
            entry
                .stamp
                .as_ref()
                .is_some_and(|stamp| !stamp.is_sparks_own),
            "its stamp says that no Spark JVM named it",
        ),
        (
            entry.is_dated_before_its_birth(),
            "it is dated before its own birth, as a copy is",
        ),
        (
            is_born_before(entry.folder.in_place_since),
            "a folder above it was made or moved after its birth",
        ),
        (
            !is_change_explained && is_changed_after_writing(entry.birth, entry.mtime, entry.ctime),
            "it was moved, or given another mode or owner, after its last write",
        ),
    ];
    let (_, sign) = signs.into_iter().find(|(applies, _)| *applies)?;
    Some(sign)
}
