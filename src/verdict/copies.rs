//! Scratch is what Spark wrote, where Spark put it. A copy that someone has kept is dead, and still wanted.
//!
//! In a folder that is known as a local directory, dates say nothing: disks are restored and drained. Anywhere
//! else a directory must look untouched.

use super::case::Case;
use super::finding::Keep;
use super::keepers::how_to_unmark;
use crate::model::{Code, Entry, FileId, FolderMark};
use crate::spark::kinds::{Goes, Kind};
use crate::spark::layout::Layout;
use crate::spark::names::{is_lent, last_name};
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::time::Duration;

/// Spark sets a directory's mode, and `watch` its stamp, within moments of making it.
const SETTING_UP: Duration = Duration::from_secs(1);

const MARKED: &str = "an earlier run found a copy in its folder";

/// What the whole list says of its folders.
pub struct Folders {
    /// Those in which a log or a stamp shows that Spark made a block directory.
    known: HashSet<FileId>,
    /// The entries that have the generated name of another. The older may be the copy, since a disk that is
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
            let first = *first_of_name.entry(entry.name()).or_insert(entry.id);
            if first != entry.id {
                duplicates.extend([first, entry.id]);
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

pub fn hold(case: &Case, entry: &Entry) -> Option<Keep> {
    // What is nested was copied along with what holds it.
    let holders = std::iter::successors(Some(entry), |entry| Some(case.entry(entry.parent?)));
    let top = holders.last()?;
    if entry.kind.goes() == Goes::Never || is_where_spark_works(case, top) {
        return None;
    }
    let folder = top.path.parent()?.display();
    let mut remedy = format!("if Spark does work there, name {folder} as a PATH");
    let is_marked = top.folder.marks.contains(&FolderMark::Copies);
    if is_marked || is_a_copy(case, top) {
        remedy += &format!(", and run: {}", how_to_unmark(top, &FolderMark::Copies));
    }
    let outside = |sign: &str| format!("it is outside every known local directory, and {sign}");
    // A PATH does not outrank a mark, because `/data/*` makes one of every folder.
    if top.is_in_a_root {
        return is_marked.then(|| Keep::unknown(Code::Copied, MARKED, &remedy));
    }
    let duplicate = is_a_duplicate(case, top).then_some("another has its name");
    if let Some(sign) = sign_of_handling(top).or(duplicate) {
        return Some(Keep::unknown(Code::Copied, outside(sign), &remedy));
    }
    if is_marked {
        return Some(Keep::unknown(Code::Copied, MARKED, &remedy));
    }
    let odd_name = entry
        .contents
        .as_ref()?
        .odd_name
        .as_ref()
        .filter(|_| entry.id == top.id)?;
    let cause = outside(&format!(
        "Spark does not generate the name {odd_name} in it"
    ));
    Some(Keep::unknown(Code::ForeignContents, cause, &remedy))
}

/// Its sign may not last: the original goes, or someone touches it. So its folder is marked.
pub fn is_a_copy(case: &Case, entry: &Entry) -> bool {
    entry.parent.is_none()
        && entry.kind.goes() != Goes::Never
        && !entry.is_in_a_root
        && !is_where_spark_works(case, entry)
        && (shows_handling(entry) || is_a_duplicate(case, entry))
}

pub fn shows_handling(entry: &Entry) -> bool {
    sign_of_handling(entry).is_some()
}

fn is_a_duplicate(case: &Case, entry: &Entry) -> bool {
    folders(case).duplicates.contains(&entry.id)
}

fn is_where_spark_works(case: &Case, entry: &Entry) -> bool {
    // A Worker's directories have only their own names to show for a layout, and a copy has those too.
    let is_in_a_managers_tree = match entry.place.manager {
        Some(Layout::Yarn | Layout::Mesos | Layout::Kubernetes) => true,
        Some(Layout::Standalone | Layout::Local) | None => entry.kind == Kind::YarnDeleted,
    };
    is_in_a_managers_tree
        || case.facts.host_config.local_dirs.contains(&entry.within)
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
    let last_write = entry.mtime.max(entry.birth.unwrap_or_default());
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
            entry.birth.is_some_and(|birth| entry.mtime < birth),
            "it is dated before its own birth, as a copy is",
        ),
        (
            is_born_before(entry.folder.birth),
            "it is older than its folder, so it was moved there",
        ),
        (
            entry.ctime > last_write.plus(SETTING_UP) && entry.half_removed.is_none(),
            "it was moved, or given another mode or owner, after its last write",
        ),
    ];
    let (_, sign) = signs.into_iter().find(|(applies, _)| *applies)?;
    Some(sign)
}
