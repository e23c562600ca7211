//! Writes the node's history from what the lookout learns.

use crate::fs::{lock, now};
use crate::guard::DiskState;
use crate::model::printable;
use crate::monitor::history::{DiskReading, Hours, Runs, Sample, Shortages};
use crate::records::events::history::Mode;
use crate::records::events::writer::LastingLines;
use std::sync::Mutex;
use std::time::Instant;

pub struct Historian<'a> {
    events: LastingLines,
    /// What the last turn did with dead scratch.
    mode: &'a Mutex<Option<Mode>>,
    last_sample: Option<Instant>,
    runs: Runs,
    hours: Hours,
    shortages: Shortages,
}

impl<'a> Historian<'a> {
    pub fn new(events: LastingLines, mode: &'a Mutex<Option<Mode>>) -> Self {
        Self {
            events,
            mode,
            last_sample: None,
            runs: Runs::default(),
            hours: Hours::default(),
            shortages: Shortages::default(),
        }
    }

    /// Takes in a sample whose walk ended `at`.
    pub fn record(&mut self, sample: &Sample, at: Instant) {
        let elapsed = at - self.last_sample.replace(at).unwrap_or(at);
        let time = now().minus(at.elapsed());
        self.hours.record(sample, time, elapsed);
        self.shortages.record(sample);
        self.events
            .write_each(self.runs.record(sample, time, elapsed));
    }

    /// Takes in the free space. Returns whether a disk has got so much worse that it should be walked now.
    pub fn look(&mut self, disks: &[DiskState]) -> bool {
        let reading = |disk: &DiskState| DiskReading {
            device: disk.device,
            mount_point: printable(&disk.mount_point),
            space: disk.space,
            by_its_floor: (disk.floor.wanted.bytes > 0)
                .then(|| (disk.is_below_floor(), disk.has_recovered())),
        };
        let (disks, now) = (Vec::from_iter(disks.iter().map(reading)), now());
        let (shortages, mode) = (self.shortages.look(&disks, now), *lock(self.mode));
        self.events.write_each(self.hours.look(&disks, mode, now));
        // A report during a shortage must not have the disks' figures of an hour ago.
        if !shortages.is_empty() {
            self.events.write_each(self.hours.flush(now));
        }
        self.events.write_each(shortages);
        self.shortages.wants_a_walk()
    }

    pub fn finish(mut self) {
        self.events.write_each(self.runs.finish(now()));
        self.events.write_each(self.shortages.finish(now()));
        self.events.write_each(self.hours.flush(now()));
    }
}
