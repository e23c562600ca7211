//! `--rate`: one schedule of removals for all threads and disks.

use crate::fs::Pulse;
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// The longest single sleep, and so how soon a waiting thread notices a signal.
const LONGEST_SLEEP: Duration = Duration::from_millis(50);

pub struct RateLimiter {
    start: Instant,
    /// Nanoseconds between removals, or 0.
    gap: u64,
    /// Nanoseconds from `start` to the next free turn.
    next: AtomicU64,
}

impl RateLimiter {
    pub fn new(per_second: Option<NonZeroU32>) -> Self {
        let gap = per_second.map_or(0, |rate| 1_000_000_000u64.div_ceil(rate.get().into()));
        Self {
            start: Instant::now(),
            gap,
            next: AtomicU64::new(0),
        }
    }

    #[inline]
    pub fn wait(&self, pulse: &Pulse) {
        if self.gap == 0 {
            return;
        }
        // Time spent on other things earns no burst.
        self.next
            .fetch_max(self.start.elapsed().as_nanos() as u64, Relaxed);
        let turn = self.start + Duration::from_nanos(self.next.fetch_add(self.gap, Relaxed));
        while let Some(left) = turn
            .checked_duration_since(Instant::now())
            .filter(|_| !pulse.stopped())
        {
            std::thread::sleep(left.min(LONGEST_SLEEP));
            pulse.beat(0);
        }
    }
}
