//! Violations as text, JSON and JUnit.

use super::outcome::{Checked, Rule};
use crate::model::{PathText, printable, size_text};
use crate::output::json::Message;
use crate::output::style::TextStyle;
use crate::output::words::counted;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use schemars::JsonSchema;
use serde::Serialize;
use std::io::{self, Write};

/// The output of `check`.
#[derive(Serialize, JsonSchema)]
pub struct Check<'a> {
    /// Those that were checked.
    rules: &'a [Rule],
    violations: Vec<Violation<'a>>,
    /// What could not be checked, and is no failure.
    notes: Vec<Message>,
    totals: Totals,
}

#[derive(Serialize, JsonSchema)]
struct Violation<'a> {
    rule: Rule,
    #[serde(flatten)]
    path: PathText,
    message: &'a str,
    expected: &'a str,
    actual: &'a str,
}

#[derive(Serialize, JsonSchema)]
struct Totals {
    violations: usize,
    /// Of scratch. With 0, there was nothing to check.
    directories: u64,
    blocks: u64,
    /// Of shuffle data, against checksums.
    verified_bytes: u64,
}

impl<'a> From<&'a Checked> for Check<'a> {
    fn from(checked: &'a Checked) -> Self {
        let violations = checked.violations.iter().map(|violation| Violation {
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
            totals: Totals {
                violations: checked.violations.len(),
                directories: checked.directories,
                blocks: checked.blocks,
                verified_bytes: checked.verified_bytes,
            },
        }
    }
}

fn details(violation: &super::outcome::Violation) -> String {
    printable(format!(
        "{}: expected {}, found {}",
        violation.message, violation.expected, violation.actual
    ))
}

pub fn write_text(out: &mut dyn Write, checked: &Checked, style: TextStyle) -> io::Result<()> {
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

pub fn outcome_in_words(checked: &Checked) -> String {
    if checked.directories == 0 && checked.violations.is_empty() {
        return "Nothing to check: no scratch directory was found.".into();
    }
    let verified = checked
        .rules
        .contains(&Rule::Checksum)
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

/// One test case for each violation, each rule that holds, and each thing that could not be read.
/// A job that failed has one too, so that its report is not all green.
pub fn junit(command: &str, checked: &Checked) -> io::Result<String> {
    let failed = checked.violations.iter().map(|violation| {
        (
            violation.rule.to_string(),
            printable(&violation.path),
            Some(("failure", details(violation))),
        )
    });
    let passed = checked.rules.iter().filter(|rule| {
        checked
            .violations
            .iter()
            .all(|violation| violation.rule != **rule)
    });
    let passed = passed.map(|rule| (rule.to_string(), rule.to_string(), None));
    let unread = checked.problems.iter().map(|problem| {
        (
            "read".into(),
            printable(&problem.path),
            Some(("error", printable(&problem.message))),
        )
    });
    let job = checked.failure_of_the_job.iter();
    let job = job.map(|how| {
        (
            "job".into(),
            "job".into(),
            Some(("failure", printable(how))),
        )
    });
    let failures = checked.violations.len() + job.len();
    let cases: Vec<_> = job.chain(failed).chain(passed).chain(unread).collect();
    let counts = [cases.len(), failures, checked.problems.len()].map(|count| count.to_string());
    let name = format!("sparkdirs {command}");
    let attributes = [
        ("name", &*name),
        ("tests", &counts[0]),
        ("failures", &counts[1]),
        ("errors", &counts[2]),
    ];
    let notes: String = checked
        .notes
        .iter()
        .map(|note| format!("{}: {}\n", printable(&note.path), printable(&note.message)))
        .collect();

    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites")
        .with_attributes(attributes)
        .write_inner_content(|xml| {
            let suite = xml
                .create_element("testsuite")
                .with_attributes(attributes)
                .write_inner_content(|xml| {
                    for (rule, name, result) in &cases {
                        let case = xml.create_element("testcase").with_attributes([
                            ("classname", &*format!("sparkdirs.{rule}")),
                            ("name", name),
                        ]);
                        match result {
                            None => case.write_empty()?,
                            Some((tag, message)) => case.write_inner_content(|xml| {
                                let result = xml
                                    .create_element(*tag)
                                    .with_attributes([("type", &**rule), ("message", message)]);
                                result
                                    .write_text_content(BytesText::new(&format!(
                                        "{name}: {message}"
                                    )))
                                    .map(drop)
                            })?,
                        };
                    }
                    xml.create_element("system-out")
                        .write_text_content(BytesText::new(&notes))
                        .map(drop)
                });
            suite.map(drop)
        })?;
    Ok(String::from_utf8_lossy(&xml.into_inner()).into_owned() + "\n")
}
