//! Reclaims for the guard. Only `--min-age` is waived, and only where a maker's end was seen: every removal has the
//! usual proof.

use super::cleaning::{clean, refuse_unsafe_options};
use super::options::CleanOptions;
use super::report::Clean;
use super::trial::Trial;
use crate::host::ProcessSummary;
use crate::model::{Entry, FileId};
use crate::output::console::Console;
use crate::spark::ids::DirName;
use crate::study::Round;
use crate::study::goal::Goal;
use anyhow::Result;
use std::collections::HashMap;

pub enum Urgency {
    /// A disk is below this floor. The orphans go, and then what has a dead maker's stamp, until it is met.
    ShortOfRoom(Goal),
    /// The guard has stopped the job that wrote these.
    LeftByAStoppedJob(Vec<(FileId, DirName)>),
}

/// Reclaims, prints a report of what went, and returns its bytes.
pub fn reclaim_urgently(
    urgency: &Urgency,
    options: &CleanOptions,
    round: &Round,
    console: &mut Console,
) -> Result<u64> {
    in_two_passes(urgency, options, round, |options, round| {
        clean_and_show(options, round, console)
    })
}

/// Has `trial` record what [`reclaim_urgently`] would take. `options` do not delete.
pub fn rehearse_urgently(
    urgency: &Urgency,
    options: &CleanOptions,
    round: &Round,
    trial: &mut Trial,
) -> Result<u64> {
    in_two_passes(urgency, options, round, |options, round| {
        let mut cleaning = clean(options, round, true)?;
        trial.review(&mut cleaning.study, &cleaning.actions);
        Ok(0)
    })
}

/// Calls `pass` for the orphans, and then for what is only too young. Adds up what it returns.
fn in_two_passes(
    urgency: &Urgency,
    options: &CleanOptions,
    round: &Round,
    mut pass: impl FnMut(&CleanOptions, &Round) -> Result<u64>,
) -> Result<u64> {
    refuse_unsafe_options(options, round)?;
    let mut options = CleanOptions {
        until_free: None,
        is_urgent: true,
        ..options.clone()
    };
    let mut freed = 0;
    if let Urgency::ShortOfRoom(floor) = urgency {
        options.until_free = Some(*floor);
        freed += pass(&options, round)?;
    }
    let needs_no_age = |entry: &&Entry| match urgency {
        Urgency::ShortOfRoom(_) => {
            let stamp = entry.stamp.as_ref().filter(|stamp| stamp.is_sparks_own);
            stamp.is_some_and(|stamp| ProcessSummary::if_live(stamp.maker).is_none())
        }
        Urgency::LeftByAStoppedJob(dirs) => dirs
            .iter()
            .any(|(id, name)| (*id, name) == (entry.id, &entry.name)),
    };
    let entries = round.list(options.paths()).inventory.entries;
    let chosen = HashMap::from_iter(
        entries
            .iter()
            .filter(needs_no_age)
            .map(|entry| (entry.id, entry.path.clone())),
    );
    if !chosen.is_empty() {
        options.scope.filter.chosen = Some(chosen);
        freed += pass(&options, &round.at_any_age())?;
    }
    Ok(freed)
}

fn clean_and_show(options: &CleanOptions, round: &Round, console: &mut Console) -> Result<u64> {
    let cleaning = clean(options, round, true)?;
    let report = Clean::new(&cleaning, options);
    if !cleaning.actions.is_empty() {
        console.show(&report, &cleaning.problems, Clean::write)?;
    }
    Ok(report.totals.bytes)
}
