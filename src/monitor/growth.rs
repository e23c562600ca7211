//! How fast filesystems and directories grow, for `top` and `watch`. A rate is the mean over a window.

use crate::fs::Space;
use crate::inventory::Memory;
use crate::model::{Contents, Entry, FileId, Time};
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

/// Enough for the widest sparkline.
const RATES_KEPT: usize = 120;

/// One look at a filesystem.
#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub at: Instant,
    pub space: Space,
    /// What is used only by blocks that Spark's files have beyond their ends.
    pub reserved: u64,
}

impl Reading {
    /// It hangs if the disk does.
    pub fn take(device: u64, probe: &Path, memory: &Memory) -> io::Result<Self> {
        Ok(Self {
            space: Space::of(probe)?,
            reserved: memory.reserves.bytes_now(device),
            at: Instant::now(),
        })
    }

    fn written(&self) -> u64 {
        self.space.used.saturating_sub(self.reserved)
    }
}

/// One filesystem's readings.
#[derive(Clone, Debug)]
pub struct Trend {
    window: Duration,
    /// Oldest first. Only the first is older than the window.
    readings: VecDeque<Reading>,
    /// Bytes a second from each reading to the next, oldest first.
    pub history: VecDeque<f64>,
    starts_over: bool,
}

/// When jobs will be able to write no more.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Full {
    pub seconds: u64,
    /// The inodes run out before the bytes do.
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

    pub fn record(&mut self, reading: Reading) {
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

    /// The next rate counts from the next reading.
    pub fn start_over(&mut self) {
        self.starts_over = true;
    }

    pub fn latest(&self) -> Option<Reading> {
        self.readings.back().copied()
    }

    /// The bytes in use at a moment near the latest reading, going by its rate.
    pub fn used_at(&self, at: Instant) -> Option<u64> {
        let Reading {
            at: read_at, space, ..
        } = self.latest()?;
        let [later, earlier] =
            [(at, read_at), (read_at, at)].map(|(a, b)| a.saturating_duration_since(b));
        let seconds = later.as_secs_f64() - earlier.as_secs_f64();
        Some((space.used as f64 + seconds * self.bytes_per_second().unwrap_or(0.0)) as u64)
    }

    fn rate_of(&self, figure: impl Fn(&Reading) -> u64) -> Option<f64> {
        let (first, last) = (self.readings.front()?, self.readings.back()?);
        let [earlier, later] = [first, last].map(|reading| (reading.at, figure(reading)));
        (self.readings.len() > 1).then(|| per_second(earlier, later))
    }

    /// Negative if it shrinks. `None` until there are two readings.
    pub fn bytes_per_second(&self) -> Option<f64> {
        self.rate_of(Reading::written)
    }

    /// `None` if it is not filling.
    pub fn full(&self) -> Option<Full> {
        let Reading {
            space, reserved, ..
        } = self.latest()?;
        let lasts = |free: u64, rate: Option<f64>, of_inodes| {
            let seconds = match rate {
                _ if free == 0 => 0.0,
                Some(rate) if rate > 0.0 => (free as f64 / rate).ceil(),
                _ => return None,
            };
            Some(Full {
                seconds: seconds as u64,
                of_inodes,
            })
        };
        let inode_rate =
            self.rate_of(|Reading { space, .. }| space.inodes.saturating_sub(space.free_inodes));
        // A total of 0 means that there is no such limit.
        let by_bytes =
            lasts(space.free + reserved, self.bytes_per_second(), false).filter(|_| space.size > 0);
        let by_inodes = lasts(space.free_inodes, inode_rate, true).filter(|_| space.inodes > 0);
        by_bytes
            .into_iter()
            .chain(by_inodes)
            .min_by_key(|full| full.seconds)
    }
}

/// The changes of each directory's parts, of which the caller chooses the kind.
pub struct Growth<Part> {
    window: Duration,
    sizes: HashMap<FileId, Vec<(Part, u64)>>,
    last: Option<Moment>,
    /// Oldest first. Each holds only what changed.
    steps: VecDeque<Step<Part>>,
}

/// When a walk took place.
#[derive(Clone, Copy)]
pub struct Moment {
    /// Its middle.
    pub at: Instant,
    /// Its start, to compare with the births of directories.
    pub began: Time,
}

struct Step<Part> {
    from: Moment,
    changes: Vec<(FileId, Part, f64)>,
}

/// Bytes a second, for the directories that have changed.
pub type Rates<Part> = HashMap<FileId, BTreeMap<Part, f64>>;

impl<Part: Copy + Ord> Growth<Part> {
    pub fn new(window: Duration) -> Self {
        Self {
            window,
            sizes: HashMap::new(),
            last: None,
            steps: VecDeque::new(),
        }
    }

    /// `reserves` are the bytes of the parts that are not written yet. A directory that has gone, or could
    /// not be read, has no rate.
    pub fn record(
        &mut self,
        now: Moment,
        entries: &[Entry],
        parts_of: impl Fn(&Contents) -> Vec<(Part, u64)>,
        reserves: impl IntoIterator<Item = (FileId, Part, u64)>,
    ) {
        let mut reserved = BTreeMap::<_, u64>::new();
        for (entry, part, bytes) in reserves {
            *reserved.entry((entry, part)).or_default() += bytes;
        }
        while (self.steps.get(1)).is_some_and(|next| now.at - next.from.at >= self.window) {
            self.steps.pop_front();
        }
        let start = self.steps.front().map(|step| step.from).or(self.last);
        let (mut earlier, mut changes) = (std::mem::take(&mut self.sizes), Vec::new());
        for entry in entries
            .iter()
            .filter(|entry| entry.is_measured() && !entry.has_vanished())
        {
            let mut parts = entry.contents.as_deref().map(&parts_of).unwrap_or_default();
            for (part, bytes) in &mut parts {
                *bytes = bytes.saturating_sub(*reserved.get(&(entry.id, *part)).unwrap_or(&0));
            }
            // One that is older was only out of sight, and did not gain its bytes just now.
            let is_newborn = start.is_some_and(|start| entry.born_by() >= start.began);
            let before = earlier.remove(&entry.id).or(is_newborn.then(Vec::new));
            if let Some(before) = before.filter(|before| *before != parts) {
                let gains = parts.iter().map(|(part, bytes)| (*part, *bytes as f64));
                let losses = before.iter().map(|(part, bytes)| (*part, -(*bytes as f64)));
                changes.extend(gains.chain(losses).map(|(part, by)| (entry.id, part, by)));
            }
            self.sizes.insert(entry.id, parts);
        }
        if let Some(from) = self.last.replace(now) {
            self.steps.push_back(Step { from, changes });
        }
    }

    /// `None` until there are two records.
    pub fn rates(&self) -> Option<Rates<Part>> {
        let seconds = (self.last?.at - self.steps.front()?.from.at).as_secs_f64();
        let mut rates = Rates::new();
        let changes = self.steps.iter().flat_map(|step| &step.changes);
        for (id, part, change) in changes.filter(|(id, ..)| self.sizes.contains_key(id)) {
            *rates.entry(*id).or_default().entry(*part).or_default() += change;
        }
        for bytes in rates.values_mut().flat_map(BTreeMap::values_mut) {
            *bytes /= seconds.max(f64::EPSILON);
        }
        Some(rates)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Of a disk of 1,000 bytes and 100 inodes, with one reading a second.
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
            trend.record(Reading {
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
        let full = |seconds, of_inodes| Some(Full { seconds, of_inodes });
        assert_eq!(trend(&[(0, 0), (1, 20)]).full(), full(4, true));
        assert_eq!(trend(&[(1000, 1)]).full(), full(0, false));
        assert_eq!(trend(&[(999, 1)]).full(), None);
        assert_eq!(trend(&[(900, 5), (800, 5)]).full(), None);
    }
}
