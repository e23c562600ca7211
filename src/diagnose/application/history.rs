//! What the journal and the events say of an application, which may be long gone.

use super::find::{app_id_in, pid_in};
use super::past_runs::PastRuns;
use crate::diagnose::question::Question;
use crate::host::Host;
use crate::model::{Code, Problem, size_text};
use crate::named::Named;
use crate::output::words::counted;
use crate::records::events::event::{EventKind, RemovedBy, WatchEvent};
use crate::records::events::guard::{GuardReport, StepResult};
use crate::records::events::history::UsageLine;
use crate::records::events::log::EventLog;
use crate::records::journal::log::JournalLog;
use crate::records::journal::reader::{Extent, Removal};
use crate::spark::kinds::{Kind, kind_of_dir};
use crate::study::filter::means_application;
use crate::study::owners::Owner;
use std::collections::BTreeSet;

pub struct History {
    pub journal_log: JournalLog,
    /// Oldest first.
    pub events: Vec<WatchEvent>,
    pub past: PastRuns,
    pub problems: Vec<Problem>,
}

impl History {
    /// Reads the records of `owner`, or else of whatever `word` means in them.
    pub fn read(word: &str, owner: Option<&Owner>, question: &Question, host: &dyn Host) -> Self {
        let known = match owner {
            Some(owner) => owner
                .app_id
                .as_deref()
                .map(String::from)
                .or(owner.short_title()),
            None => app_id_in(word).map(|app_id| app_id.to_string()),
        };
        let word = known.as_deref().unwrap_or(word);
        let pid = pid_in(word);
        let key = pid.map_or(word.trim_matches('…').into(), |pid| pid.to_string());
        let means = |app_id: &Option<String>, name: &Option<String>| {
            let is_cut_name =
                word.ends_with('…') && name.as_ref().is_some_and(|name| name.starts_with(&key));
            is_cut_name || means_application(word, app_id.as_deref(), name.as_deref())
        };
        let is_its = |event: &WatchEvent| {
            let pids = [
                event.maker.as_ref().map(|maker| maker.pid),
                event
                    .removal
                    .as_ref()
                    .and_then(|removal| removal.taken_from),
            ];
            means(&event.app_id, &event.app_name) || pid.is_some() && pids.contains(&pid)
        };
        let event_log = EventLog::read_where(question.events.as_deref(), &key, &is_its, host);
        // The journal may know a directory by its name alone.
        let dirs: BTreeSet<_> = event_log
            .events
            .iter()
            .filter_map(|event| event.dir()?.file_name()?.to_str())
            .collect();
        let mut journal_log = JournalLog::read(
            question.journal.as_deref(),
            dirs.iter().copied().chain([&*key]),
            host,
        );
        journal_log.removals.retain(|removal| {
            let name = removal.path.file_name().and_then(|name| name.to_str());
            means(&removal.app_id, &removal.app_name)
                || name.is_some_and(|name| dirs.contains(name))
        });
        let is_its_run = |line: &UsageLine| means(&line.app_id, &line.app_name);
        let past =
            (question.events.as_ref()).map(|file| PastRuns::read(file, &key, is_its_run, host));
        Self {
            past: past.unwrap_or_default(),
            problems: [&journal_log.problems[..], &event_log.problems].concat(),
            journal_log,
            events: event_log.events,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.journal_log.removals.is_empty() && self.events.is_empty() && self.past.runs.is_empty()
    }

    /// The account of it: what `watch` saw, what was taken from it, and then what sparkdirs removed.
    pub fn sentences(&self, is_on_disk: bool, is_alive: bool) -> Vec<String> {
        let mut sentences = self.past.sentences();
        if let (Some(first), false) = (self.events.first(), is_on_disk || !sentences.is_empty()) {
            let ended = self
                .events
                .iter()
                .rfind(|event| event.event == EventKind::MakerEnded);
            let ended = ended.map(|event| {
                format!(
                    ", and saw a JVM of it end and leave its scratch at {}",
                    event.time
                )
            });
            sentences.push(format!(
                "`watch` first saw it here at {}{}.",
                first.time,
                ended.unwrap_or_default()
            ));
        }
        sentences.extend(self.guards_part());
        let losses = Vec::from_iter(
            self.events
                .iter()
                .filter(|event| event.removal.as_ref().is_some_and(|removal| removal.live)),
        );
        let is_by_us = |event: &&WatchEvent| {
            event
                .removal
                .as_ref()
                .is_some_and(|removal| removal.by == RemovedBy::Sparkdirs)
        };
        let taken_by_us = losses.iter().copied().find(is_by_us);
        if let Some(loss) = taken_by_us.or(losses.first().copied()) {
            let (count, dir) = (
                counted(losses.len(), "directory"),
                loss.dir().unwrap_or("?".as_ref()).display(),
            );
            sentences.push(format!(
                "It lost {count} while it ran: at {}, {dir} {}.",
                loss.time,
                loss.in_words()
            ));
        }
        if taken_by_us.is_none() {
            sentences.extend(self.our_part(!is_alive || !losses.is_empty(), is_alive));
        }
        sentences
    }

    /// What the guard did to it: its latest steps, and a harsh one that has no end on record.
    fn guards_part(&self) -> Vec<String> {
        let mut steps: Vec<(&WatchEvent, &GuardReport)> = Vec::new();
        for event in self
            .events
            .iter()
            .filter(|event| event.event != EventKind::LowSpace)
        {
            let Some(report) = event.guard.as_deref() else {
                continue;
            };
            // A later line about the same step says more.
            steps.retain(|(_, earlier)| {
                let is_superseded =
                    earlier.result != Some(StepResult::Done) || report.result == earlier.result;
                !(earlier.action == report.action && is_superseded)
            });
            steps.push((event, report));
        }
        let sentence = |(event, report): &(&WatchEvent, &GuardReport)| {
            let end = if report.result.is_none() {
                "; how that ended is not on record"
            } else {
                ""
            };
            let count = self.events.iter().filter_map(|event| event.guard.as_ref());
            let count = count
                .filter(|other| (&other.action, other.result) == (&report.action, report.result))
                .count();
            let often = if count > 1 && report.result == Some(StepResult::Done) {
                format!(" That was done {count} times.")
            } else {
                String::new()
            };
            format!(
                "At {}, sparkdirs's guard {}{end}.{often}",
                event.time,
                report.step_in_words("it")
            )
        };
        steps.iter().map(sentence).collect()
    }

    /// What sparkdirs removed. `is_asked` says that the reader will want to know even if that is nothing.
    fn our_part(&self, is_asked: bool, is_alive: bool) -> Option<String> {
        let removals = &self.journal_log.removals;
        let Some(last) = removals.last() else {
            let log = &self.journal_log;
            let is_whole = log.problems.is_empty() && !log.has_a_torn_line;
            let journal = log.journal.as_ref().filter(|_| is_asked && is_whole)?;
            return Some(format!(
                "sparkdirs removed nothing of it, if every run wrote to {}.",
                journal.display()
            ));
        };
        let size = size_text(removals.iter().map(|removal| removal.bytes).sum());
        let nouns: BTreeSet<_> = removals.iter().map(noun).collect();
        let went = format!(
            "{size} of {} went, most recently at {}",
            Vec::from_iter(nouns).join(" and "),
            last.time
        );
        // An executor's scratch can be dead while its application runs on, so its end is claimed only if it was proved.
        let ended = removals
            .iter()
            .find(|removal| !is_alive && shows_its_end(removal));
        Some(
            if ended.is_some_and(|ended| removals.iter().all(|removal| removal.time >= ended.time))
            {
                format!("sparkdirs removed nothing while it ran. After it had ended, {went}.")
            } else {
                format!(
                    "sparkdirs removed nothing while the JVMs that wrote it ran. After they had ended, {went}."
                )
            },
        )
    }
}

/// Whether this removal shows that the whole application had ended: its manager said so, or its driver was dead.
fn shows_its_end(removal: &Removal) -> bool {
    let has = |code: Code| {
        removal
            .proof
            .iter()
            .any(|reason| reason.code == code.name())
    };
    // Only a driver in local mode has a name and no id.
    has(Code::AppEnded) || removal.app_id.is_none()
}

fn noun(removal: &Removal) -> &'static str {
    match (kind_of_dir(&removal.path), removal.extent) {
        (Some(Kind::WorkDir), Extent::Spills) => "jars",
        (_, Extent::Spills) => "spills",
        (Some(kind), _) if !kind.is_leftover() => "scratch",
        _ => "leftovers",
    }
}
