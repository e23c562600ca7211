//! Adds up the directories that were taken from running jobs.

use super::newest::{Dated, Newest};
use super::node::NodeRecords;
use crate::commands::report::answers::coverage::Listed;
use crate::commands::report::answers::fleet::{LiveRemoval, LiveRemovals, RemoverGroup};
use crate::commands::report::selection::Selection;
use crate::model::Time;
use crate::records::events::event::WatchEvent;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

/// A program's name, its parent's, and its uid.
type RemoverKey = (Option<String>, Option<String>, Option<u32>);

/// What one kind of remover has taken from running jobs.
#[derive(Default)]
struct RemoverTally {
    directories: u64,
    nodes: BTreeSet<String>,
    last: Time,
}

#[derive(Default)]
pub struct Losses {
    gaps: u64,
    removers: BTreeMap<RemoverKey, RemoverTally>,
    latest: Newest<LiveRemoval>,
}

impl Dated for LiveRemoval {
    fn time(&self) -> Time {
        self.time
    }

    fn rank(&self) -> [&str; 2] {
        [&self.host, &self.path]
    }
}

impl Losses {
    pub fn add(
        &mut self,
        node: &mut NodeRecords,
        time: Time,
        event: WatchEvent,
        selection: &Selection,
    ) {
        if event.is_a_gap() {
            self.gaps += u64::from(node.is_new((time, event.event)));
            return;
        }
        let Some(removal) = event.removal.filter(|removal| removal.live) else {
            return;
        };
        // These events name no submitter, so `--user` leaves them all in.
        let is_meant =
            (selection.filters).passes_app(event.app_id.as_deref(), event.app_name.as_deref());
        let path = event.path.map(|text| text.path).unwrap_or_default();
        if !is_meant || !node.is_new((time, &path, event.event)) {
            return;
        }
        let [command, parent] =
            [&removal.remover, &removal.parent].map(|it| it.as_ref()?.command.clone());
        let uid = removal.remover.as_ref().and_then(|remover| remover.uid);
        let tally = self.removers.entry((command, parent, uid)).or_default();
        tally.directories += 1;
        tally.nodes.insert(event.host.clone());
        tally.last = tally.last.max(time);
        let row = LiveRemoval {
            time,
            host: event.host,
            path,
            app_id: event.app_id,
            app_name: event.app_name,
            taken_from: removal.taken_from,
            remover: removal.remover,
            parent: removal.parent,
        };
        self.latest.push(row, selection.most_rows);
    }

    pub fn finish(self, most_rows: usize) -> LiveRemovals {
        let group =
            |((command, parent_command, uid), tally): (RemoverKey, RemoverTally)| RemoverGroup {
                command,
                parent_command,
                uid,
                directories: tally.directories,
                nodes: tally.nodes.len(),
                last_time: tally.last,
            };
        let mut removers = Vec::from_iter(self.removers.into_iter().map(group));
        removers.sort_by_key(|remover| Reverse(remover.directories));
        let latest = self.latest.finish(most_rows);
        LiveRemovals {
            directories: latest.total,
            gaps: self.gaps,
            removers: Listed::first(most_rows, removers.into_iter()),
            latest,
        }
    }
}
