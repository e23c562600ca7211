//! Finds the job whose net growth explains most of a disk's filling. Size alone never makes a culprit.

use super::history::History;
use super::measurement::{Holder, Measurement};
use crate::model::FileId;
use crate::monitor::division::Resource;
use std::collections::HashMap;
use std::time::{Duration, Instant};

/// Growth that is over within this time is a burst.
const BURST: Duration = Duration::from_secs(2);

/// A job that is filling a disk.
pub struct Filler<'a> {
    pub holder: &'a Holder,
    /// What it has added in `span`, and what everything on the disk has.
    pub gain: u64,
    pub all_gains: u64,
    pub span: Duration,
}

/// How one resource of one disk has grown. Each list of gains has, at position `n`, the net growth over the latest
/// `n + 1` intervals, so a position is a window that ends now.
pub struct Gains<'a> {
    ages: Vec<Duration>,
    jobs: Vec<(&'a Holder, Vec<i64>)>,
    /// For each window, the growth of everything that grew in it. What shrank is left out, so that bytes which
    /// were reclaimed do not hide who else is writing.
    totals: Vec<i64>,
}

/// What a change on the disk is put down to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Party {
    Job(usize),
    UnprovenDir(FileId),
    NotScratch,
}

impl<'a> Gains<'a> {
    pub fn new(
        history: &History,
        latest: &'a Measurement,
        device: u64,
        resource: Resource,
    ) -> Self {
        let mut writers = HashMap::new();
        for (position, holder) in latest.holders.iter().enumerate() {
            let proven = holder.dirs_on(device).filter(|dir| dir.is_proven);
            writers.extend(proven.map(|dir| (dir.id, position)));
        }
        let mut sums: HashMap<Party, i64> = HashMap::new();
        let mut by_job =
            HashMap::<usize, Vec<i64>>::from_iter(writers.values().map(|job| (*job, Vec::new())));
        let (mut ages, mut totals) = (Vec::new(), Vec::new());
        for interval in history.intervals.iter().rev() {
            for (id, change) in interval.changes.iter().filter(|(id, _)| id.dev == device) {
                let party = writers
                    .get(id)
                    .map_or(Party::UnprovenDir(*id), |job| Party::Job(*job));
                *sums.entry(party).or_default() += change[resource as usize];
            }
            let other = interval.other_changes.get(&device).unwrap_or(&[0, 0]);
            *sums.entry(Party::NotScratch).or_default() += other[resource as usize];
            for (job, gains) in &mut by_job {
                gains.push(*sums.get(&Party::Job(*job)).unwrap_or(&0));
            }
            ages.push(age(latest.ended, interval.start));
            totals.push(sums.values().map(|sum| (*sum).max(0)).sum());
        }
        let mut jobs = Vec::from_iter(by_job);
        jobs.sort_by_key(|(position, _)| *position);
        let jobs = jobs
            .into_iter()
            .map(|(position, gains)| (&latest.holders[position], gains));
        Self {
            ages,
            jobs: jobs.collect(),
            totals,
        }
    }

    /// The shortest window that is longer than a burst, or else the longest.
    fn lately(&self) -> usize {
        let window = self.ages.iter().position(|age| *age >= BURST);
        window.unwrap_or(self.ages.len().saturating_sub(1))
    }

    /// How fast each job has grown lately, in a second.
    pub fn rates(&self) -> impl Iterator<Item = (&'a Holder, f64)> {
        let window = self.lately();
        self.jobs.iter().filter_map(move |(holder, gains)| {
            Some((
                *holder,
                *gains.get(window)? as f64 / self.ages[window].as_secs_f64(),
            ))
        })
    }

    /// The job that is filling the disk, preferring one that is not spared. With `is_urgent` there is no time to
    /// see whether it is only a burst.
    pub fn filler(
        &self,
        stride: u64,
        is_urgent: bool,
        is_spared: impl Fn(&Holder) -> bool,
    ) -> Option<Filler<'a>> {
        let (stride, lately) = (stride as i64, self.lately());
        let disks_last_half = self
            .totals
            .iter()
            .position(|total| *total >= stride / 2)?
            .max(lately);
        let mut runners = Vec::from_iter(self.jobs.iter().filter_map(|(holder, gains)| {
            let [last_half, whole] = self.run_of(gains, stride, is_urgent)?;
            Some(Runner {
                holder,
                gains,
                last_half,
                whole,
                is_spared: is_spared(holder),
            })
        }));
        runners.sort_by_key(|runner| (runner.is_spared, -runner.gains[disks_last_half]));
        let is_the_cause = |runner: &&Runner| {
            // Runaways that grow alike explain the filling together, though none does alone.
            let peers = Vec::from_iter(runners.iter().filter(|other| other.is_a_peer_of(runner)));
            let explains_most = |Stretch { window, gain }| {
                let of_peers: i64 = peers.iter().map(|peer| peer.gains[window].max(0)).sum();
                gain > 0 && gain + of_peers > self.totals[window] - runner.gains[window] - of_peers
            };
            let recent = [lately, disks_last_half].map(|window| Stretch {
                window,
                gain: runner.gains[window],
            });
            let is_growing_now = runner.gains[0] > 0;
            is_growing_now
                && recent
                    .into_iter()
                    .chain([runner.last_half, runner.whole])
                    .all(explains_most)
        };
        let Runner {
            holder,
            gains,
            whole,
            ..
        } = runners.iter().find(is_the_cause)?;
        Some(Filler {
            holder,
            gain: gains[whole.window] as u64,
            all_gains: self.totals[whole.window] as u64,
            span: self.ages[whole.window],
        })
    }

    /// A job's latest run: half a stride, and more than a burst before that, another half. Returns the last half, and
    /// the whole.
    fn run_of(&self, gains: &[i64], stride: i64, is_urgent: bool) -> Option<[Stretch; 2]> {
        // The latest interval is left out, because a map output is there twice while it is being committed.
        let lasting = |window: usize| gains[window] - gains[0].max(0);
        let last_half = (1..gains.len()).find(|window| lasting(*window) >= stride / 2)?;
        let whole = if is_urgent {
            (last_half..gains.len()).find(|window| lasting(*window) >= stride)?
        } else {
            let mut earlier = last_half..gains.len();
            let before_it =
                earlier.find(|window| self.ages[*window] >= self.ages[last_half] + BURST)?;
            earlier.find(|window| gains[*window] >= stride.max(gains[before_it] + stride / 2))?
        };
        let stretch = |window: usize, needed: i64| Stretch {
            window,
            gain: gains[window - 1].max(needed),
        };
        Some([stretch(last_half, stride / 2), stretch(whole, stride)])
    }
}

/// A job that has grown for longer than a burst, though perhaps long ago.
struct Runner<'a, 'b> {
    holder: &'a Holder,
    gains: &'b [i64],
    last_half: Stretch,
    whole: Stretch,
    is_spared: bool,
}

/// A window, and the growth in it that counts for a job.
#[derive(Clone, Copy)]
struct Stretch {
    window: usize,
    /// Of the window's first interval it has only what is needed for a run. That one may be long and hold far more,
    /// which is old, and must not outweigh what others have written since.
    gain: i64,
}

impl Runner<'_, '_> {
    /// Whether it has grown about as fast as `other`, and not much faster, all through the other's run.
    fn is_a_peer_of(&self, other: &Self) -> bool {
        let is_alike = |Stretch { window, .. }, least: i64, most: i64| {
            (least..=most).contains(&self.gains[window])
        };
        let (half, whole) = (other.last_half, other.whole);
        !std::ptr::eq(self, other)
            && !self.is_spared
            && is_alike(half, 1, 2 * half.gain)
            && is_alike(whole, whole.gain / 3, other.gains[whole.window] * 5 / 4)
    }
}

fn age(now: Instant, then: Instant) -> Duration {
    now.saturating_duration_since(then)
        .max(Duration::from_millis(1))
}
