//! The observed reasons to keep a directory. No proof overrides one.

use super::finding::Keep;
use super::input::JudgeInput;
use super::premise::Premise;
use super::rule::Rule;
use super::{copies, kept_for_later, python};
use crate::model::{Code, Contents, Entry, Flaw, How, IncidentalUse, Use, Verdict};
use crate::spark::kinds::{Contains, NeededBy};
use crate::spark::names::name_of_pair;

/// Every hold on `entry`, with a use by a process first.
pub fn all(input: &JudgeInput, entry: &Entry) -> Vec<Keep> {
    let contents = entry.contents.as_deref();
    let holds = [
        Premise::NobodyUsesIt.objection(find_use(input, entry).map(used_by)),
        incidental_use_without_its_rule(input, entry),
        Premise::NoOneElseKeepsIt.objection(kept_for_later::hold(input, entry)),
        beyond_a_mount(entry),
        protected(entry),
        Premise::ContentsAreSparks
            .objection(contents.and_then(|contents| flawed_contents(input, entry, contents))),
        Premise::ItIsWhereSparkPutIt.objection(copies::hold(input, entry)),
        Premise::NoPythonMayUseIt.objection(python::hold(input, entry)),
    ];
    holds.into_iter().flatten().collect()
}

/// The rules by which the processes that only came upon `entry` do not count as its users.
pub fn rules_for_incidental_uses<'a>(
    input: &'a JudgeInput,
    entry: &Entry,
) -> impl Iterator<Item = Rule> + use<'a> {
    let incidental_uses = input.processes.uses.incidental.get(entry.name());
    incidental_uses
        .into_iter()
        .flatten()
        .map(|incidental| match incidental {
            IncidentalUse::OpenInSparkdirs
            | IncidentalUse::WordOfSparkdirs
            | IncidentalUse::FormerWorkingDir => Rule::OnlyLookedAt,
        })
}

/// Keeps what a process only came upon, if the rule that excuses this is switched off.
fn incidental_use_without_its_rule(input: &JudgeInput, entry: &Entry) -> Option<Keep> {
    let rule = rules_for_incidental_uses(input, entry).find(|rule| !input.uses(*rule))?;
    Some(Keep::without(rule, Code::Named))
}

fn protected(entry: &Entry) -> Option<Keep> {
    let why = entry.protected.as_deref()?;
    Some(Keep::unknown(Code::Excluded, why, "drop that pattern"))
}

/// A live use of `entry` or of a file in it, found by inode or else by name.
fn find_use<'a>(input: &'a JudgeInput, entry: &Entry) -> Option<&'a Use> {
    let uses = &input.processes.uses;
    let inside = entry.contents.as_ref().and_then(|contents| contents.held);
    let held = [Some(entry.id), inside]
        .into_iter()
        .flatten()
        .find_map(|id| uses.held.get(&id));
    // A log folder shares its name with its application's scratch, so match it only by inode.
    if entry.kind.needed_by() == NeededBy::NodeManager {
        return held;
    }
    held.or_else(|| uses.named.get(entry.name()))
        .or_else(|| uses.named.get(name_of_pair(entry.name().as_bytes())?))
}

/// The `in-use` hold that a use amounts to.
pub fn used_by(user: &Use) -> Keep {
    let (process, command, how) = match user {
        Use::By {
            process,
            command,
            how,
        } => (process, command, how),
        Use::MountedAt(point) => {
            let message = format!("it, or something in it, is mounted at {}", point.display());
            return Keep::new(
                Verdict::InUse,
                Code::Open,
                message,
                "it is judged anew once that is unmounted",
            );
        }
    };
    let (code, what) = match how {
        How::Descriptor => (Code::Open, "has it, or something in it, open"),
        How::Mapping => (Code::Open, "has it, or something in it, mapped"),
        How::WorkingDir => (Code::Open, "has its working directory in it"),
        How::Mount => (Code::Open, "has it mounted"),
        How::Argument => (Code::Named, "names it in its arguments"),
        How::Environment => (Code::Named, "names it in its environment"),
    };
    Keep::in_use(*process, code, format!("pid {process} ({command}) {what}"))
}

fn beyond_a_mount(entry: &Entry) -> Option<Keep> {
    let point = entry.beyond_mount.as_ref()?.display();
    Some(Keep::unknown(
        Code::OtherMount,
        format!("it lies beyond the mount point or subvolume {point}"),
        "name that as a PATH",
    ))
}

fn flawed_contents(input: &JudgeInput, entry: &Entry, contents: &Contents) -> Option<Keep> {
    const BY_HAND: &str = "look at it, and move or remove that entry by hand";
    Some(match &contents.flaw {
        Some(Flaw::Foreign(path)) => Keep::unknown(
            Code::ForeignContents,
            format!("Spark would not have written {}", path.display()),
            BY_HAND,
        ),
        Some(Flaw::Unjudged(path)) => Keep::unknown(
            Code::ForeignContents,
            format!(
                "{} was not listed, so nothing is known of it",
                path.display()
            ),
            "run again, and if it is still not listed, move or remove it by hand",
        ),
        Some(Flaw::Excluded(path)) => Keep::unknown(
            Code::Excluded,
            format!("--exclude matches {}", path.display()),
            "drop that pattern, or move that entry away",
        ),
        Some(Flaw::Unreadable(why)) => Keep::unknown(
            Code::ContentsUnreadable,
            format!("not all of it could be read: {why}"),
            &input.how_to_read("the entry that the errors name"),
        ),
        None if only_has_a_work_dirs_name(entry, contents) => Keep::unknown(
            Code::ForeignContents,
            "it has a work directory's name, but no stdout, stderr or executor's jar where Spark puts them",
            "look at it, and move or remove it by hand",
        ),
        None => return None,
    })
}

/// Whether it is named like a Worker's work directory, and has files, but none of a Worker's. One that is half
/// removed does not count, because that removal may already have taken those files.
fn only_has_a_work_dirs_name(entry: &Entry, contents: &Contents) -> bool {
    entry.kind.contains() == Contains::StandaloneSandboxes
        && !contents.has_worker_files
        && contents.total().files > 0
        && entry.half_removed.is_none()
}
