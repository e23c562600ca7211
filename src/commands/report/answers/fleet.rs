//! The report as a whole, and the answers that come from scans and journals.

use super::coverage::{Listed, Period, Sources};
use super::history::{ApplicationUsage, Hour, Shortages, Trial, UsageTotals};
use crate::commands::report::selection::Filters;
use crate::model::{Time, Verdict};
use crate::records::events::event::Actor;
use crate::records::journal::reader::ProofReason;
use serde::Serialize;
use std::collections::BTreeMap;

/// The output of `report`.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct FleetReport {
    /// What happened before this is left out.
    pub since: Option<Time>,
    pub filters: Filters,
    pub coverage: Sources,
    /// The closest to full first, and those with no scan last.
    pub nodes: Vec<NodeSummary>,
    /// The closest to full first, and those whose figures are stale last.
    pub filesystems: Listed<FilesystemSummary>,
    pub shortages: Shortages,
    /// The hours in which any node was watched, oldest first.
    pub timeline: Vec<Hour>,
    /// By application name and submitter, the highest peak first.
    pub usage: Listed<ApplicationUsage>,
    pub usage_by_user: Listed<UsageTotals>,
    /// Null if no node was on trial.
    pub trial: Option<Trial>,
    pub deleted: Deleted,
    pub leaks: Leaks,
    pub stuck: StuckScratch,
    pub live_removals: LiveRemovals,
    pub totals: FleetTotals,
    /// For each list that is cut at `--rows`, how many rows it lacks. The totals count them all.
    pub left_out: BTreeMap<&'static str, u64>,
    #[serde(skip)]
    pub now: Time,
}

impl FleetReport {
    pub fn with_cuts_noted(mut self) -> Self {
        let trial = self.trial.as_ref();
        let lists = [
            ("filesystems", self.filesystems.left_out()),
            ("shortages.latest", self.shortages.latest.left_out()),
            (
                "shortages.guard_steps",
                self.shortages.guard_steps.left_out(),
            ),
            ("usage", self.usage.left_out()),
            ("usage_by_user", self.usage_by_user.left_out()),
            ("trial.returns", trial.map_or(0, |it| it.returns.left_out())),
            ("trial.latest", trial.map_or(0, |it| it.latest.left_out())),
            ("deleted.latest", self.deleted.latest.left_out()),
            ("leaks.applications", self.leaks.applications.left_out()),
            ("leaks.users", self.leaks.users.left_out()),
            (
                "live_removals.removers",
                self.live_removals.removers.left_out(),
            ),
            ("live_removals.latest", self.live_removals.latest.left_out()),
        ];
        self.left_out
            .extend(lists.into_iter().filter(|(_, count)| *count > 0));
        self
    }
}

#[derive(Clone, Copy, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct DirectoryTotal {
    pub directories: u64,
    pub bytes: u64,
}

impl DirectoryTotal {
    /// Counts one more directory. The sum saturates, since the figures come from files and may be anything.
    pub fn add(&mut self, bytes: u64) {
        self.merge(Self {
            directories: 1,
            bytes,
        });
    }

    pub fn merge(&mut self, other: Self) {
        self.directories += other.directories;
        self.bytes = self.bytes.saturating_add(other.bytes);
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct FleetTotals {
    pub nodes: usize,
    pub stale_nodes: usize,
    /// The scratch in each node's latest scan, without leftovers.
    #[serde(flatten)]
    pub scratch: DirectoryTotal,
    pub by_verdict: BTreeMap<Verdict, DirectoryTotal>,
    /// The orphans among it that no journal says were deleted since.
    pub reclaimable_bytes: u64,
    /// The filesystems at 90% or more whose figures are not stale.
    pub nearly_full_filesystems: usize,
    /// Scans that were left out for a later one of the same node.
    pub superseded_scans: u64,
    pub journal_lines: u64,
    pub event_lines: u64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct NodeSummary {
    pub host: String,
    /// The time of its latest scan. For a scan by the first release, this is when its file was written.
    pub scan_time: Option<Time>,
    /// The file of that scan. Null if there is none, or if this run made the scan.
    pub scan_file: Option<String>,
    pub scan_errors: usize,
    /// True if it has no scan within `--stale-after`. A scan that is dated more than a day ahead does not
    /// count.
    pub stale: bool,
    /// The filesystem that is closest to running out of bytes or of inodes.
    pub fullest: Option<DiskUsage>,
    pub scratch_bytes: u64,
    pub reclaimable_bytes: u64,
    /// What is `unknown` or `served`.
    pub stuck_bytes: u64,
    pub deleted_bytes: u64,
    /// The time that its journal speaks for. If this is null, `deleted_bytes` is not known.
    pub journal: Option<Period>,
    /// From its first event to its last, and the same for those that make up its history.
    pub events: Option<Period>,
    pub history: Option<Period>,
}

/// One filesystem of one node. `--app` and `--user` do not change its figures.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct FilesystemSummary {
    pub host: String,
    #[serde(flatten)]
    pub usage: DiskUsage,
    /// When those figures were taken, by a scan or by `watch`.
    pub time: Time,
    pub stale: bool,
    /// The most that `watch` saw in use. Null without a history.
    pub peak_percent: Option<f64>,
    /// Null without a scan, and so are the next two.
    pub scan_time: Option<Time>,
    /// Its orphans in that scan, less those that have been deleted since.
    pub reclaimable_bytes: Option<u64>,
    /// What has been deleted of all the directories in that scan. Null without a journal.
    pub deleted_since_bytes: Option<u64>,
    /// The command that frees what is reclaimable, or else the one that says what fills it.
    pub command: String,
}

#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct DiskUsage {
    /// Its mount point.
    pub path: String,
    pub used_percent: f64,
    pub inodes_used_percent: f64,
    pub free_bytes: u64,
}

impl DiskUsage {
    /// The higher of its two percentages.
    pub fn fullness(&self) -> f64 {
        self.used_percent.max(self.inodes_used_percent)
    }
}

/// What the journals say that sparkdirs freed. A nested directory counts by itself, with its own proof.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Deleted {
    #[serde(flatten)]
    pub totals: DeletedTotals,
    /// Newest first. Each application that was nested in a directory has a row, and so has each failure.
    pub latest: Listed<Deletion>,
}

#[derive(Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct DeletedTotals {
    #[serde(flatten)]
    pub all: DirectoryTotal,
    /// `--since` does not change it.
    pub last_24_hours: DirectoryTotal,
    /// How many removals failed, or were cut short.
    pub failures: u64,
    /// By the code of the deciding proof.
    pub by_reason: BTreeMap<String, DirectoryTotal>,
    /// By the date in UTC.
    pub by_day: BTreeMap<String, DirectoryTotal>,
}

#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Deletion {
    pub time: Time,
    pub host: String,
    pub path: String,
    /// The action, as in the journal.
    pub action: String,
    pub result: String,
    pub app_id: Option<String>,
    pub app_name: Option<String>,
    pub user: String,
    /// The bytes freed, with what was nested in it and has no row of its own.
    pub bytes: u64,
    /// The proof for whichever directory in it had the most bytes.
    pub proof: Vec<ProofReason>,
    /// Why it failed.
    pub message: Option<String>,
}

/// The applications and the users that leak most. Each list has the biggest first.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Leaks {
    pub applications: Listed<ApplicationLeak>,
    pub users: Listed<UserLeak>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ApplicationLeak {
    pub app_name: Option<String>,
    /// Given only if the name is not known.
    pub app_id: Option<String>,
    #[serde(flatten)]
    pub leak: LeakTotals,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct UserLeak {
    /// The submitter, or else the account that owns the files.
    pub user: String,
    #[serde(flatten)]
    pub leak: LeakTotals,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct LeakTotals {
    /// The sum of the next two.
    pub bytes: u64,
    /// The bytes that a scan proved dead, and that no journal says were deleted.
    pub on_disk_bytes: u64,
    pub deleted_bytes: u64,
    pub directories: u64,
}

/// The scratch that is `unknown` or `served`.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct StuckScratch {
    pub unknown_bytes: u64,
    pub served_bytes: u64,
    /// Biggest first.
    pub causes: Vec<StuckCause>,
    /// How much more `clean --delete` would free with each setting, biggest first.
    pub settings: Vec<Setting>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct StuckCause {
    pub verdict: Verdict,
    /// The code of the deciding reason.
    pub code: String,
    #[serde(flatten)]
    pub amount: DirectoryTotal,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Setting {
    /// The flags to add, without a manager's address. There are two if it takes both.
    pub flags: Vec<String>,
    pub bytes: u64,
    /// False if `bytes` is only an upper bound.
    pub certain: bool,
    pub nodes: u64,
}

/// The directories that `watch` saw taken from a running Spark JVM.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct LiveRemovals {
    pub directories: u64,
    /// How often `watch` said that events are missing.
    pub gaps: u64,
    /// Those that took most come first.
    pub removers: Listed<RemoverGroup>,
    /// Newest first.
    pub latest: Listed<LiveRemoval>,
}

/// The removals by all processes with the same name, parent's name and user.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RemoverGroup {
    pub command: Option<String>,
    pub parent_command: Option<String>,
    pub uid: Option<u32>,
    pub directories: u64,
    pub nodes: usize,
    pub last_time: Time,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct LiveRemoval {
    pub time: Time,
    pub host: String,
    pub path: String,
    pub app_id: Option<String>,
    pub app_name: Option<String>,
    /// The pid of the JVM that lost it.
    pub taken_from: Option<u32>,
    pub remover: Option<Actor>,
    pub parent: Option<Actor>,
}
