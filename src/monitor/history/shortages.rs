//! Follows each time that a disk runs low, and makes its `shortage` lines.

use super::tenants::Sample;
use crate::fs::Space;
use crate::model::{HOUR, Time};
use crate::monitor::division::Resource;
use crate::records::events::event::EventKind;
use crate::records::events::history::{LOW_PERCENT, own_heading, percent_used};
use crate::records::events::shortage::{ShortageHolder, ShortageLine};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

const HOLDERS_NAMED: usize = 3;
/// A disk is full with less than this share free, or than this many bytes if that is less.
const FULL_SHARE: u64 = 100;
const FULL_BYTES: u64 = 256 << 20;
/// It has recovered once it has stayed this many points clear for this long. Else a disk that hovers at the
/// limit would run low again and again.
const CLEAR_POINTS: f64 = 2.0;
const RECOVERY: Duration = Duration::from_secs(3);
/// The least time between two lines of a shortage that only gets worse.
const BETWEEN_UPDATES: Duration = Duration::from_secs(10);
/// How long a line waits for a walk that names the holders.
const WAIT_FOR_HOLDERS: Duration = Duration::from_secs(2);

/// One disk's free space at one moment.
pub struct DiskReading {
    pub device: u64,
    pub mount_point: String,
    pub space: Space,
    /// Whether it is below `--keep-free`, and whether it is well above it. `None` without a floor.
    pub by_its_floor: Option<(bool, bool)>,
}

#[derive(Default)]
pub struct Shortages {
    open: BTreeMap<u64, Shortage>,
    /// Set when a disk has got worse, so that the holders should be measured now.
    wants_a_walk: bool,
}

struct Shortage {
    line: ShortageLine,
    /// The most that was in use in any sample. That one names the holders.
    most_held: Option<u64>,
    /// How full the disk was when a walk was last asked for.
    walked_at_percent: f64,
    /// The worst that any line gives.
    percent_on_record: f64,
    last_low: Time,
    /// Since when there is news that no line has, and whether a walk has come since.
    news: Option<(Time, bool)>,
    /// It was full, and has got clear of that.
    has_eased: bool,
}

impl DiskReading {
    /// The shares of its bytes and of its inodes that are in use.
    pub fn percentages(&self) -> [f64; 2] {
        let space = self.space;
        let used_inodes = space.inodes.saturating_sub(space.free_inodes);
        [
            percent_used(space.used, space.free),
            percent_used(used_inodes, space.free_inodes),
        ]
    }

    fn percent(&self) -> f64 {
        let [bytes, inodes] = self.percentages();
        bytes.max(inodes)
    }

    fn is_full(&self) -> bool {
        let space = self.space;
        space.free < (space.size / FULL_SHARE).min(FULL_BYTES)
            || space.free_inodes < space.inodes.div_ceil(FULL_SHARE).min(1000)
    }

    fn is_low(&self) -> bool {
        let by_percent = self.percent() >= LOW_PERCENT;
        self.is_full()
            || self
                .by_its_floor
                .map_or(by_percent, |(is_below, _)| is_below)
    }

    fn is_clear(&self) -> bool {
        let by_percent = self.percent() < LOW_PERCENT - CLEAR_POINTS;
        !self.is_full()
            && self
                .by_its_floor
                .map_or(by_percent, |(_, is_clear)| is_clear)
    }
}

impl Shortages {
    /// Takes in the disks' figures, and returns the lines that are due.
    pub fn look(&mut self, disks: &[DiskReading], now: Time) -> Vec<ShortageLine> {
        let mut lines = Vec::new();
        for disk in disks {
            let mut open = self.open.remove(&disk.device);
            // A disk that stays low and fills once more has run out once more.
            let ended = open.take_if(|it| {
                it.has_eased && disk.is_full()
                    || disk.is_clear() && now.since(it.last_low) >= RECOVERY
            });
            lines.extend(ended.map(|mut it| it.line_at(it.last_low, true)));
            let Some(mut shortage) =
                open.or_else(|| disk.is_low().then(|| Shortage::new(disk, now)))
            else {
                continue;
            };
            self.wants_a_walk |= shortage.take_in(disk, now);
            let has_news = (shortage.news).is_some_and(|(since, is_walked)| {
                is_walked || now.since(since) >= WAIT_FOR_HOLDERS
            });
            if has_news || now.since(shortage.line.time) >= HOUR {
                lines.push(shortage.line_at(now, false));
            }
            self.open.insert(disk.device, shortage);
        }
        lines
    }

    /// Whether a walk has been wanted since this was last asked.
    pub fn wants_a_walk(&mut self) -> bool {
        std::mem::take(&mut self.wants_a_walk)
    }

    pub fn record(&mut self, sample: &Sample) {
        for (device, shortage) in &mut self.open {
            shortage.name_holders(*device, sample);
        }
    }

    /// The lines for the disks that are still low, for when `watch` ends.
    pub fn finish(&mut self, now: Time) -> Vec<ShortageLine> {
        let last_line =
            |it: &mut Shortage| it.line_at(it.last_low, now.since(it.last_low) > RECOVERY);
        self.open.values_mut().map(last_line).collect()
    }
}

impl Shortage {
    fn new(disk: &DiskReading, now: Time) -> Self {
        let (schema_version, host) = own_heading();
        Self {
            line: ShortageLine {
                schema_version,
                time: now,
                host,
                event: EventKind::Shortage,
                filesystem: disk.mount_point.clone(),
                began: now,
                ended: false,
                worst_time: now,
                used_percent: 0.0,
                inodes_used_percent: 0.0,
                free_bytes: disk.space.free,
                full_from: None,
                full_until: None,
                holders: Vec::new(),
                other_bytes: None,
            },
            most_held: None,
            walked_at_percent: f64::NEG_INFINITY,
            percent_on_record: 0.0,
            last_low: now,
            news: Some((now, false)),
            has_eased: false,
        }
    }

    /// Returns whether the disk has got so much worse that it should be walked.
    fn take_in(&mut self, disk: &DiskReading, now: Time) -> bool {
        let line = &mut self.line;
        if !disk.is_clear() {
            self.last_low = now;
        }
        if disk.percent() > line.used_percent.max(line.inodes_used_percent) {
            [line.used_percent, line.inodes_used_percent] = disk.percentages();
            (line.worst_time, line.free_bytes) = (now, disk.space.free);
        }
        let has_just_filled = disk.is_full() && line.full_until.replace(now).is_none();
        if has_just_filled {
            (line.full_from, self.news) = (Some(now), Some((now, false)));
        }
        let is_out_of_date = disk.percent() >= self.percent_on_record + CLEAR_POINTS;
        if is_out_of_date && now.since(line.time) >= BETWEEN_UPDATES {
            self.news.get_or_insert((now, false));
        }
        self.has_eased |= disk.percent() < 100.0 - 2.0 * CLEAR_POINTS
            && line
                .full_until
                .is_some_and(|until| now.since(until) >= RECOVERY);
        let is_worse = has_just_filled || disk.percent() >= self.walked_at_percent + CLEAR_POINTS;
        if is_worse {
            self.walked_at_percent = disk.percent();
        }
        is_worse
    }

    fn name_holders(&mut self, device: u64, sample: &Sample) {
        let scarce = if self.line.lacks_inodes() {
            Resource::Inodes
        } else {
            Resource::Bytes
        };
        let holdings = sample.holdings.iter();
        let mut here = Vec::from_iter(
            holdings.filter_map(|it| Some((&it.tenant, *it.by_device.get(&device)?))),
        );
        let other_bytes = sample.other_bytes.get(&device).copied();
        let others = other_bytes
            .filter(|_| scarce == Resource::Bytes)
            .unwrap_or(0);
        let held = Some(others + here.iter().map(|(_, size)| scarce.of(*size)).sum::<u64>());
        self.news = self.news.map(|(since, _)| (since, true));
        if held < self.most_held {
            return;
        }
        here.sort_by_key(|(_, size)| Reverse(scarce.of(*size)));
        let named = here
            .into_iter()
            .take(HOLDERS_NAMED)
            .map(|(tenant, size)| ShortageHolder {
                app_id: tenant.app_id.clone(),
                app_name: tenant.app_name.clone(),
                user: tenant.submitter.as_ref().unwrap_or(&tenant.account).clone(),
                bytes: size.bytes,
                inodes: size.inodes,
            });
        (self.most_held, self.line.holders, self.line.other_bytes) =
            (held, named.collect(), other_bytes);
    }

    fn line_at(&mut self, time: Time, ended: bool) -> ShortageLine {
        (self.line.time, self.line.ended, self.news) = (time.max(self.line.time), ended, None);
        self.percent_on_record = self.line.used_percent.max(self.line.inodes_used_percent);
        self.line.clone()
    }
}
