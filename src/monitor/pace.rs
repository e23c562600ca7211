//! How much of the time repeated work may take, so that it leaves the node to its jobs.

use std::time::Duration;

/// Work takes at most one part in this many of the time.
#[derive(Clone, Copy)]
pub struct TimeShare(u32);

/// The walks of `top`, which someone is looking at.
pub const WALKS_OF_TOP: TimeShare = TimeShare(3);
/// The turns of `watch --delete`, however many makers end.
pub const TURNS_OF_WATCH: TimeShare = TimeShare(4);
/// The samples of `run`, and likewise its inspections.
pub const BESIDE_A_JOB: TimeShare = TimeShare(5);
/// Surveys, which read every process and may ask the cluster managers.
pub const SURVEYS: TimeShare = TimeShare(10);
/// The walks of `watch`, which runs for months.
pub const WALKS_OF_WATCH: TimeShare = TimeShare(100);

impl TimeShare {
    /// The least time from one start to the next, for work that took `cost`.
    pub fn period(self, cost: Duration) -> Duration {
        cost * self.0
    }

    /// The least time from one end to the next start.
    pub fn rest(self, cost: Duration) -> Duration {
        self.period(cost) - cost
    }
}
