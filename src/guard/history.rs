//! What has grown, from each measurement to the next. The older part is kept ever more coarsely.

use super::measurement::{Change, Measurement};
use crate::model::FileId;
use std::collections::{BTreeMap, HashMap};
use std::time::Instant;

const MOST_INTERVALS: usize = 256;

#[derive(Default)]
pub struct History {
    /// Oldest first.
    pub intervals: Vec<Interval>,
    last_end: Option<Instant>,
}

pub struct Interval {
    pub start: Instant,
    pub changes: HashMap<FileId, Change>,
    /// By device, the change in use that no scratch directory accounts for.
    pub other_changes: BTreeMap<u64, Change>,
}

fn add(sum: &mut Change, change: Change) {
    *sum = [sum[0] + change[0], sum[1] + change[1]];
}

impl History {
    pub fn record(&mut self, measurement: &Measurement) {
        for interval in &mut self.intervals {
            // A later directory may get the same inode, and must not inherit this one's growth.
            for id in &measurement.vanished {
                interval.changes.remove(id);
            }
        }
        let Some(start) = self.last_end.replace(measurement.ended) else {
            return;
        };
        self.intervals.push(Interval {
            start,
            changes: measurement.changes.clone(),
            other_changes: measurement.other_changes.clone(),
        });
        if self.intervals.len() > MOST_INTERVALS {
            self.coarsen();
        }
    }

    /// Joins each pair of intervals in the older half.
    fn coarsen(&mut self) {
        for position in 0..MOST_INTERVALS / 4 {
            let later = self.intervals.remove(position + 1);
            let joined = &mut self.intervals[position];
            for (id, change) in later.changes {
                add(joined.changes.entry(id).or_default(), change);
            }
            for (device, change) in later.other_changes {
                add(joined.other_changes.entry(device).or_default(), change);
            }
        }
    }
}
