//! How one directory's verdict bears on others. Each step here can only make a verdict less deletable.

use super::finding::Keep;
use super::holds;
use super::input::JudgeInput;
use super::premise::Premise;
use crate::model::{Code, Entry, Judgement, Reason, Unread, Verdict};
use crate::spark::ids::{AppId, DirName};
use crate::spark::kinds::NeededBy;
use std::collections::HashMap;

/// For each application, the least deletable of its scratch directories that stay.
#[derive(Default)]
pub struct KeptScratch(HashMap<AppId, (Verdict, DirName)>);

impl KeptScratch {
    /// Notes a directory that stays. A leftover, or one of no known application, is ignored.
    pub fn add(&mut self, entry: &Entry, judgement: &Judgement) {
        let Some(app_id) = judgement
            .app_id
            .as_ref()
            .filter(|_| !entry.kind.is_leftover())
        else {
            return;
        };
        if self
            .0
            .get(app_id)
            .is_none_or(|(known, _)| judgement.verdict < *known)
        {
            self.0
                .insert(app_id.clone(), (judgement.verdict, entry.name().into()));
        }
    }
}

/// The application whose logs `entry` holds, if it is a leftover with logs that verdicts rest on.
pub fn logs_of(entry: &Entry) -> Option<&AppId> {
    if entry.kind.needed_by() == NeededBy::ApplicationAndVerdicts {
        entry.place.app_id.as_ref()
    } else {
        None
    }
}

/// The entries at `indices`, each with the judgement that it got alone.
pub struct RelatedJudgements<'a> {
    pub input: &'a JudgeInput<'a>,
    pub indices: &'a [usize],
    pub judgements: Vec<Judgement>,
}

impl RelatedJudgements<'_> {
    /// Lowers each verdict as far as its siblings, its children and its application's scratch demand. `kept` is
    /// the scratch that stays among the entries which are not being judged.
    pub fn reconcile(mut self, kept: KeptScratch) -> Vec<Judgement> {
        self.share_among_siblings();
        self.follow_children();
        self.keep_logs_of_kept_scratch(kept);
        self.follow_children();
        self.judgements
    }

    fn position_of(&self, index: usize) -> Option<usize> {
        self.indices.binary_search(&index).ok()
    }

    /// Gives the block directories of one executor the least deletable of their verdicts.
    fn share_among_siblings(&mut self) {
        let input = self.input;
        let alone: Vec<_> = self
            .judgements
            .iter()
            .map(|own| (own.verdict, own.pid, own.reasons[0].code))
            .collect();
        for (position, index) in self.indices.iter().enumerate() {
            for name in input.facts.records.siblings_of(input.entry(*index).name()) {
                let listed = input
                    .block_dirs_named(name)
                    .iter()
                    .filter_map(|index| self.position_of(*index));
                let used = input.processes.uses.named.get(name).map(holds::used_by);
                let used = used.or_else(|| unlisted(input, name));
                let used = used.map(|keep| {
                    (
                        keep.verdict,
                        keep.process.map(|process| process.pid),
                        keep.reason.code,
                    )
                });
                let Some((verdict, pid, why)) =
                    listed.map(|sibling| alone[sibling]).chain(used).min()
                else {
                    continue;
                };
                let judgement = &mut self.judgements[position];
                if verdict < judgement.verdict {
                    lower(
                        judgement,
                        verdict,
                        Code::Sibling,
                        format!(
                            "{name}, of the same executor, is {verdict}: {}",
                            why.brief()
                        ),
                    );
                    judgement.pid = pid;
                }
            }
        }
    }

    /// Lowers each parent to its children's verdicts, so that it is never more deletable than one of them.
    fn follow_children(&mut self) {
        for (position, index) in self.indices.iter().enumerate().rev() {
            let child = self.input.entry(*index);
            let Some(parent) = child.parent.and_then(|parent| self.position_of(parent)) else {
                continue;
            };
            let verdict = self.judgements[position].verdict;
            if !Premise::ChildrenAreDead.holds(verdict >= self.judgements[parent].verdict) {
                lower(
                    &mut self.judgements[parent],
                    verdict,
                    Code::Child,
                    format!("it holds {}, which is {verdict}", child.name()),
                );
            }
        }
    }

    /// Keeps an application's logs for as long as a verdict on its scratch may need them.
    fn keep_logs_of_kept_scratch(&mut self, mut kept: KeptScratch) {
        for (index, judgement) in self.indices.iter().zip(&self.judgements) {
            if judgement.verdict != Verdict::Orphan {
                kept.add(self.input.entry(*index), judgement);
            }
        }
        for (index, judgement) in self.indices.iter().zip(&mut self.judgements) {
            let scratch = logs_of(self.input.entry(*index)).and_then(|app_id| kept.0.get(app_id));
            if let (Some((verdict, name)), Verdict::Orphan) = (scratch, judgement.verdict) {
                let own = if *verdict == Verdict::Recent {
                    Verdict::Recent
                } else {
                    Verdict::Unknown
                };
                let state = if *verdict == Verdict::Orphan {
                    "not yet removed".into()
                } else {
                    verdict.to_string()
                };
                lower(
                    judgement,
                    own,
                    Code::Sibling,
                    format!("its logs are evidence on {name}, which is {state}"),
                );
            }
        }
    }
}

/// A doubt about a sibling that is not listed, if a failed read may have left it out. It could then have any
/// verdict.
fn unlisted(input: &JudgeInput, name: &str) -> Option<Keep> {
    let is_listed = !input.block_dirs_named(name).is_empty();
    let mut gaps = input.facts.gaps.iter();
    let gap = gaps.find(|gap| !is_listed && gap.unread == Unread::Failed)?;
    Some(Keep::unknown(
        Code::SourceUnreadable,
        &gap.message,
        "run again",
    ))
}

/// Gives a judgement the verdict of a directory that it follows.
fn lower(judgement: &mut Judgement, verdict: Verdict, code: Code, message: String) {
    judgement.verdict = verdict;
    judgement.trimmable = false;
    judgement.blocker = None;
    let deciding = Reason {
        code,
        message,
        rules: Vec::new(),
        remedy: Some("it follows the directory that the reason names".into()),
    };
    let others = judgement.reasons.iter().filter(|other| other.code != code);
    judgement.reasons = std::iter::once(deciding).chain(others.cloned()).collect();
}
