//! Which logs there are, and how each was found.

use crate::evidence::gaps::gap;
use crate::evidence::processes::written_logs;
use crate::evidence::search::{Findings, LogSearch, SearchScope};
use crate::fs::{Links, Stat, cause};
use crate::host::{Host, Link, OpenFile, Process};
use crate::model::{ProcessId, Unread, Volume, byte_order};
use crate::spark::jvm::Role;
use crate::spark::layout::Place;
use crate::spark::log_file::is_rotation_of;
use rustix::fs::FileType;
use std::collections::HashMap;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub struct LogFile {
    /// The path that is shown, and that tells which sandbox it is in.
    pub path: PathBuf,
    /// The way to it through `/proc`, if its writer may see other mounts than we do.
    pub via: Option<PathBuf>,
    pub found: Found,
}

/// How a log was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Found {
    /// This live driver or executor writes it.
    Writer(ProcessId),
    /// The operator gave it to `--log`.
    Named,
    /// A live Worker, NodeManager or shuffle service writes it, or did before it was rotated.
    Daemon,
    /// It is under a root.
    InTree,
    /// It is in a daemon's work or log directory.
    NearDaemon,
}

impl LogFile {
    pub fn open(&self, host: &dyn Host) -> io::Result<(Box<dyn OpenFile>, Stat)> {
        let is_descriptor = self
            .via
            .as_ref()
            .and_then(|via| via.parent())
            .is_some_and(|dir| dir.ends_with("fd"));
        host.open(
            self.via.as_ref().unwrap_or(&self.path),
            if is_descriptor {
                Links::Follow
            } else {
                Links::Refuse
            },
        )
    }

    /// How much of it may be read, not counting holes. Any job can make a file with a log's name.
    pub fn size_limit(&self) -> u64 {
        match self.found {
            Found::Named | Found::Daemon => 16 << 30,
            Found::Writer(_) | Found::InTree | Found::NearDaemon => 1 << 30,
        }
    }

    /// The place of the sandbox that it is directly in.
    pub fn sandbox(&self) -> Option<Place> {
        Place::of_sandbox(self.path.parent()?)
    }
}

/// All the logs, with the way of finding that says most about a file first. The paths are sorted.
pub fn in_order(
    written: Vec<LogFile>,
    named: &[PathBuf],
    in_trees: &[PathBuf],
    near_daemons: &[PathBuf],
) -> Vec<LogFile> {
    let is_in_a_tree = |path: &PathBuf| {
        in_trees
            .binary_search_by(|other| byte_order(other, path))
            .is_ok()
    };
    let named = named.iter().map(|path| (path, Found::Named));
    let near_daemons = near_daemons
        .iter()
        .filter(|path| !is_in_a_tree(path))
        .map(|path| (path, Found::NearDaemon));
    let by_path = named
        .chain(in_trees.iter().map(|path| (path, Found::InTree)))
        .chain(near_daemons);
    written
        .into_iter()
        .chain(by_path.map(|(path, found)| LogFile {
            path: path.clone(),
            via: None,
            found,
        }))
        .collect()
}

/// What `--log` names: the logs in a folder, or a file and those that it was rotated into.
pub fn find_named(search: &LogSearch, named: &[PathBuf]) -> Findings {
    let host = search.host;
    let (mut findings, mut folders) = (Findings::default(), HashMap::new());
    for given in named {
        match host
            .real_path(given)
            .and_then(|path| Ok((host.stat(&path, Links::Follow)?, path)))
        {
            Ok((stat, path)) if stat.is_dir() => {
                findings = findings.merge(search.tree(&path, SearchScope::Named))
            }
            Ok((stat, path)) => {
                // Whatever was to write or copy it has most likely failed.
                if stat.is_file() && stat.size == 0 {
                    let message = "it is empty, so what it would have said is not known";
                    findings
                        .gaps
                        .push(gap(host, &path, Unread::Named, message.into()));
                }
                let files = folders
                    .entry(path.parent().unwrap_or(&path).to_owned())
                    .or_insert_with_key(|folder| {
                        host.children(folder, |_, file_type| file_type == FileType::RegularFile)
                            .unwrap_or_default()
                    });
                // A shell can name thousands of one series. In order, a file's rotations come right after it.
                let later = files[files.partition_point(|file| *file <= path)..].iter();
                let longer = later.take_while(|file| {
                    file.as_os_str()
                        .as_bytes()
                        .starts_with(path.as_os_str().as_bytes())
                });
                findings
                    .logs
                    .extend(longer.filter(|file| is_rotation_of(file, &path)).cloned());
                findings.logs.push(path);
            }
            Err(error) => {
                let path = std::path::absolute(given).unwrap_or(given.clone());
                findings
                    .gaps
                    .push(gap(host, &path, Unread::Named, cause(error)));
            }
        }
    }
    findings.without_repeats()
}

/// The logs that live JVMs write.
pub fn find_written(search: &LogSearch, live: &[Process]) -> Vec<LogFile> {
    let of_jvm = |jvm: &Process| match Role::of_command_line(&jvm.args) {
        Role::Master | Role::ResourceManager | Role::HistoryServer => Vec::new(),
        Role::Worker | Role::NodeManager | Role::ShuffleService => of_daemon(search, jvm),
        Role::Executor | Role::ExecutorLauncher | Role::DriverWrapper | Role::Other => {
            of_job(search, jvm)
        }
    };
    live.iter()
        .filter(|process| process.is_jvm)
        .flat_map(of_jvm)
        .collect()
}

fn of_daemon(search: &LogSearch, daemon: &Process) -> Vec<LogFile> {
    let mut logs = Vec::new();
    // A Worker writes its executors' logs too, but they are not its own words.
    for file in written_logs(search.host, daemon)
        .into_iter()
        .filter(|file| Place::of(&file.path).sandboxes.is_empty())
    {
        let dir = file.path.parent().unwrap_or(&file.path);
        let beside = in_folder(search, dir, &daemon.reach(dir), Found::Daemon);
        logs.extend(
            beside
                .into_iter()
                .filter(|log| is_rotation_of(&log.path, &file.path)),
        );
        logs.push(LogFile {
            path: file.path.clone(),
            via: Some(daemon.via(file.link)),
            found: Found::Daemon,
        });
    }
    logs
}

fn of_job(search: &LogSearch, jvm: &Process) -> Vec<LogFile> {
    let (mut logs, found) = (Vec::new(), Found::Writer(jvm.id));
    // A standalone executor's output is a pipe, which its Worker copies into the working directory.
    if let Some(cwd) = &jvm.cwd {
        let is_stream = |log: &LogFile| {
            log.path
                .file_name()
                .is_some_and(|name| name.as_encoded_bytes().starts_with(b"std"))
        };
        logs.extend(
            in_folder(search, &cwd.path, &jvm.via(Link::WorkingDir), found)
                .into_iter()
                .filter(is_stream),
        );
    }
    let log_dirs = jvm
        .variable("LOG_DIRS")
        .unwrap_or_default()
        .split(',')
        .map(Path::new);
    for dir in log_dirs.filter(|dir| dir.is_absolute()) {
        logs.extend(in_folder(search, dir, &jvm.reach(dir), found));
    }
    let open = written_logs(search.host, jvm).into_iter();
    logs.extend(open.map(|file| LogFile {
        path: file.path.clone(),
        via: Some(jvm.via(file.link)),
        found,
    }));
    logs
}

/// The logs directly in what a JVM calls `dir`, which we reach through `via`.
fn in_folder(search: &LogSearch, dir: &Path, via: &Path, found: Found) -> Vec<LogFile> {
    if search.mounts.volume_of(dir) == Volume::Network {
        return Vec::new();
    }
    let files = search
        .tree(via, SearchScope::OneFolder)
        .without_repeats()
        .logs
        .into_iter();
    files
        .filter_map(|file| {
            Some(LogFile {
                path: dir.join(file.file_name()?),
                via: Some(file),
                found,
            })
        })
        .collect()
}
