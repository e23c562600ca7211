//! The lines of `--events`, which `watch` writes and `explain` reads.

use super::guard::GuardReport;
use crate::fs::{host_name, now};
use crate::model::PathText;
use crate::named::{Named, named_enum};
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
        LowSpace = "low-space",
        GuardBegun = "guard-begun",
        Guard = "guard",
        Usage = "usage",
        Watched = "watched",
        Shortage = "shortage",
        WouldDelete = "would-delete",
        CameBack = "came-back",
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

/// A line about a directory, about missing lines, or from the guard.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct WatchEvent {
    /// Always 1.
    pub schema_version: u32,
    pub time: String,
    pub host: String,
    pub event: EventKind,
    /// The directory, for `made`, `maker-ended` and `removed`.
    #[serde(flatten)]
    pub path: Option<PathText>,
    /// The directory's owner. For `dropped`, the user whose lines those were, if they were one user's. For
    /// the guard's events, the job's account.
    pub uid: Option<u32>,
    pub maker: Option<Actor>,
    /// For `made`: whether the directory was given a stamp.
    pub stamped: Option<bool>,
    pub app_id: Option<String>,
    pub app_name: Option<String>,
    /// For `removed`: who removed it.
    pub removal: Option<ObservedRemoval>,
    /// For `dropped`: how many lines were not written.
    pub lines: Option<u64>,
    #[serde(flatten)]
    pub guard: Option<Box<GuardReport>>,
}

/// A process. Its arguments are never recorded, because they may hold secrets.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Actor {
    pub pid: u32,
    /// The program's name, if it could be read.
    pub command: Option<String>,
    pub uid: Option<u32>,
}

/// What `watch` saw of a directory's removal.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ObservedRemoval {
    #[serde(deserialize_with = "known_or_unknown")]
    pub by: RemovedBy,
    /// True if it is known to have been taken from a Spark JVM that was still running.
    pub live: bool,
    /// That JVM's pid.
    pub taken_from: Option<u32>,
    /// The process that removed it. Null for one outside the PID namespace of `watch`.
    pub remover: Option<Actor>,
    /// The remover's parent, which is often the script to look for.
    pub parent: Option<Actor>,
}

/// Reads a remover that a later release has added as `unknown`.
fn known_or_unknown<'de, D: serde::Deserializer<'de>>(input: D) -> Result<RemovedBy, D::Error> {
    Ok(RemovedBy::from_name(&String::deserialize(input)?).unwrap_or(RemovedBy::Unknown))
}

impl WatchEvent {
    /// An event of this kind at this time and host, with every other field empty.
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
            guard: None,
        }
    }

    /// Whether it says that lines are missing.
    pub fn is_a_gap(&self) -> bool {
        matches!(self.event, EventKind::Overflow | EventKind::Dropped)
    }

    pub fn dir(&self) -> Option<&Path> {
        self.path.as_ref().map(|text| Path::new(&text.path))
    }
}

impl Actor {
    pub fn with_pid(pid: u32) -> Self {
        Self {
            pid,
            command: None,
            uid: None,
        }
    }
}
