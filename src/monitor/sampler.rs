//! Measures a node again and again, as cheaply as it can, for `top`, `run` and `watch`.
//!
//! A *survey* gathers the evidence on the listed directories, and walks nothing. A *measurement* takes their
//! sizes, and remembers the folders that it has read. The caller decides how often to do each.

use super::division::Division;
use super::growth::{Growth, PartChange, Rates, WalkTime};
use super::trend::{SpaceReading, Trend};
use crate::inventory::{Filesystem, Inventory, Memory, Walker};
use crate::model::Time;
use crate::study::{Detail, Listed, Round, Snapshot};
use anyhow::Result;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Keeps what one measurement needs from those before it. `Part` says how finely it follows the growth of
/// each directory.
pub struct Sampler<Part> {
    window: Duration,
    memory: Arc<Memory>,
    growth: Growth<Part>,
    /// The filesystems of the last measurement, by device.
    disks: BTreeMap<u64, (Filesystem, Trend)>,
}

impl<Part: Division> Sampler<Part> {
    /// A sampler whose rates are means over `window`, or from one measurement to the next if that is longer.
    pub fn new(window: Duration) -> Self {
        Self {
            window,
            memory: Arc::default(),
            growth: Growth::new(window),
            disks: BTreeMap::new(),
        }
    }

    /// Gathers the evidence on the listed directories, and walks none of them.
    pub fn survey(&self, listed: Listed) -> Result<Snapshot> {
        let detail = Detail {
            by_dataset: Part::NEEDS_DATASETS,
            ..Detail::default()
        };
        Ok(listed.triage(&detail)?.walk(|_| false).into())
    }

    /// Takes every size for the first time. That may take minutes on a cold disk, so nobody knows when each
    /// size was true, and no rate starts from it.
    pub fn warm_up(&self, snapshot: &mut Snapshot) {
        snapshot.walk_anew(snapshot.round.clone(), &self.memory, |_| true);
    }

    /// Takes the sizes of the chosen entries, and judges them by the survey's evidence.
    pub fn measure(
        &mut self,
        snapshot: &mut Snapshot,
        round: &Round,
        chosen: impl Fn(usize) -> bool,
    ) {
        let disks = snapshot.inventory.filesystems.len();
        let round = round.with_supervisor(round.supervisor.for_cached_trees(disks));
        let start = Instant::now();
        snapshot.walk_anew(round, &self.memory, chosen);
        self.record(&snapshot.inventory, start, snapshot.walker.now);
    }

    /// Like [`Self::warm_up`], with no evidence and no verdicts. Returns when the walk began.
    pub fn warm_up_sizes(&self, inventory: &mut Inventory, round: &Round) -> Time {
        let walker = Arc::new(Walker {
            memory: Some(self.memory.clone()),
            ..round.walker(inventory, Part::NEEDS_DATASETS)
        });
        inventory.measure(&|_| true, &walker, &round.supervisor);
        walker.now
    }

    /// Like [`Self::measure`], with no evidence and no verdicts.
    pub fn measure_sizes(&mut self, inventory: &mut Inventory, round: &Round) {
        let start = Instant::now();
        let began = self.warm_up_sizes(inventory, round);
        self.record(inventory, start, began);
    }

    /// Notes the sizes of a walk that has just ended. `start` and `began` are its start on the two clocks.
    fn record(&mut self, inventory: &Inventory, start: Instant, began: Time) {
        let at = start + start.elapsed() / 2;
        let reserves = self.memory.preallocations.of_last_walk();
        let reserves = reserves.iter().map(|reserve| {
            let part = Part::of_file(reserve.kind, reserve.dataset);
            (reserve.entry, part, reserve.bytes)
        });
        self.growth.record(
            WalkTime { at, began },
            &inventory.entries,
            Part::sizes,
            reserves,
        );
        let mut earlier = std::mem::take(&mut self.disks);
        for (device, disk) in &inventory.filesystems {
            let known = earlier.remove(device).map(|(_, trend)| trend);
            let trend = known.unwrap_or(Trend::new(self.window));
            self.disks.insert(*device, (disk.clone(), trend));
        }
    }

    /// Asks each filesystem of the last measurement for its free space. One that does not answer has no
    /// figures, rather than old ones.
    pub fn read_spaces(&mut self, round: &Round) {
        for (&device, (disk, trend)) in &mut self.disks {
            let memory = self.memory.clone();
            let take = move |probe: &_| SpaceReading::take(device, probe, &memory);
            match round.supervisor.call_on(&disk.probe, take) {
                Ok(reading) => trend.record(reading),
                Err(_) => *trend = Trend::new(self.window),
            }
        }
    }

    /// How fast each directory grows. `None` until there have been two measurements.
    pub fn rates(&self) -> Option<Rates<Part>> {
        self.growth.rates()
    }

    /// See [`Growth::last_changes`].
    pub fn last_changes(&self) -> (&[PartChange<Part>], &[PartChange<Part>]) {
        self.growth.last_changes()
    }

    /// By device, each filesystem with the readings of [`Self::read_spaces`].
    pub fn disks(&self) -> &BTreeMap<u64, (Filesystem, Trend)> {
        &self.disks
    }

    /// What the walks remember, for a caller that takes [`SpaceReading`]s on threads of its own.
    pub fn memory(&self) -> Arc<Memory> {
        self.memory.clone()
    }

    /// Makes the next measurement read every file again.
    pub fn forget_files(&mut self) {
        self.memory = Arc::default();
    }
}
