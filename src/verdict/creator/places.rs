//! Clears a driver or an executor of a directory that lies where it does not work.

use super::earlier_contexts;
use super::subject::Subject;
use super::suspect::Suspect;
use crate::model::{NamedBy, Sighting, Time};
use crate::verdict::premise::Premise;

/// It names its local directories, this is in none of them, and its own block directory is in each.
///
/// The last part shows that we have read the right setting, and that none of those folders is a copy.
/// Returns how it names them.
pub fn works_elsewhere(suspect: &Suspect, subject: &Subject) -> Option<NamedBy> {
    let named = suspect.jvm.local_dirs.as_ref()?;
    if subject.was_moved()
        || !Premise::NamedDirsAreOthers.holds(!named.dirs.contains(&subject.dir.within))
    {
        return None;
    }
    // A job's code can add to the directories that a setting names.
    let is_beside = |dir: &Sighting| dir.within == subject.dir.within;
    let may_work_here_too = || {
        !Premise::NothingIsRestoredHere.holds(
            !subject
                .neighbours
                .restored_folders
                .contains(&subject.dir.within),
        ) || !Premise::OwnIsNotBesideToo.holds(!may_have_block_dir(suspect, subject, is_beside))
    };
    if named.named_by == NamedBy::Setting && may_work_here_too() {
        return None;
    }
    let has_own_in = |folder: &_| {
        let mut recorded = suspect
            .own_records
            .iter()
            .flat_map(|record| &record.block_dirs)
            .filter_map(|name| subject.neighbours.named(name));
        suspect.found.block_dirs.contains(folder) || recorded.any(|dir| dir.within == *folder)
    };
    if Premise::OwnIsFoundInNamedDirs.holds(named.dirs.iter().all(has_own_in)) {
        Some(named.named_by)
    } else {
        None
    }
}

/// The directory lies in a sandbox, an `executor-*` or an `appcache/<id>` that is not this JVM's.
///
/// A manager makes such an enclosure for one process or one application, and tells those where it is.
/// That the JVM shows no tie to it is not enough, because a variable can be unset. So we also need its
/// own directories elsewhere, or else a dead sandbox and a variable that sends it elsewhere, which no code can
/// overrule.
pub fn is_outside_enclosure(suspect: &Suspect, subject: &Subject) -> bool {
    if !is_untied(suspect, subject) {
        return false;
    }
    if works_elsewhere(suspect, subject) == Some(NamedBy::Variable) {
        return true;
    }
    let is_in_enclosure = |dir: &Sighting| dir.enclosure == subject.dir.enclosure;
    if !Premise::OwnIsNotInEnclosure.holds(!may_have_block_dir(suspect, subject, is_in_enclosure)) {
        return false;
    }
    let is_found_elsewhere =
        !suspect.found.block_dirs.is_empty() || !suspect.own_records.is_empty();
    let named = suspect.jvm.local_dirs.as_ref();
    let is_sent_elsewhere = subject.is_of_a_dead_sandbox
        && named.is_some_and(|named| {
            named.named_by == NamedBy::Variable && !named.dirs.contains(&subject.dir.within)
        });
    Premise::OwnIsFoundOutsideEnclosure.holds(is_found_elsewhere || is_sent_elsewhere)
        && Premise::NoEarlierContextMadeIt.holds(!earlier_contexts::may_have_made(suspect, subject))
}

/// The directory is in an enclosure, and nothing in the JVM's arguments, variables, settings, open files
/// or mounts leads there.
pub fn is_untied(suspect: &Suspect, subject: &Subject) -> bool {
    let Some(enclosure) = &subject.dir.enclosure else {
        return false;
    };
    let jvm = &suspect.jvm;
    let is_tied = jvm.ties.names.contains(enclosure)
        || jvm.ties.sandboxes.contains(&**enclosure)
        || jvm.app_id.as_deref() == Some(enclosure);
    !subject.was_moved() && Premise::JvmIsNotTiedToEnclosure.holds(jvm.is_readable && !is_tied)
}

/// Whether a block directory that passes `is_here` was born while the JVM started a context.
fn may_have_block_dir(
    suspect: &Suspect,
    subject: &Subject,
    is_here: impl Fn(&Sighting) -> bool,
) -> bool {
    let contexts = &suspect.contexts;
    if contexts.is_idle() || !contexts.is_legible() {
        return false;
    }
    let span = match contexts.span() {
        Some(span) if contexts.is_settled() => span,
        _ => contexts.earliest_start()..=Time::MAX,
    };
    let born_with_it = subject
        .neighbours
        .born_during(suspect.step.unwrap_or_default().widen(span));
    let mut here = born_with_it
        .iter()
        .filter(|dir| dir.kind.holds_blocks() && is_here(dir));
    here.any(|dir| suspect.may_own_locally(dir.uid))
}
