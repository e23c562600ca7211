//! What logs and databases say, who could have written it, and which of them could not be read.

use super::{FileId, Label, Pod, ProcessId};
use crate::spark::ids::{AppId, DirName};
use crate::spark::layout::{Layout, Sandbox};
use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::path::Path;
use std::sync::Arc;

#[derive(Clone, Debug, Default)]
pub struct Records {
    /// For each directory, the log lines that say who made it.
    pub origins: HashMap<DirName, Vec<Origin>>,
    /// For each block directory, its registrations with a shuffle service.
    pub registrations: HashMap<DirName, Vec<Registration>>,
    /// For each application, what each shuffle service's log last said of it.
    pub service_lines: HashMap<AppId, Vec<ServiceLines>>,
    /// For each application, the `host:port` of the Workers that its executors' logs name.
    pub workers: HashMap<AppId, Vec<String>>,
    /// For each application, the host and port of the driver that its executors were told to call.
    pub drivers: HashMap<AppId, (String, u16)>,
    /// What the daemons' logs, and those in its own sandboxes, call each application.
    pub labels: HashMap<AppId, Label>,
}

impl Records {
    pub fn register(&mut self, registration: &Registration) {
        for name in registration.block_dirs.iter() {
            self.registrations
                .entry(name.clone())
                .or_default()
                .push(registration.clone());
        }
    }

    pub fn origins_of(&self, name: &str) -> &[Origin] {
        self.origins.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn registrations_of(&self, name: &str) -> &[Registration] {
        self.registrations.get(name).map_or(&[], Vec::as_slice)
    }

    /// The names of an executor's other block directories, by anyone's word.
    pub fn siblings_of(&self, name: &str) -> BTreeSet<&DirName> {
        let logged = self
            .origins_of(name)
            .iter()
            .map(|origin| &origin.start.block_dirs[..]);
        let groups = logged.chain(
            self.registrations_of(name)
                .iter()
                .map(|known| &known.block_dirs[..]),
        );
        let own_groups = groups.filter(|group| group.iter().any(|member| &**member == name));
        own_groups
            .flatten()
            .filter(|other| &***other != name)
            .collect()
    }
}

/// Where a record comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub path: Arc<Path>,
    pub line: Option<u64>,
    pub author: Author,
}

/// Who can have written a source, which decides whether it is trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Author {
    /// The operator named the source.
    Operator,
    File {
        owner: u32,
        folder_owner: u32,
        is_world_writable: bool,
        has_other_names: bool,
    },
    /// A runtime that runs as `owner` copied a container's output, so it is the word of whoever runs in there.
    Container { owner: u32 },
    /// The file is not where its path says, or its folder could not be looked at.
    Unknown,
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.path.display())?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

/// A log's word that its writer made a directory.
#[derive(Clone, Debug)]
pub struct Origin {
    pub source: Source,
    pub time: Option<String>,
    /// The directory's path as its maker saw it, if this is the line that announces it.
    pub created_at: Option<String>,
    /// A live JVM that writes to this log.
    pub writer: Option<ProcessId>,
    pub start: Arc<LoggedStart>,
}

/// What one log says about one start of a block manager, and where that log lies.
#[derive(Clone, Debug, Default)]
pub struct LoggedStart {
    pub sandbox: Option<Sandbox>,
    /// The inodes of the log and of its directory.
    pub homes: Vec<FileId>,
    pub layout: Option<Layout>,
    pub pod: Option<Arc<Pod>>,
    pub app_id: Option<AppId>,
    pub executor_id: Option<String>,
    /// The names of its block directories, in the order of its disks.
    pub block_dirs: Vec<DirName>,
    pub says_it_registers: bool,
    /// The start's last line is there too.
    pub is_finished: bool,
    /// The port that the last line gives.
    pub port: Option<u16>,
    pub label: Label,
    /// The id that a driver says it was given. It is shown, and no verdict rests on it.
    pub announced_id: Option<AppId>,
}

/// A shuffle service's record of one executor's block directories.
#[derive(Clone, Debug)]
pub struct Registration {
    pub source: Source,
    pub app_id: AppId,
    pub executor_id: String,
    /// The names of its block directories, in the order of its disks.
    pub block_dirs: Arc<[DirName]>,
    pub sub_dirs: u32,
}

/// One log's last registration and last removal of one application.
#[derive(Clone, Debug)]
pub struct ServiceLines {
    pub log: Source,
    /// A live driver or executor writes the log, or it lies in a sandbox.
    pub is_a_jobs_log: bool,
    pub registered: Option<LogPosition>,
    pub removed: Option<LogPosition>,
}

/// A line's place in its log.
#[derive(Clone, Debug)]
pub struct LogPosition {
    pub line: u64,
    pub time: Option<String>,
}
