//! Walks one entry and adds up what is in it. Totals are kept, never files.

use super::exclude::Exclude;
use super::memory::Memory;
use super::reread::Rereader;
use super::reserves::{Reserve, reserved_bytes};
use crate::fs::failures::Failures;
use crate::fs::supervise::stuck::watched;
use crate::fs::walk::{At, Item, Trail, Visitor, walk};
use crate::fs::{Dir, Links, Pulse, Stat, cause, rights};
use crate::model::{Contents, Dataset, Dated, Entry, FileId, Flaw, HardLink, Problem, Tally, Time};
use crate::spark::block::{Block, FileKind};
use crate::spark::kinds::{Contains, Inside, Kind};
use rayon::prelude::*;
use rustix::fd::AsFd;
use rustix::fs::CWD;
use rustix::io::Errno;
use rustix::path::Arg;
use std::collections::HashSet;
use std::ffi::CStr;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

/// A folder that is being read, with the kind that a folder above gives to all its files.
pub(super) type Here<'a> = At<'a, Option<FileKind>>;

/// Walks entries. Its fields are what every walk of one run looks out for.
#[derive(Clone, Debug, Default)]
pub struct Walker {
    pub now: Time,
    /// Private files that changed later are too young to trim.
    pub trim_before: Time,
    pub exclude: Exclude,
    pub by_dataset: bool,
    /// Entries, which are walked each on its own.
    pub listed: Arc<HashSet<FileId>>,
    /// Inodes that processes hold, sorted.
    pub held: Vec<FileId>,
    pub memory: Option<Arc<Memory>>,
}

/// An entry's index, what is in it, and what went wrong there.
type Measured = (usize, Box<Contents>, Option<Box<Problem>>);

impl Walker {
    pub(super) fn all(&self, entries: &[Entry], indices: &[usize], pulse: &Pulse) -> Vec<Measured> {
        // Any entry may be a large one, but among thousands a task for each costs more than it evens out.
        let per_task = 1 + indices.len() / 1024;
        let measured = indices.par_iter().with_max_len(per_task).map(|index| {
            let entry = &entries[*index];
            let (contents, problem) = self.target(entry, entry.was_empty, pulse);
            pulse.tree_done();
            (*index, contents.into(), problem.map(Box::new))
        });
        measured.collect()
    }

    /// Walks one entry again, on the current rayon pool. Its hard links are not in the tallies.
    pub fn again(&self, entry: &Entry, pulse: &Pulse) -> Contents {
        self.target(entry, false, pulse).0
    }

    fn target(
        &self,
        target: &Entry,
        may_be_empty: bool,
        pulse: &Pulse,
    ) -> (Contents, Option<Problem>) {
        let on_device = |dev| self.held.partition_point(|id| id.dev < dev);
        let held = &self.held[on_device(target.id.dev)..on_device(target.id.dev.saturating_add(1))];
        let measurer = Measurer {
            walker: self,
            target,
            held,
            contains: target.kind.contains(),
            top_name: target.name.as_bytes(),
        };
        let mut sum = Sum::default();
        let result = watched(&target.path, Links::Refuse, || {
            if may_be_empty && measurer.add_if_still_empty(&mut sum) {
                return Ok(Ok(()));
            }
            Ok(measurer.add_up(&mut sum, pulse))
        });
        match result {
            Ok(Err(Errno::STALE | Errno::LOOP | Errno::NOTDIR)) => {
                sum.unread("it was replaced after it was listed".into())
            }
            Ok(Err(error)) => measurer.failed(target.path.clone(), error.into(), &mut sum),
            // One error for the whole disk comes from `stuck::report`.
            Err(stuck) => sum.unread(cause(stuck)),
            Ok(Ok(())) => {}
        }
        (
            Contents {
                by_kind: Contents::kinds_present(&sum.by_kind),
                ..sum.contents
            },
            sum.failures.in_one(&target.path),
        )
    }
}

#[derive(Default)]
pub(super) struct Sum {
    pub by_kind: [Tally; FileKind::COUNT],
    pub contents: Contents,
    failures: Failures,
}

impl Sum {
    fn flaw(&mut self, flaw: impl FnOnce() -> Flaw) {
        self.contents.flaw.get_or_insert_with(flaw);
    }

    fn unread(&mut self, why: String) {
        self.contents.is_partial = true;
        self.flaw(|| Flaw::Unreadable(why));
    }
}

pub(super) struct Measurer<'a> {
    pub walker: &'a Walker,
    pub target: &'a Entry,
    /// Those on the target's device.
    pub held: &'a [FileId],
    contains: Contains,
    top_name: &'a [u8],
}

impl Measurer<'_> {
    /// One `stat` spares a second listing of a directory that has not changed since the search.
    fn add_if_still_empty(&self, sum: &mut Sum) -> bool {
        let Entry {
            path, id, ctime, ..
        } = self.target;
        match Stat::quick(CWD, path) {
            Ok(stat) if (stat.id, stat.ctime) == (*id, *ctime) => {
                self.directory_named(CWD, path, &stat, sum);
                true
            }
            _ => false,
        }
    }

    fn add_up(&self, sum: &mut Sum, pulse: &Pulse) -> Result<(), Errno> {
        let Entry { path, kind, id, .. } = self.target;
        if kind.is_a_file() {
            self.file(
                &Stat::quick(CWD, path)?,
                Block::parse(self.top_name).kind,
                sum,
            );
            return Ok(());
        }
        let dir = Dir::reopen(path, *id)?;
        let files_are = match kind {
            Kind::Artifacts => Some(FileKind::Artifact),
            Kind::Gluten => Some(FileKind::Engine),
            _ => None,
        };
        self.directory(&dir, sum);
        let inside = walk(self, dir, path, &files_are, pulse);
        self.merge(sum, inside);
        Ok(())
    }

    #[inline]
    pub fn is_held(&self, stat: &Stat) -> bool {
        let found = self.held.binary_search_by_key(&stat.id.ino, |id| id.ino);
        found.is_ok()
    }

    #[inline]
    fn check_held(&self, stat: &Stat, sum: &mut Sum) {
        if self.is_held(stat) {
            sum.contents.held = Some(FileId {
                dev: self.target.id.dev,
                ino: stat.id.ino,
            });
        }
    }

    #[inline]
    fn file(&self, stat: &Stat, kind: FileKind, sum: &mut Sum) {
        self.check_held(stat, sum);
        sum.contents.newest = sum.contents.newest.max(stat.changed(self.walker.now));
        sum.by_kind[kind as usize].files += 1;
        if stat.links > 1 {
            let link = HardLink {
                kind,
                bytes: stat.allocated,
                links: stat.links,
                seen: 0,
                counted: false,
            };
            sum.contents
                .hard_links
                .entry(stat.id.ino)
                .or_insert(link)
                .seen += 1;
        } else {
            sum.by_kind[kind as usize].bytes += stat.allocated;
            sum.contents.unshared_bytes += stat.allocated;
        }
    }

    fn directory(&self, dir: &Dir, sum: &mut Sum) {
        self.directory_named(dir, c".", &dir.stat, sum);
    }

    pub fn directory_named(&self, within: impl AsFd, name: impl Arg, stat: &Stat, sum: &mut Sum) {
        sum.contents.is_beyond_our_rights |= !rights::may_empty(within, name, stat);
        self.check_held(stat, sum);
        if self.target.half_removed.is_none() {
            sum.contents.newest = sum.contents.newest.max(stat.changed(self.walker.now));
        }
        sum.contents.directories += 1;
        sum.by_kind[FileKind::Directory as usize].bytes += stat.allocated;
        sum.contents.unshared_bytes += stat.allocated;
    }

    #[inline]
    fn inside<'n>(&self, at: &'n Here, name: &'n CStr, is_dir: bool) -> Inside<'n> {
        Inside {
            name: name.to_bytes(),
            is_dir,
            depth: at.trail.depth,
            // Only a batch's number needs them, and finding them for every block would show in a profile.
            folders: if name.to_bytes().first().is_some_and(u8::is_ascii_digit) {
                at.trail.last_names()
            } else {
                [&[], &[]]
            },
            // No job ships files into an engine's spills, so a table's marks count there.
            is_shipped: at.context.is_some_and(|kind| kind != FileKind::Engine),
        }
    }

    /// Whether the name belongs here.
    #[inline]
    pub fn check_name(&self, at: &Here, name: &CStr, is_dir: bool, sum: &mut Sum) {
        let inside = self.inside(at, name, is_dir);
        if inside.depth == 0 && self.target.kind == Kind::Spark {
            let is_pythons = FileKind::of_folder(inside.name) == Some(FileKind::Pyspark);
            sum.contents.has_python_folder |= is_dir && is_pythons;
            if sum.contents.odd_name.is_none() && !inside.is_generated() {
                sum.contents.odd_name = Some(name.to_string_lossy().into());
            }
        }
        if !self.contains.expects(self.top_name, &inside) {
            sum.flaw(|| Flaw::Foreign(at.trail.join(name)));
        }
        sum.contents.has_workers_mark |= self.contains.is_workers_mark(self.top_name, &inside);
        if !self.walker.exclude.is_empty() && self.walker.exclude.matches(&at.trail.join(name)) {
            sum.flaw(|| Flaw::Excluded(at.trail.join(name)));
        }
    }

    #[inline]
    pub fn named_file(&self, at: &Here, name: &CStr, stat: Result<Stat, Errno>, sum: &mut Sum) {
        let stat = match stat {
            Ok(stat) => stat,
            Err(error) => {
                self.failed(at.trail.join(name), error.into(), sum);
                return;
            }
        };
        if let Some(kind) = at.context {
            self.file(&stat, *kind, sum);
            self.note_reserve(at, name, &stat, *kind, None);
            self.note_log(&self.inside(at, name, false), &stat, sum);
            return;
        }
        let block = Block::parse(name.to_bytes());
        self.file(&stat, block.kind, sum);
        let tally = Tally {
            files: 1,
            bytes: stat.allocated,
        };
        if block.private || block.kind == FileKind::Other {
            let file = self.inside(at, name, false);
            self.note_log(&file, &stat, sum);
            self.note_disposable(&file, &stat, sum);
        }
        let dataset = (block.rdd.map(Dataset::Rdd)).or(block.shuffle.map(Dataset::Shuffle));
        self.note_reserve(at, name, &stat, block.kind, dataset);
        if let Some(dataset) = dataset.filter(|_| self.walker.by_dataset) {
            let newest = stat.changed(self.walker.now);
            *sum.contents.by_dataset.entry(dataset).or_default() += Dated { tally, newest };
        }
    }

    fn note_log(&self, file: &Inside, stat: &Stat, sum: &mut Sum) {
        if stat.is_file() && stat.size > 0 && file.is_a_log_or_a_dump() {
            let newest = &mut sum.contents.newest_log;
            *newest = (*newest).max(Some(stat.changed(self.walker.now)));
        }
    }

    fn note_disposable(&self, file: &Inside, stat: &Stat, sum: &mut Sum) {
        let (contents, changed) = (&mut sum.contents, stat.changed(self.walker.now));
        if !stat.is_file() || stat.links != 1 || !self.contains.is_disposable(self.top_name, file) {
            return;
        }
        if changed <= self.walker.trim_before {
            contents.trimmable += Tally {
                files: 1,
                bytes: stat.allocated,
            };
        } else {
            contents.young_spill_bytes += stat.allocated;
        }
    }

    #[inline]
    fn note_reserve(
        &self,
        at: &Here,
        name: &CStr,
        stat: &Stat,
        kind: FileKind,
        dataset: Option<Dataset>,
    ) {
        if let Some(memory) = &self.walker.memory
            && let bytes @ 1.. = reserved_bytes(stat)
        {
            let reserve = Reserve {
                entry: self.target.id,
                kind,
                dataset,
                path: at.trail.join(name),
                bytes,
            };
            memory.reserves.note(stat.id, reserve);
        }
    }

    fn rereader(&self) -> Option<Rereader<'_>> {
        Some(Rereader {
            measurer: self,
            memory: self.walker.memory.as_ref()?,
        })
    }

    fn failed(&self, path: PathBuf, error: io::Error, sum: &mut Sum) {
        if error.kind() != io::ErrorKind::NotFound {
            let is_closed_to_us = error.kind() == io::ErrorKind::PermissionDenied
                && rights::is_anothers(self.target.uid);
            sum.contents.is_beyond_our_rights |= is_closed_to_us;
            let why = cause(error);
            sum.failures.add(|| path, &why);
            sum.unread(why);
        }
    }
}

impl Visitor for Measurer<'_> {
    type Context = Option<FileKind>;
    type Sum = Sum;

    fn entry(&self, at: &Here, item: Item, sum: &mut Sum) -> bool {
        self.check_name(at, item.name, item.is_dir, sum);
        if !item.is_dir {
            self.named_file(at, item.name, Stat::quick(at.dir, item.name), sum);
        }
        item.is_dir
    }

    fn recall(&self, at: &Here, item: Item, sum: &mut Sum) -> bool {
        (self.rereader()).is_some_and(|rereader| rereader.recall(at, item, sum))
    }

    fn read_alone(&self, at: &Here, pulse: &Pulse) -> Option<Sum> {
        self.rereader()?.read(at, pulse)
    }

    fn enter(&self, at: &Here, item: Item, child: &Dir, sum: &mut Sum) -> Option<Self::Context> {
        if self.walker.listed.contains(&child.stat.id) {
            return None;
        }
        let name = item.name.to_bytes();
        // Born since the listing, or too deep for it: nobody has judged it.
        if Kind::of_name(name).is_some() {
            sum.flaw(|| Flaw::Unjudged(at.trail.join(item.name)));
        }
        self.directory(child, sum);
        let spills = self.target.kind.holds_blocks() && name == b"python";
        Some(
            at.context
                .or_else(|| FileKind::of_folder(name))
                .or(spills.then_some(FileKind::Pyspark)),
        )
    }

    fn refused(&self, at: &Here, item: Item, error: io::Error, sum: &mut Sum) {
        // What is mounted here is not ours, and a directory that became a link holds nothing.
        if !matches!(
            Errno::from_io_error(&error),
            Some(Errno::XDEV | Errno::LOOP | Errno::NOTDIR)
        ) {
            self.failed(at.trail.join(item.name), error, sum);
        }
    }

    fn unreadable(&self, trail: &Trail, error: io::Error, sum: &mut Sum) {
        // A path of thousands of levels would bury the message.
        self.failed(
            if trail.depth > 32 {
                self.target.path.clone()
            } else {
                trail.path()
            },
            error,
            sum,
        );
    }

    fn merge(&self, sum: &mut Sum, other: Sum) {
        sum.by_kind
            .iter_mut()
            .zip(other.by_kind)
            .for_each(|(tally, more)| *tally += more);
        sum.failures.merge(other.failures);
        let (contents, mut other) = (&mut sum.contents, other.contents);
        other
            .by_dataset
            .into_iter()
            .for_each(|(dataset, tally)| *contents.by_dataset.entry(dataset).or_default() += tally);
        if contents.hard_links.len() < other.hard_links.len() {
            std::mem::swap(&mut contents.hard_links, &mut other.hard_links);
        }
        for (ino, link) in other.hard_links {
            contents
                .hard_links
                .entry(ino)
                .and_modify(|known| known.seen += link.seen)
                .or_insert(link);
        }
        contents.trimmable += other.trimmable;
        contents.young_spill_bytes += other.young_spill_bytes;
        contents.is_partial |= other.is_partial;
        contents.is_beyond_our_rights |= other.is_beyond_our_rights;
        contents.directories += other.directories;
        contents.unshared_bytes += other.unshared_bytes;
        contents.newest = contents.newest.max(other.newest);
        contents.newest_log = contents.newest_log.max(other.newest_log);
        contents.has_python_folder |= other.has_python_folder;
        contents.odd_name = contents.odd_name.take().or(other.odd_name);
        contents.has_workers_mark |= other.has_workers_mark;
        contents.held = contents.held.or(other.held);
        contents.flaw = contents.flaw.take().or(other.flaw);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fs::Supervisor;
    use crate::inventory::Inventory;
    use std::time::Duration;

    #[test]
    fn a_file_that_arrives_after_an_empty_listing_is_seen() {
        let home = tempfile::tempdir().unwrap();
        let dir = (home.path()).join("spark-7000656f-3c1d-4b5e-8f2a-0123456789ab");
        std::fs::create_dir(&dir).unwrap();
        // A listing is only relied on once the directory's ctime is a tick old.
        std::thread::sleep(Duration::from_millis(100));
        let supervisor = Supervisor::default();
        let mut inventory =
            Inventory::list(&[home.path().into()], &Exclude::default(), &supervisor);
        assert!(inventory.entries[0].was_empty);

        std::fs::write(dir.join("job.jar"), "live").unwrap();
        inventory.measure(|_| true, &Arc::default(), &supervisor);
        assert_eq!(inventory.entries[0].own().files, 1);
    }
}
