//! Clears a driver or an executor of a `spark-*`.
//!
//! Spark gives this name to two things. A JVM makes one *main directory* in each local directory, once, with
//! mode 700, and keeps it until it exits. It can also make any number of *temporary folders* in
//! `java.io.tmpdir`, at any time. So finding a JVM's main directory clears it only of one that has a main
//! directory's files in it.

use super::candidate::Candidate;
use super::earlier_contexts::may_be_made_together;
use super::judged_dir::{Clearance, Indication, JudgedDir};
use super::places::{is_outside_enclosure, works_elsewhere};
use crate::model::{NamedBy, NeighbourDir, Time};
use crate::spark::jvm::Role;
use crate::verdict::premise::Premise;
use crate::verdict::rule::Rule;
use crate::verdict::trust::trusts_on_its_writer;
use std::ops::RangeInclusive;
use std::time::Duration;

pub fn clearance(candidate: &Candidate, judged: &JudgedDir) -> Clearance {
    let is_a_main_dir =
        (judged.dir.top.as_ref()).is_some_and(|top| top.has_job_files || top.has_executor_dir);
    let is_a_main_dir_in_place = !judged.was_moved() && Premise::ItIsAMainDir.holds(is_a_main_dir);
    let cleared = judged.cleared_by([
        (Rule::OutsideEnclosure, &|| {
            is_outside_enclosure(candidate, judged) && !candidate.uses_main_dir(&judged.dir)
        }),
        (Rule::WorksElsewhere, &|| {
            is_a_main_dir_in_place && has_its_main_dirs_elsewhere(candidate, judged)
        }),
        (Rule::OwnMainDirOnRecord, &|| {
            is_a_main_dir_in_place && has_logged_main_dir_beside(candidate, judged)
        }),
        (Rule::OwnMainDirDated, &|| {
            is_a_main_dir_in_place && has_dated_main_dir_beside(candidate, judged)
        }),
    ]);
    cleared.unwrap_or_else(|| {
        Clearance::from(if is_dated_with_its_start(candidate, &judged.dir) {
            Indication::BornWithIt
        } else if is_a_main_dir {
            Indication::NotRuledOut("it cannot be told from that JVM's own spark-* root")
        } else {
            Indication::NotRuledOut("a JVM can make a temporary spark-* at any time")
        })
    })
}

/// Whether the JVM's main directories are known to be in other folders. They stay where its first context made
/// them, and that context's code may have replaced a setting. So where the running context works is not enough.
fn has_its_main_dirs_elsewhere(candidate: &Candidate, judged: &JudgedDir) -> bool {
    let Some(named_by) = works_elsewhere(candidate, judged) else {
        return false;
    };
    if named_by == NamedBy::Variable || candidate.jvm.role == Role::Executor {
        return true;
    }
    Premise::MainDirsFollowTheSetting.holds(made_its_main_dirs_as_set(candidate, judged))
}

/// Whether the `userFiles-*` of each context is in a directory that the setting names, and the JVM had made all
/// of its main directories by the time that the judged one was born.
fn made_its_main_dirs_as_set(candidate: &Candidate, judged: &JudgedDir) -> bool {
    let spans = candidate.contexts.user_files_spans();
    let (Some(named), Some(last), Some(birth)) =
        (&candidate.jvm.local_dirs, spans.last(), judged.dir.birth)
    else {
        return false;
    };
    let own = &candidate.used_main_dirs;
    let is_found = |span| {
        own.iter()
            .any(|main_dir| candidate.has_user_files_in(main_dir, std::slice::from_ref(span)))
    };
    spans.iter().all(is_found)
        && own
            .iter()
            .all(|main_dir| named.dirs.contains(&main_dir.within))
        && candidate.is_after(birth, *last.end())
}

/// Whether the JVM's log names another main directory in the same folder, and not this one. An executor's log
/// names the one that it fetches into.
fn has_logged_main_dir_beside(candidate: &Candidate, judged: &JudgedDir) -> bool {
    let mut records = candidate.own_records.iter();
    let Some(record) = records.find(|record| {
        record
            .source
            .as_ref()
            .is_some_and(|source| trusts_on_its_writer(judged.entry, source))
    }) else {
        return false;
    };
    let is_main_dir_beside = |main_dir: &NeighbourDir| {
        main_dir.within == judged.dir.within
            && main_dir.top.as_ref().is_some_and(|top| top.has_job_files)
    };
    !record.main_dirs.contains(&judged.dir.name)
        && candidate.has_one_local_dir_in(judged.dir.within)
        && record
            .main_dirs
            .iter()
            .filter_map(|name| judged.neighbours.named(name))
            .any(is_main_dir_beside)
}

/// Whether births show that the driver's own main directory is another in the same folder. A driver has made
/// its own by the time that its scheduler starts.
fn has_dated_main_dir_beside(candidate: &Candidate, judged: &JudgedDir) -> bool {
    let (dir, spans) = (&*judged.dir, candidate.contexts.user_files_spans());
    let (Some(birth), Some(last)) = (dir.birth, spans.last()) else {
        return false;
    };
    if !candidate.can_date_own_dirs()
        || !Premise::OwnMainDirIsFoundBeside
            .holds(candidate.own_found_in.main_dirs.contains(&dir.within))
    {
        return false;
    }
    if candidate.uses_main_dir(dir) {
        return false;
    }
    Premise::BornAfterOwnMainDir.holds(candidate.is_after(birth, *last.end()))
        || has_older_main_dir_beside(candidate, judged, &spans)
}

/// Whether the JVM uses an older main directory in the same folder. One that has restarted its context made
/// that long ago, so births do not bound it. It is the one old `spark-*` that has been given a `userFiles-*`
/// for the new context.
fn has_older_main_dir_beside(
    candidate: &Candidate,
    judged: &JudgedDir,
    spans: &[RangeInclusive<Time>],
) -> bool {
    let ([span], [own]) = (spans, &candidate.used_main_dirs[..]) else {
        return false;
    };
    own.within == judged.dir.within
        && !judged.other(own).was_moved()
        && own
            .birth
            .is_some_and(|birth| candidate.is_before(birth, *span.start()))
        && Premise::NotMadeWithItsMainDir.holds(!may_be_made_together(own, &judged.dir))
}

/// Whether `dir` was born around the start of the JVM's context, or is used by that context. This only chooses
/// between `in-use` and `unknown`. The directory is kept either way.
fn is_dated_with_its_start(candidate: &Candidate, dir: &NeighbourDir) -> bool {
    const LAUNCHING: Duration = Duration::from_secs(30);
    const FETCHING: Duration = Duration::from_secs(5);
    let Some(span) = candidate.contexts.span() else {
        return false;
    };
    let span = span.start().minus(LAUNCHING)..=span.end().plus(FETCHING);
    dir.birth
        .is_some_and(|birth| candidate.may_be_during(birth, span))
        || candidate.uses_main_dir(dir)
}
