//! Clears a driver or an executor of a block directory.

use super::places::{is_outside_enclosure, is_untied, works_elsewhere};
use super::subject::{Claim, Standing, Subject};
use super::suspect::{OwnRecord, Suspect};
use crate::model::{NamedBy, Origin};
use crate::verdict::case::Unwalked;
use crate::verdict::premise::Premise;
use crate::verdict::rule::Rule;
use crate::verdict::trust::{trusts, trusts_on_its_writer};

pub fn standing(suspect: &Suspect, subject: &Subject) -> Standing {
    let dir = &*subject.dir;
    let is_too_old = || suspect.runs_no_context_as_old_as(subject.born_by());
    if let Some(cleared) = subject.cleared_by([(Rule::ContextStartedLater, &is_too_old)]) {
        return cleared;
    }
    let records = || suspect.own_records.iter();
    if records().any(|record| record.block_dirs.contains(&dir.name)) {
        return Claim::Recorded.into();
    }
    let is_whole = Premise::ItShowsABlockManager.holds(shows_a_block_manager(suspect, subject));
    let elsewhere = works_elsewhere(suspect, subject);
    let cleared = subject.cleared_by([
        (Rule::RecordOmitsIt, &|| {
            is_whole && records().any(|record| leaves_it_out(record, suspect, subject))
        }),
        (Rule::WorksElsewhere, &|| {
            elsewhere == Some(NamedBy::Variable)
        }),
    ]);
    if let Some(cleared) = cleared {
        return cleared;
    }
    // From here on, a directory that was born with the JVM's context is taken to be its own.
    let is_born_with_it = dir
        .birth
        .is_some_and(|birth| suspect.was_starting_a_context(birth));
    if !Premise::BornOutsideItsStart.holds(!is_born_with_it) {
        return Claim::BornWithIt.into();
    }
    let is_datable = suspect.is_accountable() && dir.birth.is_some();
    let is_in_place = is_datable && !subject.was_moved();
    let has_own_beside =
        Premise::OwnIsFoundBeside.holds(suspect.found.block_dirs.contains(&dir.within));
    let cleared = subject.cleared_by([
        (Rule::OutsideEnclosure, &|| {
            is_outside_enclosure(suspect, subject)
        }),
        (Rule::WorksElsewhere, &|| is_in_place && elsewhere.is_some()),
        (Rule::OwnBlockDirBeside, &|| {
            is_in_place && has_own_beside && is_whole
        }),
    ]);
    let why = if !is_datable {
        "it has RPC threads that no block manager accounts for, so it may be starting a context"
    } else if !is_in_place {
        "this was moved or copied here"
    } else if has_own_beside {
        "this has no shuffle or cached block, so it may be a plugin's second block directory"
    } else {
        "its own blockmgr-* is not beside this one, so this may be it, moved or restored"
    };
    cleared.unwrap_or(Claim::Suspect(why).into())
}

/// Whether a whole block manager has worked here, and not only a plugin's, which spills and does no more.
fn shows_a_block_manager(suspect: &Suspect, subject: &Subject) -> bool {
    let (case, entry) = (subject.case, subject.entry);
    let has_blocks = match &entry.contents {
        Some(contents) => contents.by_kind.iter().any(|(kind, _)| kind.is_servable()),
        None => case.unwalked == Unwalked::Hope,
    };
    // A JVM's lines may reach a log through a pipe, so that only its port shows them to be its own.
    let is_anothers_start = |origin: &Origin| {
        origin.start.is_finished
            && origin.writer != Some(suspect.jvm.id)
            && origin.start.block_dirs.contains(&entry.name)
            && !origin
                .start
                .port
                .is_some_and(|port| suspect.jvm.ports.contains(&port))
            && trusts_on_its_writer(entry, &origin.source)
    };
    let records = &case.facts.records;
    has_blocks
        || records
            .origins_of(entry.name())
            .iter()
            .any(is_anothers_start)
        || (records.registrations_of(entry.name()).iter()).any(|known| trusts(entry, &known.source))
}

/// A whole record names all of the JVM's block directories, and a name survives any move. One that may
/// be cut speaks only for the folders that it names.
fn leaves_it_out(record: &OwnRecord, suspect: &Suspect, subject: &Subject) -> bool {
    let is_trusted = record
        .source
        .as_ref()
        .is_none_or(|source| trusts_on_its_writer(subject.entry, source));
    if !is_trusted || Premise::RecordIsWhole.holds(!record.may_be_cut) {
        return is_trusted;
    }
    let mut named = record
        .block_dirs
        .iter()
        .filter_map(|name| subject.neighbours.named(name));
    let folder = subject.dir.within;
    let names_one_beside =
        named.any(|own| own.within == folder) && suspect.has_one_local_dir_in(folder);
    !subject.was_moved() && (names_one_beside || is_untied(suspect, subject))
}

/// Every executor of an application uses its `merge_manager`, whichever of them made it.
pub fn standing_to_shared(suspect: &Suspect, subject: &Subject) -> Standing {
    let cleared = subject.cleared_by([
        (Rule::ContextStartedLater, &|| suspect.contexts.is_idle()),
        (Rule::OutsideEnclosure, &|| {
            is_outside_enclosure(suspect, subject)
        }),
    ]);
    cleared.unwrap_or(Claim::Suspect("it may be one of this application's executors").into())
}
