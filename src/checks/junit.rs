//! Violations as a JUnit report.

use super::outcome::CheckOutcome;
use super::report::details;
use crate::model::printable;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use std::io;

/// Returns the XML, with one test case for each violation, each rule that holds, and each thing that could
/// not be read. A job that failed has one too, so that its report is not all green.
pub fn junit(command: &str, checked: &CheckOutcome) -> io::Result<String> {
    let name = format!("sparkdirs {command}");
    let mut suite = TestSuite::new(&name);
    if let Some(how) = &checked.failure_of_the_job {
        suite.add_test_case(unsuccessful(
            NonSuccessKind::Failure,
            "job",
            "job",
            &printable(how),
        ));
    }
    for violation in &checked.violations {
        let (rule, path) = (violation.rule.to_string(), printable(&violation.path));
        suite.add_test_case(unsuccessful(
            NonSuccessKind::Failure,
            &rule,
            &path,
            &details(violation),
        ));
    }
    for rule in &checked.rules {
        if checked
            .violations
            .iter()
            .all(|violation| violation.rule != *rule)
        {
            let rule = rule.to_string();
            suite.add_test_case(case(&rule, &rule, TestCaseStatus::success()));
        }
    }
    for problem in &checked.problems {
        let (path, message) = (printable(&problem.path), printable(&problem.message));
        suite.add_test_case(unsuccessful(NonSuccessKind::Error, "read", &path, &message));
    }
    let notes = checked.notes.iter();
    let notes =
        notes.map(|note| format!("{}: {}\n", printable(&note.path), printable(&note.message)));
    suite.set_system_out(String::from_iter(notes));
    let mut report = Report::new(name);
    report.add_test_suite(suite);
    report.to_string().map_err(io::Error::other)
}

fn case(rule: &str, name: &str, status: TestCaseStatus) -> TestCase {
    let mut case = TestCase::new(name, status);
    case.set_classname(format!("sparkdirs.{rule}"));
    case
}

fn unsuccessful(kind: NonSuccessKind, rule: &str, name: &str, message: &str) -> TestCase {
    let mut status = TestCaseStatus::non_success(kind);
    status
        .set_type(rule)
        .set_message(message)
        .set_description(format!("{name}: {message}"));
    case(rule, name, status)
}
