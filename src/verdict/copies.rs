//! Keeps the copies that someone has made of scratch. Such a copy is dead, and still wanted.
//!
//! In a place that is known as Spark's, most dates say nothing: disks are restored and drained. Anywhere else a
//! directory must look untouched.

use super::copy_signs::{same_named, sign_of_a_copy};
use super::finding::Keep;
use super::input::JudgeInput;
use super::known_places::{KnownBy, is_in_a_known_place, is_marked, known_given_holder};
use crate::model::{Code, Entry, FolderMark, SETTING_UP, shell_word};
use crate::spark::kinds::{DeletionGate, Kind};
use crate::spark::layout::{Layout, managers_base};

/// Keeps `entry` if it, or an entry that holds it, is someone's copy or someone's own folder.
pub fn hold(input: &JudgeInput, entry: &Entry) -> Option<Keep> {
    if entry.kind.deletion_gate() == DeletionGate::Never {
        return None;
    }
    let (known_by, copy) = place_and_outermost_copy(input, entry);
    copy.or_else(|| folder_of_someones_own(entry, known_by))
}

/// Whether `entry` is a copy outside every known place. Its folder is then marked, because the sign may not
/// last: the original goes, or someone touches the copy.
pub fn is_a_copy(input: &JudgeInput, entry: &Entry) -> bool {
    entry.kind.deletion_gate() != DeletionGate::Never
        && !is_in_a_known_place(input, entry)
        && sign_of_a_copy(input, entry).is_some()
}

/// What makes the place of `entry` known, and the hold on the outermost copy that it is or lies in. What is
/// nested was copied along with what holds it.
fn place_and_outermost_copy(input: &JudgeInput, entry: &Entry) -> (Option<KnownBy>, Option<Keep>) {
    let (of_holder, outer_copy) = entry.parent.map_or((None, None), |parent| {
        place_and_outermost_copy(input, input.entry(parent))
    });
    let known_by = known_given_holder(input, entry, |_| of_holder);
    let copy = outer_copy.or_else(|| match known_by {
        Some(_) => copy_in_a_known_place(input, entry),
        None => copy_elsewhere(input, entry),
    });
    (known_by, copy)
}

/// Keeps a copy or a moved directory that lies in a known local directory. These signs last, so they need no
/// mark, which would keep all of a real local directory.
fn copy_in_a_known_place(input: &JudgeInput, entry: &Entry) -> Option<Keep> {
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
    // Of two with one name both stay, because the one that was left would show no sign. Work directories are
    // exempt, because two Workers can have one application.
    if entry.kind == Kind::WorkDir {
        return None;
    }
    let mut others = same_named(input, entry)
        .iter()
        .map(|index| &input.listed[*index]);
    let other = others.find(|other| other.id != entry.id && is_in_a_known_place(input, other))?;
    let cause = format!(
        "{} has the same name, so one of them is a copy",
        other.path.display()
    );
    keep(
        &cause,
        "move the one that is wanted into a folder of its own, or remove one by hand",
    )
}

/// Keeps a directory outside every known place if it shows a sign of a copy and lies in no root, or if its
/// folder is marked for copies.
fn copy_elsewhere(input: &JudgeInput, entry: &Entry) -> Option<Keep> {
    let cause = match sign_of_a_copy(input, entry) {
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

/// Keeps an outermost `spark-*` outside every known place if it holds a name that Spark does not generate.
fn folder_of_someones_own(entry: &Entry, known_by: Option<KnownBy>) -> Option<Keep> {
    let odd_name = entry.contents.as_ref()?.odd_name.as_ref()?;
    if entry.parent.is_some() || known_by.is_some() {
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
