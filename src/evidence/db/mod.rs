//! The shuffle service's recovery database, LevelDB or RocksDB, read in place. Nothing here writes or locks,
//! and anything unexpected is an error rather than a guess.
//!
//! The `manifest` names the files in use. Each `table`, and the `records` of each write-ahead log, are played
//! into a `store`, whose keys and values are the registered executors.

mod bytes;
mod manifest;
mod records;
mod store;
mod table;

use super::gaps::gap;
use crate::fs::stuck::is_stuck;
use crate::fs::{Links, Pulse, cause};
use crate::host::{FileReader, Host};
use crate::model::{Author, Gap, Registration, Source, Unread};
use crate::spark::ids::DirName;
use crate::spark::log_line::last_name;
use crate::spark::names::{SHUFFLE_DB_NAMES, digits, is_shuffle_db};
use anyhow::{Context, Result, anyhow, bail, ensure};
use manifest::Manifest;
use serde::Deserialize;
use std::collections::{BTreeMap, HashSet};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use store::{SIZE_LIMIT, Store};

/// How often a read is tried. A compaction can move files while they are read, and a record can be half
/// written.
const ATTEMPTS: usize = 5;
const LONGEST_NAME: usize = 255;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ExecutorKey {
    app_id: String,
    exec_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ExecutorInfo {
    local_dirs: Vec<String>,
    sub_dirs_per_local_dir: u32,
}

/// What was read from all the databases.
#[derive(Default)]
pub struct DatabaseContents {
    /// The registrations that name a wanted directory.
    pub registrations: Vec<Registration>,
    /// Each database that was read, with how many executors it lists.
    pub read: Vec<(PathBuf, usize)>,
    pub gaps: Vec<Gap>,
}

/// The databases in a local directory, or in or on the way to YARN's `nm-aux-services/<service>`.
/// It fails only if one of those folders hangs.
pub fn find_in(host: &dyn Host, dir: &Path) -> io::Result<Vec<PathBuf>> {
    let services = if dir.ends_with("nm-aux-services") {
        dir.into()
    } else {
        dir.join("nm-aux-services")
    };
    let below = match host.children(&services, |_, _| true) {
        Err(error) if is_stuck(&error) => return Err(error),
        listed => listed.unwrap_or_default(),
    };
    let mut databases = Vec::new();
    for folder in below.into_iter().chain([dir.into()]) {
        for path in SHUFFLE_DB_NAMES.map(|name| folder.join(name)) {
            match host.stat(&path, Links::Follow) {
                Ok(_) => databases.push(path),
                Err(error) if is_stuck(&error) => return Err(error),
                Err(_) => {}
            }
        }
    }
    Ok(databases)
}

/// The databases that a path from the operator stands for. One that holds no database is returned as it is,
/// so that it is reported.
fn find_named(host: &dyn Host, given: &Path) -> Vec<PathBuf> {
    let path = std::path::absolute(given).unwrap_or(given.into());
    let is_database = path
        .file_name()
        .is_some_and(|name| is_shuffle_db(name.as_bytes()));
    let inside = if is_database {
        Vec::new()
    } else {
        find_in(host, &path).unwrap_or_default()
    };
    if inside.is_empty() {
        vec![path]
    } else {
        inside
    }
}

/// Reads the databases that were `found` and those that the operator `named`. One that cannot be read becomes
/// a gap.
pub fn read_all(
    host: &dyn Host,
    found: impl Iterator<Item = PathBuf>,
    named: &[PathBuf],
    wanted: &HashSet<DirName>,
    pulse: &Pulse,
) -> DatabaseContents {
    let named = named
        .iter()
        .flat_map(|given| find_named(host, given))
        .map(|path| (path, Unread::Named));
    let databases: BTreeMap<_, _> = found
        .map(|path| (path, Unread::Database))
        .chain(named)
        .collect();
    let mut contents = DatabaseContents::default();
    for (path, unread) in databases {
        pulse.beat(0);
        let (executors, author) = match read_with_retries(host, &path) {
            Ok((executors, _)) if unread == Unread::Named => (executors, Author::Operator),
            Ok(read) => read,
            Err(error) => {
                contents.gaps.push(gap(
                    host,
                    &path,
                    unread,
                    format!("cannot read the shuffle database: {error:#}"),
                ));
                continue;
            }
        };
        let source = Source {
            path: path.as_path().into(),
            line: None,
            author,
        };
        contents.read.push((path, executors.len()));
        for (key, value) in executors {
            let block_dirs: Arc<[DirName]> = value
                .local_dirs
                .iter()
                .map(|dir| last_name(dir).into())
                .collect();
            if block_dirs.iter().any(|name| wanted.contains(name)) {
                contents.registrations.push(Registration {
                    source: source.clone(),
                    app_id: key.app_id.as_str().into(),
                    executor_id: key.exec_id,
                    block_dirs,
                    sub_dirs: value.sub_dirs_per_local_dir,
                });
            }
        }
    }
    contents
}

fn read_with_retries(
    host: &dyn Host,
    dir: &Path,
) -> Result<(Vec<(ExecutorKey, ExecutorInfo)>, Author)> {
    let real = host.real_path(dir).map_err(|error| anyhow!(cause(error)))?;
    let is_secret = |path: &Path| {
        path.file_name()
            .is_some_and(|name| name.as_bytes().starts_with(b"sparkShuffleRecovery"))
    };
    ensure!(
        !is_secret(dir) && !is_secret(&real),
        "it holds applications' secrets and is never read; name registeredExecutors.ldb or .rdb"
    );
    let mut result = read(host, dir);
    for _ in 1..ATTEMPTS {
        if result.is_ok() {
            break;
        }
        host.pause(Duration::from_millis(20));
        result = read(host, dir);
    }
    let executors = result?;
    let (folder, current) = (
        host.stat(dir, Links::Follow)?,
        host.stat(&dir.join("CURRENT"), Links::Follow)?,
    );
    let author = Author::File {
        owner: current.uid,
        folder_owner: folder.uid,
        is_world_writable: (folder.mode | current.mode) & 0o002 != 0,
        has_other_names: current.links > 1,
    };
    Ok((executors, author))
}

fn read_file(host: &dyn Host, dir: &Path, name: &str) -> Result<Vec<u8>> {
    let failed = |error| anyhow!("{name}: {}", cause(error));
    let (file, stat) = host.open(&dir.join(name), Links::Refuse).map_err(failed)?;
    ensure!(
        stat.size <= SIZE_LIMIT as u64,
        "{name}: larger than the limit of 256 MiB"
    );
    stat.refuse_if_sparse().map_err(failed)?;
    let mut bytes = Vec::with_capacity(stat.size as usize);
    FileReader::new(&*file)
        .take(stat.size)
        .read_to_end(&mut bytes)
        .map_err(failed)?;
    Ok(bytes)
}

fn read_manifest(host: &dyn Host, dir: &Path) -> Result<Manifest> {
    let current = read_file(host, dir, "CURRENT")?;
    let current = String::from_utf8_lossy(&current[..current.len().min(LONGEST_NAME)]);
    let name = current.trim_end();
    ensure!(
        name.strip_prefix("MANIFEST-")
            .is_some_and(|number| digits(number.as_bytes())),
        "CURRENT names no manifest"
    );
    Manifest::parse(&read_file(host, dir, name)?).with_context(|| name.to_owned())
}

fn read(host: &dyn Host, dir: &Path) -> Result<Vec<(ExecutorKey, ExecutorInfo)>> {
    let manifest = read_manifest(host, dir)?;
    let mut store = Store::default();
    for (number, size) in &manifest.tables {
        let mut names = ["sst", "ldb"]
            .map(|end| format!("{number:06}.{end}"))
            .into_iter();
        let name = names
            .find(|name| host.exists(&dir.join(name)))
            .with_context(|| format!("table {number} is missing"))?;
        let bytes = read_file(host, dir, &name)?;
        ensure!(
            bytes.len() as u64 == *size,
            "{name}: not the size that the manifest gives"
        );
        table::read(&bytes, &mut store).context(name)?;
    }
    let log_number = |name: &[u8]| {
        str::from_utf8(name.strip_suffix(b".log")?)
            .ok()?
            .parse()
            .ok()
    };
    let logs = host.children(dir, |name, _| {
        log_number(name).is_some_and(|number| manifest.needs_log(number))
    })?;
    ensure!(!logs.is_empty(), "its write-ahead log is missing");
    for log in logs {
        let name = log
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        records::read_batches(&read_file(host, dir, &name)?, &mut store).context(name)?;
    }
    ensure!(
        read_manifest(host, dir)? == manifest,
        "it kept changing while it was read"
    );
    executors(store)
}

fn executors(store: Store) -> Result<Vec<(ExecutorKey, ExecutorInfo)>> {
    ensure!(
        !store.newest.is_empty(),
        "it is empty, without even a version"
    );
    let mut executors = Vec::new();
    for (key, value) in store
        .newest
        .into_iter()
        .filter_map(|(key, (_, value))| Some((key, value?)))
    {
        // No error may quote a key or a value, in case this is some other database.
        let unrecognised = |_| anyhow!("a record is not in Spark's format");
        if let Some(id) = key.strip_prefix(b"AppExecShuffleInfo;") {
            executors.push((
                serde_json::from_slice(id).map_err(unrecognised)?,
                serde_json::from_slice(&value).map_err(unrecognised)?,
            ));
        } else if key != b"StoreVersion" {
            bail!("it is not a list of registered executors");
        } else if serde_json::from_slice::<serde_json::Value>(&value).map_err(unrecognised)?["major"]
            != 1
        {
            bail!("its version is not 1");
        }
    }
    Ok(executors)
}

#[cfg(test)]
mod tests;
