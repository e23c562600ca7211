//! Turns verdicts into a plan. A plan deletes nothing: each action needs a proof of its own when its turn
//! comes.

use super::action::Action;
use super::options::CleanOptions;
use crate::model::{Entry, Judgement, Verdict};
use crate::records::journal::line::{Operation, Outcome};
use crate::study::link_counts::LinkCounts;
use crate::study::{Judged, Triaged};

pub struct Plan {
    /// The actions, oldest directory first. Leftovers go last, because their logs are the evidence on the
    /// scratch.
    pub actions: Vec<Action>,
    /// The entries that would have had an action, if this run had the rights.
    pub passed_over: Vec<usize>,
}

fn is_wanted(options: &CleanOptions, entry: &Entry, judgement: &Judgement) -> bool {
    judgement.verdict == Verdict::Orphan && options.scope.takes(entry.kind)
}

/// Finishes the study, and walks only entries that could be deleted or trimmed.
pub fn judge(study: Triaged, options: &CleanOptions) -> Judged {
    let (mut may_go, mut is_worth_walking) = (Vec::new(), Vec::new());
    for (entry, prospect) in study.inventory.entries.iter().zip(study.prospects()) {
        let goes = entry.parent.is_some_and(|parent| may_go[parent])
            || is_wanted(options, entry, &prospect);
        may_go.push(goes);
        is_worth_walking.push(goes || options.scope.trims(entry.kind) && prospect.trimmable);
    }
    study.walk(|index| is_worth_walking[index])
}

fn operation_on(study: &Judged, index: usize, options: &CleanOptions) -> Option<Operation> {
    let (entry, judgement) = (&study.inventory.entries[index], &study.judgements[index]);
    let has_spills = entry
        .contents
        .as_ref()
        .is_some_and(|contents| contents.trimmable.files > 0);
    if is_wanted(options, entry, judgement) {
        Some(Operation::Delete)
    } else if options.scope.trims(entry.kind) && judgement.trimmable && has_spills {
        Some(Operation::Trim)
    } else {
        None
    }
}

/// Chooses what to delete and to trim, in which order, and works out what each action would free.
pub fn make(study: &Judged, options: &CleanOptions) -> Plan {
    let (inventory, is_allowed) = (&study.inventory, options.scope.filter.allowed(study));
    let (mut chosen, mut passed_over, mut index) = (Vec::new(), Vec::new(), 0);
    while index < inventory.entries.len() {
        let mut next = index + 1;
        let may_go =
            is_allowed[index] && options.scope.filter.may_go_alone(&inventory.entries[index]);
        match operation_on(study, index, options).filter(|_| may_go) {
            None => {}
            Some(_) if !inventory.may_remove(index) => passed_over.push(index),
            Some(operation) => {
                chosen.push((index, operation));
                if operation == Operation::Delete {
                    next = inventory.subtree(index).end;
                }
            }
        }
        index = next;
    }
    chosen.sort_by_cached_key(|(index, _)| {
        (
            inventory.entries[*index].kind.is_leftover(),
            inventory.newest_under(*index),
        )
    });
    let mut link_counts = LinkCounts::default();
    let actions = chosen.into_iter().map(|(index, operation)| {
        let mut contents = inventory.contents_under(index);
        let (freed, retained_bytes) = match operation {
            Operation::Delete => link_counts.remove(inventory.entries[index].id.dev, contents, []),
            Operation::Trim => (
                contents.next().map(|own| own.trimmable).unwrap_or_default(),
                0,
            ),
        };
        let removed = inventory
            .contents_under(index)
            .filter(|_| operation == Operation::Delete);
        let reasons = study.judgements[index].reasons.to_vec();
        Action {
            entry: index,
            operation,
            outcome: Outcome::Planned,
            freed,
            retained_bytes,
            directories: removed.map(|contents| contents.directories).sum(),
            reasons,
            nested: Vec::new(),
            message: None,
        }
    });
    Plan {
        actions: actions.collect(),
        passed_over,
    }
}
