//! The answers that come from the history which `watch` keeps.

use super::coverage::Listed;
use crate::model::Time;
use crate::records::events::history::{PeakContents, TrialLine, WatchedLine};
use crate::records::events::shortage::ShortageLine;
use serde::Serialize;
use std::collections::BTreeMap;

/// The runs of one application name under one submitter.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ApplicationUsage {
    /// Null for all of a submitter's runs whose name is not known.
    pub app_name: Option<String>,
    #[serde(flatten)]
    pub totals: UsageTotals,
    /// Its last 30 runs, oldest first.
    pub recent_runs: Vec<RunPeak>,
    /// How the median peak of the later half of those compares with that of the earlier. Null for a single run.
    pub trend_percent: Option<f64>,
    /// Null for a single run.
    pub suggestion: Option<Suggestion>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct UsageTotals {
    /// The submitter, or else the account.
    pub submitter: String,
    /// A run counts once, on however many nodes it ran.
    pub runs: u64,
    /// The most that one run held on one node.
    pub peak_bytes: u64,
    pub peak_time: Time,
    pub peak_host: String,
    pub peak_app_id: Option<String>,
    pub peak_contents: PeakContents,
    /// The most that one JVM held.
    pub executor_peak_bytes: u64,
    /// On all nodes together.
    pub byte_hours: u64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RunPeak {
    pub began: Time,
    pub peak_bytes: u64,
}

/// How much room to give a job.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Suggestion {
    /// For an `ephemeral-storage` request, or a volume's `sizeLimit`.
    pub executor_bytes: u64,
    pub node_bytes: u64,
    /// How the two were worked out, in words.
    pub basis: String,
}

/// The times that a disk ran low.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Shortages {
    pub count: u64,
    /// How many of them left it full.
    pub full: u64,
    pub nodes: usize,
    /// Newest first.
    pub latest: Listed<Shortage>,
    /// Every step that the guard took or would have taken, newest first.
    pub guard_steps: Listed<GuardStep>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Shortage {
    /// Its last line in the events.
    #[serde(flatten)]
    pub line: ShortageLine,
    /// What the guard did meanwhile, in order, as in `stop nightly-join`.
    pub guard: Vec<String>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct GuardStep {
    pub time: Time,
    pub host: String,
    pub filesystem: String,
    /// As in the events.
    pub action: String,
    pub app_id: Option<String>,
    pub app_name: Option<String>,
    /// What was done, why, and what came of it.
    pub text: String,
}

/// What a `watch` that was not deleting would have deleted.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Trial {
    pub directories: u64,
    pub bytes: u64,
    /// How many directories were used after they would have gone.
    pub came_back: u64,
    /// Those directories, newest first.
    pub returns: Listed<TrialLine>,
    /// What would have gone, newest first.
    pub latest: Listed<TrialLine>,
    /// The bytes, by the code of the deciding proof.
    pub by_reason: BTreeMap<String, u64>,
}

/// One hour of the clock, on the nodes that were watched in it.
#[derive(Clone, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Hour {
    pub time: Time,
    pub nodes: u64,
    /// The most that any disk had in use, of its bytes or of its inodes.
    pub fullest_percent: f64,
    /// The most scratch that any one node held.
    pub peak_scratch_bytes: u64,
    /// The mean of the nodes' own peaks.
    pub mean_peak_scratch_bytes: u64,
    /// What that mean rests on.
    #[serde(skip)]
    pub seconds: f64,
}

impl Hour {
    pub fn add(&mut self, line: &WatchedLine) {
        let fullest = line.disks.iter().map(|disk| disk.peak_percent);
        self.fullest_percent = fullest.fold(self.fullest_percent, f64::max);
        self.peak_scratch_bytes = self.peak_scratch_bytes.max(line.peak_scratch_bytes);
        // A node that restarted has several lines in the hour, so each counts by its length.
        let seconds = line.time.since(line.from).as_secs_f64().max(1.0);
        let sum = self.mean_peak_scratch_bytes as f64 * self.seconds
            + line.peak_scratch_bytes as f64 * seconds;
        self.seconds += seconds;
        self.mean_peak_scratch_bytes = (sum / self.seconds).round() as u64;
    }
}
