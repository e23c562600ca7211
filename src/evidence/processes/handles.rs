//! What one process's open files, working directory and variables say about it.

use crate::fs::Links;
use crate::host::{Handle, Host, Process};
use crate::model::{DeletedOpen, FileId};
use crate::spark::ids::{AppId, SandboxKey, app_of_container};
use crate::spark::jvm::Role;
use crate::spark::layout::Place;
use crate::spark::log_file::is_log;
use crate::spark::names::{is_database, is_shuffle_db, is_uuid};
use std::collections::HashSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub fn file_name(path: &Path) -> &[u8] {
    path.file_name().unwrap_or_default().as_bytes()
}

fn folder_name(handle: &Handle) -> &[u8] {
    handle.path.parent().map_or(&[], file_name)
}

/// The recovery databases that a JVM has open.
pub fn open_databases(host: &dyn Host, process: &Process) -> Vec<PathBuf> {
    let files = process
        .files
        .iter()
        .filter(|file| process.is_jvm && is_shuffle_db(folder_name(file)));
    let databases = files.filter_map(|file| {
        let has_same_path_here = host
            .stat(&file.path, Links::Follow)
            .is_ok_and(|stat| Some(stat.id) == file.id());
        let database = file.path.parent()?;
        Some(if has_same_path_here {
            database.into()
        } else {
            process.reach(database)
        })
    });
    databases.collect()
}

/// The files that it has open and that have no name left.
pub fn deleted_open(process: &Process) -> impl Iterator<Item = (FileId, DeletedOpen)> {
    process.files.iter().filter_map(|file| {
        let stat = file.stat.filter(|stat| stat.is_file() && stat.links == 0)?;
        let deleted = DeletedOpen {
            bytes: stat.allocated,
            former_path: file.path.clone(),
            pid: process.id.pid,
            program: process.command.clone(),
        };
        Some((stat.id, deleted))
    })
}

/// The files that it writes its log to.
pub fn written_logs<'a>(host: &dyn Host, process: &'a Process) -> Vec<&'a Handle> {
    // The mode of a descriptor's link says how it was opened.
    let is_written = |file: &Handle| {
        host.stat(&process.via(file.link), Links::Refuse)
            .is_ok_and(|link| link.mode & 0o200 != 0)
    };
    let is_named_as_a_log =
        |file: &Handle| is_log(file_name(&file.path)) && !is_database(folder_name(file));
    let regular = process
        .files
        .iter()
        .filter(|file| file.stat.is_some_and(|stat| stat.is_file()));
    regular
        .filter(|file| file.is_output() || is_named_as_a_log(file) && is_written(file))
        .collect()
}

/// The handles that show where a process runs: its working directory and its output, and for a job's JVM every
/// open file. A log shipper's files do not count, nor those that a Worker writes for its executors.
pub fn homes(process: &Process) -> impl Iterator<Item = &Handle> {
    let runs_jobs = process.is_jvm && Role::of_command_line(&process.args).runs_jobs();
    process.cwd.iter().chain(
        process
            .files
            .iter()
            .filter(move |file| runs_jobs || file.is_output()),
    )
}

/// The sandboxes that it belongs to.
pub fn sandboxes(process: &Process) -> HashSet<SandboxKey> {
    let variables = ["MESOS_SANDBOX", "MESOS_DIRECTORY"]
        .into_iter()
        .filter_map(|name| process.variable(name));
    let paths = homes(process)
        .map(|home| home.path.as_path())
        .chain(variables.map(Path::new));
    let mut keys: HashSet<_> = paths
        .flat_map(|path| Place::of(path).sandboxes)
        .map(|sandbox| sandbox.key)
        .collect();
    let is_container =
        |name: &&str| is_uuid(name.as_bytes()) || app_of_container(name.as_bytes()).is_some();
    let groups = process.cgroup.split(['/', '\n']).filter(is_container);
    keys.extend(
        groups
            .chain(process.variable("CONTAINER_ID"))
            .map(SandboxKey::from),
    );
    if let (Some(app_id), Some(executor_id)) =
        (process.option("--app-id"), process.option("--executor-id"))
    {
        keys.insert(SandboxKey::of_standalone_executor(app_id, executor_id));
    }
    keys
}

/// The application that a JVM was started for.
pub fn app_of_jvm(jvm: &Process) -> Option<AppId> {
    jvm.option("--app-id")
        .map(Into::into)
        .or_else(|| app_of_container(jvm.variable("CONTAINER_ID")?.as_bytes()))
}

/// Whether CRaC may save this JVM to disk, and bring it back later as another process.
pub fn may_be_checkpointed(jvm: &Process) -> bool {
    let mut words = jvm.args.iter().chain(&jvm.environment);
    words.any(|word| word.contains("-XX:CRaCCheckpointTo") || word.contains("-XX:CRaCRestoreFrom"))
}
