//! The running sums of all the records that have been read.

use super::deletions::Deletions;
use super::losses::Losses;
use super::node::NodeRecords;
use super::scan_summary::ScanSummary;
use super::shortages::ShortageSums;
use super::trial::TrialSums;
use super::usage::UsageSums;
use crate::commands::report::answers::coverage::Period;
use crate::commands::report::answers::history::Hour;
use crate::commands::report::selection::Selection;
use crate::model::Time;
use crate::records::events::history::HistoryLine;
use crate::records::events::reader::StoredEvent;
use crate::records::journal::reader::StoredLine;
use std::collections::{BTreeMap, BTreeSet};

#[derive(Default)]
pub struct Collection {
    pub selection: Selection,
    pub nodes: BTreeMap<String, NodeRecords>,
    /// For each name that a file gives, the hosts that the records in such files name.
    pub hosts_by_file_name: BTreeMap<String, BTreeSet<String>>,
    pub superseded_scans: u64,
    pub journal_lines: u64,
    pub event_lines: u64,
    pub deletions: Deletions,
    pub losses: Losses,
    pub usage: UsageSums,
    pub shortages: ShortageSums,
    pub trial: TrialSums,
    pub hours: BTreeMap<Time, Hour>,
}

impl Collection {
    pub fn new(selection: Selection) -> Self {
        Self {
            selection,
            ..Self::default()
        }
    }

    /// Registers and returns the node that a record counts under: its host, or else its file's name. `None` if
    /// `--host` leaves it out.
    pub fn node_for(&mut self, host: Option<&str>, file_name: &str) -> Option<String> {
        let host = host.filter(|host| !host.is_empty());
        let node = Some(host.unwrap_or(file_name))
            .filter(|node| self.selection.filters.passes_host(node))?;
        let is_known = |host: &&str| {
            (self.hosts_by_file_name.get(file_name)).is_some_and(|it| it.contains(*host))
        };
        if let Some(host) = host.filter(|host| !is_known(host)) {
            self.hosts_by_file_name
                .entry(file_name.into())
                .or_default()
                .insert(host.into());
        }
        self.nodes.entry(node.into()).or_default();
        Some(node.into())
    }

    /// Keeps `scan` if it is the node's latest. One that is dated in the future loses to any that is not.
    pub fn add_scan(&mut self, node: String, scan: ScanSummary) {
        let selection = &self.selection;
        let latest = &mut note(&mut self.nodes, node, scan.time, selection).latest;
        self.superseded_scans += u64::from(latest.is_some());
        let rank = |scan: &ScanSummary| {
            (
                !selection.is_in_the_future(scan.time),
                scan.time,
                scan.file.clone(),
            )
        };
        if latest
            .as_ref()
            .is_none_or(|known| rank(known) <= rank(&scan))
        {
            *latest = Some(scan);
        }
    }

    pub fn add_journal_line(&mut self, host: String, time: Time, line: StoredLine) {
        self.journal_lines += 1;
        let node = note(&mut self.nodes, host.clone(), time, &self.selection);
        Period::at(time).add_to(&mut node.journal);
        self.deletions.add(&host, node, time, line, &self.selection);
    }

    pub fn add_event(&mut self, host: String, time: Time, event: StoredEvent) {
        self.event_lines += 1;
        let selection = &self.selection;
        let node = note(&mut self.nodes, host.clone(), time, selection);
        if !selection.has(time) {
            return;
        }
        Period::at(time).add_to(&mut node.events);
        match event {
            StoredEvent::Known(event) => {
                self.shortages.add_step(node, time, &event, selection);
                self.losses.add(node, time, *event, selection);
            }
            StoredEvent::History(line) => self.add_history(host, time, *line),
            StoredEvent::Later { .. } => {}
        }
    }

    fn add_history(&mut self, host: String, time: Time, line: HistoryLine) {
        let (selection, node) = (&self.selection, self.nodes.entry(host).or_default());
        let from = match &line {
            HistoryLine::Usage(line) => line.from,
            HistoryLine::Watched(line) => line.from,
            HistoryLine::Shortage(line) => line.began,
            HistoryLine::Trial(_) => time,
        };
        let period = Period { from, to: time }
            .starting_at(selection.since)
            .unwrap_or(Period::at(time));
        period.add_to(&mut node.events);
        period.add_to(&mut node.history);
        match line {
            HistoryLine::Usage(line) => {
                if node.is_new((from, time, &line.app_id, &line.run, line.ended)) {
                    self.usage.add(line, period);
                }
            }
            HistoryLine::Watched(line) => {
                if !node.is_new((
                    from,
                    time,
                    line.mode,
                    Vec::from_iter(line.disks.iter().map(|it| it.free_bytes)),
                )) {
                    return;
                }
                if !selection.is_in_the_future(time) {
                    let hour = self.hours.entry(from.hour()).or_default();
                    hour.time = from.hour();
                    hour.nodes += u64::from(node.is_new(hour.time));
                    hour.add(&line);
                }
                node.add_watched(line, period);
            }
            HistoryLine::Shortage(line) => self.shortages.lines.add(line),
            HistoryLine::Trial(line) => {
                period.add_to(&mut node.trial);
                self.trial.add(node, line, selection);
            }
        }
    }
}

/// Notes that `host` has a record of this time, and returns what is known of it.
fn note<'a>(
    nodes: &'a mut BTreeMap<String, NodeRecords>,
    host: String,
    time: Time,
    selection: &Selection,
) -> &'a mut NodeRecords {
    let node = nodes.entry(host).or_default();
    if !selection.is_in_the_future(time) {
        node.newest = node.newest.max(time);
    }
    node
}
