//! The signs that a directory was copied or moved by something other than Spark.

use super::input::JudgeInput;
use crate::model::{Entry, is_changed_after_writing, is_dated_before_birth};
use crate::spark::ids::DirName;
use crate::spark::kinds::Kind;
use crate::spark::names::{is_lent, last_name};
use std::collections::HashMap;

/// The indices of the entries that have `entry`'s name, its own included. It is empty unless that name
/// should be unique, and is not.
pub fn same_named<'a>(input: &JudgeInput<'a>, entry: &Entry) -> &'a [usize] {
    let by_name = input
        .repeated_names
        .get_or_init(|| repeated_names(input.listed));
    by_name.get(entry.name()).map_or(&[], Vec::as_slice)
}

fn repeated_names(listed: &[Entry]) -> HashMap<DirName, Vec<usize>> {
    let (mut first_of_name, mut repeated) = (HashMap::new(), HashMap::new());
    for (index, entry) in listed.iter().enumerate() {
        if entry.kind.prefix().is_none() && entry.kind != Kind::WorkDir {
            continue;
        }
        let first = *first_of_name.entry(entry.name()).or_insert(index);
        if listed[first].id != entry.id {
            repeated
                .entry(entry.name.clone())
                .or_insert_with(|| vec![first])
                .push(index);
        }
    }
    repeated
}

/// Words for what shows that `entry` is a copy. A repeated name counts against both entries: the older may be
/// the copy, since a disk that is restored has all of its directories born anew.
pub fn sign_of_a_copy(input: &JudgeInput, entry: &Entry) -> Option<&'static str> {
    let is_name_repeated = || !same_named(input, entry).is_empty();
    sign_of_handling(entry).or_else(|| is_name_repeated().then_some("another has its name"))
}

/// Words for what shows, in its path, stamp or dates, that something other than Spark put it here.
pub fn sign_of_handling(entry: &Entry) -> Option<&'static str> {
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
