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
    pub history: Watched,
    pub trial: Watched,
    /// By mount point, the last figures that `watch` recorded, with the highest `peak_percent` of all.
    pub disks: BTreeMap<String, (Time, WatchedDisk)>,
    /// The hashes of the records counted so far, since a rotated file is often gathered under two names.
    counted: HashSet<u64>,
}

/// When `watch` was doing something, and for how many seconds of that period.
#[derive(Default)]
pub struct Watched {
    pub period: Option<Period>,
    pub seconds: f64,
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
        let is_a_trial = line.mode == Some(Mode::Trial);
        for watched in [
            Some(&mut self.history),
            Some(&mut self.trial).filter(|_| is_a_trial),
        ]
        .into_iter()
        .flatten()
        {
            period.add_to(&mut watched.period);
            watched.seconds += period.seconds();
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

    /// The time that its journal speaks for. A journal is silent while nothing is deleted, so that runs on to the
    /// node's newest record.
    pub fn journal_period(&self) -> Option<Period> {
        self.journal
            .map(|lines| lines.with(Period::at(self.newest.max(lines.to))))
    }
}
