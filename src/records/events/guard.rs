//! What the guard's events say, and how that is put into words.

use crate::model::size_text;
use crate::named::named_enum;
use serde::{Deserialize, Serialize};

named_enum! {
    /// How a step ended.
    StepResult {
        Done = "done",
        Failed = "failed",
        NotAllowed = "not-allowed",
        Spared = "spared",
    }
}

/// The further fields of `low-space`, `guard-begun` and `guard`. Other events lack them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct GuardReport {
    /// `reclaim`, `collect`, `cancel` or `stop`. One that was not taken has `would-` before it. Null for `low-space`.
    pub action: Option<String>,
    /// Why the guard spoke or acted.
    pub reason: String,
    /// For `guard`.
    pub result: Option<StepResult>,
    /// For `guard`: what was done, or why it was not.
    pub detail: Option<String>,
    /// For `guard`: the bytes that came back within a few seconds, on all disks.
    pub freed_bytes: Option<u64>,
    /// The job's submitter, or else its account.
    pub user: Option<String>,
    /// The job's JVMs on this host.
    pub pids: Vec<u32>,
    /// The disk's mount point. It and the figures below are as they were when the guard decided.
    pub filesystem: String,
    pub free_bytes: u64,
    pub free_inodes: u64,
    /// 0 without `--keep-free`.
    pub floor_bytes: u64,
    /// Null if it was not filling.
    pub seconds_to_full: Option<u64>,
    /// For `low-space`: up to three holders of what the disk lacks, the largest first.
    pub largest: Option<Vec<SpaceHolding>>,
    /// For `low-space`: up to three that are growing, the fastest first.
    pub fastest: Option<Vec<SpaceHolding>>,
}

/// What one job holds on one disk.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SpaceHolding {
    pub app_id: Option<String>,
    pub app_name: Option<String>,
    pub user: String,
    /// Its JVMs on this host. Empty if none is known to use the scratch.
    pub pids: Vec<u32>,
    pub bytes: u64,
    pub inodes: u64,
    /// 0 if it is not growing.
    pub bytes_per_second: u64,
}

/// A job by its name, its id or its pid, with its user.
pub(super) fn job_in_words(
    name: &Option<String>,
    app_id: &Option<String>,
    pids: &[u32],
    user: &str,
) -> String {
    let by_pid = pids.first().map(|pid| format!("pid {pid}"));
    match (name, app_id.clone().or(by_pid)) {
        (Some(name), Some(id)) => format!("{name} ({id}, {user})"),
        (Some(word), None) => format!("{word} ({user})"),
        (None, Some(id)) => format!("{id} ({user})"),
        (None, None) => format!("scratch of {user}"),
    }
}

impl SpaceHolding {
    fn in_words(&self) -> String {
        job_in_words(&self.app_name, &self.app_id, &self.pids, &self.user)
    }
}

impl GuardReport {
    pub(super) fn warning(&self, culprit: Option<String>) -> String {
        let mut line = match culprit {
            Some(culprit) => format!("low space, caused by {culprit}: {}", self.reason),
            None => format!("low space: {}", self.reason),
        };
        line.extend(
            self.seconds_to_full
                .map(|seconds| format!("; the disk is full in {seconds} s")),
        );
        line.extend((self.largest.iter().flatten().next()).map(|it| {
            format!(
                "; the largest is {} with {}",
                it.in_words(),
                size_text(it.bytes)
            )
        }));
        line.extend((self.fastest.iter().flatten().next()).map(|it| {
            format!(
                "; the fastest is {} at {}/s",
                it.in_words(),
                size_text(it.bytes_per_second)
            )
        }));
        line
    }

    /// The step as the end of a sentence that begins with the guard. `job` is what to call the job.
    pub fn step_in_words(&self, job: &str) -> String {
        let action = self.action.as_deref().unwrap_or_default();
        let (verb, past, object) = match action.trim_start_matches("would-") {
            "reclaim" => ("look for", "looked for", "dead scratch".into()),
            "collect" => ("ask", "asked", format!("{job} to collect garbage")),
            "cancel" => ("cancel", "cancelled", format!("a query of {job}")),
            "stop" => ("stop", "stopped", job.into()),
            other => (other, other, job.into()),
        };
        let (reason, detail) = (&self.reason, self.detail.as_deref().unwrap_or_default());
        let freed = size_text(self.freed_bytes.unwrap_or(0));
        match self.result {
            None => format!("began to {verb} {object}, because {reason}"),
            Some(StepResult::Done) => {
                format!("{past} {object}, because {reason}: {detail}, and {freed} came back")
            }
            Some(StepResult::Failed) => {
                format!("tried to {verb} {object}, because {reason}, and could not: {detail}")
            }
            Some(StepResult::NotAllowed | StepResult::Spared) => {
                format!("would have {past} {object}, because {reason}, but {detail}")
            }
        }
    }
}
