//! Adds one file or folder to the totals of its entry. Totals are kept, never files.

use super::preallocation::{Preallocation, preallocated_bytes};
use super::sum::Sum;
use super::walker::Walker;
use crate::fs::visitor::At;
use crate::fs::{Dir, Stat, cause, rights};
use crate::model::{Dataset, Dated, Entry, FileId, Flaw, HardLink, LARGE_FILE, LargeFiles, Tally};
use crate::spark::block::{Block, FileKind};
use crate::spark::kinds::{Contains, Inside, Kind};
use rustix::fd::AsFd;
use rustix::io::Errno;
use rustix::path::Arg;
use std::ffi::CStr;
use std::io;
use std::path::PathBuf;

/// A folder that is being read, with the kind that a folder above gives to all its files.
pub(super) type OpenFolder<'a> = At<'a, Option<FileKind>>;

/// Measures one entry, the `target`.
pub(super) struct Measurer<'a> {
    pub walker: &'a Walker,
    pub target: &'a Entry,
    /// The inodes on the target's device that processes hold, sorted.
    pub held: &'a [FileId],
    pub contains: Contains,
    pub top_name: &'a [u8],
}

impl<'a> Measurer<'a> {
    pub fn new(walker: &'a Walker, target: &'a Entry) -> Self {
        let start_of = |dev| walker.held.partition_point(|id| id.dev < dev);
        Self {
            walker,
            target,
            held: &walker.held[start_of(target.id.dev)..start_of(target.id.dev.saturating_add(1))],
            contains: target.kind.contains(),
            top_name: target.name.as_bytes(),
        }
    }

    /// The kind that the target's own kind gives to every file in it, if it gives one.
    pub fn kind_of_all_files(&self) -> Option<FileKind> {
        match self.target.kind {
            Kind::Artifacts => Some(FileKind::Artifact),
            Kind::Gluten => Some(FileKind::Engine),
            _ => None,
        }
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

    /// Adds a file. The bytes of one with several links are counted later, so that they count once.
    #[inline]
    pub fn file(&self, stat: &Stat, kind: FileKind, sum: &mut Sum) {
        self.check_held(stat, sum);
        let changed = stat.changed(self.walker.now);
        sum.contents.newest = sum.contents.newest.max(changed);
        sum.contents.newest_file = sum.contents.newest_file.max(changed);
        if kind.is_servable() {
            sum.contents.last_block_read = sum.contents.last_block_read.max(stat.atime);
        }
        if kind.is_a_spill() {
            sum.contents.newest_spill = sum.contents.newest_spill.max(changed);
        }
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

    /// Adds a directory itself, without what is in it.
    pub fn directory(&self, dir: &Dir, sum: &mut Sum) {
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
    fn inside<'n>(&self, at: &'n OpenFolder, name: &'n CStr, is_dir: bool) -> Inside<'n> {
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

    /// Notes what a name shows about the entry, such as that it does not belong there or is excluded.
    #[inline]
    pub fn check_name(&self, at: &OpenFolder, name: &CStr, is_dir: bool, sum: &mut Sum) {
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
        sum.contents.has_worker_files |= self.contains.is_worker_file(self.top_name, &inside);
        if !self.walker.exclude.is_empty() && self.walker.exclude.matches(&at.trail.join(name)) {
            sum.flaw(|| Flaw::Excluded(at.trail.join(name)));
        }
    }

    /// Adds a file as the kind that its folder or its name shows, or notes that its stat failed.
    #[inline]
    pub fn named_file(
        &self,
        at: &OpenFolder,
        name: &CStr,
        stat: Result<Stat, Errno>,
        sum: &mut Sum,
    ) {
        let stat = match stat {
            Ok(stat) => stat,
            Err(error) => {
                self.failed(at.trail.join(name), error.into(), sum);
                return;
            }
        };
        if let Some(kind) = at.context {
            self.file(&stat, *kind, sum);
            self.note_preallocation(at, name, &stat, *kind, None);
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
            if block.kind == FileKind::Other && stat.allocated >= LARGE_FILE && stat.links == 1 {
                self.note_large(&file, at.trail.join(name), &stat, sum);
            }
        }
        let dataset = (block.rdd.map(Dataset::Rdd)).or(block.shuffle.map(Dataset::Shuffle));
        self.note_preallocation(at, name, &stat, block.kind, dataset);
        if let Some(dataset) = dataset.filter(|_| self.walker.by_dataset) {
            let newest = stat.changed(self.walker.now);
            *sum.by_dataset.entry(dataset).or_default() += Dated {
                tally,
                newest,
                last_task: block.map,
            };
        }
    }

    fn note_log(&self, file: &Inside, stat: &Stat, sum: &mut Sum) {
        if stat.is_file() && stat.size > 0 && file.is_a_log_or_a_dump() {
            let newest = &mut sum.contents.newest_log;
            *newest = (*newest).max(Some(stat.changed(self.walker.now)));
        }
    }

    fn note_large(&self, file: &Inside, path: PathBuf, stat: &Stat, sum: &mut Sum) {
        let large = if file.is_a_log_or_a_dump() {
            &mut sum.contents.large_logs
        } else if file.name.ends_with(b".jar") || file.name.ends_with(b".zip") {
            return;
        } else {
            &mut sum.contents.large_others
        };
        let tally = Tally {
            files: 1,
            bytes: stat.allocated,
        };
        let all = Dated::new(tally, stat.changed(self.walker.now));
        LargeFiles {
            all,
            largest: (stat.allocated, path),
        }
        .add_to(large);
    }

    /// Counts a disposable regular file with one link as trimmable, or else as too young for that.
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
    fn note_preallocation(
        &self,
        at: &OpenFolder,
        name: &CStr,
        stat: &Stat,
        kind: FileKind,
        dataset: Option<Dataset>,
    ) {
        if let Some(memory) = &self.walker.memory
            && let bytes @ 1.. = preallocated_bytes(stat)
        {
            let preallocation = Preallocation {
                entry: self.target.id,
                kind,
                dataset,
                path: at.trail.join(name),
                bytes,
            };
            memory.preallocations.note(stat.id, preallocation);
        }
    }

    /// Notes that `path` could not be read, unless it is merely gone.
    pub fn failed(&self, path: PathBuf, error: io::Error, sum: &mut Sum) {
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
