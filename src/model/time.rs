//! Moments on the wall clock.

use std::time::Duration;

/// Nanoseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(pub i64);

impl Time {
    pub const MAX: Self = Self(i64::MAX);

    pub fn new(seconds: i64, nanos: i64) -> Self {
        Self(seconds.saturating_mul(1_000_000_000).saturating_add(nanos))
    }

    pub fn plus(self, span: Duration) -> Self {
        Self(
            self.0
                .saturating_add(span.as_nanos().try_into().unwrap_or(i64::MAX)),
        )
    }

    pub fn minus(self, span: Duration) -> Self {
        Self(
            self.0
                .saturating_sub(span.as_nanos().try_into().unwrap_or(i64::MAX)),
        )
    }

    /// The time from `earlier` to `self`, or zero if `earlier` is later.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_nanos(self.0.saturating_sub(earlier.0).max(0).unsigned_abs())
    }

    /// Whether a file with this ctime would get another from any change at `now` or later. The coarsest
    /// filesystems count in whole seconds, and the others in the kernel's ticks.
    pub fn is_a_tick_before(self, now: Self) -> bool {
        let counts_seconds = self.0 % 1_000_000_000 == 0;
        let tick = Duration::from_millis(if counts_seconds { 2000 } else { 50 });
        self.plus(tick) < now
    }

    pub fn rfc3339(self) -> String {
        chrono::DateTime::from_timestamp_nanos(self.0)
            .to_rfc3339_opts(chrono::SecondsFormat::Secs, true)
    }
}
