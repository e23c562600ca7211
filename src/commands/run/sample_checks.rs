//! The rules that each sample can decide by itself, and the worst that any sample has shown.

use crate::checks::assertions::assert_all;
use crate::checks::outcome::{CheckOutcome, CheckRule, Violation};
use crate::checks::rules::{Expectation, Rules};
use crate::checks::selection::Selection;
use crate::model::{Problem, Tally};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

/// The most violations or problems that are kept, so that a job that breaks a rule without end cannot fill our
/// memory.
pub const MOST_KEPT: usize = 1000;

/// A set of violations, which holds each once however often it is seen.
#[derive(Default)]
pub struct Violations(BTreeMap<(CheckRule, PathBuf, String), Violation>);

impl Violations {
    /// Adds the new ones while there is room. With `is_worse`, one that is known already is replaced.
    pub fn add(&mut self, violations: Vec<Violation>, is_worse: bool) {
        for violation in violations {
            let key = (
                violation.rule,
                violation.path.clone(),
                violation.message.clone(),
            );
            let is_known = self.0.contains_key(&key);
            if is_known && is_worse || !is_known && self.0.len() < MOST_KEPT {
                self.0.insert(key, violation);
            }
        }
    }

    pub fn take(&mut self) -> impl Iterator<Item = Violation> + use<> {
        std::mem::take(&mut self.0).into_values()
    }
}

pub struct PerSampleChecks {
    rules: Rules,
    most_bytes: u64,
    pub applied: BTreeSet<CheckRule>,
    pub violations: Violations,
    /// The notes of the largest sample.
    pub notes: Vec<Problem>,
    pub problems: BTreeSet<Problem>,
    /// For each of `--expect`, the most that there were at once.
    pub highest_counts: Vec<(Expectation, u64)>,
}

impl PerSampleChecks {
    pub fn new(rules: &Rules) -> Self {
        Self {
            rules: Rules {
                forbid: rules.forbid.clone(),
                layout: rules.layout,
                app: rules.app.clone(),
                user: rules.user.clone(),
                ..Rules::default()
            },
            most_bytes: 0,
            applied: BTreeSet::new(),
            violations: Violations::default(),
            notes: Vec::new(),
            problems: BTreeSet::new(),
            highest_counts: rules.expect.iter().map(|it| (it.clone(), 0)).collect(),
        }
    }

    pub fn check(&mut self, selection: &Selection) {
        let mut checked = CheckOutcome::default();
        assert_all(selection, &self.rules, &mut checked);
        let total: Tally = selection.scratch().map(|(entry, _)| entry.own()).sum();
        let is_the_largest = total.bytes >= self.most_bytes;
        self.most_bytes = self.most_bytes.max(total.bytes);
        self.applied.extend(checked.rules);
        self.violations.add(checked.violations, is_the_largest);
        if is_the_largest {
            self.notes = checked.notes;
        }
        let room = MOST_KEPT.saturating_sub(self.problems.len());
        self.problems
            .extend(selection.study.inventory.problems().take(room).cloned());
        for (expectation, highest) in &mut self.highest_counts {
            *highest = expectation.count_in(selection).max(*highest);
        }
    }
}
