//! A `clean --delete --also --min-age 0` of the fresh directories that `run` has lent to its job.

use super::cleaning::{CleanOutcome, clean};
use super::options::CleanOptions;
use crate::model::{Problem, Verdict};
use crate::named::Named;
use crate::records::journal::line::Outcome;
use crate::spark::kinds::{DeletionGate, Kind};
use crate::study::Round;
use anyhow::Result;
use std::path::PathBuf;

/// What is left in the lent directories, and what went wrong.
pub struct LentOutcome {
    /// The scratch that stays, each with the reason.
    pub kept: Vec<Problem>,
    pub problems: Vec<Problem>,
}

/// Deletes what is dead in `lent`, at any age and with the leftovers of a bare `--also`.
pub fn delete_in_lent(
    lent: &[PathBuf],
    options: &CleanOptions,
    round: &Round,
) -> Result<LentOutcome> {
    let (mut options, round) = options.refreshed(round)?;
    let round = round.at_any_age();
    options.scope.paths = lent.into();
    let with_also = Kind::ALL
        .iter()
        .filter(|kind| kind.deletion_gate() == DeletionGate::WithAlso);
    options.scope.also.extend(with_also);
    (options.scope.trim, options.until_free) = (false, None);
    let CleanOutcome {
        study,
        actions,
        problems,
        ..
    } = clean(&options, &round, true)?;
    let refused = study
        .rows()
        .filter(|(_, judgement)| judgement.verdict != Verdict::Orphan);
    let refused =
        refused.map(|(entry, judgement)| Problem::new(&entry.path, &judgement.reasons[0].message));
    let unfinished = actions
        .iter()
        .filter(|action| action.outcome != Outcome::Done);
    let unfinished = unfinished.map(|action| {
        let path = &study.inventory.entries[action.entry].path;
        Problem::new(path, action.message.as_deref().unwrap_or_default())
    });
    Ok(LentOutcome {
        kept: refused.chain(unfinished).collect(),
        problems,
    })
}
