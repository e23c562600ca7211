//! Joins the `usage` lines of all nodes into runs, and the runs into applications and users.

use super::node::hash_of_all;
use super::sizing;
use crate::commands::report::answers::coverage::{Listed, Period};
use crate::commands::report::answers::history::{ApplicationUsage, RunPeak, UsageTotals};
use crate::commands::report::selection::Selection;
use crate::model::Time;
use crate::records::events::history::{PeakContents, UsageLine, may_have_submitted};
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

const RECENT_RUNS: usize = 30;

type Word = Arc<str>;

#[derive(Default)]
pub struct UsageSums {
    runs: Vec<Option<Run>>,
    /// Each run's position, by the hash of its id, or of its host and token.
    positions: HashMap<u64, usize>,
    /// The runs that had no id at first, each with the key of its id.
    later_ids: HashMap<u64, u64>,
    /// Hosts and names are held once, however many runs have them.
    words: HashSet<Word>,
}

struct Run {
    app_id: Option<Box<str>>,
    /// With the time of the line that gave it, since the latest counts.
    name: Option<(Time, Word)>,
    submitter: Option<Word>,
    account: Word,
    began: Time,
    last_active: Time,
    peak: Peak,
    executor_peak_bytes: u64,
    byte_hours: u64,
}

struct Peak {
    bytes: u64,
    time: Time,
    host: Word,
    contents: PeakContents,
}

impl Peak {
    /// The highest is the greatest, and among equals the earliest.
    fn rank(&self) -> (u64, Reverse<(Time, &str)>) {
        (self.bytes, Reverse((self.time, &self.host)))
    }
}

impl Run {
    fn absorb(&mut self, other: Self) {
        self.app_id = self.app_id.take().or(other.app_id);
        self.name = self.name.take().max(other.name);
        self.submitter = self.submitter.take().max(other.submitter);
        self.account = self.account.clone().max(other.account);
        self.began = self.began.min(other.began);
        self.last_active = self.last_active.max(other.last_active);
        self.executor_peak_bytes = self.executor_peak_bytes.max(other.executor_peak_bytes);
        self.byte_hours = self.byte_hours.saturating_add(other.byte_hours);
        if other.peak.rank() > self.peak.rank() {
            self.peak = other.peak;
        }
    }

    fn name(&self) -> Option<&str> {
        self.name.as_ref().map(|(_, name)| &**name)
    }

    fn user(&self) -> &str {
        self.submitter.as_ref().unwrap_or(&self.account)
    }
}

impl UsageSums {
    /// Takes in a line, of which `period` lies within `--since`.
    pub fn add(&mut self, line: UsageLine, period: Period) {
        let by_id = line.app_id.as_ref().map(hash_of_all);
        let by_token = hash_of_all((&line.host, &line.run));
        self.later_ids.extend(
            by_id
                .filter(|_| line.run.is_some())
                .map(|id| (by_token, id)),
        );
        let whole = line.time.since(line.from).as_secs_f64();
        let share = if whole > 0.0 {
            period.seconds() / whole
        } else {
            1.0
        };
        let run = Run {
            name: line.app_name.map(|name| (line.time, self.word(&name))),
            submitter: line.submitter.map(|user| self.word(&user)),
            account: self.word(&line.account),
            app_id: line.app_id.map(Into::into),
            began: line.from,
            last_active: line.last_active,
            peak: Peak {
                bytes: line.peak_bytes,
                time: line.peak_time,
                host: self.word(&line.host),
                contents: line.peak_contents,
            },
            executor_peak_bytes: line.executor_peak_bytes,
            byte_hours: (line.byte_hours as f64 * share).round() as u64,
        };
        self.add_run(by_id.unwrap_or(by_token), run);
    }

    fn add_run(&mut self, key: u64, run: Run) {
        let position = *self.positions.entry(key).or_insert(self.runs.len());
        match self.runs.get_mut(position) {
            Some(Some(known)) => known.absorb(run),
            _ => self.runs.push(Some(run)),
        }
    }

    fn word(&mut self, text: &str) -> Word {
        self.words.get(text).cloned().unwrap_or_else(|| {
            let word = Word::from(text);
            self.words.insert(word.clone());
            word
        })
    }

    /// A client never learns its application's id, and would count as a second run of each.
    fn join_clients_to_their_runs(&mut self) {
        let whose = |run: &Run| Some((run.name.as_ref()?.1.clone(), run.submitter.clone()));
        let named = |(position, run): (usize, &Option<Run>)| {
            let run = run.as_ref().filter(|run| run.app_id.is_some())?;
            Some((whose(run)?, run.began, position))
        };
        let mut with_ids = Vec::from_iter(self.runs.iter().enumerate().filter_map(named));
        with_ids.sort_unstable();
        let nearest_of = |key: (Word, Option<Word>), client: &Run| {
            let next = with_ids
                .partition_point(|(other, began, _)| (other, *began) < (&key, client.began));
            let mut nearest = [Some(next), next.checked_sub(1)]
                .into_iter()
                .filter_map(|at| with_ids.get(at?));
            let active = (client.began, client.last_active);
            let own = nearest.find(|(other, began, _)| {
                *other == key && may_have_submitted(client.peak.contents, active, *began)
            });
            own.map(|(.., position)| *position)
        };
        // The nodes of its executors may not know the submitter.
        let own_run = |client: &Run| {
            let (name, submitter) = whose(client).filter(|_| client.app_id.is_none())?;
            nearest_of((name.clone(), submitter), client)
                .or_else(|| nearest_of((name, None), client))
        };
        for position in 0..self.runs.len() {
            let Some(own) = self.runs[position].as_ref().and_then(own_run) else {
                continue;
            };
            if let (Some(client), Some(run)) = (self.runs[position].take(), &mut self.runs[own]) {
                run.absorb(client);
            }
        }
    }

    /// The applications and the users, each with the highest peak first.
    pub fn finish(
        mut self,
        selection: &Selection,
    ) -> (Listed<ApplicationUsage>, Listed<UsageTotals>) {
        for (token, id) in std::mem::take(&mut self.later_ids) {
            let early = self
                .positions
                .get(&token)
                .and_then(|at| self.runs[*at].take());
            early.into_iter().for_each(|run| self.add_run(id, run));
        }
        self.join_clients_to_their_runs();
        // Filter only now, since one node may know a run's name and another not.
        let mut runs = Vec::from_iter(self.runs.iter().flatten().filter(|run| {
            let users = [Some(run.user()), Some(&*run.account)];
            selection
                .filters
                .passes(run.app_id.as_deref(), run.name(), users)
        }));
        runs.sort_by_key(|run| (run.user(), run.name(), run.began, &run.app_id));
        let by_user = runs.chunk_by(|a, b| a.user() == b.user());
        let by_name = runs.chunk_by(|a, b| (a.user(), a.name()) == (b.user(), b.name()));
        (
            Listed::first(
                selection.most_rows,
                highest_first(by_name).map(|runs| application(runs, selection)),
            ),
            Listed::first(
                selection.most_rows,
                highest_first(by_user).map(|runs| totals(runs, selection)),
            ),
        )
    }
}

fn highest<'a>(runs: &[&'a Run]) -> &'a Run {
    let highest = runs.iter().max_by_key(|run| run.peak.rank());
    highest.expect("no group is empty")
}

fn highest_first<'a>(
    groups: impl Iterator<Item = &'a [&'a Run]>,
) -> std::vec::IntoIter<&'a [&'a Run]> {
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_cached_key(|runs| Reverse(highest(runs).peak.bytes));
    groups.into_iter()
}

/// A run that only lay on the disk during the period has byte-hours, but is not counted.
fn totals(runs: &[&Run], selection: &Selection) -> UsageTotals {
    let top = highest(runs);
    UsageTotals {
        submitter: top.user().into(),
        runs: runs
            .iter()
            .filter(|run| selection.has(run.last_active))
            .count() as u64,
        peak_bytes: top.peak.bytes,
        peak_time: top.peak.time,
        peak_host: top.peak.host.to_string(),
        peak_app_id: top.app_id.as_deref().map(Into::into),
        peak_contents: top.peak.contents,
        executor_peak_bytes: runs
            .iter()
            .map(|run| run.executor_peak_bytes)
            .fold(0, u64::max),
        byte_hours: runs
            .iter()
            .map(|run| run.byte_hours)
            .fold(0, u64::saturating_add),
    }
}

fn application(runs: &[&Run], selection: &Selection) -> ApplicationUsage {
    let recent = runs
        .iter()
        .rev()
        .filter(|run| selection.has(run.last_active))
        .take(RECENT_RUNS);
    let mut recent_runs = Vec::from_iter(recent.map(|run| RunPeak {
        began: run.began,
        peak_bytes: run.peak.bytes,
    }));
    recent_runs.reverse();
    let (app_name, totals) = (runs[0].name().map(String::from), totals(runs, selection));
    // Runs with no name need not be of one job.
    let trend_percent = sizing::trend_percent(&recent_runs).filter(|_| app_name.is_some());
    ApplicationUsage {
        suggestion: trend_percent.map(|trend| sizing::suggest(&totals, trend)),
        app_name,
        totals,
        recent_runs,
        trend_percent,
    }
}
