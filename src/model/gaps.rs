//! The logs, databases and folders that could not be read.

use super::ProcessId;
use crate::spark::ids::AppId;
use std::path::PathBuf;

/// A source that was not read, or not to its end.
#[derive(Clone, Debug)]
pub struct Gap {
    pub path: PathBuf,
    pub message: String,
    pub unread: Unread,
    /// Its owner and device, or else those of the nearest folder above it that could be looked at.
    pub owner: Option<u32>,
    pub device: Option<u64>,
    /// The application whose directory it lies in.
    pub app_id: Option<AppId>,
}

/// What kind of source went unread, which decides the directories that it casts doubt on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unread {
    /// What `--log` or `--shuffle-db` names, or something in it.
    Named,
    /// A shuffle service's recovery database.
    Database,
    /// A live daemon's log, or a folder that its settings name.
    Daemons,
    /// A log that this live JVM writes, or another file that would say where it works.
    JvmFile(ProcessId),
    /// Its read failed for another cause than its mode, so its name and its owner say nothing of what it hides.
    Failed,
    /// A root or a settings file that does not answer, and may have led to any log or database.
    Hung,
    /// A sandbox, its log, a folder that leads to sandboxes, or a log with a daemon's name or lines.
    Managers,
    /// Any other folder.
    OtherFolder,
    /// A log that nothing shows to be Spark's.
    OtherLog,
}
