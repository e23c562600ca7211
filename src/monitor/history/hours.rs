//! Makes the `watched` lines, which say when `watch` was looking and how full the disks got meanwhile.

use super::shortages::DiskReading;
use super::tenants::Sample;
use crate::model::Time;
use crate::records::events::event::EventKind;
use crate::records::events::history::{Mode, WatchedDisk, WatchedLine, own_heading};
use std::collections::BTreeMap;
use std::time::Duration;

#[derive(Default)]
pub struct Hours {
    /// When the open line began, and the last moment that it covers. `None` before the first sample.
    span: Option<(Time, Time)>,
    has_written: bool,
    mode: Option<Mode>,
    longest_gap: Duration,
    scratch_bytes: u64,
    peak_scratch_bytes: u64,
    disks: BTreeMap<String, WatchedDisk>,
}

impl Hours {
    /// Takes in a sample that came `elapsed` after the one before.
    pub fn record(&mut self, sample: &Sample, now: Time, elapsed: Duration) {
        self.span.get_or_insert((now, now));
        self.longest_gap = self.longest_gap.max(elapsed);
        self.scratch_bytes = sample.scratch_bytes;
        self.peak_scratch_bytes = self.peak_scratch_bytes.max(sample.scratch_bytes);
    }

    /// Takes in the disks' figures. A line is due at the start, when the hour turns, and when the mode changes.
    pub fn look(
        &mut self,
        disks: &[DiskReading],
        mode: Option<Mode>,
        now: Time,
    ) -> Option<WatchedLine> {
        let (from, last) = self.span?;
        let is_first = !self.has_written;
        let is_due = now.hour() != from.hour() || mode != self.mode;
        // After a suspension, or a jump of the clock, the line ends where the looking did.
        let has_jumped = now < last || now.since(last) > LONGEST_STEP;
        let ended = (!is_first && (is_due || has_jumped))
            .then(|| self.line(from, if has_jumped { last } else { now }, now));
        // A new mode is put on record at the next look, and not only when the hour turns.
        self.has_written &= is_first || mode == self.mode;
        self.mode = mode;
        self.span = self.span.map(|(from, _)| (from, now));
        for disk in disks {
            let [used_percent, inodes_used_percent] = disk.percentages();
            let earlier = self
                .disks
                .get(&disk.mount_point)
                .map_or(0.0, |it| it.peak_percent);
            let figures = WatchedDisk {
                path: disk.mount_point.clone(),
                peak_percent: earlier.max(used_percent).max(inodes_used_percent),
                used_percent,
                inodes_used_percent,
                free_bytes: disk.space.free,
            };
            self.disks.insert(disk.mount_point.clone(), figures);
        }
        ended.or_else(|| is_first.then(|| self.line(from, now, now)))
    }

    /// The line for the time that is not on record yet.
    pub fn flush(&mut self, now: Time) -> Option<WatchedLine> {
        let (from, _) = self.span?;
        Some(self.line(from, now, now))
    }

    /// The line for the time from `from` to `until`. The next one starts `now`.
    fn line(&mut self, from: Time, until: Time, now: Time) -> WatchedLine {
        (self.span, self.has_written) = (Some((now, now)), true);
        let (schema_version, host) = own_heading();
        WatchedLine {
            schema_version,
            time: until,
            host,
            event: EventKind::Watched,
            from,
            mode: self.mode,
            longest_gap_seconds: std::mem::take(&mut self.longest_gap).as_secs_f64().round() as u64,
            peak_scratch_bytes: std::mem::replace(&mut self.peak_scratch_bytes, self.scratch_bytes),
            disks: std::mem::take(&mut self.disks).into_values().collect(),
        }
    }
}

/// The disks are read every few seconds, so a longer step between two readings was not watched.
const LONGEST_STEP: Duration = Duration::from_secs(60);
