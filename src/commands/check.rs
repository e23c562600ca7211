//! `sparkdirs check`: tests the scratch on disk against rules, and reports violations. It only reads. `run`
//! applies the same rules to a job.

use crate::checks::options::CheckOptions;
use crate::checks::outcome::{CheckOutcome, Violation};
use crate::checks::report::{Check, write_text};
use crate::checks::rules::Rules;
use crate::checks::selection::Selection;
use crate::checks::{assertions, integrity, summary};
use crate::model::{Problem, Verdict};
use crate::output::console::Console;
use crate::output::status::Status;
use crate::study::{Round, Study};
use anyhow::Result;
use std::collections::HashSet;

const NOTHING_TO_CHECK: &str = "there is no Spark scratch here, so nothing was checked. A job that ends \
    well removes its own: to check it meanwhile, use `sparkdirs run PATH -- COMMAND`";

pub fn run(options: &CheckOptions, round: &Round, console: &mut Console) -> Result<Status> {
    // Ignore `--min-age`: a dead directory is a leak however new it is.
    let round = round.at_any_age();
    let mut checked = console.with_progress(&round.supervisor, || {
        round
            .list(&options.paths)
            .judge_all()
            .map(|study| check(&study, &options.rules))
    })?;
    let page =
        |checked: &CheckOutcome| summary::heading("check", checked) + &summary::findings(checked);
    options
        .files
        .write("check", &mut checked, page, &round.supervisor);
    console.show(
        &Check::from(&checked),
        &checked.problems,
        |_, out, style| write_text(out, &checked, style),
    )?;
    Ok(checked.status())
}

/// Applies the integrity checks and `rules`. If a violation is in a directory that may be live, looks again.
fn check(study: &Study, rules: &Rules) -> CheckOutcome {
    let all = Selection::all(study);
    let mut checked = integrity::examine(&all, rules.deep);
    let live = study
        .rows()
        .filter(|(_, judgement)| judgement.verdict < Verdict::Recent);
    let live: HashSet<_> = live.map(|(entry, _)| entry.path.as_path()).collect();
    let is_in_a_live_one =
        |violation: &Violation| violation.path.ancestors().any(|dir| live.contains(dir));
    if checked.violations.iter().any(is_in_a_live_one) {
        integrity::examine_again(&all, rules.deep, &mut checked);
    }
    checked.rules = integrity::rules(rules.deep);
    assertions::assert_all(&all, rules, &mut checked);
    checked.problems = study.problems_with(&checked.problems);
    checked.directories = all.scratch().count() as u64;
    if let Some(root) = study.inventory.roots.first() {
        if checked.directories == 0 && checked.problems.is_empty() {
            checked
                .notes
                .push(Problem::new(&root.path, NOTHING_TO_CHECK));
        }
        if rules.max_peak.is_some() {
            let message = "max-peak is not checked: only `sparkdirs run` sees a peak";
            checked.notes.push(Problem::new(&root.path, message));
        }
    }
    checked.sort();
    checked
}
