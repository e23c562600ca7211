//! Finds the scratch directories and leftovers under one root.

use super::describe::{describe, kind_on_disk};
use super::exclude::{Alias, Exclude};
use super::listing::{Filesystem, Inventory, Root};
use crate::fs::stuck::watched;
use crate::fs::{Links, Mount, Mounts, Pulse, Space, Stat, cause, during, rights};
use crate::host::{Linux, is_gone};
use crate::model::{Problem, Volume};
use crate::spark::block::FileKind;
use crate::spark::kinds::{Contains, Kind, kind_of_dir, kind_of_file};
use crate::spark::layout::SEARCH_DEPTH;
use crate::spark::names::is_database;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

pub fn search(given: &Path, exclude: &Exclude, mounts: &Mounts, pulse: &Pulse) -> Inventory {
    let mut search = Search {
        exclude: exclude.clone(),
        mounts,
        found: Inventory::default(),
    };
    if let Err(error) = watched(given, Links::Follow, || search.root(given, pulse)) {
        search.found.problems.push(Problem::new(
            std::path::absolute(given).unwrap_or(given.into()),
            cause(error),
        ));
    }
    search.found
}

struct Search<'a> {
    exclude: Exclude,
    mounts: &'a Mounts,
    found: Inventory,
}

/// What holds for everything below a directory.
#[derive(Clone, Copy, Default)]
struct Level<'a> {
    mount: Option<&'a Mount>,
    beyond_mount: bool,
    in_entry: bool,
    in_scratch: bool,
}

impl<'a> Search<'a> {
    fn root(&mut self, given: &Path, pulse: &Pulse) -> io::Result<()> {
        let path = canonical(given)?;
        let stat = Stat::of_target(&path)?;
        if !stat.is_dir() {
            return Err(rustix::io::Errno::NOTDIR.into());
        }
        let anchor = path
            .parent()
            .filter(|_| self.kind_at(&path).is_some())
            .unwrap_or(&path);
        let anchor = (anchor.to_owned(), Stat::of_target(anchor)?.id);
        let spellings = [std::path::absolute(given)?, given.into()];
        let aliases = spellings.map(|spelled| Alias {
            real: path.clone(),
            spelled,
        });
        self.exclude = std::mem::take(&mut self.exclude).with_aliases(aliases.clone());
        self.found.roots.push(Root {
            path: path.clone(),
            anchor,
            aliases: aliases.into(),
        });
        self.note_filesystem(stat.id.dev, &path);
        if !path.ancestors().any(|dir| self.exclude.matches(dir)) {
            self.walk(&path, pulse);
        }
        Ok(())
    }

    fn walk(&mut self, root: &Path, pulse: &Pulse) {
        let mut levels = vec![Level {
            mount: self.mounts.holding(root),
            ..Level::default()
        }];
        let mut entries = WalkDir::new(root)
            .max_depth(SEARCH_DEPTH)
            .max_open(4)
            .into_iter();
        while !pulse.stopped() {
            // A disk that is mounted below the root must not take the root with it if it hangs.
            let other_disk = levels
                .last()
                .filter(|level| level.beyond_mount)
                .and_then(|level| level.mount);
            let next = match other_disk {
                Some(mount) => during(&mount.point, Links::Follow, || entries.next()),
                None => entries.next(),
            };
            let Some(entry) = next else { break };
            pulse.beat(1);
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    levels.truncate(error.depth() + 2);
                    // What is wrong inside an entry is reported if and when it is walked.
                    if !levels.last().is_some_and(|level| level.in_entry) {
                        let path = error.path().unwrap_or(root).to_owned();
                        self.report(
                            path,
                            error.into_io_error().unwrap_or(io::ErrorKind::Other.into()),
                        );
                    }
                    continue;
                }
            };
            levels.truncate(entry.depth() + 1);
            let above = levels[levels.len() - 1];
            let is_excluded = self.exclude.matches(entry.path());
            if entry.file_type().is_dir() {
                let level = if is_excluded {
                    None
                } else {
                    self.directory(entry.path(), entry.depth(), above)
                };
                match level {
                    Some(level) => levels.push(level),
                    None => entries.skip_current_dir(),
                }
            } else if entry.file_type().is_file() && !above.in_entry && !is_excluded {
                self.file(entry.path(), entry.depth(), above);
            } else if entry.file_type().is_symlink() {
                self.found.note_link(entry.path());
            }
        }
    }

    /// Returns `None` if there is nothing more to find below it.
    fn directory(&mut self, path: &Path, depth: usize, mut level: Level<'a>) -> Option<Level<'a>> {
        if depth > 0
            && let Some(mount) = self.mounts.at(path)
        {
            if level.in_scratch || !mount.is_searchable() {
                return None;
            }
            watched(path, Links::Follow, || Ok(())).ok()?;
            level = Level {
                mount: Some(mount),
                beyond_mount: true,
                ..Level::default()
            };
        }
        let name = path.file_name().unwrap_or_default().as_bytes();
        if is_database(name)
            || level.in_scratch && FileKind::of_folder(name) == Some(FileKind::StateStore)
        {
            return None;
        }
        let Some(kind) = self.kind_at(path) else {
            return Some(level);
        };
        if level.in_entry && kind.counts_as_its_holders() {
            return Some(level);
        }
        self.add(path, kind, level);
        let level = Level {
            in_entry: true,
            in_scratch: level.in_scratch || !kind.is_leftover(),
            ..level
        };
        // A cache holds what jobs have shipped, whatever that looks like.
        if kind.contains() == Contains::HashedBlocks || kind == Kind::YarnFilecache {
            None
        } else {
            Some(level)
        }
    }

    /// A mount point such as Kubernetes' `/var/data/spark-<uuid>` only looks like scratch.
    fn kind_at(&self, path: &Path) -> Option<Kind> {
        kind_on_disk(&Linux, path).filter(|_| self.mounts.at(path).is_none())
    }

    fn file(&mut self, path: &Path, depth: usize, level: Level) {
        let is_in_a_tmpdir = depth == 1 || path.parent().is_some_and(|dir| dir.ends_with("tmp"));
        match kind_of_file(path.file_name().unwrap_or_default().as_bytes()) {
            Some(Kind::NativeLib) if !is_in_a_tmpdir => {}
            Some(kind) => self.add(path, kind, level),
            None => {}
        }
    }

    fn add(&mut self, path: &Path, kind: Kind, level: Level) {
        match describe(
            &Linux,
            path,
            kind,
            level.mount.map_or(Volume::Unrecognised, Mount::volume),
        ) {
            Ok(Some(mut entry)) => {
                if level.beyond_mount {
                    entry.beyond_mount = level.mount.map(|mount| mount.point.clone());
                }
                entry.is_beyond_our_rights = !rights::may_remove(path);
                self.note_filesystem(entry.id.dev, path.parent().unwrap_or(path));
                self.found.entries.push(entry);
            }
            Ok(None) => {}
            Err(error) => self.report(path.into(), error),
        }
    }

    fn note_filesystem(&mut self, device: u64, path: &Path) {
        self.found.filesystems.entry(device).or_insert_with(|| {
            // The path itself may be about to be deleted.
            let outermost = path
                .ancestors()
                .filter(|dir| self.mounts.at(dir).is_none() && kind_of_dir(dir).is_some())
                .last();
            let probe = outermost.and_then(Path::parent).unwrap_or(path);
            let mount_point = self
                .mounts
                .holding(path)
                .map_or(probe, |mount| &mount.point)
                .into();
            Filesystem {
                mount_point,
                probe: probe.into(),
                frees_at_once: self.mounts.holding(path).is_some_and(Mount::frees_at_once),
                space: Space::of(probe).unwrap_or_default(),
            }
        });
    }

    fn report(&mut self, path: PathBuf, error: io::Error) {
        // `lost+found` is root's on every ext4 disk, and what vanished or was swapped is no error.
        if is_gone(&error) || path.ends_with("lost+found") {
            return;
        }
        let is_a_root = self.found.roots.iter().any(|root| root.path == path);
        let is_anothers = || Stat::of_target(&path).is_ok_and(|stat| rights::is_anothers(stat.uid));
        if error.kind() == io::ErrorKind::PermissionDenied && !is_a_root && is_anothers() {
            self.found.closed.insert(path.clone());
        }
        self.found.problems.push(Problem::new(path, cause(error)));
    }
}

/// The operator's links are followed, but not one that a job may have planted under a name of its own.
fn canonical(given: &Path) -> io::Result<PathBuf> {
    let absolute = std::path::absolute(given)?;
    for dir in absolute
        .ancestors()
        .filter(|dir| kind_of_dir(dir).is_some())
    {
        if dir.components().collect::<PathBuf>().is_symlink() {
            return Err(io::Error::other(
                "a symbolic link with a scratch directory's name is not followed",
            ));
        }
    }
    absolute.canonicalize()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fs::Supervisor;
    use std::os::unix::fs::symlink;

    #[test]
    fn a_drained_disk_is_known_by_the_links_that_are_left_on_it() {
        let temporary = tempfile::tempdir().unwrap();
        let root = temporary.path().canonicalize().unwrap();
        let moved = "blockmgr-7000656f-3c1d-4b5e-8f2a-0123456789ab";
        for (disk, name) in [("drained", moved), ("other", "latest")] {
            std::fs::create_dir(root.join(disk)).unwrap();
            symlink("/elsewhere", root.join(disk).join(name)).unwrap();
        }
        let found = Inventory::list(
            std::slice::from_ref(&root),
            &Exclude::default(),
            &Supervisor::on_this_thread(),
        );
        assert_eq!(found.folders_with_links, [root.join("drained")].into());
    }
}
