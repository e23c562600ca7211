//! The checks that read the job's files and logs. They may take long, so they run beside the sampling.

use super::sample_checks::{MOST_KEPT, Violations};
use crate::checks::assertions::missing;
use crate::checks::integrity;
use crate::checks::outcome::{CheckOutcome, Violation};
use crate::checks::rules::Rules;
use crate::checks::selection::Selection;
use crate::evidence::logs::Found;
use crate::host::{Linux, ProcessSummary};
use crate::model::Problem;
use crate::spark::kinds::scratch_names_in;
use crate::study::creations::creations;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// How long a logged directory must be missing to be a violation. A context that stops removes its directories
/// a little before its threads end.
const MISSING_FOR_SURE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Inspector {
    deep: bool,
    reads_logs: bool,
    pub violations: Violations,
    pub problems: BTreeSet<Problem>,
    /// The result of the inspection that saw the most blocks, without its violations.
    pub fullest: CheckOutcome,
    /// The names of the block directories that a log announces.
    pub announced: HashSet<String>,
    missing_since: HashMap<PathBuf, Instant>,
}

impl Inspector {
    pub fn new(rules: &Rules) -> Self {
        Self {
            deep: rules.deep,
            reads_logs: rules.logged,
            ..Self::default()
        }
    }

    pub fn inspect(&mut self, selection: &Selection) {
        let mut checked = integrity::examine(selection, self.deep);
        if !checked.violations.is_empty() {
            // Before the second look, so that an `rm` which has ended by now shows there as blocks that went.
            ignore_dirs_being_removed(&mut checked.violations, selection);
            let blocks_later = integrity::examine_again(selection, self.deep, &mut checked);
            // Drop the violations if blocks are going: a directory that is being removed lacks half of many map
            // outputs. A real fault will still be there next time.
            if blocks_later < checked.blocks {
                checked.violations.clear();
            }
        }
        if self.reads_logs {
            checked.violations.extend(self.read_logs(selection));
        }
        if selection.study.round.supervisor.signal().is_some() {
            return;
        }
        self.violations
            .add(std::mem::take(&mut checked.violations), false);
        let room = MOST_KEPT.saturating_sub(self.problems.len());
        self.problems.extend(checked.problems.drain(..).take(room));
        if checked.blocks >= self.fullest.blocks {
            self.fullest = checked;
        }
    }

    fn read_logs(&mut self, selection: &Selection) -> Vec<Violation> {
        let mut violations = Vec::new();
        for made in creations(selection.study, |found| found != Found::Daemon) {
            self.announced.insert(made.name().into());
            if let Some(violation) = missing(&made, selection.study) {
                let since = self
                    .missing_since
                    .entry(made.path)
                    .or_insert_with(Instant::now);
                violations.extend((since.elapsed() > MISSING_FOR_SURE).then_some(violation));
            }
        }
        violations
    }
}

/// Drops the violations in directories that a live `rm` names. Spark removes a directory with `rm -rf`, which
/// can spend seconds on one large file.
fn ignore_dirs_being_removed(violations: &mut Vec<Violation>, selection: &Selection) {
    let arguments = selection.study.round.supervisor.call(|| {
        let removers = ProcessSummary::all()
            .into_iter()
            .filter(|it| it.command == "rm");
        let removers = removers.filter_map(|it| Linux.process(it.id.pid));
        Ok(Vec::from_iter(removers.flat_map(|rm| rm.args)).join(" "))
    });
    let arguments = arguments.unwrap_or_default();
    let going: HashSet<_> = scratch_names_in(arguments.as_bytes()).collect();
    violations.retain(|violation| {
        let path = violation.path.as_os_str().as_encoded_bytes();
        !scratch_names_in(path).any(|name| going.contains(name))
    });
}
