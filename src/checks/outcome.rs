//! What a check finds.

use crate::model::Problem;
use crate::named::named_enum;
use crate::output::status::Status;
use std::path::{Path, PathBuf};

named_enum! {
    /// What was asserted.
    CheckRule {
        Placement = "placement",
        ShuffleIndex = "shuffle-index",
        CacheLock = "cache-lock",
        Checksum = "checksum",
        NoOrphans = "no-orphans",
        MaxSize = "max-size",
        MaxFiles = "max-files",
        Expect = "expect",
        Forbid = "forbid",
        Layout = "layout",
        Logged = "logged",
        Under = "under",
        MaxPeak = "max-peak",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Violation {
    pub rule: CheckRule,
    pub path: PathBuf,
    pub message: String,
    pub expected: String,
    pub actual: String,
}

impl Violation {
    pub fn new(
        rule: CheckRule,
        path: &Path,
        message: impl ToString,
        expected: impl ToString,
        actual: impl ToString,
    ) -> Self {
        let (message, expected, actual) = (
            message.to_string(),
            expected.to_string(),
            actual.to_string(),
        );
        Self {
            rule,
            path: path.into(),
            message,
            expected,
            actual,
        }
    }

    /// The violation for a rule that could not be checked, which counts as a failure.
    pub fn undecided(
        rule: CheckRule,
        path: &Path,
        why: impl std::fmt::Display,
        expected: impl ToString,
    ) -> Self {
        Self::new(
            rule,
            path,
            format!("cannot be decided: {why}"),
            expected,
            "unknown",
        )
    }
}

/// The outcome of a check: the rules that were applied, and what they found.
#[derive(Debug, Default)]
pub struct CheckOutcome {
    pub rules: Vec<CheckRule>,
    pub violations: Vec<Violation>,
    /// What could not be checked, and why that is no failure.
    pub notes: Vec<Problem>,
    pub problems: Vec<Problem>,
    /// How the job of `run` failed, in words.
    pub failure_of_the_job: Option<String>,
    /// The scratch directories that there were to check.
    pub directories: u64,
    pub blocks: u64,
    pub verified_bytes: u64,
}

impl CheckOutcome {
    pub fn status(&self) -> Status {
        if self.violations.is_empty() {
            Status::after(&self.problems)
        } else {
            Status::Failed
        }
    }

    pub fn sort(&mut self) {
        self.rules.sort();
        self.rules.dedup();
        self.violations.sort();
        self.notes.sort();
    }

    /// Adds the findings and the counts of blocks and bytes from `other`, but not its rules or directories.
    pub fn absorb(&mut self, mut other: Self) {
        self.violations.append(&mut other.violations);
        self.notes.append(&mut other.notes);
        self.problems.append(&mut other.problems);
        self.blocks += other.blocks;
        self.verified_bytes += other.verified_bytes;
    }
}
