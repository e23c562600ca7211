//! Which steps have been tried on whom, and so when each is due again.

use super::disk::DiskState;
use super::job::JobKey;
use super::policy::has_time;
use super::settings::Step;
use std::collections::HashMap;
use std::time::{Duration, Instant};

/// After this long, any step is due again.
const REPEAT: Duration = Duration::from_secs(600);
/// The wait after a harsh step's first failure. It doubles with each further one.
const FIRST_RETRY: Duration = Duration::from_secs(2);
/// The least wait after a gentle step. One that took longer rests for as long as it took.
const LEAST_REST: Duration = Duration::from_secs(1);
/// The longest that reclaiming or cancelling holds up the next step. A cancellation may wait for the UI, for its
/// figures, and then for the bytes.
const LONGEST_WORK: Duration = Duration::from_secs(60);
/// The longest wait for any one thing.
pub const LONGEST_WAIT: Duration = Duration::from_secs(10);

/// A step that has not ended after this long hangs, and no longer needs measurements.
const HUNG: Duration = Duration::from_secs(180);

/// What a step is taken on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Disk(u64),
    Job(JobKey),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// With the bytes that came back.
    Done(u64),
    Failed,
    /// There was nothing to cancel, because the writing had ended by itself.
    Needless,
    /// It is not allowed, or the job is spared.
    NotTaken,
}

struct Attempt {
    device: u64,
    began: Instant,
    /// `None` while it is under way.
    end: Option<(Instant, Outcome)>,
    failures_in_a_row: u32,
    /// The least that there has been to work on, since it began.
    least_work: u64,
}

#[derive(Default)]
pub struct Attempts(HashMap<(Step, Target), Attempt>);

impl Attempts {
    pub fn begin(&mut self, step: Step, target: Target, device: u64, now: Instant) {
        let key = (step, target);
        let failures_in_a_row = self.0.get(&key).map_or(0, |last| last.failures_in_a_row);
        let attempt = Attempt {
            device,
            began: now,
            end: None,
            failures_in_a_row,
            least_work: u64::MAX,
        };
        self.0.insert(key, attempt);
    }

    pub fn end(&mut self, step: Step, target: Target, outcome: Outcome, now: Instant) {
        if let Some(attempt) = self.0.get_mut(&(step, target)) {
            attempt.end = Some((now, outcome));
            attempt.failures_in_a_row = match outcome {
                Outcome::Failed => attempt.failures_in_a_row + 1,
                Outcome::Done(_) | Outcome::Needless | Outcome::NotTaken => 0,
            };
        }
    }

    /// Makes a step due at once, unless it is under way.
    pub fn forget(&mut self, step: Step, target: &Target) {
        self.0
            .retain(|key, attempt| attempt.end.is_none() || (key.0, &key.1) != (step, target));
    }

    /// Forgets what has ended on a disk, when that has room again. Collections stay, so that a disk which hovers
    /// at its floor does not pause a driver in vain each time.
    pub fn forget_disk(&mut self, device: u64) {
        self.0.retain(|(step, _), attempt| match attempt.end {
            Some((_, Outcome::Done(_) | Outcome::Failed)) if *step == Step::Collect => true,
            Some(_) => attempt.device != device,
            None => true,
        });
    }

    pub fn forget_the_old(&mut self, now: Instant) {
        self.0
            .retain(|_, attempt| attempt.end.is_none_or(|(at, _)| now - at < REPEAT));
    }

    /// Forgets the steps that were not taken, when the settings have changed.
    pub fn forget_refusals(&mut self) {
        self.0
            .retain(|_, attempt| !matches!(attempt.end, Some((_, Outcome::NotTaken))));
    }

    pub fn is_any_under_way(&self, now: Instant) -> bool {
        self.0
            .values()
            .any(|attempt| attempt.end.is_none() && now - attempt.began < HUNG)
    }

    /// Whether the next step on `disk` must wait. A harsh step counts on every disk, since a job writes to all.
    pub fn is_one_at_work(&self, disk: &DiskState, now: Instant) -> bool {
        let mut under_way = self.0.iter().filter(|(_, attempt)| attempt.end.is_none());
        under_way.any(|((step, _), attempt)| {
            let has_time = |longest| has_time(now - attempt.began, disk.seconds_left(), longest);
            match step {
                Step::Reclaim => attempt.device == disk.device && has_time(LONGEST_WORK),
                Step::Collect => attempt.device == disk.device && has_time(LONGEST_WAIT),
                Step::Cancel => has_time(LONGEST_WORK),
                // It keeps its own time, in up to three waits.
                Step::Stop => now - attempt.began < 4 * LONGEST_WAIT,
            }
        })
    }

    /// The jobs whose drivers were asked to collect within `span`.
    pub fn collected_within(&self, span: Duration, now: Instant) -> impl Iterator<Item = &Target> {
        self.0.iter().filter_map(move |((step, target), attempt)| {
            let is_recent = attempt.end.is_none_or(|(at, _)| now - at < span);
            (*step == Step::Collect && is_recent).then_some(target)
        })
    }

    pub fn has_failed(&self, step: Step, target: Target) -> bool {
        let attempt = self.0.get(&(step, target));
        attempt.is_some_and(|attempt| attempt.failures_in_a_row > 0)
    }

    /// Whether the step was last done before `time`.
    pub fn was_done_before(&self, step: Step, target: Target, time: Instant) -> bool {
        let attempt = self.0.get(&(step, target));
        attempt
            .is_some_and(|attempt| matches!(attempt.end, Some((at, Outcome::Done(_))) if at < time))
    }

    /// Whether a gentle step is due: the first time, and then whenever `work` has grown by `worthwhile`.
    pub fn is_gentle_due(
        &mut self,
        step: Step,
        target: Target,
        work: u64,
        worthwhile: u64,
        now: Instant,
    ) -> bool {
        let Some(attempt) = self.0.get_mut(&(step, target)) else {
            return true;
        };
        attempt.least_work = attempt.least_work.min(work);
        match attempt.end {
            Some((at, Outcome::Done(_) | Outcome::Needless)) => {
                let has_rested = now - at >= LEAST_REST.max(at - attempt.began);
                has_rested && work >= attempt.least_work.saturating_add(worthwhile)
            }
            Some((at, Outcome::Failed)) => now - at >= 5 * attempt.retry_wait(),
            Some((_, Outcome::NotTaken)) | None => false,
        }
    }

    pub fn is_harsh_due(&self, step: Step, target: Target, now: Instant) -> bool {
        let attempt = self.0.get(&(step, target));
        attempt.is_none_or(|attempt| match attempt.end {
            Some((_, Outcome::Done(_) | Outcome::Needless)) => true,
            Some((at, Outcome::Failed)) => now - at >= attempt.retry_wait(),
            Some((_, Outcome::NotTaken)) | None => false,
        })
    }
}

impl Attempt {
    fn retry_wait(&self) -> Duration {
        FIRST_RETRY * (1 << self.failures_in_a_row.clamp(1, 10)) / 2
    }
}
