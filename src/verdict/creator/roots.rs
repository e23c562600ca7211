//! Clears a driver or an executor of a `spark-*`.
//!
//! Spark gives this name to two things. A JVM makes one *root* in each local directory, once, with mode
//! 700, and keeps it until it exits. It can also make any number of *temporary folders* in
//! `java.io.tmpdir`, at any time. So finding a JVM's root clears it only of one that has a root's
//! files in it.

use super::earlier_contexts::may_be_made_together;
use super::places::{is_outside_enclosure, works_elsewhere};
use super::subject::{Claim, Standing, Subject};
use super::suspect::Suspect;
use crate::model::{NamedBy, Sighting, Time};
use crate::spark::jvm::Role;
use crate::verdict::premise::Premise;
use crate::verdict::rule::Rule;
use crate::verdict::trust::trusts_on_its_writer;
use std::ops::RangeInclusive;
use std::time::Duration;

pub fn standing(suspect: &Suspect, subject: &Subject) -> Standing {
    let is_a_root =
        (subject.dir.top.as_ref()).is_some_and(|top| top.has_job_files || top.has_executor_dir);
    let is_a_root_in_place = !subject.was_moved() && Premise::ItIsARoot.holds(is_a_root);
    let cleared = subject.cleared_by([
        (Rule::OutsideEnclosure, &|| {
            is_outside_enclosure(suspect, subject) && !suspect.uses_root(&subject.dir)
        }),
        (Rule::WorksElsewhere, &|| {
            is_a_root_in_place && has_its_roots_elsewhere(suspect, subject)
        }),
        (Rule::OwnRootOnRecord, &|| {
            is_a_root_in_place && has_logged_root_beside(suspect, subject)
        }),
        (Rule::OwnRootDated, &|| {
            is_a_root_in_place && has_dated_root_beside(suspect, subject)
        }),
    ]);
    cleared.unwrap_or_else(|| {
        Standing::from(if is_dated_with_its_start(suspect, &subject.dir) {
            Claim::BornWithIt
        } else if is_a_root {
            Claim::Suspect("it cannot be told from that JVM's own spark-* root")
        } else {
            Claim::Suspect("a JVM can make a temporary spark-* at any time")
        })
    })
}

/// Roots stay where the JVM's first context made them, and that context's code may have replaced a
/// setting. So where the running context works is not enough.
fn has_its_roots_elsewhere(suspect: &Suspect, subject: &Subject) -> bool {
    let Some(named_by) = works_elsewhere(suspect, subject) else {
        return false;
    };
    if named_by == NamedBy::Variable || suspect.jvm.role == Role::Executor {
        return true;
    }
    Premise::RootsFollowTheSetting.holds(made_its_roots_as_set(suspect, subject))
}

/// The `userFiles-*` of each context is in a directory that the setting names, and the JVM had made all
/// of its roots by the time that the subject was born.
fn made_its_roots_as_set(suspect: &Suspect, subject: &Subject) -> bool {
    let spans = suspect.contexts.root_spans();
    let (Some(named), Some(last), Some(birth)) =
        (&suspect.jvm.local_dirs, spans.last(), subject.dir.birth)
    else {
        return false;
    };
    let own = &suspect.used_roots;
    let is_found = |span| {
        own.iter()
            .any(|root| suspect.has_user_files_in(root, std::slice::from_ref(span)))
    };
    spans.iter().all(is_found)
        && own.iter().all(|root| named.dirs.contains(&root.within))
        && suspect.is_after(birth, *last.end())
}

/// An executor's log names the root that it fetches into.
fn has_logged_root_beside(suspect: &Suspect, subject: &Subject) -> bool {
    let mut records = suspect.own_records.iter();
    let Some(record) = records.find(|record| {
        record
            .source
            .as_ref()
            .is_some_and(|source| trusts_on_its_writer(subject.entry, source))
    }) else {
        return false;
    };
    let is_root_beside = |root: &Sighting| {
        root.within == subject.dir.within && root.top.as_ref().is_some_and(|top| top.has_job_files)
    };
    !record.roots.contains(&subject.dir.name)
        && suspect.has_one_local_dir_in(subject.dir.within)
        && record
            .roots
            .iter()
            .filter_map(|name| subject.neighbours.named(name))
            .any(is_root_beside)
}

/// A driver has made its roots by the time that its scheduler starts.
fn has_dated_root_beside(suspect: &Suspect, subject: &Subject) -> bool {
    let (dir, spans) = (&*subject.dir, suspect.contexts.root_spans());
    let (Some(birth), Some(last)) = (dir.birth, spans.last()) else {
        return false;
    };
    if !suspect.is_accountable()
        || !Premise::OwnRootIsFoundBeside.holds(suspect.found.roots.contains(&dir.within))
    {
        return false;
    }
    if suspect.uses_root(dir) {
        return false;
    }
    Premise::BornAfterOwnRoot.holds(suspect.is_after(birth, *last.end()))
        || has_older_root_beside(suspect, subject, &spans)
}

/// A JVM that has restarted its context made its root long ago, so births do not bound it. That root is
/// the one old root that has been given a `userFiles-*` for the new context.
fn has_older_root_beside(
    suspect: &Suspect,
    subject: &Subject,
    spans: &[RangeInclusive<Time>],
) -> bool {
    let ([span], [own]) = (spans, &suspect.used_roots[..]) else {
        return false;
    };
    own.within == subject.dir.within
        && !subject.other(own).was_moved()
        && own
            .birth
            .is_some_and(|birth| suspect.is_before(birth, *span.start()))
        && Premise::NotMadeWithItsRoot.holds(!may_be_made_together(own, &subject.dir))
}

/// This only chooses between `in-use` and `unknown`. The directory is kept either way.
fn is_dated_with_its_start(suspect: &Suspect, dir: &Sighting) -> bool {
    const LAUNCHING: Duration = Duration::from_secs(30);
    const FETCHING: Duration = Duration::from_secs(5);
    let Some(span) = suspect.contexts.span() else {
        return false;
    };
    let span = span.start().minus(LAUNCHING)..=span.end().plus(FETCHING);
    dir.birth
        .is_some_and(|birth| suspect.may_be_during(birth, span))
        || suspect.uses_root(dir)
}
