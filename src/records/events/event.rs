//! The lines of `--events`, which `watch` writes and `explain` reads.

use crate::fs::{host_name, now, user_name};
use crate::model::PathText;
use crate::named::named_enum;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::Path;

pub const VERSION: u32 = 1;

named_enum! {
    /// What happened. Pass over a line whose event you do not know.
    EventKind {
        Made = "made",
        MakerEnded = "maker-ended",
        Removed = "removed",
        Overflow = "overflow",
        Dropped = "dropped",
    }
}

named_enum! {
    /// Who removed a directory. `maker` includes an `rm` that the maker ran.
    RemovedBy {
        Maker = "maker",
        Sparkdirs = "sparkdirs",
        Other = "other",
        Unknown = "unknown",
    }
}

/// One line of the events file.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Event {
    /// Always 1.
    pub schema_version: u32,
    pub time: String,
    pub host: String,
    pub event: EventKind,
    /// The directory. `overflow` and `dropped` have none.
    #[serde(flatten)]
    pub path: Option<PathText>,
    /// The directory's owner. For `dropped`, the user whose lines those were, if they were one user's.
    pub uid: Option<u32>,
    pub maker: Option<Actor>,
    /// For `made`: whether the directory was given a stamp.
    pub stamped: Option<bool>,
    pub app_id: Option<String>,
    pub app_name: Option<String>,
    /// For `removed`.
    pub removal: Option<Removing>,
    /// For `dropped`: how many lines were not written.
    pub lines: Option<u64>,
}

/// A process. Its arguments are never recorded, because they may hold secrets.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Actor {
    pub pid: u32,
    /// The program's name, if it could be read.
    pub command: Option<String>,
    pub uid: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Removing {
    pub by: RemovedBy,
    /// It is known to have been taken from a Spark JVM that was still running.
    pub live: bool,
    /// That JVM's pid.
    pub taken_from: Option<u32>,
    /// Null for a process outside the PID namespace of `watch`.
    pub remover: Option<Actor>,
    /// The remover's parent, which is often the script to look for.
    pub parent: Option<Actor>,
}

impl Event {
    pub fn now(event: EventKind) -> Self {
        Self {
            schema_version: VERSION,
            time: now().rfc3339(),
            host: host_name(),
            event,
            path: None,
            uid: None,
            maker: None,
            stamped: None,
            app_id: None,
            app_name: None,
            removal: None,
            lines: None,
        }
    }

    pub fn dir(&self) -> Option<&Path> {
        self.path.as_ref().map(|text| Path::new(&text.path))
    }

    /// What happened to the directory, as the end of a sentence that begins with it.
    pub fn in_words(&self) -> String {
        let maker = self.maker.as_ref().map_or(UNSEEN.into(), Actor::in_words);
        let application = match (&self.app_id, &self.app_name) {
            (Some(id), Some(name)) => format!(" of {id} ({name})"),
            (Some(id), None) => format!(" of {id}"),
            (None, Some(name)) => format!(" of job {name}"),
            (None, None) => String::new(),
        };
        match (self.event, &self.removal) {
            (EventKind::Made, _)
                if self
                    .maker
                    .as_ref()
                    .is_some_and(|maker| maker.command.is_none()) =>
            {
                format!("was made by {maker}, which ended too soon to be read, so it has no stamp")
            }
            (EventKind::Made, _) if self.stamped == Some(false) => {
                format!("was made by {maker}{application}, and could not be stamped")
            }
            (EventKind::Made, _) => format!("was made by {maker}{application}"),
            (EventKind::MakerEnded, _) => {
                format!("was left behind when {maker}{application} ended")
            }
            (_, Some(removal)) => {
                let victim = removal
                    .taken_from
                    .map(|pid| format!(" from under live JVM {pid}{application}"));
                format!(
                    "was removed{} by {}",
                    victim.unwrap_or_default(),
                    removal.in_words()
                )
            }
            (event, None) => event.to_string(),
        }
    }
}

const UNSEEN: &str = "a process that could not be seen";

impl Actor {
    pub fn with_pid(pid: u32) -> Self {
        Self {
            pid,
            command: None,
            uid: None,
        }
    }

    fn in_words(&self) -> String {
        let user = self.uid.map(|uid| format!("user {}", user_name(uid)));
        let known = Vec::from_iter(self.command.iter().cloned().chain(user)).join(", ");
        if known.is_empty() {
            format!("pid {}", self.pid)
        } else {
            format!("pid {} ({known})", self.pid)
        }
    }
}

impl Removing {
    fn in_words(&self) -> String {
        let Some(remover) = &self.remover else {
            return UNSEEN.into();
        };
        let who = remover.in_words();
        match (self.by, &self.parent) {
            (RemovedBy::Maker, _) => format!("its maker, through {who}"),
            (RemovedBy::Sparkdirs, _) => {
                format!("sparkdirs, as pid {}; its journal says why", remover.pid)
            }
            (_, Some(parent)) => format!("{who}, a child of {}", parent.in_words()),
            (_, None) if remover.command.is_none() => {
                format!("{who}, which ended before its name could be read")
            }
            (_, None) => who,
        }
    }
}
