//! Which places are known as Spark's local directories.
//!
//! A path of YARN's or Mesos's shape is not enough, because a copy of the tree has that too.

use super::copy_signs::sign_of_handling;
use super::input::JudgeInput;
use crate::model::{Entry, FileId, FolderMark};
use crate::spark::layout::Layout;
use std::collections::HashSet;
use std::path::Path;

/// What shows that an entry lies in a local directory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KnownBy {
    /// Spark is seen to work in its folder, or in that of an entry which holds it.
    Evidence,
    /// It, or the outermost entry that holds it, lies in a root, and no folder on the way is marked for copies.
    Root,
}

pub fn is_in_a_known_place(input: &JudgeInput, entry: &Entry) -> bool {
    known_by(input, entry).is_some()
}

fn known_by(input: &JudgeInput, entry: &Entry) -> Option<KnownBy> {
    known_given_holder(input, entry, |holder| known_by(input, holder))
}

/// What makes the place of `entry` known, if anything does. `of_holder` answers the same for the entry that
/// holds it.
pub fn known_given_holder(
    input: &JudgeInput,
    entry: &Entry,
    of_holder: impl FnOnce(&Entry) -> Option<KnownBy>,
) -> Option<KnownBy> {
    if is_where_spark_is_seen_to_work(input, entry) {
        return Some(KnownBy::Evidence);
    }
    let known_by = match entry.parent.map(|parent| input.entry(parent)) {
        Some(holder) if is_where_its_holder_puts_it(entry, holder) => of_holder(holder),
        Some(_) => None,
        None => entry.is_in_a_root.then_some(KnownBy::Root),
    };
    // A mark outranks a root, because the PATH `/data/*` makes a root of every folder.
    known_by.filter(|known_by| *known_by == KnownBy::Evidence || !is_marked(entry))
}

/// Whether a setting, a process, a log or a stamp shows that Spark works in the folder of `entry`.
fn is_where_spark_is_seen_to_work(input: &JudgeInput, entry: &Entry) -> bool {
    let is_named = |folder| input.facts.host_config.local_dirs.contains(&folder);
    // A Kubernetes path is a pod's own local directory, or else kubelet keeps it.
    entry.place.manager == Some(Layout::Kubernetes)
        || is_named(entry.within)
        || entry.kind.is_leftover() && entry.folder.managers_base.is_some_and(is_named)
        || (input.known_folders.get_or_init(|| known_folders(input))).contains(&entry.within)
}

/// The folders in which a log or a stamp shows that Spark made a block directory.
fn known_folders(input: &JudgeInput) -> HashSet<FileId> {
    let was_made_here = |entry: &&Entry| {
        let mut origins = input.facts.records.origins_of(entry.name()).iter();
        let is_logged =
            origins.any(|origin| origin.created_at.as_deref().map(Path::new) == Some(&entry.path));
        // A stamp follows its directory through a rename, so it counts only with no sign of one.
        let is_stamped = entry
            .stamp
            .as_ref()
            .is_some_and(|stamp| stamp.is_sparks_own);
        is_logged || is_stamped && sign_of_handling(entry).is_none()
    };
    let block_dirs = input
        .listed
        .iter()
        .filter(|entry| entry.kind.holds_blocks());
    block_dirs
        .filter(was_made_here)
        .map(|entry| entry.within)
        .collect()
}

/// Whether `entry` is directly in its holder, in a sandbox, or in a sandbox's `tmp`.
fn is_where_its_holder_puts_it(entry: &Entry, holder: &Entry) -> bool {
    let is_in_tmp = || {
        let sandbox = entry.place.sandbox();
        sandbox.is_some_and(|sandbox| entry.path.parent() == Some(&sandbox.path.join("tmp")))
    };
    entry.within == holder.id || Some(entry.within) == entry.sandbox_id || is_in_tmp()
}

/// Whether an earlier run found a copy in the folder of `entry`.
pub fn is_marked(entry: &Entry) -> bool {
    entry.folder.marks.contains(&FolderMark::Copies)
}
