//! How much of the time repeated work may take, so that it leaves the node to its jobs.

use rustix::time::{ClockId, clock_gettime};
use std::time::{Duration, Instant};

/// Work takes at most one part in this many of the time.
#[derive(Clone, Copy)]
pub struct TimeShare(u32);

/// For the walks of `top`. It is the largest share, because someone is looking at them.
pub const WALKS_OF_TOP: TimeShare = TimeShare(3);
/// For the walks of `watch` while a disk is filling towards its floor.
pub const WALKS_OF_THE_GUARD: TimeShare = TimeShare(3);
/// For the turns of `watch --delete`, however many makers end.
pub const TURNS_OF_WATCH: TimeShare = TimeShare(4);
/// For the samples of `run`, and likewise its inspections.
pub const BESIDE_A_JOB: TimeShare = TimeShare(5);
/// For surveys, which read every process and may ask the cluster managers.
pub const SURVEYS: TimeShare = TimeShare(10);
/// For the walks of `watch`. It is the smallest share, because that runs for months.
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

/// A token bucket: how much may still be spent. It starts full.
pub struct Allowance {
    left: f64,
    most: f64,
    per_second: f64,
}

impl Allowance {
    pub fn new(most: f64, per_second: f64) -> Self {
        Self {
            left: most,
            most,
            per_second,
        }
    }

    pub fn earn(&mut self, elapsed: Duration) {
        self.left = self
            .most
            .min(self.left + elapsed.as_secs_f64() * self.per_second);
    }

    pub fn left(&self) -> f64 {
        self.left
    }

    pub fn is_full(&self) -> bool {
        self.left >= self.most
    }

    /// Spends `amount` if that much is left.
    pub fn spend(&mut self, amount: f64) -> bool {
        let is_enough = self.left >= amount;
        if is_enough {
            self.left -= amount;
        }
        is_enough
    }

    /// Spends `amount` in any case. Returns how long it takes to earn what was lacking.
    fn overdraw(&mut self, amount: f64) -> Duration {
        self.left -= amount;
        Duration::from_secs_f64((-self.left).max(0.0) / self.per_second)
    }
}

/// Keeps repeated work to a share of one core, as a mean, so that a burst of it need not wait.
pub struct ProcessorBudget {
    seconds: Allowance,
    counted_at: Instant,
}

impl ProcessorBudget {
    /// For the samples of the history. With that of a trial and all else, `watch` stays under a hundredth.
    pub fn of_samples() -> Self {
        Self::new(0.006)
    }

    pub fn of_a_trial() -> Self {
        Self::new(0.002)
    }

    fn new(share: f64) -> Self {
        const SAVED_SECONDS: f64 = 1.0;
        Self {
            seconds: Allowance::new(SAVED_SECONDS, share),
            counted_at: Instant::now(),
        }
    }

    /// Does `work`. Also returns how long to wait before the next, which is 0 while there are savings.
    pub fn pay_for<T>(&mut self, work: impl FnOnce() -> T) -> (T, Duration) {
        let used =
            || Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap_or_default();
        let (start, used_before) = (Instant::now(), used());
        self.seconds
            .earn(start - std::mem::replace(&mut self.counted_at, start));
        let result = work();
        // The work has helper threads, so the whole process's time is taken.
        let cost = used().saturating_sub(used_before);
        (result, self.seconds.overdraw(cost.as_secs_f64()))
    }
}
