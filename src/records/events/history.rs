//! The events that make up a node's history: what each application held, how full the disks were, and what a
//! trial would have deleted.
//!
//! A month of them is kept, so each has only its own fields.

use super::event::{EventKind, VERSION};
use super::shortage::ShortageLine;
use crate::fs::host_name;
use crate::model::Time;
use crate::named::named_enum;
use crate::records::journal::line::Operation;
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// A disk that has no floor is low from here on. It is also where YARN stops using one.
pub const LOW_PERCENT: f64 = 90.0;

/// The share in use, to a tenth of a percent. As in `df`, it is of what jobs can use. A filesystem with no fixed
/// number of inodes has none in use.
pub fn percent_used(used: u64, free: u64) -> f64 {
    let whole = (used as f64 + free as f64).max(1.0);
    (used as f64 / whole * 1000.0).round() / 10.0
}

/// A `usage` line: what one run of an application held on this node, from `from` until `time`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct UsageLine {
    pub schema_version: u32,
    pub time: Time,
    pub host: String,
    pub event: EventKind,
    pub app_id: Option<String>,
    pub app_name: Option<String>,
    pub submitter: Option<String>,
    /// The owner of its files.
    pub account: String,
    /// What ties this host's lines of one run together, if any of them has no `app_id`.
    pub run: Option<String>,
    pub from: Time,
    /// When a process of it was last seen, or its scratch last grew.
    pub last_active: Time,
    /// True if it has left the node: its scratch is gone, or nothing uses it any longer.
    pub ended: bool,
    /// The most that it held at once, on all disks.
    pub peak_bytes: u64,
    pub peak_time: Time,
    pub peak_contents: PeakContents,
    /// The most that one of its JVMs held.
    pub executor_peak_bytes: u64,
    /// Its bytes, times the hours for which it held them.
    pub byte_hours: u64,
    /// The mount points of the disks that it used.
    pub disks: Vec<String>,
}

/// What a peak was made of, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PeakContents {
    pub shuffle: u64,
    /// With the output of tasks that had not finished.
    pub spills: u64,
    /// RDD blocks.
    pub cached: u64,
    pub other: u64,
}

named_enum! {
    /// What `watch` does with dead scratch.
    Mode {
        Trial = "trial",
        Delete = "delete",
    }
}

/// A `watched` line: `watch` ran from `from` until `time`, which lie in one hour of the clock.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct WatchedLine {
    pub schema_version: u32,
    pub time: Time,
    pub host: String,
    pub event: EventKind,
    pub from: Time,
    /// Null if no turn had judged the directories yet, or if the last one failed.
    pub mode: Option<Mode>,
    /// The longest time between two samples. A shorter peak may have been missed.
    pub longest_gap_seconds: u64,
    /// The most scratch that the node held at once.
    pub peak_scratch_bytes: u64,
    pub disks: Vec<WatchedDisk>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct WatchedDisk {
    /// Its mount point.
    pub path: String,
    /// The most that was in use, of its bytes or of its inodes.
    pub peak_percent: f64,
    /// This and the next two are as they were at `time`.
    pub used_percent: f64,
    pub inodes_used_percent: f64,
    pub free_bytes: u64,
}

/// A `would-delete` line, or the `came-back` line that says the same directory was used after all.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TrialLine {
    pub schema_version: u32,
    pub time: Time,
    pub host: String,
    pub event: EventKind,
    pub path: String,
    pub action: Operation,
    pub app_id: Option<String>,
    pub app_name: Option<String>,
    /// The submitter, or else the account.
    pub submitter: String,
    /// What would have gone, without the directories nested in it, which have lines of their own.
    pub bytes: u64,
    pub files: u64,
    /// The codes of the proof that it was dead.
    pub proof: Vec<String>,
    /// For `came-back`: what was seen.
    pub sign_of_life: Option<String>,
}

/// A line of any of those kinds.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged)]
pub enum HistoryLine {
    Usage(UsageLine),
    Watched(WatchedLine),
    Shortage(ShortageLine),
    Trial(TrialLine),
}

/// The version and the host with which a line of this node begins.
pub fn own_heading() -> (u32, String) {
    (VERSION, host_name())
}

/// Whether a run with no id, which was `active` from one time to another, may be only the `spark-submit` or the
/// driver of a run of the same name that has an id and `began` then. A client may end before the first container starts.
pub fn may_have_submitted(peak: PeakContents, active: (Time, Time), began: Time) -> bool {
    const SLACK: Duration = Duration::from_secs(60);
    let has_run_tasks = peak.total() > peak.other;
    !has_run_tasks && active.0.minus(SLACK) <= began && began <= active.1.plus(SLACK)
}

impl HistoryLine {
    pub fn host(&self) -> &str {
        match self {
            Self::Usage(line) => &line.host,
            Self::Watched(line) => &line.host,
            Self::Shortage(line) => &line.host,
            Self::Trial(line) => &line.host,
        }
    }
}

impl PeakContents {
    pub fn total(self) -> u64 {
        let parts = [self.shuffle, self.spills, self.cached, self.other];
        parts.into_iter().fold(0, u64::saturating_add)
    }

    /// Its parts of a twentieth or more, the largest first, as in `80% shuffle, 20% spills`.
    pub fn in_words(self) -> String {
        let mut parts = [
            (self.shuffle, "shuffle"),
            (self.spills, "spills"),
            (self.cached, "cached"),
            (self.other, "other"),
        ];
        parts.sort_by_key(|(bytes, _)| std::cmp::Reverse(*bytes));
        let percent = |bytes: u64| (bytes as f64 / self.total() as f64 * 100.0).round();
        let named = parts.iter().filter(|(bytes, _)| percent(*bytes) >= 5.0);
        Vec::from_iter(named.map(|(bytes, what)| format!("{}% {what}", percent(*bytes)))).join(", ")
    }
}
