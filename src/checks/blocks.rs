//! The blocks of one block directory, by name.

use super::shuffle_index;
use crate::fs::stuck::watched;
use crate::fs::visitor::{At, Item, Trail, Visitor};
use crate::fs::walk::walk;
use crate::fs::{Dir, Links, Pulse, Stat, cause};
use crate::model::{Entry, FileId, Problem, Time};
use crate::spark::block::{Block, FileKind, committed_name};
use crate::spark::hash::Placement;
use crate::spark::names::sub_dir_number;
use rustix::io::Errno;
use std::io;
use std::path::PathBuf;

pub struct BlockFile {
    pub name: Box<str>,
    pub kind: FileKind,
    /// `None` if it lies directly in the block directory.
    pub sub_dir: Option<u32>,
    pub placement: Placement,
    pub size: u64,
    /// The last offset, if it is an index that is well formed.
    pub end: Option<u64>,
    /// Whether a process has it open.
    pub held: bool,
}

pub struct BlockDir<'a> {
    pub entry: &'a Entry,
    /// Sorted by name.
    pub files: Vec<BlockFile>,
    /// The directory's birth. `None` if it is a copy, whose birth says nothing about its executor.
    pub birth: Option<Time>,
    pub problems: Vec<Problem>,
}

impl<'a> BlockDir<'a> {
    pub fn read(entry: &'a Entry, held: &[FileId], pulse: &Pulse) -> Self {
        let walked = watched(&entry.path, Links::Refuse, || {
            let dir = Dir::reopen(&entry.path, entry.id)?;
            Ok(walk(&BlockLister { held }, dir, &entry.path, &None, pulse))
        });
        let mut found = walked.unwrap_or_else(|error| {
            let mut found = ListedBlocks::default();
            found.failed(entry.path.clone(), error);
            found
        });
        found.files.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        let birth = entry
            .birth
            .filter(|birth| found.oldest.is_none_or(|oldest| *birth <= oldest));
        Self {
            entry,
            files: found.files,
            birth,
            problems: found.problems,
        }
    }

    /// The files whose names start with `prefix`.
    pub fn starting_with(&self, prefix: &str) -> &[BlockFile] {
        let rest = &self.files[self.files.partition_point(|file| &*file.name < prefix)..];
        &rest[..rest.partition_point(|file| file.name.starts_with(prefix))]
    }

    pub fn path_of(&self, file: &BlockFile) -> PathBuf {
        let sub_dir = file
            .sub_dir
            .map(|number| format!("{number:02x}/"))
            .unwrap_or_default();
        self.entry.path.join(sub_dir + &file.name)
    }
}

#[derive(Default)]
struct ListedBlocks {
    files: Vec<BlockFile>,
    oldest: Option<Time>,
    problems: Vec<Problem>,
}

impl ListedBlocks {
    fn failed(&mut self, path: PathBuf, error: io::Error) {
        if !matches!(
            Errno::from_io_error(&error),
            Some(Errno::NOENT | Errno::XDEV | Errno::LOOP | Errno::NOTDIR)
        ) {
            self.problems.push(Problem::new(path, cause(error)));
        }
    }
}

struct BlockLister<'a> {
    held: &'a [FileId],
}

impl Visitor for BlockLister<'_> {
    /// The number of the sub-directory.
    type Context = Option<u32>;
    type Sum = ListedBlocks;

    fn entry(&self, at: &At<Option<u32>>, item: Item, found: &mut ListedBlocks) -> bool {
        let bytes = item.name.to_bytes();
        if item.is_dir {
            return at.trail.depth == 0 && sub_dir_number(bytes).is_some();
        }
        let kind = Block::parse(bytes).kind;
        let (Ok(name), Ok(final_name), true) = (
            str::from_utf8(bytes),
            str::from_utf8(committed_name(bytes)),
            kind.is_block(),
        ) else {
            return false;
        };
        match Stat::quick(at.dir, item.name) {
            Ok(stat) => {
                found.oldest = found.oldest.into_iter().chain([stat.mtime]).min();
                let offsets = (kind == FileKind::ShuffleIndex)
                    .then(|| shuffle_index::read_index(&at.trail.join(item.name)));
                found.files.push(BlockFile {
                    name: name.into(),
                    kind,
                    sub_dir: *at.context,
                    placement: Placement::of(final_name),
                    size: stat.size,
                    end: offsets.and_then(|offsets| offsets.ok()?.pop()),
                    held: self.held.binary_search(&stat.id).is_ok(),
                });
            }
            Err(error) => found.failed(at.trail.join(item.name), error.into()),
        }
        false
    }

    fn enter(
        &self,
        _: &At<Option<u32>>,
        item: Item,
        _: &Dir,
        _: &mut ListedBlocks,
    ) -> Option<Option<u32>> {
        Some(sub_dir_number(item.name.to_bytes()))
    }

    fn refused(
        &self,
        at: &At<Option<u32>>,
        item: Item,
        error: io::Error,
        found: &mut ListedBlocks,
    ) {
        found.failed(at.trail.join(item.name), error);
    }

    fn unreadable(&self, trail: &Trail, error: io::Error, found: &mut ListedBlocks) {
        found.failed(trail.path(), error);
    }

    fn merge(&self, found: &mut ListedBlocks, mut other: ListedBlocks) {
        found.files.append(&mut other.files);
        found.oldest = found.oldest.into_iter().chain(other.oldest).min();
        found.problems.append(&mut other.problems);
    }
}
