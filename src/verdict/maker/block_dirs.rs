//! Clears a driver or an executor of a block directory.

use super::candidate::{Candidate, OwnRecord};
use super::judged_dir::{Clearance, Indication, JudgedDir};
use super::places::{is_outside_enclosure, is_untied, works_elsewhere};
use crate::model::{NamedBy, Origin};
use crate::verdict::input::Unwalked;
use crate::verdict::premise::Premise;
use crate::verdict::rule::Rule;
use crate::verdict::trust::{trusts, trusts_on_its_writer};

pub fn clearance(candidate: &Candidate, judged: &JudgedDir) -> Clearance {
    let dir = &*judged.dir;
    let is_too_old = || candidate.runs_no_context_as_old_as(judged.born_by());
    if let Some(cleared) = judged.cleared_by([(Rule::ContextStartedLater, &is_too_old)]) {
        return cleared;
    }
    let records = || candidate.own_records.iter();
    if records().any(|record| record.block_dirs.contains(&dir.name)) {
        return Indication::Recorded.into();
    }
    let is_whole = Premise::ItShowsABlockManager.holds(shows_a_block_manager(candidate, judged));
    let elsewhere = works_elsewhere(candidate, judged);
    let cleared = judged.cleared_by([
        (Rule::RecordOmitsIt, &|| {
            is_whole && records().any(|record| leaves_it_out(record, candidate, judged))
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
        .is_some_and(|birth| candidate.was_starting_a_context(birth));
    if !Premise::BornOutsideItsStart.holds(!is_born_with_it) {
        return Indication::BornWithIt.into();
    }
    let is_datable = candidate.can_date_own_dirs() && dir.birth.is_some();
    let is_in_place = is_datable && !judged.was_moved();
    let has_own_beside =
        Premise::OwnIsFoundBeside.holds(candidate.own_found_in.block_dirs.contains(&dir.within));
    let cleared = judged.cleared_by([
        (Rule::OutsideEnclosure, &|| {
            is_outside_enclosure(candidate, judged)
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
    cleared.unwrap_or(Indication::NotRuledOut(why).into())
}

/// Whether a whole block manager has worked here, and not only a plugin's, which spills and does no more.
fn shows_a_block_manager(candidate: &Candidate, judged: &JudgedDir) -> bool {
    let (input, entry) = (judged.input, judged.entry);
    let has_blocks = match &entry.contents {
        Some(contents) => contents.by_kind.iter().any(|(kind, _)| kind.is_servable()),
        None => input.unwalked == Unwalked::AssumeHarmless,
    };
    // A JVM's lines may reach a log through a pipe, so that only its port shows them to be its own.
    let is_anothers_start = |origin: &Origin| {
        origin.start.is_finished
            && origin.writer != Some(candidate.jvm.id)
            && origin.start.block_dirs.contains(&entry.name)
            && !origin
                .start
                .port
                .is_some_and(|port| candidate.jvm.ports.contains(&port))
            && trusts_on_its_writer(entry, &origin.source)
    };
    let records = &input.facts.records;
    has_blocks
        || records
            .origins_of(entry.name())
            .iter()
            .any(is_anothers_start)
        || (records.registrations_of(entry.name()).iter()).any(|known| trusts(entry, &known.source))
}

/// Whether `record` shows that the judged directory is not this JVM's. A whole record names all of the JVM's
/// block directories, and a name survives any move. One that may be cut counts only for the folders that it
/// names.
fn leaves_it_out(record: &OwnRecord, candidate: &Candidate, judged: &JudgedDir) -> bool {
    let is_trusted = record
        .source
        .as_ref()
        .is_none_or(|source| trusts_on_its_writer(judged.entry, source));
    if !is_trusted || Premise::RecordIsWhole.holds(!record.may_be_cut) {
        return is_trusted;
    }
    let mut named = record
        .block_dirs
        .iter()
        .filter_map(|name| judged.neighbours.named(name));
    let folder = judged.dir.within;
    let names_one_beside =
        named.any(|own| own.within == folder) && candidate.has_one_local_dir_in(folder);
    !judged.was_moved() && (names_one_beside || is_untied(candidate, judged))
}

/// Clears a JVM of a `merge_manager`. Every executor of an application uses that, whichever of them made it.
pub fn clearance_of_merge_manager(candidate: &Candidate, judged: &JudgedDir) -> Clearance {
    let cleared = judged.cleared_by([
        (Rule::ContextStartedLater, &|| candidate.contexts.is_idle()),
        (Rule::OutsideEnclosure, &|| {
            is_outside_enclosure(candidate, judged)
        }),
    ]);
    cleared
        .unwrap_or(Indication::NotRuledOut("it may be one of this application's executors").into())
}
