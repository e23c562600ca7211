//! Walks the roots again and again, and looks up whose the directories are when that matters.

use super::measurement::{Change, HeldDir, Holder, Measurement};
use super::register::Register;
use crate::host::ProcessSummary;
use crate::inventory::{Inventory, Memory};
use crate::model::Entry;
use crate::monitor::division::Resource;
use crate::monitor::history::Tenants;
use crate::monitor::pace;
use crate::monitor::sampler::Sampler;
use crate::spark::block::FileKind;
use crate::study::disks::Disk;
use crate::study::{Listed, Round};
use anyhow::{Result, anyhow};
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Rates of scratch are means over this long.
const WINDOW: Duration = Duration::from_secs(60);
/// After this long, the jobs' names and ports are read again.
const REGISTER_LASTS: Duration = Duration::from_secs(60);
/// The least time between two surveys that only look for the writer of a growing directory.
const BETWEEN_SEARCHES: Duration = Duration::from_secs(1);

/// A survey that takes this long leaves its walk too old to act on. So the next walk has none.
const SLOW_SURVEY: Duration = Duration::from_millis(500);

pub struct Measurer {
    sampler: Sampler<Resource>,
    register: Register,
    /// Set if each measurement is to have a sample for the history.
    tenants: Option<Tenants>,
    /// When the last survey ended, and how long it took.
    last_survey: Option<(Instant, Duration)>,
    had_a_slow_survey: bool,
    /// Why the last survey failed.
    pub failure: Option<String>,
    managers_limits: BTreeMap<u64, u64>,
    used: BTreeMap<u64, Change>,
}

impl Measurer {
    pub fn new(takes_samples: bool) -> Self {
        Self {
            sampler: Sampler::new(WINDOW),
            register: Register::default(),
            tenants: takes_samples.then(Tenants::default),
            last_survey: None,
            had_a_slow_survey: false,
            failure: None,
            managers_limits: BTreeMap::new(),
            used: BTreeMap::new(),
        }
    }

    pub fn memory(&self) -> Arc<Memory> {
        self.sampler.memory()
    }

    /// Walks `inventory`, which was just listed. It names the holders if `needs_holders` says so of the scratch's
    /// total size.
    pub fn measure(
        &mut self,
        mut inventory: Inventory,
        round: &Round,
        needs_holders: impl Fn(u64) -> bool,
    ) -> Measurement {
        if self.used.is_empty() {
            self.sampler.warm_up_sizes(&mut inventory, round);
            inventory.forget_contents();
        }
        let mut measurement = Measurement::empty(Instant::now());
        self.sampler.measure_sizes(&mut inventory, round);
        self.sampler.read_spaces(round);
        measurement.ended = Instant::now();
        self.add_changes(&mut measurement);
        let has_holders = needs_holders(inventory.entries.iter().map(|it| it.own().bytes).sum());
        let must_be_fresh = std::mem::take(&mut self.had_a_slow_survey) && has_holders;
        let is_survey_due = if has_holders {
            self.is_register_stale(&inventory) || self.is_search_due(&inventory, &measurement)
        } else {
            self.tenants.is_some()
                && !inventory.entries.is_empty()
                && self.is_register_stale(&inventory)
        };
        if is_survey_due && !must_be_fresh {
            self.failure = self
                .survey(&inventory, round)
                .err()
                .map(|error| format!("{error:#}"));
        }
        if has_holders {
            (measurement.holders, measurement.has_holders) = (self.holders(&inventory), true);
        }
        let has_grown = |entry: &Entry| measurement.has_grown(entry.id);
        let sample = self
            .tenants
            .as_ref()
            .map(|it| it.sample(&inventory, has_grown));
        measurement.sample = sample;
        measurement.managers_limits = self.managers_limits.clone();
        measurement
    }

    fn add_changes(&mut self, measurement: &mut Measurement) {
        let earlier = std::mem::take(&mut self.used);
        for (device, (_, trend)) in self.sampler.disks() {
            let Some(reading) = trend.latest() else {
                continue;
            };
            let used = [reading.written(), reading.used_inodes()].map(|used| used as i64);
            let before = earlier.get(device).unwrap_or(&used);
            measurement
                .other_changes
                .insert(*device, [used[0] - before[0], used[1] - before[1]]);
            self.used.insert(*device, used);
        }
        let (changed, vanished) = self.sampler.last_changes();
        for (id, resource, change) in changed.iter().chain(vanished) {
            measurement.other_changes.entry(id.dev).or_default()[*resource as usize] -=
                *change as i64;
        }
        for (id, resource, change) in changed {
            measurement.changes.entry(*id).or_default()[*resource as usize] += *change as i64;
        }
        measurement.vanished = vanished.iter().map(|(id, ..)| *id).collect();
        measurement.scratch_rates = self.sampler.rates().map(|rates| {
            let mut by_device = BTreeMap::new();
            for (id, parts) in rates {
                *by_device.entry(id.dev).or_default() +=
                    parts.get(&Resource::Bytes).unwrap_or(&0.0);
            }
            by_device
        });
    }

    /// Whether the register is old, a directory or its stamp is new, or a JVM has ended.
    fn is_register_stale(&self, inventory: &Inventory) -> bool {
        let mut jvms = self.register.jobs.iter().flat_map(|job| &job.jvms);
        self.last_survey
            .is_none_or(|(ended, _)| ended.elapsed() >= REGISTER_LASTS)
            || inventory
                .entries
                .iter()
                .any(|entry| !self.register.knows(entry))
            || jvms.any(|jvm| ProcessSummary::if_live(jvm.id).is_none())
    }

    /// Whether something grows whose writer is not known, and it is time to look for that again.
    fn is_search_due(&self, inventory: &Inventory, measurement: &Measurement) -> bool {
        let has_rested = |(ended, cost): (Instant, Duration)| {
            ended.elapsed() >= BETWEEN_SEARCHES.max(pace::SURVEYS.rest(cost))
        };
        let grows_unproven = |entry: &Entry| {
            let tenure = self.register.tenure(entry);
            let is_unproven = tenure.is_none_or(|tenure| tenure.writer.is_none());
            measurement.has_grown(entry.id) && is_unproven && !entry.kind.is_leftover()
        };
        self.last_survey.is_none_or(has_rested) && inventory.entries.iter().any(grows_unproven)
    }

    /// Reads the processes and the logs. No manager is asked, since one that is down would hold up the guard.
    fn survey(&mut self, inventory: &Inventory, round: &Round) -> Result<()> {
        let start = Instant::now();
        let mut unwalked = inventory.clone();
        unwalked.forget_contents();
        let study = self
            .sampler
            .survey(Listed::new(unwalked, &round.without_verdicts()));
        self.last_survey = Some((Instant::now(), start.elapsed()));
        self.had_a_slow_survey = start.elapsed() > SLOW_SURVEY;
        let study = study?;
        study
            .evidence
            .facts
            .processes
            .as_ref()
            .map_err(|why| anyhow!("{why}"))?;
        self.register = self.register.renewed(&study);
        self.tenants = self.tenants.as_ref().map(|_| Tenants::of(&study));
        let limit_of = |disk: Disk| Some((disk.device, disk.limit()?.least_free));
        self.managers_limits = Disk::all(&study).into_iter().filter_map(limit_of).collect();
        Ok(())
    }

    fn holders(&self, inventory: &Inventory) -> Vec<Holder> {
        let mut dirs: HashMap<usize, Vec<HeldDir>> = HashMap::new();
        for entry in &inventory.entries {
            let Some((tenure, contents)) =
                self.register.tenure(entry).zip(entry.contents.as_deref())
            else {
                continue;
            };
            let shuffles = contents
                .by_kind
                .iter()
                .find(|(kind, _)| *kind == FileKind::ShuffleData);
            dirs.entry(tenure.job).or_default().push(HeldDir {
                id: entry.id,
                name: entry.name.clone(),
                size: Resource::amounts_in(contents),
                shuffle_bytes: shuffles.map_or(0, |(_, tally)| tally.bytes),
                is_proven: tenure.writer.is_some(),
            });
        }
        let jobs = self.register.jobs.iter().enumerate();
        jobs.filter_map(|(position, job)| {
            Some(Holder {
                job: job.clone(),
                dirs: dirs.remove(&position)?,
            })
        })
        .collect()
    }
}
