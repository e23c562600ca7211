//! Works out each disk's situation from what was measured and what was tried, and asks the policy. It does no I/O.

use super::attempts::{Attempts, LONGEST_WAIT, Outcome, Target};
use super::charge::{CRITICAL_DEPTH, Charge, shortage};
use super::culprit::Gains;
use super::disk::DiskState;
use super::history::History;
use super::job::JobKey;
use super::measurement::{Holder, Measurement};
use super::order::{Assignment, Order, target_of};
use super::policy::{Decision, Situation, decide};
use super::settings::{GuardSettings, Step};
use crate::model::size_text;
use crate::monitor::division::Resource;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How old a measurement may be for a harsh step.
const FRESH: Duration = Duration::from_secs(1);
/// How long a warning waits for a measurement that names the holders.
const WAIT_FOR_HOLDERS: Duration = Duration::from_millis(400);
/// A shortage is not over before it has lasted this long.
const SHORTEST_SHORTAGE: Duration = Duration::from_secs(5);
/// With less time left than this, a disk that is far below its floor cannot wait for a burst to end.
const URGENT_SECONDS: f64 = 2.0;

pub struct Planner {
    pub latest: Arc<Measurement>,
    history: History,
    attempts: Attempts,
    shortages: HashMap<u64, Shortage>,
    /// The culprits that a warning has named, each with its disk.
    named: HashSet<(JobKey, u64)>,
    /// The jobs that were cancelled, until the disk that it was for has room again.
    reprieves: HashMap<JobKey, Reprieve>,
    /// Since when each culprit has been ripe for a harsh step, with no collection that helped.
    pressing_since: HashMap<JobKey, Instant>,
    last_harsh_end: Option<Instant>,
    /// The last time that there was a culprit with a step still to come.
    last_culprit: Option<Instant>,
}

/// One time that a disk is below its floor.
struct Shortage {
    since: Instant,
    is_announced: bool,
}

struct Reprieve {
    device: u64,
    /// The least that the job has held since, of each resource.
    least: [u64; 2],
}

fn holdings(holder: &Holder) -> [u64; 2] {
    Resource::BOTH.map(|resource| holder.dirs.iter().map(|dir| resource.of(dir.size)).sum())
}

impl Planner {
    pub fn new(now: Instant) -> Self {
        Self {
            latest: Measurement::empty(now).into(),
            history: History::default(),
            attempts: Attempts::default(),
            shortages: HashMap::new(),
            named: HashSet::new(),
            reprieves: HashMap::new(),
            pressing_since: HashMap::new(),
            last_harsh_end: None,
            last_culprit: None,
        }
    }

    pub fn record(&mut self, measurement: Arc<Measurement>) {
        self.history.record(&measurement);
        self.attempts.forget_the_old(measurement.ended);
        self.named
            .retain(|(job, _)| measurement.holder(job).is_some());
        self.pressing_since
            .retain(|job, _| measurement.holder(job).is_some());
        self.reprieves.retain(|job, Reprieve { least, .. }| {
            let held = measurement.holder(job).map(holdings);
            held.inspect(|held| *least = [least[0].min(held[0]), least[1].min(held[1])])
                .is_some()
        });
        self.latest = measurement;
    }

    pub fn gains(&self, disk: &DiskState, resource: Resource) -> Gains<'_> {
        Gains::new(&self.history, &self.latest, disk.device, resource)
    }

    pub fn is_a_step_under_way(&self, now: Instant) -> bool {
        self.attempts.is_any_under_way(now)
    }

    /// Whether a step may be due that waits only for a fresh measurement. An idle job that is over its limit
    /// changes nothing that would prompt one.
    pub fn awaits_a_measurement(&self, now: Instant) -> bool {
        let is_announcing = self
            .shortages
            .values()
            .any(|shortage| !shortage.is_announced);
        let is_recent = |at: Instant| now - at < FRESH;
        is_announcing
            || self.last_culprit.is_some_and(is_recent)
            || self.last_harsh_end.is_some_and(is_recent)
    }

    /// Lets the steps that were not allowed be due again.
    pub fn reconsider(&mut self) {
        self.attempts.forget_refusals();
    }

    /// The next thing to do about `disk`. The caller must do it, and report the end of a step to [`Self::end`].
    pub fn next(
        &mut self,
        disk: &DiskState,
        settings: &GuardSettings,
        now: Instant,
    ) -> Option<Order> {
        self.follow_shortage(disk, now);
        let is_fresh = self.latest.has_holders && now - self.latest.ended <= FRESH;
        let unannounced = self
            .shortages
            .get(&disk.device)
            .filter(|shortage| !shortage.is_announced);
        if unannounced.is_some_and(|shortage| !is_fresh && now - shortage.since < WAIT_FOR_HOLDERS)
        {
            return None;
        }
        let is_unannounced = unannounced.is_some();
        let charges = if is_fresh {
            self.charges(disk, settings)
        } else {
            Vec::new()
        };
        let is_unnamed = |charge: &&Charge| {
            !self
                .named
                .contains(&(charge.holder.job.key.clone(), disk.device))
        };
        let unnamed = charges.iter().find(is_unnamed);
        let due_steps = |charge| self.due_harsh_steps(charge, settings, now);
        let culprit = charges
            .iter()
            .find(|charge| charge.is_pressing && due_steps(charge) != [false; 2]);
        let [is_cancel_due, is_stop_due] = culprit.map_or([false; 2], due_steps);
        self.last_culprit = culprit.map(|_| now).or(self.last_culprit);
        let collectable = self.collectable(disk, culprit, now);
        let decision = decide(Situation {
            is_below_floor: disk.is_below_floor(),
            has_a_culprit: culprit.is_some(),
            is_warning_due: is_unannounced || unnamed.is_some(),
            is_a_step_at_work: self.attempts.is_one_at_work(disk, now),
            is_reclaim_due: self.is_reclaim_due(disk, settings, now),
            is_collect_due: collectable.is_some(),
            is_culprit_confirmed: self
                .last_harsh_end
                .is_none_or(|end| self.latest.began >= end),
            is_cancel_due,
            is_stop_due,
        });
        let (step, holder, reason) = match decision {
            Decision::Wait => return None,
            Decision::Warn => {
                self.shortages
                    .entry(disk.device)
                    .and_modify(|shortage| shortage.is_announced = true);
                self.named
                    .extend(unnamed.map(|charge| (charge.holder.job.key.clone(), disk.device)));
                return Some(Order::Warn(unnamed.cloned()));
            }
            Decision::Take(Step::Reclaim) => (Step::Reclaim, None, shortage(disk)),
            Decision::Take(Step::Collect) => {
                let (holder, reason) = collectable?;
                (Step::Collect, Some(holder), reason)
            }
            Decision::Take(step) => (step, Some(culprit?.holder.clone()), culprit?.reason.clone()),
        };
        let charge = culprit.filter(|_| step.is_harsh()).cloned();
        let assignment = Assignment {
            step,
            disk: disk.clone(),
            holder,
            reason,
            charge,
        };
        self.attempts
            .begin(step, assignment.target(), disk.device, now);
        Some(Order::Take(assignment))
    }

    pub fn end(&mut self, assignment: &Assignment, outcome: Outcome, now: Instant) {
        let (step, target) = (assignment.step, assignment.target());
        if step.is_harsh() && outcome != Outcome::NotTaken {
            self.last_harsh_end = Some(now);
        }
        if let (Step::Cancel, Outcome::Done(_) | Outcome::Needless, Some(holder)) =
            (step, outcome, &assignment.holder)
        {
            let reprieve = Reprieve {
                device: assignment.disk.device,
                least: [u64::MAX; 2],
            };
            // The disk may have recovered during the step. A reprieve must not then wait for the next shortage.
            let is_over_limit = assignment
                .charge
                .as_ref()
                .is_some_and(Charge::is_over_limit);
            if is_over_limit || self.shortages.contains_key(&reprieve.device) {
                self.reprieves.insert(holder.job.key.clone(), reprieve);
            }
            // What the cancelled job has shuffled goes only with a collection.
            self.attempts.forget(Step::Collect, &target);
        }
        // Its manager may start its executors again, and then a cancellation is worth another try.
        if let (Step::Stop, Outcome::Done(_)) = (step, outcome) {
            self.attempts.forget(Step::Cancel, &target);
        }
        let worthwhile = assignment.disk.floor.stride(Resource::Bytes) / 2;
        if let (Outcome::Done(freed), Target::Job(job)) = (outcome, &target)
            && (step.is_harsh() || freed >= worthwhile)
        {
            self.pressing_since.remove(job);
        }
        self.attempts.end(step, target, outcome, now);
    }

    fn follow_shortage(&mut self, disk: &DiskState, now: Instant) {
        let is_over = |shortage: &Shortage| {
            let has_recovered = disk.has_recovered() && now - shortage.since >= SHORTEST_SHORTAGE;
            has_recovered || !shortage.is_announced
        };
        if disk.is_below_floor() {
            self.shortages.entry(disk.device).or_insert(Shortage {
                since: now,
                is_announced: false,
            });
        } else if self.shortages.get(&disk.device).is_some_and(is_over) {
            self.shortages.remove(&disk.device);
            self.named.retain(|(_, device)| *device != disk.device);
            self.reprieves
                .retain(|_, reprieve| reprieve.device != disk.device);
            self.pressing_since.clear();
            self.attempts.forget_disk(disk.device);
        }
    }

    /// The job that is filling `disk` below its floor, and then those over the limit that hold most on it.
    fn charges(&self, disk: &DiskState, settings: &GuardSettings) -> Vec<Charge> {
        let is_spared = |holder: &Holder| settings.why_spared(&holder.job).is_some();
        let mut charges = Vec::from_iter(Resource::BOTH.into_iter().find_map(|resource| {
            let depth = disk.depth_of(resource);
            let is_filling = depth > 0.0 && disk.rates[resource as usize] > 0.0;
            let is_urgent = depth >= CRITICAL_DEPTH
                && disk
                    .seconds_left()
                    .is_some_and(|left| left < URGENT_SECONDS);
            let gains = is_filling.then(|| self.gains(disk, resource))?;
            let filler = gains.filler(disk.floor.stride(resource), is_urgent, is_spared)?;
            Some(Charge::of_filling(&filler, disk, resource))
        }));
        if let Some(limit) = settings.app_limit {
            let is_over = |holder: &&Holder| {
                let largest = holder.dirs.iter().max_by_key(|dir| dir.size.bytes);
                holder.proven_bytes() > limit
                    && largest.is_some_and(|dir| dir.id.dev == disk.device)
            };
            let over = self.latest.holders.iter().filter(is_over);
            charges.extend(over.map(|holder| Charge::of_size(holder, limit)));
        }
        // What a job wrote before it was cancelled does not count against it again.
        charges.retain(|charge| {
            let ((resource, leeway), job) = (charge.leeway, &charge.holder.job);
            let held = holdings(&charge.holder)[resource as usize];
            (self.reprieves.get(&job.key)).is_none_or(|Reprieve { least, .. }| {
                held > least[resource as usize].saturating_add(leeway)
            })
        });
        charges
    }

    /// Whether cancelling and stopping are due.
    fn due_harsh_steps(
        &self,
        charge: &Charge,
        settings: &GuardSettings,
        now: Instant,
    ) -> [bool; 2] {
        let target = target_of(&charge.holder);
        let is_due = |step| self.attempts.is_harsh_due(step, target.clone(), now);
        let has_not_helped =
            charge.is_critical && self.reprieves.contains_key(&charge.holder.job.key);
        let has_had_its_chance =
            has_not_helped || self.attempts.has_failed(Step::Cancel, target.clone());
        let can_be_stopped = settings.allows(Step::Stop) && is_due(Step::Stop);
        [
            is_due(Step::Cancel) && !(has_had_its_chance && can_be_stopped),
            is_due(Step::Stop),
        ]
    }

    fn is_reclaim_due(&mut self, disk: &DiskState, settings: &GuardSettings, now: Instant) -> bool {
        let (resource, device) = (disk.scarcest(), disk.device);
        let unused = self
            .latest
            .holders
            .iter()
            .filter(|holder| !holder.is_live());
        let work = unused.map(|holder| holder.held_on(device, resource)).sum();
        let worthwhile = disk.floor.stride(resource) / 2;
        let is_worth_a_report = work >= worthwhile;
        (settings.allows(Step::Reclaim) || is_worth_a_report)
            && self.attempts.is_gentle_due(
                Step::Reclaim,
                Target::Disk(device),
                work,
                worthwhile,
                now,
            )
    }

    /// The job whose driver to ask next for a collection, and why.
    fn collectable(
        &mut self,
        disk: &DiskState,
        culprit: Option<&Charge>,
        now: Instant,
    ) -> Option<(Holder, String)> {
        let mut holders = &self.latest.holders[..];
        if let Some(charge) = culprit {
            let since = *self
                .pressing_since
                .entry(charge.holder.job.key.clone())
                .or_insert(now);
            // A server's query may have ended since it was last asked. So it is asked again before it is harmed.
            if !charge.is_critical
                && self
                    .attempts
                    .was_done_before(Step::Collect, target_of(&charge.holder), since)
            {
                return Some((charge.holder.clone(), charge.reason.clone()));
            }
            // Otherwise a culprit waits for one collection at most, and then for its own if there is time.
            let span = now - since + LONGEST_WAIT;
            let collected = Vec::from_iter(self.attempts.collected_within(span, now));
            let is_too_late = charge.is_critical && !charge.is_over_limit();
            if collected.contains(&&target_of(&charge.holder))
                || is_too_late && !collected.is_empty()
            {
                return None;
            }
            if !collected.is_empty() || !disk.is_below_floor() {
                holders = std::slice::from_ref(&charge.holder);
            }
        }
        let (worthwhile, why) = match culprit {
            _ if disk.is_below_floor() => (disk.floor.stride(Resource::Bytes) / 2, shortage(disk)),
            Some(charge) => (charge.leeway.1 / 2, charge.reason.clone()),
            None => return None,
        };
        let due = holders.iter().filter_map(|holder| {
            // What a cancelled query has cached may go too.
            let (work, what) = match self.reprieves.get(&holder.job.key) {
                Some(_) => (
                    holder.held_on(disk.device, Resource::Bytes),
                    "after a cancellation",
                ),
                None => (
                    holder
                        .dirs_on(disk.device)
                        .map(|dir| dir.shuffle_bytes)
                        .sum(),
                    "of shuffles",
                ),
            };
            let is_due = self.attempts.is_gentle_due(
                Step::Collect,
                target_of(holder),
                work,
                worthwhile,
                now,
            );
            (is_due && holder.is_live() && work >= worthwhile).then_some((holder, work, what))
        });
        let (holder, work, what) =
            due.max_by_key(|(holder, work, _)| (holder.job.may_have_its_driver_here(), *work))?;
        Some((
            holder.clone(),
            format!("{why}, and it held {} {what}", size_text(work)),
        ))
    }
}
