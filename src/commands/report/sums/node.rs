//! What was read about one node.

use super::scan_summary::ScanSummary;
use crate::commands::report::answers::coverage::Period;
use crate::model::Time;
use crate::records::events::history::{Mode, WatchedDisk, WatchedLine};
use std::collections::{BTreeMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

/// It is kept under the host's name, or under the file's if the records name none.
#[derive(Default)]
pub struct NodeRecords {
    pub latest: Option<ScanSummary>,
    pub deleted_bytes: u64,
    /// The hashes of the paths that were deleted, also before `--since`.
    pub gone: HashSet<u64>,
    /// From its journal's first line to its last, also before `--since`.
    pub journal: Option<Period>,
    /// The time of its newest record of any kind. Its files are taken to have been gathered no earlier.
    pub newest: Time,
    pub events: Option<Period>,
    pub history: Option<Period>,
    pub trial: Option<Period>,
    /// The time that its `watched` lines cover.
    seconds: f64,
    /// By mount point, the last figures that `watch` recorded, with the highest `peak_percent` of all.
    pub disks: BTreeMap<String, (Time, WatchedDisk)>,
    /// The hashes of the records counted so far, since a rotated file is often gathered under two names.
    counted: HashSet<u64>,
}

pub fn hash_of_all(identity: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    identity.hash(&mut hasher);
    hasher.finish()
}

impl NodeRecords {
    /// True if no record of this identity has been counted yet. It then counts as seen.
    pub fn is_new(&mut self, identity: impl Hash) -> bool {
        self.counted.insert(hash_of_all(identity))
    }

    /// Takes in a line, of which `period` lies within `--since`.
    pub fn add_watched(&mut self, line: WatchedLine, period: Period) {
        self.seconds += period.seconds();
        if line.mode == Some(Mode::Trial) {
            period.add_to(&mut self.trial);
        }
        for mut disk in line.disks {
            let Some((time, known)) = self.disks.get_mut(&disk.path) else {
                self.disks.insert(disk.path.clone(), (line.time, disk));
                continue;
            };
            known.peak_percent = known.peak_percent.max(disk.peak_percent);
            if line.time >= *time {
                disk.peak_percent = known.peak_percent;
                (*time, *known) = (line.time, disk);
            }
        }
    }

    /// For how long `watch` ran. Events without a history say only when the first and the last came.
    pub fn watched_seconds(&self) -> f64 {
        match self.history {
            Some(_) => self.seconds,
            None => self.events.map_or(0.0, Period::seconds),
        }
    }

    /// The time that its journal speaks for. A journal is silent while nothing is deleted, so that runs on to the
    /// node's newest record.
    pub fn journal_period(&self) -> Option<Period> {
        self.journal
            .map(|lines| lines.with(Period::at(self.newest.max(lines.to))))
    }
}
