//! Violations as Markdown, for a CI job's page.

use super::outcome::CheckOutcome;
use super::report::outcome_in_words;
use crate::model::Problem;
use crate::output::table::{Table, code, left};

pub fn heading(command: &str, checked: &CheckOutcome) -> String {
    let result = if checked.failure_of_the_job.is_some() {
        "the job failed"
    } else if !checked.violations.is_empty() {
        "failed"
    } else if !checked.problems.is_empty() {
        "incomplete"
    } else if checked.directories == 0 {
        "nothing to check"
    } else {
        "passed"
    };
    format!("### sparkdirs {command}: {result}\n\n")
}

/// The outcome in a sentence, and then tables of the violations, errors and notes.
pub fn findings(checked: &CheckOutcome) -> String {
    let violations = checked.violations.iter().map(|violation| {
        [
            violation.rule.to_string(),
            code(&violation.path),
            code(&violation.message),
            code(&violation.expected),
            code(&violation.actual),
        ]
    });
    let remark = |problem: &Problem| [code(&problem.path), code(&problem.message)];
    [
        format!("{}\n\n", outcome_in_words(checked)),
        Table::new(
            &["Rule", "Path", "Violation", "Expected", "Found"].map(left),
            violations,
        )
        .markdown(),
        Table::new(
            &["Path", "Error"].map(left),
            checked.problems.iter().map(remark),
        )
        .markdown(),
        Table::new(
            &["Path", "Note"].map(left),
            checked.notes.iter().map(remark),
        )
        .markdown(),
    ]
    .concat()
}
