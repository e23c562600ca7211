//! Walks a small directory while the search has it open, which spares a second visit.
//!
//! Coming back costs about as much as a directory of a few files does, and nothing beside a large one. So any
//! other directory is left for the walk that follows the evidence. So is one with anything amiss.

use super::measure::Measurer;
use super::sum::Sum;
use super::walker::Walker;
use crate::fs::visitor::Item;
use crate::fs::walk::SplitWalk;
use crate::fs::{Dir, Pulse};
use crate::model::{Contents, Entry};
use crate::spark::kinds::Kind;
use crate::spark::log_file::is_log;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// The most names in any one folder of a small directory. The search then never waits for a long walk, so a
/// time-out costs sizes and not the listing.
const MOST_NAMES: usize = 32;

/// What one visit found in a small directory.
pub struct SmallDir {
    /// What the walk added up, or `None` if anything is amiss. It is whole only if each of `folders` turns out
    /// to be an entry.
    pub contents: Option<Box<Contents>>,
    /// The folders that were not walked, because the search has to look into them.
    pub folders: Vec<PathBuf>,
    /// The regular files at its top that are named like logs.
    pub logs: Vec<OsString>,
}

/// Walks `entry`, which is open in `slot`: all of it, or only its top if the search goes on below it.
/// Returns `None` if it is not small, or could not be listed.
pub fn visit(
    walker: &Walker,
    entry: &Entry,
    slot: &mut Option<Dir>,
    is_searched: bool,
    pulse: &Pulse,
) -> Option<SmallDir> {
    let (measurer, mut sum) = (Measurer::new(walker, entry), Sum::default());
    let kind_of_files = measurer.kind_of_all_files();
    let mut walk = SplitWalk::new(&measurer, &entry.path, &kind_of_files, MOST_NAMES, pulse);
    // A link with a scratch directory's name is for the search's own listing to note.
    let mut logs = Vec::new();
    let is_ordinary = |item: Item| {
        let name = item.name.to_bytes();
        if is_searched && item.is_file && is_log(name) {
            logs.push(OsStr::from_bytes(name).into());
        }
        item.is_dir || Kind::of_name(name).is_none()
    };
    let dir = slot.as_ref()?;
    measurer.directory(dir, &mut sum);
    if !walk.list(dir, &mut sum, is_ordinary) {
        return None;
    }
    let mut folders = Vec::new();
    if is_searched {
        folders.extend(walk.folders().map(|name| entry.path.join(name)));
    } else {
        walk.finish(slot, &mut sum);
    }
    let (contents, problem) = sum.finish(&entry.path);
    let is_clean = problem.is_none() && contents.flaw.is_none();
    Some(SmallDir {
        contents: is_clean.then(|| contents.into()),
        folders,
        logs,
    })
}
