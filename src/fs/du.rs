//! Disk usage as GNU du counts it. The walk is parallel. Hard links are counted afterwards, in the order in
//! which GNU du would have met them.

use super::visitor::{At, Item, Trail, Visitor};
use super::walk::walk;
use super::{Dir, Pulse, Stat, cause};
use crate::model::{FileId, Problem};
use rustix::fs::{CWD, FileType};
use rustix::io::Errno;
use std::collections::HashSet;
use std::ffi::{CStr, OsStr};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Allocated,
    Apparent,
    Inodes,
}

pub type PathTest = Box<dyn Fn(&Path) -> bool + Send + Sync>;

/// What to count, and which files and directories get a line.
pub struct CountOptions {
    pub measure: Measure,
    pub max_depth: usize,
    pub list_files: bool,
    pub one_file_system: bool,
    pub excluded: Option<PathTest>,
}

impl Measure {
    #[inline]
    fn of(self, stat: &Stat) -> u64 {
        match self {
            Self::Allocated => stat.allocated,
            // As in coreutils 9.2 and later. Earlier releases add the directories' sizes.
            Self::Apparent
                if matches!(stat.file_type(), FileType::RegularFile | FileType::Symlink) =>
            {
                stat.size
            }
            Self::Apparent => 0,
            Self::Inodes => 1,
        }
    }
}

/// A file or directory that gets a line of its own, or that may be met twice.
#[derive(Default)]
pub struct UsageNode {
    /// Position and inode in its directory's listing.
    order: (usize, u64),
    name: Option<Box<OsStr>>,
    /// Its id, if it may be met twice and counts only the first time.
    once: Option<FileId>,
    is_dir: bool,
    below: Subtotal,
}

#[derive(Clone, Copy, Default)]
pub struct Sizes {
    pub whole: u64,
    /// Without its subdirectories, as `du -S` prints it.
    pub separate: u64,
}

impl Sizes {
    #[inline]
    fn add(&mut self, amount: u64, is_a_subdirectory: bool) {
        self.whole = self.whole.saturating_add(amount);
        if !is_a_subdirectory {
            self.separate = self.separate.saturating_add(amount);
        }
    }
}

/// What a directory's contents add up to. The sizes leave out `nodes`, which are added at the end.
#[derive(Default)]
pub struct Subtotal {
    sizes: Sizes,
    entries: usize,
    nodes: Vec<UsageNode>,
    problems: Vec<Problem>,
    /// The stat of the child that is being walked, between `enter` and `leave`.
    entered: Option<Stat>,
}

struct Counter<'a> {
    options: &'a CountOptions,
    arguments: &'a [FileId],
    device: u64,
    sorts_big_directories: bool,
}

/// Walks one argument. `arguments` are the sorted ids of all, since one may lie inside another.
pub fn count(
    path: &Path,
    options: &CountOptions,
    arguments: &[FileId],
    pulse: &Pulse,
) -> (Option<UsageNode>, Vec<Problem>) {
    if options
        .excluded
        .as_ref()
        .is_some_and(|excluded| excluded(path))
    {
        return (None, Vec::new());
    }
    let stat = match Stat::quick(CWD, path) {
        Ok(stat) => stat,
        Err(error) => {
            return (
                None,
                vec![Problem::new(
                    path,
                    format!("cannot access: {}", cause(error)),
                )],
            );
        }
    };
    let mut below = Subtotal::default();
    if stat.is_dir() {
        match Dir::open(path) {
            Ok(dir) => {
                const UNSORTED: [u64; 3] = [0x0102_1994, 0x6969, 0xff53_4d42]; // tmpfs, NFS, CIFS
                let sorts_big_directories = rustix::fs::fstatfs(&dir)
                    .is_ok_and(|fs| !UNSORTED.contains(&(fs.f_type as u64)));
                let counter = Counter {
                    options,
                    arguments,
                    device: stat.id.dev,
                    sorts_big_directories,
                };
                below = walk(&counter, dir, path, &(), pulse);
                counter.sort(&mut below);
            }
            Err(error) => below.problems.push(cannot_read(path.into(), error)),
        }
    }
    below.sizes.add(options.measure.of(&stat), false);
    let problems = std::mem::take(&mut below.problems);
    (
        Some(UsageNode {
            name: Some(path.as_os_str().into()),
            once: Some(stat.id),
            below,
            ..UsageNode::default()
        }),
        problems,
    )
}

fn cannot_read(path: PathBuf, error: impl Into<io::Error>) -> Problem {
    Problem::new(path, format!("cannot read directory: {}", cause(error)))
}

impl UsageNode {
    /// Adds up the tree, leaving out files that are in `seen`, and returns its size. Calls `line` for each line
    /// of output, children first.
    pub fn add_up(
        &self,
        above: &Path,
        seen: &mut HashSet<FileId>,
        line: &mut impl FnMut(&Path, Sizes),
    ) -> u64 {
        if self.once.is_some_and(|id| !seen.insert(id)) {
            return 0;
        }
        let path = self.name.as_ref().map(|name| above.join(&**name));
        let here = path.as_deref().unwrap_or(above);
        let mut sizes = self.below.sizes;
        for node in &self.below.nodes {
            sizes.add(node.add_up(here, seen, line), node.is_dir);
        }
        if let Some(path) = path {
            line(&path, sizes);
        }
        sizes.whole
    }
}

impl Counter<'_> {
    #[inline]
    fn add(&self, at: &At<()>, item: Item, stat: &Stat, mut below: Subtotal, sum: &mut Subtotal) {
        below.sizes.add(self.options.measure.of(stat), false);
        let shown =
            at.trail.depth < self.options.max_depth && (stat.is_dir() || self.options.list_files);
        let repeats =
            stat.links > 1 && !stat.is_dir() || self.arguments.binary_search(&stat.id).is_ok();
        if shown || repeats || !below.nodes.is_empty() {
            let name = shown.then(|| OsStr::from_bytes(item.name.to_bytes()).into());
            sum.nodes.push(UsageNode {
                order: (item.index, item.ino),
                name,
                once: repeats.then_some(stat.id),
                is_dir: stat.is_dir(),
                below,
            });
        } else {
            sum.sizes.add(below.sizes.whole, stat.is_dir());
        }
    }

    /// Puts the nodes in GNU du's order. It reads 100,000 names at a time, and takes a batch of over 10,000 in
    /// inode order.
    fn sort(&self, below: &mut Subtotal) {
        let entries = below.entries;
        below.nodes.sort_by_key(
            |&UsageNode {
                 order: (index, ino),
                 ..
             }| {
                let batch = index / 100_000;
                let by_inode = self.sorts_big_directories && entries - batch * 100_000 > 10_000;
                (batch, if by_inode { ino } else { 0 }, index)
            },
        );
    }
}

impl Visitor for Counter<'_> {
    type Context = ();
    type Sum = Subtotal;

    fn entry(&self, at: &At<()>, item: Item, sum: &mut Subtotal) -> bool {
        sum.entries += 1;
        if self
            .options
            .excluded
            .as_ref()
            .is_some_and(|excluded| excluded(&at.trail.join(item.name)))
        {
            return false;
        }
        match Stat::quick(at.dir, item.name) {
            Ok(stat) if self.options.one_file_system && stat.id.dev != self.device => {}
            Ok(stat) if stat.is_dir() => return true,
            Ok(stat) => self.add(at, item, &stat, Subtotal::default(), sum),
            Err(Errno::NOENT) => {}
            Err(error) => sum.problems.push(Problem::new(
                at.trail.join(item.name),
                format!("cannot access: {}", cause(error)),
            )),
        }
        false
    }

    fn open(&self, parent: &Dir, name: &CStr) -> Result<Dir, Errno> {
        parent.child_anywhere(name)
    }

    fn enter(&self, _: &At<()>, _: Item, child: &Dir, sum: &mut Subtotal) -> Option<()> {
        sum.entered = Some(child.stat);
        Some(())
    }

    fn leave(&self, at: &At<()>, item: Item, mut inner: Subtotal, sum: &mut Subtotal) {
        sum.problems.append(&mut inner.problems);
        self.sort(&mut inner);
        if let Some(stat) = sum.entered.take() {
            self.add(at, item, &stat, inner, sum);
        }
    }

    fn refused(&self, at: &At<()>, item: Item, error: io::Error, sum: &mut Subtotal) {
        if let Ok(stat) = Stat::quick(at.dir, item.name) {
            self.add(at, item, &stat, Subtotal::default(), sum);
            sum.problems
                .push(cannot_read(at.trail.join(item.name), error));
        }
    }

    fn unreadable(&self, trail: &Trail, error: io::Error, sum: &mut Subtotal) {
        sum.problems.push(cannot_read(trail.path(), error));
    }

    fn merge(&self, sum: &mut Subtotal, mut other: Subtotal) {
        sum.sizes.whole = sum.sizes.whole.saturating_add(other.sizes.whole);
        sum.sizes.separate = sum.sizes.separate.saturating_add(other.sizes.separate);
        sum.nodes.append(&mut other.nodes);
        sum.problems.append(&mut other.problems);
    }
}
