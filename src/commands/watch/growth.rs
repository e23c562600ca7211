//! Measures how fast each filesystem, and Spark's part of it, is growing. It gathers no evidence.

use crate::fs::{lock, patience};
use crate::inventory::{Filesystem, Inventory};
use crate::metrics::figures::DiskGrowth;
use crate::model::printable;
use crate::monitor::division::Whole;
use crate::monitor::pace;
use crate::monitor::sampler::Sampler;
use crate::monitor::trend::Trend;
use crate::study::Round;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// How often the free space is read, which costs nothing.
const INTERVAL: Duration = Duration::from_secs(15);
/// The interval after the first reading, which is shorter so that the first figures come soon.
const FIRST_INTERVAL: Duration = Duration::from_secs(3);
/// Rates are means over this long, in which there is one walk at most.
const WINDOW: Duration = Duration::from_secs(60);

/// Calls `report` with each new set of figures, until `stop` is closed. `roots` are those that exist just now.
pub fn follow(
    roots: &Mutex<Vec<PathBuf>>,
    round: &Round,
    stop: &Receiver<()>,
    report: impl Fn(Vec<DiskGrowth>),
) {
    let mut supervisor = round.supervisor.with_patience(patience::OF_WATCH);
    // Use one thread for each walk: they live for a moment, and each would leave memory of its own behind.
    (supervisor.threads, supervisor.progress) = (Some(1), Arc::default());
    let (round, mut sampler) = (&round.with_supervisor(supervisor), Sampler::new(WINDOW));
    let list = || {
        let roots = lock(roots).clone();
        Inventory::list_guesses(&roots, &round.settings.exclude, None, &round.supervisor)
    };
    sampler.warm_up_sizes(&mut list(), round);
    let (mut pause, mut walk_due) = (FIRST_INTERVAL, Instant::now());
    loop {
        let start = Instant::now();
        if start >= walk_due {
            sampler.measure_sizes(&mut list(), round);
            // The second walk follows at once, since a rate takes two.
            if sampler.rates().is_some() {
                walk_due = start + WINDOW.max(pace::WALKS_OF_WATCH.period(start.elapsed()));
            }
        }
        sampler.read_spaces(round);
        if round.supervisor.is_over() {
            return;
        }
        report(figures(&sampler));
        if stop.recv_timeout(pause) != Err(RecvTimeoutError::Timeout) {
            return;
        }
        pause = INTERVAL;
    }
}

fn figures(sampler: &Sampler<Whole>) -> Vec<DiskGrowth> {
    let rates = sampler.rates();
    let of_disk = |(device, (disk, trend)): (&u64, &(Filesystem, Trend))| {
        let of_scratch = rates.as_ref().map(|rates| {
            let here = rates.iter().filter(|(id, _)| id.dev == *device);
            here.flat_map(|(_, parts)| parts.values()).sum::<f64>()
        });
        // The casts turn a negative rate into 0, because these gauges have no sign.
        Some(DiskGrowth {
            mount_point: printable(&disk.mount_point),
            bytes_per_second: trend.bytes_per_second()? as u64,
            scratch_bytes_per_second: of_scratch.map(|rate| rate as u64),
            seconds_to_full: trend.full().map(|full| full.seconds),
        })
    };
    sampler.disks().iter().filter_map(of_disk).collect()
}
