//! Gathers the times that a disk ran low, and puts the guard's steps beside them.

use super::newest::{Dated, Newest};
use super::node::{NodeRecords, hash_of_all};
use crate::commands::report::answers::coverage::Listed;
use crate::commands::report::answers::history::{GuardStep, Shortage, Shortages};
use crate::commands::report::selection::Selection;
use crate::model::Time;
use crate::records::events::event::{EventKind, WatchEvent};
use crate::records::events::guard::StepResult;
use crate::records::events::shortage::{ShortageLine, ShortageLog};
use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

/// A step is recorded when it has ended, which may be after the disk has room again.
const LONGEST_STEP: Duration = Duration::from_secs(30);
/// The guard may act a moment before the shortage is first seen.
const LEAD: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct ShortageSums {
    pub lines: ShortageLog,
    /// By host and filesystem, every step in a few words. It is false for one that has only begun.
    briefs: HashMap<u64, Vec<(Time, bool, String)>>,
    steps: Newest<GuardStep>,
}

impl Dated for GuardStep {
    fn time(&self) -> Time {
        self.time
    }

    fn rank(&self) -> [&str; 2] {
        [&self.host, &self.text]
    }
}

impl ShortageSums {
    pub fn add_step(
        &mut self,
        node: &mut NodeRecords,
        time: Time,
        event: &WatchEvent,
        selection: &Selection,
    ) {
        let Some((report, action)) = event
            .guard
            .as_ref()
            .and_then(|it| Some((it, it.action.as_ref()?)))
        else {
            return;
        };
        if !node.is_new((time, event.event, &report.filesystem, action, &report.pids)) {
            return;
        }
        let (app_id, app_name) = (event.app_id.as_deref(), event.app_name.as_deref());
        let step = match report.result {
            Some(StepResult::Failed) => format!("failed to {action}"),
            _ => action.replace('-', " "),
        };
        let brief =
            Vec::from_iter([Some(&*step), app_name.or(app_id)].into_iter().flatten()).join(" ");
        let has_ended = event.event == EventKind::Guard;
        let briefs = self
            .briefs
            .entry(hash_of_all((&event.host, &report.filesystem)));
        briefs.or_default().push((time, has_ended, brief));
        if (selection.filters).passes(app_id, app_name, [report.user.as_deref(), None]) {
            let step = GuardStep {
                time,
                host: event.host.clone(),
                filesystem: report.filesystem.clone(),
                action: action.clone(),
                app_id: event.app_id.clone(),
                app_name: event.app_name.clone(),
                text: event.guard_line(),
            };
            self.steps.push(step, selection.most_rows);
        }
    }

    pub fn finish(mut self, selection: &Selection) -> Shortages {
        let filters = &selection.filters;
        let is_meant = |line: &ShortageLine| {
            let mut holders = line.holders.iter();
            !filters.is_of_jobs()
                || holders.any(|it| {
                    filters.passes(
                        it.app_id.as_deref(),
                        it.app_name.as_deref(),
                        [Some(&it.user), None],
                    )
                })
        };
        // Newest first, so that each takes its own steps before an earlier one on the same disk can.
        let lines = self.lines.finish().into_iter().rev();
        self.briefs
            .values_mut()
            .for_each(|briefs| briefs.sort_by_key(|(time, ..)| *time));
        let with_steps = lines.map(|line| Shortage {
            guard: self
                .briefs
                .get_mut(&hash_of_all((&line.host, &line.filesystem)))
                .map(|briefs| take_steps(briefs, &line))
                .unwrap_or_default(),
            line,
        });
        let all = Vec::from_iter(with_steps.filter(|it| is_meant(&it.line)));
        Shortages {
            count: all.len() as u64,
            full: all.iter().filter(|it| it.line.full_until.is_some()).count() as u64,
            nodes: BTreeSet::from_iter(all.iter().map(|it| &it.line.host)).len(),
            latest: Listed::first(selection.most_rows, all.into_iter()),
            guard_steps: self.steps.finish(selection.most_rows),
        }
    }
}

/// Takes the steps from the beginning of `line` on out of `briefs`, and names each of its own once.
fn take_steps(briefs: &mut Vec<(Time, bool, String)>, line: &ShortageLine) -> Vec<String> {
    let mut own =
        briefs.split_off(briefs.partition_point(|(time, ..)| time.plus(LEAD) < line.began));
    own.retain(|(time, ..)| !line.ended || *time <= line.time.plus(LONGEST_STEP));
    let ended = BTreeSet::from_iter(
        own.iter()
            .filter(|(_, has_ended, _)| *has_ended)
            .map(|(.., brief)| brief.trim_start_matches("failed to ")),
    );
    let (mut named, mut seen) = (Vec::new(), BTreeSet::new());
    for (_, has_ended, brief) in &own {
        let words = match has_ended {
            true => brief.clone(),
            false if ended.contains(&**brief) => continue,
            false => format!("began to {brief}"),
        };
        named.extend(seen.insert(words.clone()).then_some(words));
    }
    named
}
