//! Reads `--events` for what happened to some directories.

use super::event::{EventKind, WatchEvent};
use super::reader::StoredEvent;
use crate::host::Host;
use crate::model::Problem;
use crate::records::files::{self, LineSearch, as_in_json};
use aho_corasick::AhoCorasick;
use std::path::Path;

#[derive(Default)]
pub struct EventLog {
    /// Oldest first.
    pub events: Vec<WatchEvent>,
    pub problems: Vec<Problem>,
    /// Whether an events file was named at all.
    pub was_read: bool,
}

struct EventSearch<'a> {
    words: AhoCorasick,
    take: &'a mut dyn FnMut(StoredEvent),
}

/// Calls `take` with each event that has one of `words` in its line, as JSON spells it. It may get others too, and
/// may get one twice.
pub fn search(
    file: &Path,
    words: &[&str],
    host: &dyn Host,
    take: &mut dyn FnMut(StoredEvent),
) -> Vec<Problem> {
    let (Ok(file), Ok(words)) = (std::path::absolute(file), AhoCorasick::new(words)) else {
        return Vec::new();
    };
    files::search(&mut EventSearch { words, take }, &file, host)
}

impl EventLog {
    /// Reads the events about the directories whose names begin with `start`.
    pub fn read(file: Option<&Path>, start: &str, host: &dyn Host) -> Self {
        let is_wanted = |event: &WatchEvent| {
            let name = event.dir().and_then(Path::file_name).unwrap_or_default();
            name.as_encoded_bytes().starts_with(start.as_bytes())
        };
        Self::read_where(file, start, &is_wanted, host)
    }

    /// Reads the events that are wanted, among the lines that have `word` in them.
    pub fn read_where(
        file: Option<&Path>,
        word: &str,
        is_wanted: &dyn Fn(&WatchEvent) -> bool,
        host: &dyn Host,
    ) -> Self {
        let Some(file) = file else {
            return Self::default();
        };
        let mut events = Vec::new();
        let problems = search(file, &[&as_in_json(word)], host, &mut |stored| {
            if let StoredEvent::Known(event) = stored
                && is_wanted(&event)
            {
                events.push(*event);
            }
        });
        let mut log = Self {
            events,
            problems,
            was_read: true,
        };
        // Times are in whole seconds, and one second's events may lie in two files.
        log.events
            .sort_by(|a, b| (&a.time, a.event).cmp(&(&b.time, b.event)));
        // Two watchers that share a file each write every line.
        log.events.dedup_by_key(|event| {
            (
                event.time.clone(),
                event.event,
                event.dir().map(Path::to_owned),
                event
                    .guard
                    .as_ref()
                    .map(|report| (report.action.clone(), report.pids.clone())),
            )
        });
        log
    }

    /// The last event, if that is a removal.
    pub fn removal(&self) -> Option<&WatchEvent> {
        self.events
            .last()
            .filter(|last| last.event == EventKind::Removed)
    }
}

impl LineSearch for EventSearch<'_> {
    const FORMAT: &'static str = "events";
    const WRITER: &'static str = "`watch`";

    fn is_of_interest(&self, line: &[u8]) -> bool {
        self.words.is_match(line)
    }

    fn take(&mut self, line: &str) -> bool {
        StoredEvent::parse(line).map(&mut self.take).is_ok()
    }
}
