//! Permission to remove one directory, or a part of it.

use super::input::JudgeInput;
use super::rule::Rule;
use crate::model::{Entry, FileId, Judgement, Reason, Time, Verdict};
use crate::named::Named;
use crate::spark::ids::DirName;
use crate::spark::kinds::{Contains, Inside};
use std::time::Duration;

/// Permission to remove a directory, or to trim it. It can be made only from a judgement that allows that.
#[derive(Debug)]
pub struct Proof {
    id: FileId,
    name: DirName,
    contains: Contains,
    scope: Scope,
    /// A trim leaves the files that have changed after this.
    trim_before: Time,
    reasons: Vec<Reason>,
    /// The reasons for each entry that is nested in it, by index.
    nested: Vec<(usize, Vec<Reason>)>,
}

/// How much of a directory a proof covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// The directory and everything in it.
    Whole,
    /// Only the files that [`Proof::covers_file`].
    Trim,
}

/// How long evidence that took `cost` to gather may stand behind a proof.
///
/// Spark never takes over an old directory, so this only narrows the moment in which another program can. Thousands
/// of small directories share one gathering for 0.1 s, or where it is slow, for three times its cost.
pub fn max_evidence_age(cost: Duration) -> Duration {
    Duration::from_millis(100).max(cost * 3)
}

/// The rule by which some files of a directory that stays may go.
pub fn rule_for_trimming(entry: &Entry) -> Rule {
    if entry.kind.holds_blocks() {
        Rule::PrivateFiles
    } else {
        Rule::FetchedJars
    }
}

impl Proof {
    /// Makes the proof for `scope`. The error is the judgement, if that does not allow it.
    pub(super) fn of(
        input: &JudgeInput,
        entry: &Entry,
        judgement: Judgement,
        scope: Scope,
        nested: Vec<(usize, Vec<Reason>)>,
    ) -> Result<Self, Box<Judgement>> {
        let is_allowed = match scope {
            Scope::Whole => judgement.verdict == Verdict::Orphan,
            Scope::Trim => judgement.trimmable,
        };
        if !is_allowed {
            return Err(judgement.into());
        }
        let mut reasons = judgement.reasons.to_vec();
        if let (Scope::Trim, Some(ground)) = (scope, reasons.last_mut()) {
            ground.rules.push(rule_for_trimming(entry).name());
        }
        Ok(Self {
            id: entry.id,
            name: entry.name.clone(),
            contains: entry.kind.contains(),
            scope,
            trim_before: input.clock.began.minus(input.policy.min_age),
            reasons,
            nested,
        })
    }

    pub fn id(&self) -> FileId {
        self.id
    }

    pub fn scope(&self) -> Scope {
        self.scope
    }

    pub fn reasons(&self) -> &[Reason] {
        &self.reasons
    }

    pub fn nested(&self) -> &[(usize, Vec<Reason>)] {
        &self.nested
    }

    /// Whether a trim goes into this folder, which is at the top of the directory.
    pub fn covers_folder(&self, name: &[u8]) -> bool {
        self.contains.holds_disposables(self.name.as_bytes(), name)
    }

    /// Whether a trim may take a file of this name, if [`Self::covers_file`] too.
    pub fn covers_name(&self, file: &Inside) -> bool {
        self.contains.is_disposable(self.name.as_bytes(), file)
    }

    /// Whether a trim may take this file: it is regular, has one link and is old enough. A file with a second
    /// name may be served or wanted under that one.
    pub fn covers_file(&self, is_regular: bool, links: u64, changed: Time) -> bool {
        is_regular && links == 1 && changed <= self.trim_before
    }
}
