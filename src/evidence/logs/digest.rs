//! What one log says about the directories that were listed. The rest of it is dropped as it passes.

use super::scanner::{Line, LineSink};
use crate::fs::Pulse;
use crate::model::{Author, FileId, Label, LogPosition, Time, label_text};
use crate::spark::ids::{AppId, DirName};
use crate::spark::log_line::{Message, last_name};
use crate::spark::starts::StartSplitter;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How many bytes are read past a start. The fetches that name an executor's `spark-*` follow within a few
/// lines.
const AFTER_START: u64 = 8 << 10;
/// The most applications that are kept of one log. One with more counts as not read to its end.
pub const MOST_APPLICATIONS: usize = 200_000;
/// The most application names that are kept of one log. Past this the older are forgotten, which changes no
/// verdict.
const MOST_NAMES: usize = 20_000;
/// How many bytes of a log are read at first. The creation line is near the top, so most are read no further.
pub const HEAD: u64 = 256 << 10;
/// The limit that stands for the whole log.
pub const WHOLE: u64 = u64::MAX;

#[derive(Debug, Default)]
pub struct Digest {
    pub starts: Vec<Start>,
    /// `Message::Registered` lines.
    pub registrations: Vec<Line>,
    pub applications: HashMap<AppId, ApplicationLines>,
    pub labels: HashMap<AppId, Label>,
    /// What its starts say, even those whose directories are gone.
    pub own_label: Label,
    /// The Worker that launched the executor whose log this is.
    pub worker: Option<String>,
    pub driver: Option<(String, u16)>,
    pub saw_creation: bool,
    pub saw_service: bool,
    pub overflowed: bool,
    /// Its time ran out before its end.
    pub is_late: bool,
}

/// One block manager's start, and the lines up to the next.
#[derive(Debug, Default)]
pub struct Start {
    pub block_dirs: Vec<DirName>,
    pub says_it_registers: bool,
    /// The executor's id. Like the port, it comes from the start's last line.
    pub executor_id: Option<String>,
    pub port: Option<u16>,
    pub mentions: Vec<Mention>,
    pub label: Label,
    pub announced_id: Option<AppId>,
}

/// The first line of a log that names a wanted directory.
#[derive(Debug)]
pub struct Mention {
    pub name: DirName,
    pub mark: LogPosition,
    pub created_at: Option<String>,
}

/// An application's last registration and last removal.
#[derive(Debug, Default)]
pub struct ApplicationLines {
    pub registered: Option<LogPosition>,
    pub removed: Option<LogPosition>,
}

/// Builds a [`Digest`] from the lines of one log.
pub struct Digester<'a> {
    digest: Digest,
    current: Start,
    /// What was said since the last start, and so belongs to the next.
    next_name: Option<Arc<str>>,
    next_viewers: Vec<String>,
    splitter: StartSplitter,
    mentioned: HashSet<DirName>,
    registered: HashSet<(String, DirName)>,
    wanted: &'a HashSet<DirName>,
    limit: u64,
    deadline: Option<Instant>,
    pulse: &'a Pulse,
}

impl<'a> Digester<'a> {
    /// Reads up to `limit` bytes, and unless that is [`WHOLE`], stops after the first start.
    pub fn new(
        wanted: &'a HashSet<DirName>,
        limit: u64,
        allowance: Duration,
        pulse: &'a Pulse,
    ) -> Self {
        Self {
            digest: Digest::default(),
            current: Start::default(),
            next_name: None,
            next_viewers: Vec::new(),
            splitter: StartSplitter::default(),
            mentioned: HashSet::new(),
            registered: HashSet::new(),
            wanted,
            limit,
            deadline: Instant::now().checked_add(allowance),
            pulse,
        }
    }

    pub fn finish(mut self) -> Digest {
        self.close_start();
        self.digest.starts.shrink_to_fit();
        self.digest
    }

    fn close_start(&mut self) {
        let mut start = std::mem::take(&mut self.current);
        if !start.mentions.is_empty() {
            start.mentions.shrink_to_fit();
            start.block_dirs.shrink_to_fit();
            self.digest.starts.push(start);
        }
    }

    fn created(&mut self, path: &str, line: u64) {
        if self.splitter.created(path, line) {
            self.close_start();
        }
        if self.current.block_dirs.is_empty() {
            self.current.label = self.take_label();
            self.digest.own_label.fill_from(&self.current.label);
        }
        self.digest.saw_creation = true;
        self.current.block_dirs.push(last_name(path).into());
    }

    /// Takes the name and the submitter that were logged since the last start.
    ///
    /// An executor's first list of viewers is made before it has read any setting, so the submitter is last. A
    /// driver, which logs a name, has already added those that its settings let in.
    fn take_label(&mut self) -> Label {
        let name = self.next_name.take();
        let submitter = match &std::mem::take(&mut self.next_viewers)[..] {
            [only] => label_text(only),
            [_, last] if name.is_none() => label_text(last),
            _ => None,
        };
        Label { name, submitter }
    }

    fn note_name(&mut self, app_id: &str, name: &str) {
        if self.digest.labels.len() == MOST_NAMES {
            self.digest.labels.clear();
        }
        if let Some(app_id) = label_text(app_id) {
            self.digest
                .labels
                .insert((*app_id).into(), Label::new(Some(name), None));
        }
    }

    fn initialized(&mut self, executor_id: &str, port: Option<u16>, offset: u64) {
        if self.current.block_dirs.is_empty() || self.current.executor_id.is_some() {
            return;
        }
        self.splitter.moved_on();
        self.next_viewers.clear();
        (self.current.executor_id, self.current.port) = (Some(executor_id.into()), port);
        if self.limit != WHOLE {
            self.limit = offset + AFTER_START;
        }
    }

    fn mark_application(&mut self, app_id: &str, set: impl FnOnce(&mut ApplicationLines)) {
        self.digest.saw_service = true;
        self.digest.overflowed |= self.digest.applications.len() >= MOST_APPLICATIONS;
        if !self.digest.overflowed {
            set(self.digest.applications.entry(app_id.into()).or_default());
        }
    }

    /// Returns whether this registration is the application's first of some directory that we want.
    fn is_news(&mut self, app_id: &str, dirs: &[String]) -> bool {
        let mut is_news = false;
        for name in dirs
            .iter()
            .filter_map(|dir| self.wanted.get(last_name(dir)))
        {
            is_news |= self.registered.insert((app_id.into(), name.clone()));
        }
        is_news
    }
}

impl LineSink for Digester<'_> {
    fn line(&mut self, line: Line) {
        let mark = LogPosition {
            line: line.number,
            time: line.time.clone(),
        };
        let mut created_at = None;
        match &line.message {
            Message::Created(path) => {
                self.created(path, line.number);
                created_at = Some(path.clone());
            }
            Message::UsesService => {
                self.splitter.moved_on();
                self.current.says_it_registers = true;
            }
            Message::Initialized { executor_id, port } => {
                self.initialized(executor_id, *port, line.offset)
            }
            Message::Launched { worker, driver } => {
                self.digest.driver.clone_from(driver);
                self.digest.worker.get_or_insert_with(|| worker.clone());
            }
            Message::Submitted { name } => {
                self.next_name = label_text(name);
                self.next_viewers.clear();
            }
            Message::Viewers(users) if self.next_viewers.is_empty() => {
                self.next_viewers.clone_from(users)
            }
            // A later id in the same start is that of a job which this one has submitted.
            Message::Accepted { app_id } if self.current.executor_id.is_none() => {
                self.current.announced_id = label_text(app_id).map(|id| (*id).into())
            }
            Message::Called { app_id, name } => self.note_name(app_id, name),
            Message::Removed { app_id } => {
                return self.mark_application(app_id, |marks| marks.removed = Some(mark));
            }
            Message::Registered { app_id, dirs, .. } => {
                self.mark_application(app_id, |marks| marks.registered = Some(mark));
                if self.is_news(app_id, dirs) {
                    self.digest.registrations.push(line);
                }
                return;
            }
            _ => {}
        }
        for name in line
            .message
            .own_dirs()
            .filter_map(|name| self.wanted.get(name))
        {
            if self.mentioned.insert(name.clone()) {
                self.current.mentions.push(Mention {
                    name: name.clone(),
                    mark: mark.clone(),
                    created_at: created_at.clone(),
                });
            }
        }
    }

    fn wants_more(&mut self, offset: u64) -> bool {
        self.pulse.beat(0);
        let is_wanted = offset < self.limit && !self.pulse.stopped();
        // However little time is left, the head is read, since it says what kind of log this is.
        self.digest.is_late |= is_wanted
            && offset >= HEAD
            && self
                .deadline
                .is_some_and(|deadline| Instant::now() > deadline);
        is_wanted && !self.digest.is_late
    }
}

/// One reading of one log.
pub struct LogReading {
    pub id: FileId,
    /// The folder that it is really in.
    pub folder: Option<FileId>,
    pub author: Author,
    /// Its size and ctime, which tell whether it has changed since.
    pub version: (u64, Time),
    pub limit: u64,
    /// See [`super::LogFile::size_limit`].
    pub size_limit: u64,
    pub digest: Digest,
    /// Why it was not read as far as was wanted. The digest still has what came before the damage.
    pub failure: Option<String>,
}
