//! A `clean --delete` of only the directories that someone has chosen in `top`. It lists, judges and
//! removes from the start, and takes nothing from the screen but which directories those are.

use super::cleaning::{CleanOutcome, clean};
use super::options::CleanOptions;
use crate::model::{FileId, Verdict};
use crate::output::console::in_words;
use crate::records::journal::line::Outcome;
use crate::study::{Round, Study};
use anyhow::Result;
use std::collections::HashMap;
use std::path::PathBuf;

#[derive(Default)]
pub struct ChosenOutcome {
    pub deleted: usize,
    pub bytes: u64,
    /// A message for each directory that is still there, and for each error.
    pub messages: Vec<String>,
    /// Whether `clean` would have exited with status 3.
    pub has_errors: bool,
}

pub fn delete_chosen(
    chosen: HashMap<FileId, PathBuf>,
    options: &CleanOptions,
    round: &Round,
) -> Result<ChosenOutcome> {
    let (mut options, round) = options.refreshed(round)?;
    options.scope.filter.chosen = Some(chosen.clone());
    // Turn off trimming and the goal. The config may ask a `clean` for these, but nobody was asked about them
    // here.
    (options.scope.trim, options.until_free) = (false, None);
    let CleanOutcome {
        study,
        actions,
        problems,
        ..
    } = clean(&options, &round, true)?;
    let (mut report, mut unplanned) = (ChosenOutcome::default(), chosen);
    report.has_errors = !problems.is_empty() && round.supervisor.signal().is_none();
    for action in &actions {
        let entry = &study.inventory.entries[action.entry];
        unplanned.remove(&entry.id);
        report.bytes += action.freed.bytes;
        if action.outcome == Outcome::Done {
            report.deleted += 1;
        } else {
            let (path, why) = (entry.path.display(), action.message.as_deref());
            let message = format!("{path} was not deleted: {}", why.unwrap_or_default());
            report.messages.push(message);
        }
    }
    for (index, entry) in study.inventory.entries.iter().enumerate() {
        if unplanned.get(&entry.id) == Some(&entry.path) {
            unplanned.remove(&entry.id);
            let (path, why) = (entry.path.display(), why_kept(&study, index));
            report.messages.push(format!("{path} was kept: {why}"));
        }
    }
    let unlisted = unplanned.values().map(|path| {
        let is_excluded = (study.inventory.excluded.iter()).any(|dir| path.starts_with(dir));
        let why = if is_excluded {
            "it is excluded"
        } else {
            "it is gone, replaced or out of reach"
        };
        format!("{} was not deleted: {why}", path.display())
    });
    report
        .messages
        .extend(unlisted.chain(problems.iter().map(in_words)));
    Ok(report)
}

fn why_kept(study: &Study, index: usize) -> String {
    let judgement = &study.judgements[index];
    if judgement.verdict != Verdict::Orphan {
        format!(
            "it is now {}: {}",
            judgement.verdict, judgement.reasons[0].message
        )
    } else if study.inventory.may_remove(index) {
        "its logs are evidence on scratch of its application that was not chosen".into()
    } else {
        "it is not yours to remove".into()
    }
}
