//! How fast a filesystem fills, and when it will be full. A rate is the mean over a window.

use crate::fs::Space;
use crate::inventory::Memory;
use std::collections::VecDeque;
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

/// How many rates the history keeps: enough for the widest sparkline.
const RATES_KEPT: usize = 120;

/// One look at a filesystem.
#[derive(Clone, Copy, Debug)]
pub struct SpaceReading {
    pub at: Instant,
    pub space: Space,
    /// Bytes that count as used only because Spark's files have blocks allocated beyond their ends.
    pub reserved: u64,
}

impl SpaceReading {
    /// Reads the space of the filesystem that holds `probe`. It hangs if the disk does.
    pub fn take(device: u64, probe: &Path, memory: &Memory) -> io::Result<Self> {
        Ok(Self {
            space: Space::of(probe)?,
            reserved: memory.preallocations.bytes_now(device),
            at: Instant::now(),
        })
    }

    pub fn written(&self) -> u64 {
        self.space.used.saturating_sub(self.reserved)
    }

    pub fn used_inodes(&self) -> u64 {
        self.space.inodes.saturating_sub(self.space.free_inodes)
    }
}

/// One filesystem's readings.
#[derive(Clone, Debug)]
pub struct Trend {
    window: Duration,
    /// Oldest first. Only the first is older than the window.
    readings: VecDeque<SpaceReading>,
    /// Bytes a second from each reading to the next, oldest first.
    pub history: VecDeque<f64>,
    starts_over: bool,
}

/// When jobs will be able to write no more.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimeToFull {
    pub seconds: u64,
    /// True if the inodes run out before the bytes do.
    pub of_inodes: bool,
}

fn per_second(earlier: (Instant, u64), later: (Instant, u64)) -> f64 {
    (later.1 as f64 - earlier.1 as f64) / (later.0 - earlier.0).as_secs_f64().max(f64::EPSILON)
}

impl Trend {
    pub fn new(window: Duration) -> Self {
        Self {
            window,
            readings: VecDeque::new(),
            history: VecDeque::new(),
            starts_over: false,
        }
    }

    pub fn record(&mut self, reading: SpaceReading) {
        if let Some(last) = self.readings.back() {
            let rate = per_second((last.at, last.written()), (reading.at, reading.written()));
            self.history.push_back(rate);
        }
        if self.history.len() > RATES_KEPT {
            self.history.pop_front();
        }
        if std::mem::take(&mut self.starts_over) {
            self.readings.clear();
        }
        self.readings.push_back(reading);
        while self.readings.len() > 2 && reading.at - self.readings[1].at >= self.window {
            self.readings.pop_front();
        }
    }

    /// Makes the next reading the start of a new window, so that the earlier ones no longer count in the
    /// mean.
    pub fn start_over(&mut self) {
        self.starts_over = true;
    }

    pub fn latest(&self) -> Option<SpaceReading> {
        self.readings.back().copied()
    }

    /// The bytes in use at a moment near the latest reading, going by its rate.
    pub fn used_at(&self, at: Instant) -> Option<u64> {
        let SpaceReading {
            at: read_at, space, ..
        } = self.latest()?;
        let [later, earlier] =
            [(at, read_at), (read_at, at)].map(|(a, b)| a.saturating_duration_since(b));
        let seconds = later.as_secs_f64() - earlier.as_secs_f64();
        Some((space.used as f64 + seconds * self.bytes_per_second().unwrap_or(0.0)) as u64)
    }

    fn rate_of(&self, figure: impl Fn(&SpaceReading) -> u64) -> Option<f64> {
        let (first, last) = (self.readings.front()?, self.readings.back()?);
        let [earlier, later] = [first, last].map(|reading| (reading.at, figure(reading)));
        (self.readings.len() > 1).then(|| per_second(earlier, later))
    }

    /// How fast it fills, which is negative if it empties. `None` until there are two readings.
    pub fn bytes_per_second(&self) -> Option<f64> {
        self.rate_of(SpaceReading::written)
    }

    pub fn inodes_per_second(&self) -> Option<f64> {
        self.rate_of(SpaceReading::used_inodes)
    }

    /// When it will be full at the present rate. `None` if it is not filling.
    pub fn full(&self) -> Option<TimeToFull> {
        let SpaceReading {
            space, reserved, ..
        } = self.latest()?;
        let lasts = |free: u64, rate: Option<f64>, of_inodes| {
            let seconds = match rate {
                _ if free == 0 => 0.0,
                Some(rate) if rate > 0.0 => (free as f64 / rate).ceil(),
                _ => return None,
            };
            Some(TimeToFull {
                seconds: seconds as u64,
                of_inodes,
            })
        };
        // A total of 0 means that there is no such limit.
        let by_bytes =
            lasts(space.free + reserved, self.bytes_per_second(), false).filter(|_| space.size > 0);
        let by_inodes =
            lasts(space.free_inodes, self.inodes_per_second(), true).filter(|_| space.inodes > 0);
        by_bytes
            .into_iter()
            .chain(by_inodes)
            .min_by_key(|full| full.seconds)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The trend of a disk of 1,000 bytes and 100 inodes, with one reading a second.
    fn trend(readings: &[(u64, u64)]) -> Trend {
        let (mut trend, start) = (Trend::new(Duration::from_secs(2)), Instant::now());
        for (second, (used, used_inodes)) in (0..).zip(readings) {
            let space = Space {
                size: 1000,
                used: *used,
                free: 1000 - used,
                inodes: 100,
                free_inodes: 100 - used_inodes,
            };
            trend.record(SpaceReading {
                at: start + Duration::from_secs(second),
                space,
                reserved: 0,
            });
        }
        trend
    }

    #[test]
    fn a_rate_is_that_of_the_window_alone() {
        let trend = trend(&[(0, 0), (500, 0), (510, 0), (540, 0)]);
        assert_eq!(trend.bytes_per_second(), Some(20.0));
        assert_eq!(trend.full().unwrap().seconds, 23);
        assert_eq!(trend.history, [500.0, 10.0, 30.0]);
    }

    #[test]
    fn a_disk_is_full_when_its_bytes_or_its_inodes_run_out() {
        let full = |seconds, of_inodes| Some(TimeToFull { seconds, of_inodes });
        assert_eq!(trend(&[(0, 0), (1, 20)]).full(), full(4, true));
        assert_eq!(trend(&[(1000, 1)]).full(), full(0, false));
        assert_eq!(trend(&[(999, 1)]).full(), None);
        assert_eq!(trend(&[(900, 5), (800, 5)]).full(), None);
    }
}
