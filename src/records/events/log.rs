//! Reads `--events` for what happened to some directories.

use super::event::{Event, EventKind, VERSION};
use crate::fs::cause;
use crate::host::{Host, is_gone};
use crate::model::Problem;
use crate::named::Named;
use crate::records::lines::{each_line, with_rotations};
use memchr::memmem::Finder;
use serde::Deserialize;
use std::io;
use std::path::Path;

#[derive(Default)]
pub struct Story {
    /// Oldest first.
    pub events: Vec<Event>,
    pub problems: Vec<Problem>,
    /// A file was named.
    pub was_read: bool,
}

/// What a line of any release has.
#[derive(Deserialize)]
struct Header {
    schema_version: u32,
    event: String,
}

impl Story {
    /// Keeps the events about the directories whose names begin with `start`.
    pub fn read(file: Option<&Path>, start: &str, host: &dyn Host) -> Self {
        let mut story = Self::default();
        let Some(file) = file.and_then(|file| std::path::absolute(file).ok()) else {
            return story;
        };
        story.was_read = true;
        for file in with_rotations(&file, host) {
            if let Some(error) = story
                .add(&file, start, host)
                .err()
                .filter(|error| !is_gone(error))
            {
                let message = format!("cannot read the events: {}", cause(error));
                story.problems.push(Problem::new(file, message));
            }
        }
        // Times are in whole seconds, and one second's events may lie in two files.
        story
            .events
            .sort_by(|a, b| (&a.time, a.event).cmp(&(&b.time, b.event)));
        // Two watchers that share a file each write every line.
        story.events.dedup_by_key(|event| {
            (
                event.time.clone(),
                event.event,
                event.dir().map(Path::to_owned),
            )
        });
        story
    }

    fn add(&mut self, file: &Path, start: &str, host: &dyn Host) -> io::Result<()> {
        let (finder, mut has_an_event, mut is_torn) = (Finder::new(start), false, false);
        let size = each_line(file, host, |line| {
            let is_of_interest = finder.find(line).is_some();
            if has_an_event && !is_of_interest {
                return;
            }
            let text = encoding_rs::UTF_8.decode(line).0;
            let Ok(header) = serde_json::from_str::<Header>(&text) else {
                is_torn |= is_of_interest;
                return;
            };
            has_an_event = true;
            if header.is_understood() && is_of_interest {
                let event = serde_json::from_str::<Event>(&text);
                is_torn |= event.is_err();
                self.events.extend(event.ok().filter(|event| {
                    let name = event.dir().and_then(Path::file_name).unwrap_or_default();
                    name.as_encoded_bytes().starts_with(start.as_bytes())
                }));
            }
        })?;
        if !has_an_event && size > 0 {
            Err(io::Error::other("it has no line that `watch` wrote"))
        } else if is_torn {
            Err(io::Error::other(
                "a line that names it is cut short or damaged",
            ))
        } else {
            Ok(())
        }
    }

    /// The last word on a directory that is gone.
    pub fn removal(&self) -> Option<&Event> {
        self.events
            .last()
            .filter(|last| last.event == EventKind::Removed)
    }
}

impl Header {
    fn is_understood(&self) -> bool {
        self.schema_version == VERSION && EventKind::from_name(&self.event).is_some()
    }
}
