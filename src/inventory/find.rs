//! Finds the scratch directories and leftovers under one root, on the current rayon pool.

use super::describe::{describe, kind_on_disk};
use super::entries::Inventory;
use super::exclude::Exclude;
use super::folder::{Names, SearchNode};
use super::roots::{filesystem_of, resolve_root};
use super::small::{self, SmallDir};
use super::walker::Walker;
use crate::fs::stuck::watched;
use crate::fs::{Dir, Links, Mount, Mounts, Pulse, Stat, lock, now, rights};
use crate::host::{Host, Linux, attributes, is_gone};
use crate::model::{Entry, Time, Volume, byte_order};
use crate::spark::block::FileKind;
use crate::spark::kinds::{Contains, Kind, kind_of_file};
use crate::spark::layout::SEARCH_DEPTH;
use crate::spark::names::{is_database, last_name};
use rayon::prelude::*;
use rustix::fs::FileType;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// The most folders in one rayon task, so that no thread is left with a long tail while the others wait.
const MOST_PER_TASK: usize = 64;

/// Finds the entries under the root `given`. With a `walker`, small directories are walked as they are found.
pub fn search(
    given: &Path,
    exclude: &Exclude,
    walker: Option<&Walker>,
    mounts: &Mounts,
    pulse: &Pulse,
) -> Inventory {
    let mut search = RootSearch {
        exclude: exclude.clone(),
        walker: walker.cloned(),
        mounts,
        pulse,
        began: now(),
        device: 0,
        found: Mutex::default(),
    };
    match watched(given, Links::Follow, || search.add_root(given)) {
        Ok(root) => search.below_root(root),
        Err(error) => {
            let path = std::path::absolute(given).unwrap_or(given.into());
            lock(&search.found).note_error(path, error);
        }
    }
    let found = search.found.into_inner();
    found.unwrap_or_else(PoisonError::into_inner)
}

struct RootSearch<'a> {
    exclude: Exclude,
    walker: Option<Walker>,
    mounts: &'a Mounts,
    pulse: &'a Pulse,
    began: Time,
    /// The device that the root is on.
    device: u64,
    found: Mutex<Inventory>,
}

/// What holds for everything below a directory.
#[derive(Clone, Copy, Default)]
struct Level<'a> {
    mount: Option<&'a Mount>,
    beyond_mount: bool,
    in_entry: bool,
    in_scratch: bool,
}

impl<'a> RootSearch<'a> {
    /// Records the root, and returns its real path.
    fn add_root(&mut self, given: &Path) -> io::Result<PathBuf> {
        let (root, device) = resolve_root(given, self.mounts)?;
        let (path, aliases) = (root.path.clone(), root.aliases.clone());
        self.exclude = std::mem::take(&mut self.exclude).with_aliases(aliases);
        if let Some(walker) = &mut self.walker {
            walker.exclude = self.exclude.clone();
        }
        lock(&self.found).roots.push(root);
        self.device = device;
        self.note_filesystem(device, &path);
        Ok(path)
    }

    fn below_root(&self, root: PathBuf) {
        if root.ancestors().any(|dir| self.exclude.matches(dir)) {
            lock(&self.found).excluded.push(root);
            return;
        }
        let level = Level {
            mount: self.mounts.holding(&root),
            ..Level::default()
        };
        self.directory(&SearchNode::root(&root), level);
    }

    /// Searches `dir`. Returns whether it is an entry that could be opened, which only a search with a walker
    /// tries.
    fn directory(&self, dir: &SearchNode, mut level: Level<'a>) -> bool {
        self.pulse.beat(1);
        if self.pulse.stopped() {
            return false;
        }
        if self.exclude.matches(dir.path) {
            lock(&self.found).excluded.push(dir.path.into());
            return false;
        }
        let name = last_name(dir.path);
        let may_be_a_mount = self.mounts.has_point_named(OsStr::from_bytes(name));
        let mount = may_be_a_mount.then(|| self.mounts.at(dir.path)).flatten();
        if let Some(mount) = mount.filter(|_| dir.depth > 0) {
            let hangs = || watched(dir.path, Links::Follow, || Ok(())).is_err();
            if level.in_scratch || !mount.is_searchable() || hangs() {
                return false;
            }
            level = Level {
                mount: Some(mount),
                beyond_mount: true,
                ..Level::default()
            };
        }
        if is_database(name)
            || level.in_scratch && FileKind::of_folder(name) == Some(FileKind::StateStore)
        {
            return false;
        }
        let is_listed = |kind: &Kind| !(level.in_entry && kind.is_unlisted_when_nested());
        // A mount point such as Kubernetes' `/var/data/spark-<uuid>` only looks like scratch.
        let kind = kind_on_disk(&Linux, dir.path).filter(|_| mount.is_none());
        match kind.filter(is_listed) {
            Some(kind) => self.entry(dir, kind, level),
            None => {
                self.below(dir, self.list(dir, level), level);
                false
            }
        }
    }

    /// Adds `dir`, and the entries in it. Returns whether a walker has opened it.
    fn entry(&self, dir: &SearchNode, kind: Kind, level: Level<'a>) -> bool {
        let inside = Level {
            in_entry: true,
            in_scratch: level.in_scratch || !kind.is_leftover(),
            ..level
        };
        // A cache holds what jobs have shipped, whatever that looks like.
        let is_searched = kind.contains() != Contains::HashedBlocks && kind != Kind::YarnFilecache;
        let opened = self.open_and_visit(dir, kind, level, is_searched);
        let was_opened = opened.is_some();
        let entry = match opened {
            Some((mut entry, Some(visit))) => {
                if is_searched {
                    self.remember(dir, inside, &visit.folders, &visit.logs);
                }
                let names = Names {
                    dirs: visit.folders,
                    ..Names::default()
                };
                let are_all_entries = self.below(dir, names, inside);
                entry.contents = visit.contents.filter(|_| are_all_entries);
                self.add(entry);
                return true;
            }
            Some((entry, None)) => Some(entry),
            None => self
                .describe(dir, None, kind, level)
                .unwrap_or_else(|error| {
                    self.report(dir.path.into(), error);
                    None
                }),
        };
        let names = if is_searched {
            self.list(dir, inside)
        } else {
            Names::default()
        };
        if let Some(mut entry) = entry {
            entry.was_empty = names.is_known_to_be_empty
                && entry.volume == Volume::Disk
                && entry.ctime.is_a_tick_before(self.began);
            self.add(entry);
        }
        self.below(dir, names, inside);
        was_opened
    }

    /// Describes `dir` through one descriptor, and walks it too if it is small. Returns `None` if there is no
    /// walker, or if anything fails. Describing it by its path then reports the cause.
    fn open_and_visit(
        &self,
        dir: &SearchNode,
        kind: Kind,
        level: Level,
        is_searched: bool,
    ) -> Option<(Entry, Option<SmallDir>)> {
        let is_on_a_disk = level
            .mount
            .is_some_and(|mount| mount.volume() == Volume::Disk);
        let walker = self
            .walker
            .as_ref()
            .filter(|_| is_on_a_disk && dir.depth < SEARCH_DEPTH)?;
        let visit = || {
            let opened = dir.open()?;
            let Some(entry) = self.describe(dir, Some(&opened), kind, level)? else {
                return Ok(None);
            };
            // A cache's size does not show at its top.
            let may_be_small = kind != Kind::YarnFilecache;
            let mut slot = Some(opened);
            let visit = may_be_small
                .then(|| small::visit(walker, &entry, &mut slot, is_searched, self.pulse))
                .flatten();
            if let Some(opened) = slot.filter(|_| {
                visit
                    .as_ref()
                    .is_some_and(|visit| !visit.folders.is_empty())
            }) {
                dir.hold_open(opened);
            }
            Ok(Some((entry, visit)))
        };
        watched(dir.path, Links::Refuse, visit).ok()?
    }

    /// Lists `dir`, unless it is at the depth limit.
    fn list(&self, dir: &SearchNode, level: Level) -> Names {
        if dir.depth == SEARCH_DEPTH {
            return Names::default();
        }
        let is_wanted_file = |name: &[u8]| !level.in_entry && kind_of_file(name).is_some();
        let (names, error) = dir.list(is_wanted_file, self.pulse);
        if names.is_whole {
            self.remember(dir, level, &names.dirs, &names.logs);
        }
        // What is wrong inside an entry is reported if and when it is walked.
        if let Some(error) = error.filter(|_| !level.in_entry) {
            self.report(dir.path.into(), error);
        }
        names
    }

    /// Keeps what the search for logs needs of a folder that was read to its end.
    fn remember(&self, dir: &SearchNode, level: Level, folders: &[PathBuf], logs: &[OsString]) {
        if self.walker.is_none() || level.in_scratch {
            return;
        }
        let may_hold_logs = |name: &&OsStr| {
            Kind::of_name(name.as_bytes()).is_none() || self.mounts.has_point_named(name)
        };
        let folders = folders
            .iter()
            .map(|path| OsStr::from_bytes(last_name(path)))
            .filter(may_hold_logs);
        let folders = folders.map(|name| (name.into(), FileType::Directory));
        let names = folders
            .chain(
                logs.iter()
                    .map(|name| (name.clone(), FileType::RegularFile)),
            )
            .collect();
        lock(&self.found).listings.insert(dir.path, names);
    }

    /// Searches what `names` lists. Returns whether every folder in it is an entry that could be opened.
    fn below(&self, dir: &SearchNode, mut names: Names, level: Level<'a>) -> bool {
        // The entries then lie in memory in the order in which every later step goes through them.
        names.dirs.sort_unstable_by(|a, b| byte_order(a, b));
        if names.dirs.len() > MOST_PER_TASK {
            lock(&self.found).entries.reserve(names.dirs.len());
        }
        for link in &names.links {
            lock(&self.found).note_link(link);
        }
        for file in &names.files {
            self.file(&dir.child(file), level);
        }
        // Handing a lone child to the pool would cost more than it could gain.
        match &names.dirs[..] {
            [] => true,
            [only] => self.directory(&dir.child(only), level),
            _ => (names.dirs.into_par_iter().with_max_len(MOST_PER_TASK))
                .map(|path| self.directory(&dir.child(&path), level))
                .reduce(|| true, |left, right| left && right),
        }
    }

    fn file(&self, file: &SearchNode, level: Level) {
        let is_in_a_tmpdir =
            file.depth == 1 || file.path.parent().is_some_and(|dir| dir.ends_with("tmp"));
        let kind = kind_of_file(last_name(file.path))
            .filter(|kind| *kind != Kind::NativeLib || is_in_a_tmpdir);
        let Some(kind) = kind.filter(|_| !self.exclude.matches(file.path)) else {
            return;
        };
        match self.describe(file, None, kind, level) {
            Ok(Some(entry)) => self.add(entry),
            Ok(None) => {}
            Err(error) => self.report(file.path.into(), error),
        }
    }

    /// Makes the entry for `found`. `opened` is its descriptor, if it is open.
    fn describe(
        &self,
        found: &SearchNode,
        opened: Option<&Dir>,
        kind: Kind,
        level: Level,
    ) -> io::Result<Option<Entry>> {
        let volume = level.mount.map_or(Volume::Unrecognised, Mount::volume);
        let folder = found.parent(level.mount.map_or("", |mount| &mount.fs_type))?;
        let stat_of = |path: &Path| found.stat_of(path);
        let attribute = |name| match opened {
            Some(dir) => attributes::value_of(dir, name),
            None => Linux.attribute(found.path, name),
        };
        let Some(mut entry) = describe(attribute, stat_of, found.path, kind, volume, folder)?
        else {
            return Ok(None);
        };
        entry.is_beyond_our_rights = !rights::may_remove(found.path);
        if level.beyond_mount {
            entry.beyond_mount = level.mount.map(|mount| mount.point.clone());
        } else if entry.id.dev != self.device {
            entry.beyond_mount = found.device_boundary()?.map(Into::into);
        }
        Ok(Some(entry))
    }

    fn add(&self, mut entry: Entry) {
        let mut found = lock(&self.found);
        if !found.filesystems.contains_key(&entry.id.dev) {
            drop(found);
            self.note_filesystem(entry.id.dev, entry.path.parent().unwrap_or(&entry.path));
            found = lock(&self.found);
        }
        // The thousands of directories in one folder have one place.
        if let Some(last) = found
            .entries
            .last()
            .filter(|last| last.place == entry.place)
        {
            entry.place = last.place.clone();
        }
        found.entries.push(entry);
    }

    /// Records the filesystem that `path` is on. Asking the disk may hang, so no lock is held meanwhile.
    fn note_filesystem(&self, device: u64, path: &Path) {
        let filesystem = filesystem_of(path, self.mounts);
        let mut found = lock(&self.found);
        found.filesystems.entry(device).or_insert(filesystem);
    }

    fn report(&self, path: PathBuf, error: io::Error) {
        // `lost+found` is root's on every ext4 disk, and what vanished or was swapped is no error.
        if is_gone(&error) || path.ends_with("lost+found") {
            return;
        }
        let is_anothers = || Stat::of_target(&path).is_ok_and(|stat| rights::is_anothers(stat.uid));
        let is_closed = error.kind() == io::ErrorKind::PermissionDenied && is_anothers();
        let mut found = lock(&self.found);
        let is_a_root = found.roots.iter().any(|root| root.path == path);
        if is_closed && !is_a_root {
            found.closed.insert(path.clone());
        }
        found.note_error(path, error);
    }
}
