//! Lists the scratch directories in some folders, and looks into the top of each `spark-*`.

use crate::fs::{Links, Pulse};
use crate::host::Host;
use crate::model::{
    Contents, Entry, NeighbourDir, Neighbours, SparkDirSummary, is_dated_before_birth,
};
use crate::spark::block::{Block, FileKind};
use crate::spark::kinds::Kind;
use crate::spark::layout::Place;
use rayon::prelude::*;
use rustix::fs::FileType;
use std::collections::{BTreeMap, HashSet};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Makes neighbours of the entries that need no second look. That leaves out a `spark-*`, unless a walk has
/// found it empty.
pub fn of_entries(entries: &[Entry]) -> Vec<NeighbourDir> {
    let describe = |(index, entry): (usize, &Entry)| {
        let kind = Kind::of_name(entry.name().as_bytes())?;
        let has_children = entries
            .get(index + 1)
            .is_some_and(|next| next.parent == Some(index));
        let is_empty =
            |contents: &Contents| contents.directories == 1 && contents.total().files == 0;
        if kind == Kind::Spark && (has_children || !entry.contents.as_deref().is_some_and(is_empty))
        {
            return None;
        }
        Some(NeighbourDir {
            kind,
            top: (kind == Kind::Spark).then(SparkDirSummary::default),
            ..NeighbourDir::of(entry)
        })
    };
    entries.iter().enumerate().filter_map(describe).collect()
}

/// Looks at the scratch directories in `folders`, except those that are `known` already.
/// What cannot be read is left out, and the caller's audit of `host` says so.
pub fn read<'a>(
    host: &dyn Host,
    folders: impl Iterator<Item = &'a PathBuf>,
    mut known: Vec<NeighbourDir>,
    pulse: &Pulse,
) -> Neighbours {
    let mut distinct = BTreeMap::new();
    for folder in folders {
        pulse.beat(0);
        if let Ok(stat) = host.stat(folder, Links::Follow) {
            distinct.entry(stat.id).or_insert(folder);
        }
    }
    known.retain(|dir| distinct.contains_key(&dir.within));
    let is_known =
        HashSet::<_>::from_iter(known.iter().map(|dir| (dir.within, dir.name.as_bytes())));
    let seen = distinct.into_par_iter().flat_map(|(within, folder)| {
        let paths = host
            .children(folder, |name, _| {
                !is_known.contains(&(within, name)) && Kind::of_name(name).is_some()
            })
            .unwrap_or_default();
        paths.into_par_iter().filter_map(move |path| {
            pulse.beat(0);
            let name = path.file_name()?.to_str()?;
            let (kind, stat) = (
                Kind::of_name(name.as_bytes())?,
                host.stat(&path, Links::Refuse).ok()?,
            );
            let neighbour = NeighbourDir {
                name: name.into(),
                kind,
                id: stat.id,
                within,
                enclosure: Place::of(&path).enclosure().map(Into::into),
                uid: stat.uid,
                birth: stat.birth,
                ctime: stat.ctime,
                is_restored: is_dated_before_birth(stat.birth, stat.mtime),
                is_private: stat.mode & 0o077 == 0,
                top: if kind == Kind::Spark && stat.is_dir() {
                    top(host, &path).ok()
                } else {
                    None
                },
            };
            Some((stat.file_type(), neighbour))
        })
    });
    let seen: Vec<_> = seen.collect();
    let mut neighbours = Neighbours {
        dirs: known,
        ..Neighbours::default()
    };
    for (file_type, neighbour) in seen {
        match file_type {
            FileType::Directory => neighbours.dirs.push(neighbour),
            FileType::Symlink => drop(neighbours.links.insert(neighbour.name)),
            _ => {}
        }
    }
    neighbours.dirs.sort_by_key(|dir| dir.birth);
    neighbours
}

/// Sums up the names directly in a `spark-*`.
fn top(host: &dyn Host, dir: &Path) -> io::Result<SparkDirSummary> {
    let (mut top, mut user_files) = (SparkDirSummary::default(), Vec::new());
    host.list(dir, &mut |name, file_type| {
        let bytes = name.as_bytes();
        top.names += 1;
        if file_type == FileType::Directory {
            let folder = FileKind::of_folder(bytes);
            top.has_executor_dir |= Kind::of_name(bytes) == Some(Kind::Executor);
            top.has_job_files |= matches!(folder, Some(FileKind::UserFiles | FileKind::Pyspark));
            if folder == Some(FileKind::UserFiles) {
                user_files.push(dir.join(name));
            }
        } else {
            top.has_job_files |= Block::parse(bytes).kind == FileKind::FetchLock;
        }
    })?;
    let birth = |path: &PathBuf| host.stat(path, Links::Refuse).ok()?.birth;
    top.user_files = user_files.iter().map(birth).collect();
    Ok(top)
}
