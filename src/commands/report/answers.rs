//! The JSON output of `report`.

use crate::model::Verdict;
use crate::records::events::event::Actor;
use crate::records::journal::reader::ProofReason;
use serde::Serialize;
use std::collections::BTreeMap;

/// The longest that a list of deletions, removals, leakers or removers gets. The totals count them all.
pub const MOST_LISTED: usize = 1000;

/// The output of `report`.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct FleetReport {
    /// Deletions and removals before this are left out.
    pub since: Option<String>,
    /// The closest to full first, and those with no scan last.
    pub nodes: Vec<NodeSummary>,
    pub deleted: Deleted,
    pub leaks: Leaks,
    pub stuck: StuckScratch,
    pub live_removals: LiveRemovals,
    pub totals: FleetTotals,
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
    pub scan_time: Option<String>,
    /// The file of that scan. Null if there is none, or if this run made the scan.
    pub scan_file: Option<String>,
    pub scan_errors: usize,
    /// True if it has no scan within `--stale-after`. A scan that is dated more than a day ahead does not
    /// count.
    pub stale: bool,
    #[serde(skip)]
    pub age: Option<std::time::Duration>,
    /// The filesystem that is closest to running out of bytes or of inodes.
    pub fullest: Option<DiskUsage>,
    pub scratch_bytes: u64,
    pub reclaimable_bytes: u64,
    /// What is `unknown` or `served`.
    pub stuck_bytes: u64,
    pub deleted_bytes: u64,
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
#[derive(Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Deleted {
    #[serde(flatten)]
    pub all: DirectoryTotal,
    pub last_24_hours: DirectoryTotal,
    /// How many removals failed, or were cut short.
    pub failures: u64,
    /// By the code of the deciding proof.
    pub by_reason: BTreeMap<String, DirectoryTotal>,
    /// By the date in UTC.
    pub by_day: BTreeMap<String, DirectoryTotal>,
    /// Newest first, and at most 1,000.
    pub latest: Vec<Deletion>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Deletion {
    pub time: String,
    pub host: String,
    pub path: String,
    /// The action, as in the journal.
    pub action: String,
    pub result: String,
    pub app_id: Option<String>,
    pub app_name: Option<String>,
    pub user: String,
    /// The bytes freed, including what was nested in it.
    pub bytes: u64,
    /// The proof for whichever directory in it had the most bytes.
    pub proof: Vec<ProofReason>,
}

/// The applications and the users that leak most. Each list has at most 1,000, biggest first.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Leaks {
    pub applications: Vec<ApplicationLeak>,
    pub users: Vec<UserLeak>,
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
#[derive(Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct LiveRemovals {
    pub directories: u64,
    /// How often `watch` said that events are missing.
    pub gaps: u64,
    /// The 1,000 that took most, most first.
    pub removers: Vec<RemoverGroup>,
    /// Newest first, and at most 1,000.
    pub latest: Vec<LiveRemoval>,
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
    pub last_time: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct LiveRemoval {
    pub time: String,
    pub host: String,
    pub path: String,
    pub app_id: Option<String>,
    pub app_name: Option<String>,
    /// The pid of the JVM that lost it.
    pub taken_from: Option<u32>,
    pub remover: Option<Actor>,
    pub parent: Option<Actor>,
}
