//! The sizes of the job's scratch over time, in bounded memory however long the job runs.

use crate::model::{Contents, Tally};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

const MOST_BUCKETS: usize = 60;

/// The size of each directory at one time. They are not added up, because whose one is may become clear only
/// later.
#[derive(Default)]
pub struct SizeSample {
    /// When it began, since the job's start.
    pub at: Duration,
    pub dirs: Vec<(Arc<Path>, Contents)>,
}

impl SizeSample {
    pub fn contents(&self, counts: impl Fn(&Path) -> bool) -> impl Iterator<Item = &Contents> {
        let counted = self.dirs.iter().filter(move |(dir, _)| counts(dir));
        counted.map(|(_, contents)| contents)
    }

    pub fn total(&self, counts: impl Fn(&Path) -> bool) -> Tally {
        self.contents(counts).map(Contents::total).sum()
    }
}

/// The sample with the most bytes and the one with the most files, in one span of time.
struct Bucket {
    largest: Arc<SizeSample>,
    most_files: Arc<SizeSample>,
}

pub struct Timeline {
    /// The length of each bucket. It doubles whenever they become too many.
    width: Duration,
    buckets: Vec<Bucket>,
    pub samples: u64,
    /// The longest time for which a file may have gone unseen.
    pub longest_gap: Duration,
    last_began: Duration,
}

impl Timeline {
    pub fn new(interval: Duration) -> Self {
        Self {
            width: interval,
            buckets: Vec::new(),
            samples: 0,
            longest_gap: Duration::ZERO,
            last_began: Duration::ZERO,
        }
    }

    /// Notes that nothing was seen from the start of the last sample to `until`.
    pub fn note_gap(&mut self, until: Duration) {
        self.longest_gap = self.longest_gap.max(until.saturating_sub(self.last_began));
    }

    /// Adds a sample. `counts` says which directories may be the job's, as far as is known now.
    pub fn add(&mut self, sample: SizeSample, counts: &impl Fn(&Path) -> bool) {
        self.samples += 1;
        self.last_began = sample.at;
        let sample = Arc::new(sample);
        let bucket = Bucket {
            largest: sample.clone(),
            most_files: sample.clone(),
        };
        while self.position(&bucket) >= MOST_BUCKETS {
            self.width *= 2;
            for earlier in std::mem::take(&mut self.buckets) {
                self.merge(earlier, counts);
            }
        }
        self.merge(bucket, counts);
    }

    fn position(&self, bucket: &Bucket) -> usize {
        bucket.largest.at.div_duration_f64(self.width) as usize
    }

    fn merge(&mut self, bucket: Bucket, counts: &impl Fn(&Path) -> bool) {
        let last_position = self.buckets.last().map(|last| self.position(last));
        let is_in_the_last = last_position == Some(self.position(&bucket));
        let Some(last) = self.buckets.last_mut().filter(|_| is_in_the_last) else {
            return self.buckets.push(bucket);
        };
        if bucket.largest.total(counts).bytes > last.largest.total(counts).bytes {
            last.largest = bucket.largest;
        }
        if bucket.most_files.total(counts).files > last.most_files.total(counts).files {
            last.most_files = bucket.most_files;
        }
    }

    /// One point for each bucket, with its highest figures, oldest first.
    pub fn points(&self, counts: &impl Fn(&Path) -> bool) -> Vec<(Duration, Tally)> {
        let point = |bucket: &Bucket| {
            let [largest, most] = [&bucket.largest, &bucket.most_files].map(|it| it.total(counts));
            let highest = Tally {
                bytes: largest.bytes.max(most.bytes),
                files: largest.files.max(most.files),
            };
            (bucket.largest.at, highest)
        };
        self.buckets.iter().map(point).collect()
    }

    /// The earliest sample in which `figure` was highest.
    pub fn peak(
        &self,
        counts: &impl Fn(&Path) -> bool,
        figure: fn(Tally) -> u64,
    ) -> Arc<SizeSample> {
        let samples = self
            .buckets
            .iter()
            .flat_map(|bucket| [&bucket.largest, &bucket.most_files]);
        let rank = |sample: &&Arc<SizeSample>| {
            (figure(sample.total(counts)), std::cmp::Reverse(sample.at))
        };
        samples.max_by_key(rank).cloned().unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::spark::block::FileKind;
    use crate::testing::seeded;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(seeded(64))]

        #[test]
        fn no_peak_is_lost_however_long_the_job_runs(
            steps in prop::collection::vec((1..5000u64, 0..1000u64, 0..1000u64), 1..600),
        ) {
            let (mut timeline, mut at, all) = (Timeline::new(Duration::from_millis(100)), Duration::ZERO, |_: &Path| true);
            let mut taken = Vec::new();
            for (millis, bytes, files) in steps {
                at += Duration::from_millis(millis);
                let by_kind = vec![(FileKind::Rdd, Tally { files, bytes })];
                let dirs = vec![(Path::new("a").into(), Contents { by_kind, ..Contents::default() })];
                timeline.add(SizeSample { at, dirs }, &all);
                taken.push((at, Tally { files, bytes }));
            }
            let figures: [fn(Tally) -> u64; 2] = [|tally| tally.bytes, |tally| tally.files];
            for figure in figures {
                let first_highest = taken.iter().rev().max_by_key(|(_, tally)| figure(*tally)).unwrap();
                let peak = timeline.peak(&all, figure);
                prop_assert_eq!((peak.at, peak.total(all)), *first_highest);
            }
            let points = timeline.points(&all);
            prop_assert!(points.len() <= MOST_BUCKETS && points.is_sorted_by_key(|(at, _)| *at));
        }
    }
}
