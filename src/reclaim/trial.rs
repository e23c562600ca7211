//! Puts on record what a `watch` that does not delete would have deleted, and whether any of that was used later.
//!
//! The events file is its only store, so that each directory is recorded once, however often `watch` restarts.

use super::action::Action;
use crate::fs::{Links, host_name};
use crate::model::{Code, CodeClass, Entry, Judgement, Reason, Tally, Time, printable};
use crate::named::Named;
use crate::output::console::warn;
use crate::output::words::counted;
use crate::records::events::event::EventKind;
use crate::records::events::history::{HistoryLine, TrialLine, own_heading};
use crate::records::events::log;
use crate::records::events::reader::StoredEvent;
use crate::records::events::writer::LastingLines;
use crate::records::journal::line::Operation;
use crate::study::Judged;
use crate::verdict::listed_as_running;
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
}

struct Condemned {
    /// A change or a read after this is a sign of life.
    since: Time,
    action: Operation,
    size: Tally,
    proof: Vec<Code>,
    has_come_back: bool,
}

impl Trial {
    pub fn new(events: LastingLines, file: &Path) -> Self {
        Self {
            events,
            unread: Some(file.into()),
            condemned: HashMap::new(),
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
        for action in actions {
            self.condemn(action, study);
        }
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
        };
        let weight = |it: &Condemned| (it.has_come_back, it.action == Operation::Delete);
        if (self.condemned.get(&*line.path)).is_none_or(|known| weight(known) < weight(&stored)) {
            self.condemned.insert(line.path.as_str().into(), stored);
        }
    }

    fn look_for_life(&mut self, study: &Judged) {
        let mut count = 0;
        for (index, (entry, judgement)) in study.rows().enumerate() {
            let known = self.condemned.get_mut(&*entry.path.to_string_lossy());
            let Some(known) = known.filter(|known| !known.has_come_back) else {
                continue;
            };
            let Some(sign) = known.sign_of_life(entry, judgement, study) else {
                continue;
            };
            known.has_come_back = true;
            count += 1;
            if count <= MOST_WARNINGS {
                let path = printable(&entry.path);
                warn(format!(
                    "{path} would have been deleted, and has come back to life: {sign}"
                ));
            }
            self.events.write(&TrialLine {
                event: EventKind::CameBack,
                sign_of_life: Some(sign),
                ..known.line(index, study)
            });
        }
        if count > MOST_WARNINGS {
            let more = counted(count - MOST_WARNINGS, "more directory");
            warn(format!("{more} came back to life"));
        }
    }

    /// Records each directory that `action` would take, unless it is on record already.
    fn condemn(&mut self, action: &Action, study: &Judged) {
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
            };
            self.events.write(&condemned.line(index, study));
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

impl Condemned {
    /// What shows that it was not dead. A doubt, such as a manager that does not answer, shows nothing.
    fn sign_of_life(&self, entry: &Entry, judgement: &Judgement, study: &Judged) -> Option<String> {
        let (is_whole, had_ended) = (
            self.action == Operation::Delete,
            self.proof.contains(&Code::AppEnded),
        );
        let app_id = judgement.app_id.as_ref().filter(|_| had_ended);
        if let Some(word) =
            app_id.and_then(|id| listed_as_running(&study.evidence.facts.rosters, id))
        {
            return Some(format!("its application had not ended: {word}"));
        }
        let contents = entry.contents.as_deref()?;
        // Whoever removes a directory has it open.
        let is_being_removed = entry.half_removed.is_some()
            || entry.has_vanished()
            || entry.own().files < self.size.files;
        let is_a_new_hold = |reason: &&Reason| match reason.code {
            Code::Registered => is_whole && !had_ended,
            Code::Open | Code::Named => !is_being_removed,
            code => code.class() == CodeClass::SeenInUse || code == Code::SandboxAlive,
        };
        if let Some(reason) = judgement.reasons.iter().find(is_a_new_hold) {
            return Some(reason.message.clone());
        }
        if contents.newest_file > self.since {
            return Some("a file in it was written".into());
        }
        // A trim leaves the blocks, for a shuffle service to read.
        let (read, now) = (contents.last_block_read, study.round.host().now());
        (is_whole && self.since < read && read <= now).then(|| "a block in it was read".into())
    }

    fn line(&self, index: usize, study: &Judged) -> TrialLine {
        let (owner, (schema_version, host)) = (study.owners.of(index), own_heading());
        TrialLine {
            schema_version,
            time: study.walker.now,
            host,
            event: EventKind::WouldDelete,
            path: study.inventory.entries[index].path.to_string_lossy().into(),
            action: self.action,
            app_id: owner.app_id.as_deref().map(Into::into),
            app_name: owner.label.name.as_deref().map(Into::into),
            submitter: owner.user().into(),
            bytes: self.size.bytes,
            files: self.size.files,
            proof: self.proof.iter().map(Code::to_string).collect(),
            sign_of_life: None,
        }
    }
}
