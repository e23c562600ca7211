//! Reports what keeps directories from being judged until someone mends it: a gap, or a stranger's process.
//!
//! An `unknown` verdict is no error, so without this a cron job could reclaim nothing for months and never
//! say a word.

use super::words::counted;
use crate::model::{Blocker, Judgement, Problem};
use crate::study::Study;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// One cause that keeps directories from being judged.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Blockage {
    /// What it is, and what would mend it.
    pub cause: String,
    /// How many directories are kept for no other reason.
    pub directories: u64,
    #[serde(skip)]
    pub blocker: Blocker,
}

/// Returns every blockage, the one that keeps the most directories first.
pub fn blockages(study: &Study) -> Vec<Blockage> {
    among(study.judgements.iter())
}

/// Like [`blockages`], but counts only the directories that this run has the rights to remove.
pub fn blockages_within_our_rights(study: &Study) -> Vec<Blockage> {
    let ours = study
        .rows()
        .filter(|(entry, _)| !entry.is_beyond_our_rights);
    among(ours.map(|(_, judgement)| judgement))
}

fn among<'a>(judgements: impl Iterator<Item = &'a Judgement>) -> Vec<Blockage> {
    let mut found: BTreeMap<&Blocker, Blockage> = BTreeMap::new();
    for judgement in judgements {
        if let Some(blocker) = judgement.blocker.as_deref() {
            let first = || Blockage {
                cause: blocker.cause.clone(),
                directories: 0,
                blocker: blocker.clone(),
            };
            found.entry(blocker).or_insert_with(first).directories += 1;
        }
    }
    let mut found: Vec<_> = found.into_values().collect();
    found.sort_by_key(|blockage| Reverse(blockage.directories));
    found
}

/// Sums up the blockages in one line. If one of `problems` already names the worst cause, the summary is
/// appended to that problem and `None` is returned.
pub fn in_one_line(blockages: &[Blockage], problems: &mut [Problem]) -> Option<String> {
    let (worst, others) = blockages.split_first()?;
    let total: u64 = blockages.iter().map(|blockage| blockage.directories).sum();
    let mut lead = format!("reclaiming is blocked for {}", counted(total, "directory"));
    if !others.is_empty() {
        lead += &format!(" by {} causes, which `doctor` lists", blockages.len());
    }
    let source = worst.blocker.source.as_ref();
    match problems
        .iter_mut()
        .find(|problem| source.is_some_and(|source| problem.path.starts_with(source)))
    {
        Some(problem) => {
            problem.message += &format!("; {lead}");
            None
        }
        None => Some(format!("{lead}: {}", worst.cause)),
    }
}
