//! Reads the free space of every disk, and keeps each one's trend.

use crate::fs::stuck::watched;
use crate::fs::{Links, cause, patience};
use crate::guard::{DiskState, Floor, Measurement};
use crate::inventory::{Filesystem, Memory};
use crate::metrics::figures::DiskFigures;
use crate::model::printable;
use crate::monitor::trend::{SpaceReading, Trend};
use crate::output::console::warn;
use crate::study::Round;
use crate::study::goal::Goal;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

/// The gauge of growth is a mean over the long window. The guard goes by the short one, and the time to full by
/// whichever is the faster.
const LONG_WINDOW: Duration = Duration::from_secs(60);
const SHORT_WINDOW: Duration = Duration::from_secs(3);

#[derive(Default)]
pub struct Spaces {
    disks: BTreeMap<u64, Followed>,
    memory: Arc<Memory>,
    /// The last reading failed as a whole, so every figure is old.
    is_out_of_date: bool,
}

struct Followed {
    mount_point: PathBuf,
    probe: PathBuf,
    long: Trend,
    short: Trend,
    is_failing: bool,
}

impl Followed {
    fn new(filesystem: &Filesystem) -> Self {
        Self {
            mount_point: filesystem.mount_point.clone(),
            probe: filesystem.probe.clone(),
            long: Trend::new(LONG_WINDOW),
            short: Trend::new(SHORT_WINDOW),
            is_failing: false,
        }
    }

    fn seconds_to_full(&self) -> Option<u64> {
        let both = [&self.long, &self.short]
            .into_iter()
            .filter_map(Trend::full);
        both.map(|full| full.seconds).min()
    }
}

impl Spaces {
    /// Follows these filesystems from now on.
    pub fn follow(&mut self, filesystems: &BTreeMap<u64, Filesystem>, memory: Arc<Memory>) {
        self.memory = memory;
        self.disks
            .retain(|device, _| filesystems.contains_key(device));
        for (device, filesystem) in filesystems {
            let disk = self
                .disks
                .entry(*device)
                .or_insert_with(|| Followed::new(filesystem));
            disk.probe.clone_from(&filesystem.probe);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.disks.is_empty()
    }

    pub fn is_one_failing(&self) -> bool {
        self.is_out_of_date || self.disks.values().any(|disk| disk.is_failing)
    }

    /// Reads them all in one call, which is most of what an idle `watch` costs. A disk that hangs fails that call,
    /// and from then on only its own reading. It has no figures, rather than old ones.
    pub fn read(&mut self, round: &Round) {
        let probes = Vec::from_iter(
            self.disks
                .iter()
                .map(|(device, disk)| (*device, disk.probe.clone())),
        );
        let memory = self.memory.clone();
        let read_all = move || {
            let read = |(device, probe): &(u64, PathBuf)| {
                watched(probe, Links::Follow, || {
                    SpaceReading::take(*device, probe, &memory)
                })
            };
            Ok(Vec::from_iter(probes.iter().map(read)))
        };
        let readings = round
            .supervisor
            .with_patience(patience::OF_A_SCREEN)
            .call(read_all);
        self.is_out_of_date = readings.is_err();
        for (disk, reading) in self.disks.values_mut().zip(readings.unwrap_or_default()) {
            let was_failing = std::mem::take(&mut disk.is_failing);
            match reading {
                Ok(reading) => [&mut disk.long, &mut disk.short]
                    .into_iter()
                    .for_each(|trend| trend.record(reading)),
                Err(error) => {
                    (disk.long, disk.short) = (Trend::new(LONG_WINDOW), Trend::new(SHORT_WINDOW));
                    // What was removed is no failure. The next listing finds the disk by another path, or drops it.
                    disk.is_failing = !crate::host::is_gone(&error);
                    if disk.is_failing && !was_failing {
                        warn(format!(
                            "{}: its free space cannot be read: {}",
                            disk.mount_point.display(),
                            cause(error)
                        ));
                    }
                }
            }
        }
    }

    /// Whether a disk has no reading, as when the path by which it was asked has been removed.
    pub fn lacks_a_reading(&self) -> bool {
        self.disks
            .values()
            .any(|disk| disk.short.latest().is_none() && !disk.is_failing)
    }

    pub fn states(&self, floor: Option<Goal>, latest: &Measurement) -> Vec<DiskState> {
        let state = |(device, disk): (&u64, &Followed)| {
            let space = disk.short.latest().filter(|_| !self.is_out_of_date)?.space;
            Some(DiskState {
                device: *device,
                mount_point: disk.mount_point.clone(),
                space,
                floor: Floor::new(
                    floor,
                    space,
                    *latest.managers_limits.get(device).unwrap_or(&0),
                ),
                rates: [
                    disk.short.bytes_per_second(),
                    disk.short.inodes_per_second(),
                ]
                .map(Option::unwrap_or_default),
                seconds_to_full: disk.seconds_to_full(),
            })
        };
        self.disks.iter().filter_map(state).collect()
    }

    pub fn figures(
        &self,
        states: &[DiskState],
        has_a_floor: bool,
        latest: &Measurement,
    ) -> Vec<DiskFigures> {
        // The casts turn a negative rate into 0, because these gauges have no sign.
        let figures = |state: &DiskState| DiskFigures {
            mount_point: printable(&state.mount_point),
            space: state.space,
            bytes_per_second: self.disks[&state.device]
                .long
                .bytes_per_second()
                .map(|rate| rate as u64),
            scratch_bytes_per_second: (latest.scratch_rates.as_ref())
                .map(|rates| *rates.get(&state.device).unwrap_or(&0.0) as u64),
            seconds_to_full: state.seconds_to_full,
            is_below_floor: has_a_floor.then(|| state.is_below_floor()),
        };
        states.iter().map(figures).collect()
    }
}
