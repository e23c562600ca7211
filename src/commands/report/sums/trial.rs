//! Adds up what would have been deleted, and what came back to life.

use super::newest::{Dated, Newest};
use super::node::{NodeRecords, hash_of_all};
use crate::commands::report::answers::history::Trial;
use crate::commands::report::selection::Selection;
use crate::model::Time;
use crate::records::events::event::EventKind;
use crate::records::events::history::TrialLine;
use std::collections::{BTreeMap, HashMap};

#[derive(Default)]
pub struct TrialSums {
    /// By host and path, the bytes counted so far. A directory may have been due for a trim before it was due whole.
    counted: HashMap<u64, u64>,
    by_reason: BTreeMap<String, u64>,
    latest: Newest<TrialLine>,
    returns: Newest<TrialLine>,
}

impl Dated for TrialLine {
    fn time(&self) -> Time {
        self.time
    }

    fn rank(&self) -> [&str; 2] {
        [&self.host, &self.path]
    }
}

impl TrialSums {
    pub fn add(&mut self, node: &mut NodeRecords, line: TrialLine, selection: &Selection) {
        let users = [Some(&*line.submitter), None];
        if !(selection.filters).passes(line.app_id.as_deref(), line.app_name.as_deref(), users) {
            return;
        }
        if line.event == EventKind::CameBack {
            if node.is_new((&line.path, line.event)) {
                self.returns.push(line, selection.most_rows);
            }
            return;
        }
        let key = hash_of_all((&line.host, &line.path));
        let earlier = self.counted.get(&key).copied();
        self.counted
            .insert(key, line.bytes.max(earlier.unwrap_or(0)));
        let sum = self
            .by_reason
            .entry(line.proof.first().cloned().unwrap_or_default())
            .or_default();
        *sum = sum.saturating_add(line.bytes.saturating_sub(earlier.unwrap_or(0)));
        if earlier.is_none() {
            self.latest.push(line, selection.most_rows);
        }
    }

    pub fn finish(self, most_rows: usize) -> Trial {
        let (latest, returns) = (
            self.latest.finish(most_rows),
            self.returns.finish(most_rows),
        );
        Trial {
            directories: latest.total,
            bytes: self
                .by_reason
                .values()
                .copied()
                .fold(0, u64::saturating_add),
            came_back: returns.total,
            returns,
            latest,
            by_reason: self.by_reason,
        }
    }
}
