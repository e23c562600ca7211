//! Measures how fast each filesystem, and Spark's part of it, is growing. It gathers no evidence.

use crate::fs::{lock, patience};
use crate::inventory::{Filesystem, Inventory, Memory};
use crate::metrics::figures::DiskGrowth;
use crate::model::{Contents, printable};
use crate::monitor::growth::{Growth, Moment, Reading, Trend};
use crate::study::{Detail, Settings};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_secs(15);
/// The first figures come sooner.
const FIRST_INTERVAL: Duration = Duration::from_secs(3);
const WINDOW: Duration = Duration::from_secs(60);

/// There is one walk in a window, and walks take at most one part in this many of the time.
/// Asking for free space costs nothing.
const REST_FACTOR: u32 = 100;

pub struct Sampler<'a> {
    /// Those that exist just now.
    roots: &'a Mutex<Vec<PathBuf>>,
    settings: Settings,
    memory: Arc<Memory>,
    disks: BTreeMap<u64, (Filesystem, Trend)>,
    growth: Growth<()>,
}

impl<'a> Sampler<'a> {
    pub fn new(roots: &'a Mutex<Vec<PathBuf>>, settings: &Settings) -> Self {
        let mut supervisor = settings.supervisor.with_patience(patience::OF_WATCH);
        // These threads live for a moment, and each would leave memory of its own behind.
        (supervisor.threads, supervisor.progress) = (Some(1), Arc::default());
        Self {
            roots,
            settings: Settings {
                supervisor,
                ..settings.clone()
            },
            memory: Arc::default(),
            disks: BTreeMap::new(),
            growth: Growth::new(WINDOW),
        }
    }

    /// Returns when `stop` is closed.
    pub fn run(mut self, stop: &Receiver<()>, report: impl Fn(Vec<DiskGrowth>)) {
        // Nobody knows when each size of the first walk was true, since a cold one may take minutes.
        self.walk();
        let (mut pause, mut walk_due) = (FIRST_INTERVAL, Instant::now());
        loop {
            let start = Instant::now();
            if start >= walk_due {
                let (inventory, moment) = self.walk();
                let in_all = |contents: &Contents| vec![((), contents.total().bytes)];
                let reserves = self.memory.reserves.of_last_walk();
                let reserves = reserves
                    .iter()
                    .map(|reserve| (reserve.entry, (), reserve.bytes));
                self.growth
                    .record(moment, &inventory.entries, in_all, reserves);
                // The second walk follows at once, since a rate takes two.
                if self.growth.rates().is_some() {
                    walk_due = start + WINDOW.max(start.elapsed() * REST_FACTOR);
                }
            }
            self.read_spaces();
            if self.settings.supervisor.is_over() {
                return;
            }
            report(self.figures());
            if stop.recv_timeout(pause) != Err(RecvTimeoutError::Timeout) {
                return;
            }
            pause = INTERVAL;
        }
    }

    fn walk(&mut self) -> (Inventory, Moment) {
        let (roots, settings) = (lock(self.roots).clone(), &self.settings);
        let mut inventory =
            Inventory::list_guesses(&roots, &settings.exclude, &settings.supervisor);
        let detail = Detail {
            memory: Some(self.memory.clone()),
            ..Detail::default()
        };
        let (walker, start) = (settings.walker(&inventory, &detail), Instant::now());
        let began = walker.now;
        inventory.measure(|_| true, &walker.into(), &settings.supervisor);
        let at = start + start.elapsed() / 2;
        let mut earlier = std::mem::take(&mut self.disks);
        for (device, disk) in &inventory.filesystems {
            let trend = earlier
                .remove(device)
                .map_or(Trend::new(WINDOW), |(_, trend)| trend);
            self.disks.insert(*device, (disk.clone(), trend));
        }
        (inventory, Moment { at, began })
    }

    /// A disk that does not answer has no figures, rather than old ones.
    fn read_spaces(&mut self) {
        let supervisor = &self.settings.supervisor;
        for (&device, (disk, trend)) in &mut self.disks {
            let memory = self.memory.clone();
            match supervisor.call_on(&disk.probe, move |probe| {
                Reading::take(device, probe, &memory)
            }) {
                Ok(reading) => trend.record(reading),
                Err(_) => *trend = Trend::new(WINDOW),
            }
        }
    }

    fn figures(&self) -> Vec<DiskGrowth> {
        let rates = self.growth.rates();
        let of_disk = |(device, (disk, trend)): (&u64, &(Filesystem, Trend))| {
            let of_scratch = rates.as_ref().map(|rates| {
                let here = rates.iter().filter(|(id, _)| id.dev == *device);
                here.flat_map(|(_, parts)| parts.values()).sum::<f64>()
            });
            // A gauge has no sign, so what shrinks grows by 0.
            Some(DiskGrowth {
                mount_point: printable(&disk.mount_point),
                bytes_per_second: trend.bytes_per_second()? as u64,
                scratch_bytes_per_second: of_scratch.map(|rate| rate as u64),
                seconds_to_full: trend.full().map(|full| full.seconds),
            })
        };
        self.disks.iter().filter_map(of_disk).collect()
    }
}
