//! Puts on record what a `watch` that does not delete would have deleted, and whether any of that was used later.
//!
//! The events file is its only store, so that each directory is recorded once, however often `watch` restarts.

mod condemned;
mod readers;

use super::action::Action;
use crate::fs::{Links, host_name, now};
use crate::model::{Code, Entry, Tally, printable};
use crate::named::Named;
use crate::output::console::warn;
use crate::output::words::counted;
use crate::records::events::event::EventKind;
use crate::records::events::history::{HistoryLine, TrialLine};
use crate::records::events::log;
use crate::records::events::reader::StoredEvent;
use crate::records::events::writer::LastingLines;
use crate::records::journal::line::Operation;
use crate::study::Judged;
use condemned::Condemned;
use readers::Readers;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// How many of one turn's returns to life are told on standard error. The events have them all.
const MOST_WARNINGS: usize = 5;

pub struct Trial {
    events: LastingLines,
    /// The events file, until what earlier runs wrote to it has been read.
    unread: Option<PathBuf>,
    /// By path, the directories that are on record and may still be there.
    condemned: HashMap<Box<str>, Condemned>,
    readers: Readers,
}

impl Trial {
    pub fn new(events: LastingLines, file: &Path) -> Self {
        Self {
            events,
            unread: Some(file.into()),
            condemned: HashMap::new(),
            readers: Readers::default(),
        }
    }

    /// Takes in a turn that planned `actions`, and carried out none.
    pub fn review(&mut self, study: &mut Judged, actions: &[Action]) {
        self.recall(study);
        let is_watched = |entry: &Entry| {
            let known = self.condemned.get(&*entry.path.to_string_lossy());
            known.is_some_and(|known| !known.has_come_back)
        };
        let is_watched = Vec::from_iter(study.inventory.entries.iter().map(is_watched));
        study.walk_more(|index| is_watched[index]);
        if study.round.supervisor.is_over() {
            return;
        }
        self.look_for_life(study);
        let mut lines = Vec::new();
        for action in actions {
            self.condemn(action, study, &mut lines);
        }
        // Whoever sees a line may count on every later read being noticed.
        self.follow_the_blocks(study);
        self.events.write_each(lines);
        self.forget_what_has_gone(study);
    }

    fn recall(&mut self, study: &Judged) {
        let host = study.round.host();
        let is_a_file =
            |file: &PathBuf| host.stat(file, Links::Refuse).is_ok_and(|it| it.is_file());
        let Some(file) = self.unread.take().filter(is_a_file) else {
            return;
        };
        let (own_host, words) = (
            host_name(),
            [EventKind::WouldDelete, EventKind::CameBack].map(Named::name),
        );
        log::search(&file, &words, &*host, &mut |stored| {
            if let StoredEvent::History(line) = stored
                && let HistoryLine::Trial(line) = *line
                && line.host == own_host
            {
                self.remember(&line);
            }
        });
    }

    /// Takes in a line of an earlier run. They may come in any order.
    fn remember(&mut self, line: &TrialLine) {
        let stored = Condemned {
            // A line's time has lost its fraction of a second.
            since: line.time.plus(Duration::from_secs(1)),
            action: line.action,
            size: Tally {
                files: line.files,
                bytes: line.bytes,
            },
            proof: line
                .proof
                .iter()
                .filter_map(|code| Code::from_name(code))
                .collect(),
            has_come_back: line.event == EventKind::CameBack,
            files_last_seen: line.files,
            is_followed: false,
        };
        let weight = |it: &Condemned| (it.has_come_back, it.action == Operation::Delete);
        if (self.condemned.get(&*line.path)).is_none_or(|known| weight(known) < weight(&stored)) {
            self.condemned.insert(line.path.as_str().into(), stored);
        }
    }

    /// Records the directories in which a block has been opened, even those that have gone since.
    pub fn look_for_reads(&mut self) {
        let reads = self.readers.take().into_iter();
        self.record_returns(
            reads
                .map(|(line, pid)| (line, format!("pid {pid} opened a block in it")))
                .collect(),
        );
    }

    fn look_for_life(&mut self, study: &Judged) {
        let returns = study
            .rows()
            .enumerate()
            .filter_map(|(index, (entry, judgement))| {
                let known = self.condemned.get_mut(&*entry.path.to_string_lossy());
                let known = known.filter(|known| !known.has_come_back)?;
                let sign = known.sign_of_life(entry, judgement, study);
                known.files_last_seen = entry.own().files;
                sign.map(|sign| (known.line(index, study), sign))
            });
        let returns = returns.collect();
        self.record_returns(returns);
    }

    /// Takes each directory's `would-delete` line, with its sign of life.
    fn record_returns(&mut self, returns: Vec<(TrialLine, String)>) {
        let mut count = 0;
        for (line, sign) in returns {
            let known = self.condemned.get_mut(&*line.path);
            if known.is_some_and(|known| std::mem::replace(&mut known.has_come_back, true)) {
                continue;
            }
            count += 1;
            if count <= MOST_WARNINGS {
                let path = printable(&line.path);
                warn(format!(
                    "{path} would have been deleted, and has come back to life: {sign}"
                ));
            }
            self.events.write(&TrialLine {
                time: now(),
                event: EventKind::CameBack,
                sign_of_life: Some(sign),
                ..line
            });
        }
        if count > MOST_WARNINGS {
            let more = counted(count - MOST_WARNINGS, "more directory");
            warn(format!("{more} came back to life"));
        }
    }

    /// Asks for the opens of the blocks that a shuffle service could serve, the oldest directories first.
    fn follow_the_blocks(&mut self, study: &Judged) {
        let has_blocks = |entry: &Entry| {
            let mut kinds = entry.contents.iter().flat_map(|contents| &contents.by_kind);
            kinds.any(|(kind, _)| kind.is_servable())
        };
        let entries = study.inventory.entries.iter().enumerate();
        let mut entries = Vec::from_iter(entries.filter(|(_, entry)| has_blocks(entry)));
        entries.sort_by_key(|(_, entry)| entry.born_by());
        for (index, entry) in entries {
            let known = self.condemned.get_mut(&*entry.path.to_string_lossy());
            if let Some(known) =
                known.filter(|it| it.action == Operation::Delete && !it.is_followed)
            {
                known.is_followed = true;
                self.readers.follow(
                    &entry.path,
                    known.line(index, study),
                    &study.round.supervisor,
                );
            }
        }
    }

    /// Adds a line for each directory that `action` would take, unless it is on record already.
    fn condemn(&mut self, action: &Action, study: &Judged, lines: &mut Vec<TrialLine>) {
        let indices = match action.operation {
            Operation::Delete => study.inventory.subtree(action.entry),
            Operation::Trim => action.entry..action.entry + 1,
        };
        for index in indices {
            let entry = &study.inventory.entries[index];
            let path = entry.path.to_string_lossy();
            let is_on_record = self.condemned.get(&*path).is_some_and(|known| {
                known.has_come_back
                    || known.action == Operation::Delete
                    || known.action == action.operation
            });
            if is_on_record {
                continue;
            }
            let reasons = study.judgements[index].reasons.iter();
            let condemned = Condemned {
                since: study.walker.now,
                action: action.operation,
                size: match action.operation {
                    Operation::Delete => entry.own(),
                    Operation::Trim => action.freed,
                },
                proof: reasons.map(|reason| reason.code).collect(),
                has_come_back: false,
                files_last_seen: entry.own().files,
                is_followed: false,
            };
            lines.push(condemned.line(index, study));
            self.condemned.insert(path.into(), condemned);
        }
    }

    /// Forgets what a whole listing did not find in a root that it read.
    fn forget_what_has_gone(&mut self, study: &Judged) {
        let inventory = &study.inventory;
        if inventory.problems().next().is_some() {
            return;
        }
        let listed =
            HashSet::<_>::from_iter(inventory.entries.iter().map(|it| it.path.to_string_lossy()));
        self.condemned.retain(|path, _| {
            let is_under_a_root =
                || (inventory.roots.iter()).any(|root| Path::new(&**path).starts_with(&root.path));
            listed.contains(&**path) || !is_under_a_root()
        });
    }
}
