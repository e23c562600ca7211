//! Clears a driver or an executor of a directory that lies where it does not work.

use super::candidate::Candidate;
use super::earlier_contexts;
use super::judged_dir::JudgedDir;
use crate::model::{NamedBy, NeighbourDir, Time};
use crate::verdict::premise::Premise;

/// Returns how the JVM names its local directories, if the judged directory is in none of them, and its own
/// block directory is in each.
///
/// The last part shows that we have read the right setting, and that none of those folders is a copy.
pub fn works_elsewhere(candidate: &Candidate, judged: &JudgedDir) -> Option<NamedBy> {
    let named = candidate.jvm.local_dirs.as_ref()?;
    if judged.was_moved()
        || !Premise::NamedDirsAreOthers.holds(!named.dirs.contains(&judged.dir.within))
    {
        return None;
    }
    // A job's code can add to the directories that a setting names.
    let is_beside = |dir: &NeighbourDir| dir.within == judged.dir.within;
    let may_work_here_too = || {
        !Premise::NothingIsRestoredHere.holds(
            !judged
                .neighbours
                .restored_folders
                .contains(&judged.dir.within),
        ) || !Premise::OwnIsNotBesideToo.holds(!may_have_block_dir(candidate, judged, is_beside))
    };
    if named.named_by == NamedBy::Setting && may_work_here_too() {
        return None;
    }
    let has_own_in = |folder: &_| {
        let mut recorded = candidate
            .own_records
            .iter()
            .flat_map(|record| &record.block_dirs)
            .filter_map(|name| judged.neighbours.named(name));
        candidate.own_found_in.block_dirs.contains(folder)
            || recorded.any(|dir| dir.within == *folder)
    };
    if Premise::OwnIsFoundInNamedDirs.holds(named.dirs.iter().all(has_own_in)) {
        Some(named.named_by)
    } else {
        None
    }
}

/// Whether the directory lies in a sandbox, an `executor-*` or an `appcache/<id>` that is not this JVM's.
///
/// A manager makes such an enclosure for one process or one application, and tells those where it is. That the
/// JVM shows no tie to it is not enough, because a variable can be unset. So we also need its own directories
/// elsewhere, or else a dead sandbox and a variable that sends it elsewhere, which no code can overrule.
pub fn is_outside_enclosure(candidate: &Candidate, judged: &JudgedDir) -> bool {
    if !is_untied(candidate, judged) {
        return false;
    }
    if works_elsewhere(candidate, judged) == Some(NamedBy::Variable) {
        return true;
    }
    let is_in_enclosure = |dir: &NeighbourDir| dir.enclosure == judged.dir.enclosure;
    if !Premise::OwnIsNotInEnclosure.holds(!may_have_block_dir(candidate, judged, is_in_enclosure))
    {
        return false;
    }
    let is_found_elsewhere =
        !candidate.own_found_in.block_dirs.is_empty() || !candidate.own_records.is_empty();
    let named = candidate.jvm.local_dirs.as_ref();
    let is_sent_elsewhere = judged.is_of_a_dead_sandbox
        && named.is_some_and(|named| {
            named.named_by == NamedBy::Variable && !named.dirs.contains(&judged.dir.within)
        });
    Premise::OwnIsFoundOutsideEnclosure.holds(is_found_elsewhere || is_sent_elsewhere)
        && Premise::NoEarlierContextMadeIt
            .holds(!earlier_contexts::may_have_made(candidate, judged))
}

/// Whether the directory is in an enclosure, and nothing in the JVM's arguments, variables, settings, open
/// files or mounts leads there.
pub fn is_untied(candidate: &Candidate, judged: &JudgedDir) -> bool {
    let Some(enclosure) = &judged.dir.enclosure else {
        return false;
    };
    let jvm = &candidate.jvm;
    let is_tied = jvm.ties.names.contains(enclosure)
        || jvm.ties.sandboxes.contains(&**enclosure)
        || jvm.app_id.as_deref() == Some(enclosure);
    !judged.was_moved() && Premise::JvmIsNotTiedToEnclosure.holds(jvm.is_readable && !is_tied)
}

/// Whether a block directory that passes `is_here` was born while the JVM started a context.
fn may_have_block_dir(
    candidate: &Candidate,
    judged: &JudgedDir,
    is_here: impl Fn(&NeighbourDir) -> bool,
) -> bool {
    let contexts = &candidate.contexts;
    if contexts.is_idle() || !contexts.has_readable_threads() {
        return false;
    }
    let span = match contexts.span() {
        Some(span) if contexts.is_settled() => span,
        _ => contexts.earliest_start()..=Time::MAX,
    };
    let born_with_it = judged
        .neighbours
        .born_during(candidate.clock_step.unwrap_or_default().widen(span));
    let mut here = born_with_it
        .iter()
        .filter(|dir| dir.kind.holds_blocks() && is_here(dir));
    here.any(|dir| candidate.may_own_locally(dir.uid))
}
