//! Searches folders for logs, shuffle databases and Workers' work directories. It knows nothing of
//! `--exclude`, because hiding a log must never free what that log keeps.

use super::gaps::gap;
use crate::fs::{Links, Mounts, Pulse, cause};
use crate::host::{Host, is_gone};
use crate::inventory::FolderListings;
use crate::model::{Gap, Unread, byte_order};
use crate::spark::ids::is_standalone_id;
use crate::spark::kinds::{Kind, kind_of_dir};
use crate::spark::layout::{Place, SEARCH_DEPTH, leads_to_sandboxes};
use crate::spark::log_file::is_log;
use crate::spark::names::{SHUFFLE_DB_NAMES, is_database, is_shuffle_db};
use rayon::prelude::*;
use rustix::fs::FileType;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// How far below a folder given to `--log` its logs are looked for.
const NAMED_DEPTH: usize = 16;
/// The depth of a daemon's logs: `<application>/<container>/stderr`.
const DAEMON_LOG_DEPTH: usize = 3;
/// The depth of a Mesos sandbox: `<agent>/frameworks/<id>/executors/<id>/runs/<id>`.
const MESOS_RUN_DEPTH: usize = 7;

#[derive(Clone, Debug, Default)]
pub struct Findings {
    pub logs: Vec<PathBuf>,
    pub databases: Vec<PathBuf>,
    /// The folders that hold an `app-*` or a `driver-*`.
    pub work_dirs: Vec<PathBuf>,
    pub gaps: Vec<Gap>,
}

impl Findings {
    pub fn merge(mut self, mut other: Self) -> Self {
        self.logs.append(&mut other.logs);
        self.databases.append(&mut other.databases);
        self.work_dirs.append(&mut other.work_dirs);
        self.gaps.append(&mut other.gaps);
        self
    }

    /// Sorts the findings, and keeps each once. Roots may overlap.
    pub fn without_repeats(mut self) -> Self {
        for paths in [&mut self.logs, &mut self.databases, &mut self.work_dirs] {
            paths.sort_unstable_by(|a, b| byte_order(a, b));
            paths.dedup_by(|a, b| byte_order(a, b).is_eq());
        }
        self.gaps.sort_by(|a, b| a.path.cmp(&b.path));
        self.gaps
            .dedup_by(|a, b| a.path == b.path && a.unread == b.unread);
        self
    }
}

/// What a searched folder is, which says how far to go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SearchScope {
    Root,
    /// The operator gave it to `--log`.
    Named,
    /// A Worker's work directory, or a NodeManager's log directory.
    DaemonLogs,
    /// A Mesos agent's `slaves`.
    MesosSandboxes,
    /// Only the logs that are directly in it.
    OneFolder,
}

pub struct LogSearch<'a> {
    pub host: &'a dyn Host,
    pub mounts: &'a Mounts,
    pub pulse: &'a Pulse,
    /// Folders that were listed already.
    pub listings: Option<&'a FolderListings>,
}

/// The logs in a folder that the operator names.
pub fn logs_in(host: &dyn Host, dir: &Path) -> Vec<PathBuf> {
    let search = LogSearch {
        host,
        mounts: &host.mounts(None),
        pulse: &Pulse::default(),
        listings: None,
    };
    search.tree(dir, SearchScope::Named).without_repeats().logs
}

impl LogSearch<'_> {
    /// Searches `top`, as deep as its scope allows.
    pub fn tree(&self, top: &Path, tree: SearchScope) -> Findings {
        self.folder(top, tree, 0)
    }

    /// Searches a root, the sandboxes around it, and for a database beside the scratch that it lies in. A root
    /// may be given below the logs and the database that speak of it.
    pub fn root(&self, root: &Path) -> Findings {
        let mut found = if self.is_scratch(root) {
            Findings::default()
        } else {
            self.tree(root, SearchScope::Root)
        };
        for sandbox in Place::of(root)
            .sandboxes
            .iter()
            .filter(|sandbox| sandbox.path != root)
        {
            found = found.merge(self.tree(&sandbox.path, SearchScope::OneFolder));
        }
        for local_dir in root
            .ancestors()
            .filter(|dir| kind_of_dir(dir).is_some())
            .filter_map(Path::parent)
        {
            let beside = SHUFFLE_DB_NAMES.map(|name| local_dir.join(name));
            found.databases.extend(
                beside
                    .into_iter()
                    .filter(|database| self.host.stat(database, Links::Follow).is_ok()),
            );
        }
        found
    }

    fn folder(&self, dir: &Path, tree: SearchScope, depth: usize) -> Findings {
        self.pulse.beat(0);
        let (mut found, mut subfolders) = (Findings::default(), Vec::new());
        let listed = self.list(
            dir,
            &mut |name, file_type| match (name.as_bytes(), file_type) {
                (bytes, FileType::RegularFile) if is_log(bytes) => found.logs.push(dir.join(name)),
                (bytes, FileType::Directory) if is_shuffle_db(bytes) => {
                    found.databases.push(dir.join(name))
                }
                (bytes, FileType::Directory) if is_database(bytes) => {}
                // Thousands of these can lie side by side, and each would be refused by its path.
                (bytes, FileType::Directory)
                    if Kind::of_name(bytes).is_some() && !self.mounts.has_point_named(name) => {}
                (_, FileType::Directory) => subfolders.push(dir.join(name)),
                _ => {}
            },
        );
        if let Some(error) = listed.err().filter(|error| !is_gone(error)) {
            found
                .gaps
                .push(gap(self.host, dir, unread_folder(dir, tree), cause(error)));
        }
        if subfolders
            .iter()
            .any(|path| is_standalone_id(name_of(path)))
        {
            found.work_dirs.push(dir.into());
        }
        let search = |path: &PathBuf| {
            if self.is_worth_entering(path, tree, depth + 1) {
                self.folder(path, tree, depth + 1)
            } else {
                Findings::default()
            }
        };
        found.merge(match &subfolders[..] {
            [only] => search(only),
            _ => (subfolders.par_iter().map(search)).reduce(Findings::default, Findings::merge),
        })
    }

    fn list(&self, dir: &Path, each: &mut dyn FnMut(&OsStr, FileType)) -> std::io::Result<()> {
        let Some(names) = self.listings.and_then(|listings| listings.names_in(dir)) else {
            return self.host.list(dir, each);
        };
        names.for_each(|(name, file_type)| each(name, file_type));
        Ok(())
    }

    fn is_worth_entering(&self, dir: &Path, tree: SearchScope, depth: usize) -> bool {
        let is_searchable = self
            .mounts
            .at(dir)
            .is_none_or(|mount| mount.is_searchable());
        if self.pulse.stopped() || !is_searchable || self.is_scratch(dir) {
            return false;
        }
        match tree {
            SearchScope::Root => depth < SEARCH_DEPTH,
            SearchScope::Named => depth < NAMED_DEPTH,
            SearchScope::DaemonLogs => depth < DAEMON_LOG_DEPTH,
            // Below a run, only `containers/<id>` has logs of its own.
            SearchScope::MesosSandboxes => {
                let is_containers = |dir: &Path| name_of(dir) == b"containers";
                let is_nested = is_containers(dir) || dir.parent().is_some_and(is_containers);
                depth <= MESOS_RUN_DEPTH || is_nested && depth < SEARCH_DEPTH
            }
            SearchScope::OneFolder => false,
        }
    }

    /// Whether `dir` has a scratch directory's name and is no mount point. One such as Kubernetes'
    /// `/var/data/spark-<uuid>` only looks like scratch.
    fn is_scratch(&self, dir: &Path) -> bool {
        Kind::of_name(name_of(dir)).is_some() && self.mounts.at(dir).is_none()
    }
}

fn name_of(path: &Path) -> &[u8] {
    path.file_name().unwrap_or_default().as_bytes()
}

/// The kind of gap that `dir` leaves if it cannot be listed.
fn unread_folder(dir: &Path, tree: SearchScope) -> Unread {
    let is_an_applications = Place::of(dir).app_id.is_some();
    match tree {
        SearchScope::Named => Unread::Named,
        _ if is_an_applications => Unread::Managers,
        SearchScope::DaemonLogs | SearchScope::MesosSandboxes => Unread::Daemons,
        _ if leads_to_sandboxes(dir) => Unread::Managers,
        SearchScope::Root | SearchScope::OneFolder => Unread::OtherFolder,
    }
}
