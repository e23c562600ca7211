//! Scratch is what Spark wrote, where Spark put it. A copy that someone has kept is dead, and still wanted.
//!
//! In a place that is known as Spark's, most dates say nothing: disks are restored and drained. Anywhere else a
//! directory must look untouched.

use super::case::Case;
use super::finding::Keep;
use crate::model::{
    Code, Entry, FileId, FolderMark, SETTING_UP, is_changed_after_writing, is_dated_before_birth,
    shell_word,
};
use crate::spark::ids::DirName;
use crate::spark::kinds::{Goes, Kind};
use crate::spark::layout::{Layout, managers_base};
use crate::spark::names::{is_lent, last_name};
use std::collections::{HashMap, HashSet};
use std::path::Path;

/// What the whole list says of its folders.
pub struct Folders {
    /// Those in which a log or a stamp shows that Spark made a block directory.
    known: HashSet<FileId>,
    /// The entries of each name that should be unique, and is not.
    twins: HashMap<DirName, Vec<usize>>,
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
        let (mut first_of_name, mut twins) = (HashMap::new(), HashMap::new());
        for (index, entry) in case.listed.iter().enumerate() {
            if entry.kind.prefix().is_none() && entry.kind != Kind::WorkDir {
                continue;
            }
            let first = *first_of_name.entry(entry.name()).or_insert(index);
            if case.listed[first].id != entry.id {
                twins
                    .entry(entry.name.clone())
                    .or_insert_with(|| vec![first])
                    .push(index);
            }
        }
        Self {
            known: block_dirs
                .filter(was_made_here)
                .map(|entry| entry.within)
                .collect(),
            twins,
        }
    }
}

fn folders<'a>(case: &Case<'a>) -> &'a Folders {
    case.folders.get_or_init(|| Folders::of(case))
}

pub fn hold(case: &Case, entry: &Entry) -> Option<Keep> {
    if entry.kind.goes() == Goes::Never {
        return None;
    }
    // What is nested was copied along with what holds it.
    let holders = std::iter::successors(Some(entry), |entry| Some(case.entry(entry.parent?)));
    let copies = holders.filter_map(|holder| match is_in_a_known_place(case, holder) {
        true => copy_in_a_known_place(case, holder),
        false => copy_elsewhere(case, holder),
    });
    copies
        .last()
        .or_else(|| folder_of_someones_own(case, entry))
}

/// Its sign may not last: the original goes, or someone touches it. So its folder is marked.
pub fn is_a_copy(case: &Case, entry: &Entry) -> bool {
    entry.kind.goes() != Goes::Never
        && !is_in_a_known_place(case, entry)
        && sign_of_a_copy(case, entry).is_some()
}

pub fn shows_handling(entry: &Entry) -> bool {
    sign_of_handling(entry).is_some()
}

/// A path of YARN's or Mesos's shape is not enough, because a copy of the tree has that too.
fn is_in_a_known_place<'a>(case: &'a Case, mut entry: &'a Entry) -> bool {
    let mut has_passed_a_mark = false;
    while !is_where_spark_is_seen_to_work(case, entry) {
        has_passed_a_mark |= is_marked(entry);
        match entry.parent.map(|parent| case.entry(parent)) {
            Some(holder) if is_where_its_holder_puts_it(entry, holder) => entry = holder,
            Some(_) => return false,
            // A PATH does not outrank a mark, because `/data/*` makes one of every folder.
            None => return entry.is_in_a_root && !has_passed_a_mark,
        }
    }
    true
}

/// By a setting, a process, a log or a stamp.
fn is_where_spark_is_seen_to_work(case: &Case, entry: &Entry) -> bool {
    let is_named = |folder| case.facts.host_config.local_dirs.contains(&folder);
    // That is a pod's own local directory, or else kubelet keeps it.
    entry.place.manager == Some(Layout::Kubernetes)
        || is_named(entry.within)
        || entry.kind.is_leftover() && entry.folder.managers_base.is_some_and(is_named)
        || folders(case).known.contains(&entry.within)
}

/// It is directly in its holder, in a sandbox, or in a sandbox's `tmp`.
fn is_where_its_holder_puts_it(entry: &Entry, holder: &Entry) -> bool {
    let is_in_tmp = || {
        let sandbox = entry.place.sandbox();
        sandbox.is_some_and(|sandbox| entry.path.parent() == Some(&sandbox.path.join("tmp")))
    };
    entry.within == holder.id || Some(entry.within) == entry.sandbox_id || is_in_tmp()
}

fn is_marked(entry: &Entry) -> bool {
    entry.folder.marks.contains(&FolderMark::Copies)
}

/// These signs last, so they need no mark, which would keep all of a real local directory.
fn copy_in_a_known_place(case: &Case, entry: &Entry) -> Option<Keep> {
    let keep = |cause: &str, remedy| Some(Keep::unknown(Code::Copied, cause, remedy));
    let by_hand = "if nobody wants it, remove it by hand";
    if entry.birth.is_some() && entry.birth < entry.folder.birth {
        return keep(
            "it is older than its folder, so it was moved there",
            by_hand,
        );
    }
    // Any name fits in Mesos's tree, so a folder that was renamed there keeps the tree's shape.
    let is_mesos_own = entry.kind == Kind::MesosRun
        || entry.place.manager == Some(Layout::Mesos) && Some(entry.within) == entry.sandbox_id;
    let was_moved_along = entry.folder.in_place_since > Some(entry.ctime.plus(SETTING_UP));
    if is_mesos_own && was_moved_along && entry.half_removed.is_none() {
        return keep("a folder above it was moved after its last change", by_hand);
    }
    // Both stay, since the one that was left would show nothing. Two Workers can have one application.
    let twins = folders(case).twins.get(entry.name());
    let mut twins = twins
        .filter(|_| entry.kind != Kind::WorkDir)?
        .iter()
        .map(|index| &case.listed[*index]);
    let twin = twins.find(|twin| twin.id != entry.id && is_in_a_known_place(case, twin))?;
    let cause = format!(
        "{} has the same name, so one of them is a copy",
        twin.path.display()
    );
    keep(
        &cause,
        "move the one that is wanted into a folder of its own, or remove one by hand",
    )
}

fn copy_elsewhere(case: &Case, entry: &Entry) -> Option<Keep> {
    let cause = match sign_of_a_copy(case, entry) {
        Some(sign) if !entry.is_in_a_root => outside(sign),
        _ if is_marked(entry) => "an earlier run found a copy in its folder".into(),
        _ => return None,
    };
    let remedy = format!(
        "{}, and run: find {} -type d -exec setfattr -h -x {} {{}} + 2>/dev/null",
        how_to_name_its_folder(entry),
        shell_word(entry.path.parent()?),
        FolderMark::Copies.attribute(),
    );
    Some(Keep::unknown(Code::Copied, cause, &remedy))
}

fn folder_of_someones_own(case: &Case, entry: &Entry) -> Option<Keep> {
    let odd_name = entry.contents.as_ref()?.odd_name.as_ref()?;
    if entry.parent.is_some() || is_in_a_known_place(case, entry) {
        return None;
    }
    let cause = outside(&format!(
        "Spark does not generate the name {odd_name} in it"
    ));
    Some(Keep::unknown(
        Code::ForeignContents,
        cause,
        &how_to_name_its_folder(entry),
    ))
}

fn outside(sign: &str) -> String {
    format!("it is outside every known local directory, and {sign}")
}

fn how_to_name_its_folder(entry: &Entry) -> String {
    let folder = entry.path.parent().unwrap_or(&entry.path);
    let folder = managers_base(folder).unwrap_or(folder).display();
    format!("if Spark does work there, name {folder} as a PATH")
}

/// Of twins the older may be the copy, since a disk that is restored has all of its directories born anew.
fn sign_of_a_copy(case: &Case, entry: &Entry) -> Option<&'static str> {
    let has_a_twin = || folders(case).twins.contains_key(entry.name());
    sign_of_handling(entry).or_else(|| has_a_twin().then_some("another has its name"))
}

/// What shows that something other than Spark put it here.
fn sign_of_handling(entry: &Entry) -> Option<&'static str> {
    let is_named_by_another = entry
        .stamp
        .as_ref()
        .is_some_and(|stamp| !stamp.is_sparks_own);
    // Marks and half-done removals change the folders of a holder, so only the outermost is dated by those above it.
    let since = if entry.parent.is_none() {
        entry.folder.in_place_since
    } else {
        entry.folder.birth
    };
    let is_change_explained = entry.half_removed.is_some() || entry.kind == Kind::YarnDeleted;
    let mut above_its_folder = entry.path.ancestors().skip(2);
    let signs = [
        (
            entry.parent.is_none() && above_its_folder.any(|dir| is_lent(last_name(dir))),
            "it lies in a folder that a job of `run` made for itself",
        ),
        (
            is_named_by_another && entry.kind != Kind::MergeManager,
            "its stamp says that no Spark JVM named it",
        ),
        (
            is_dated_before_birth(entry.birth, entry.mtime),
            "it is dated before its own birth, as a copy is",
        ),
        (
            entry.birth.is_some() && entry.birth < since,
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
