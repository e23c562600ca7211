//! Violations as text and JSON.

use super::outcome::{CheckOutcome, CheckRule, Violation};
use crate::model::{PathText, printable, size_text};
use crate::output::json::PathMessage;
use crate::output::style::TextStyle;
use crate::output::words::counted;
use serde::Serialize;
use std::io::{self, Write};

/// The output of `check`.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Check<'a> {
    /// The rules that were checked.
    rules: &'a [CheckRule],
    violations: Vec<ViolationRow<'a>>,
    /// What could not be checked, and is no failure.
    notes: Vec<PathMessage>,
    totals: CheckTotals,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct ViolationRow<'a> {
    rule: CheckRule,
    #[serde(flatten)]
    path: PathText,
    message: &'a str,
    expected: &'a str,
    actual: &'a str,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct CheckTotals {
    violations: usize,
    /// How many scratch directories were checked. With 0, there was nothing to check.
    directories: u64,
    blocks: u64,
    /// Bytes of shuffle data that were compared with their checksums.
    verified_bytes: u64,
}

impl<'a> From<&'a CheckOutcome> for Check<'a> {
    fn from(checked: &'a CheckOutcome) -> Self {
        let violations = checked.violations.iter().map(|violation| ViolationRow {
            rule: violation.rule,
            path: violation.path.as_path().into(),
            message: &violation.message,
            expected: &violation.expected,
            actual: &violation.actual,
        });
        Self {
            rules: &checked.rules,
            violations: violations.collect(),
            notes: checked.notes.iter().map(Into::into).collect(),
            totals: CheckTotals {
                violations: checked.violations.len(),
                directories: checked.directories,
                blocks: checked.blocks,
                verified_bytes: checked.verified_bytes,
            },
        }
    }
}

/// A violation's message, with what was expected and what was found.
pub fn details(violation: &Violation) -> String {
    printable(format!(
        "{}: expected {}, found {}",
        violation.message, violation.expected, violation.actual
    ))
}

pub fn write_text(out: &mut dyn Write, checked: &CheckOutcome, style: TextStyle) -> io::Result<()> {
    for violation in &checked.violations {
        writeln!(
            out,
            "{} {}\n    {}",
            style.alarm(format!("{}:", violation.rule)),
            printable(&violation.path),
            details(violation)
        )?;
    }
    if style.quiet {
        return Ok(());
    }
    for note in &checked.notes {
        writeln!(
            out,
            "note: {}\n    {}",
            printable(&note.path),
            printable(&note.message)
        )?;
    }
    writeln!(out, "{}", outcome_in_words(checked))
}

pub fn outcome_in_words(checked: &CheckOutcome) -> String {
    if checked.directories == 0 && checked.violations.is_empty() {
        return "Nothing to check: no scratch directory was found.".into();
    }
    let verified = checked
        .rules
        .contains(&CheckRule::Checksum)
        .then(|| format!(", {} verified", size_text(checked.verified_bytes)));
    let (violations, rules) = (
        counted(checked.violations.len(), "violation"),
        counted(checked.rules.len(), "rule"),
    );
    format!(
        "{violations}. Checked {rules} on {}{}.",
        counted(checked.blocks, "block file"),
        verified.unwrap_or_default()
    )
}
