//! Violations as Markdown, for a CI job's page.

use super::outcome::Checked;
use super::report::outcome_in_words;
use crate::model::{Problem, printable};
use std::ffi::OsStr;

/// GitHub shows no page of more than 1 MiB.
const MOST_ROWS: usize = 50;

/// A code span, in which nothing becomes markup, a link or a mention. It may stand in a table's cell.
pub fn code(text: impl AsRef<OsStr>) -> String {
    // Renderers disagree on how a table's bar is escaped, and a backtick would end the span.
    let text = printable(text).replace('|', "\\x7c").replace('`', "\\x60");
    format!("` {text} `")
}

/// A heading that starts with `>` aligns its column right. The cells are Markdown already.
pub fn table<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let line = |cells: &[String]| format!("| {} |\n", cells.join(" | "));
    let rule = |heading: &str| {
        if heading.starts_with('>') {
            "--:"
        } else {
            "---"
        }
        .to_owned()
    };
    let mut rows = rows.into_iter();
    let shown = String::from_iter(rows.by_ref().take(MOST_ROWS).map(|row| line(&row)));
    if shown.is_empty() {
        return shown;
    }
    let headings = header.map(|heading| heading.trim_start_matches('>').to_owned());
    let more = match rows.count() {
        0 => String::new(),
        more => format!("And {more} more.\n\n"),
    };
    format!(
        "{}{}{shown}\n{more}",
        line(&headings),
        line(&header.map(rule))
    )
}

pub fn heading(command: &str, checked: &Checked) -> String {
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

pub fn findings(checked: &Checked) -> String {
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
        table(
            ["Rule", "Path", "Violation", "Expected", "Found"],
            violations,
        ),
        table(["Path", "Error"], checked.problems.iter().map(remark)),
        table(["Path", "Note"], checked.notes.iter().map(remark)),
    ]
    .concat()
}
