//! The per-file walk: `getdents64`, one rayon task per directory, and a fixed number of descriptors
//! at any depth. What is done with each name is up to a [`Visitor`].

use super::budget::Permit;
use super::{Dir, Pulse, Stat, read_names};
use rayon::prelude::*;
use rustix::fs::FileType;
use rustix::io::Errno;
use std::ffi::{CStr, CString, OsStr};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Levels below the top of a walk. It bounds the recursion too.
pub const NESTING_LIMIT: usize = 2048;

/// Deeper levels take turns: a waiting thread steals work, which would pile up on its stack.
const PARALLEL_LEVELS: usize = 24;

const FEW_CHILDREN: usize = 16;

pub trait Visitor: Sync {
    /// What a directory passes down to its entries.
    type Context: Sync;
    /// What a directory passes up.
    type Sum: Default + Send;

    /// Called for every name. Returns whether to go into it.
    fn entry(&self, at: &At<Self::Context>, item: Item, sum: &mut Self::Sum) -> bool;

    /// Called before a child is opened. Returns whether it has been added to `sum` from an earlier walk.
    fn recall(&self, _at: &At<Self::Context>, _item: Item, _sum: &mut Self::Sum) -> bool {
        false
    }

    /// Called before a directory is listed. If the visitor adds it up by itself, the walk does not.
    fn read_alone(&self, _at: &At<Self::Context>, _pulse: &Pulse) -> Option<Self::Sum> {
        None
    }

    fn open(&self, parent: &Dir, name: &CStr) -> Result<Dir, Errno> {
        parent.child(name)
    }

    /// Called with an opened child. `None` skips it.
    fn enter(
        &self,
        at: &At<Self::Context>,
        item: Item,
        child: &Dir,
        sum: &mut Self::Sum,
    ) -> Option<Self::Context>;

    /// Called once a child is finished, with what it added up to.
    fn leave(&self, _at: &At<Self::Context>, _item: Item, inner: Self::Sum, sum: &mut Self::Sum) {
        self.merge(sum, inner);
    }

    /// A child could not be opened.
    fn refused(&self, at: &At<Self::Context>, item: Item, error: io::Error, sum: &mut Self::Sum);

    /// A directory could not be read to its end.
    fn unreadable(&self, trail: &Trail, error: io::Error, sum: &mut Self::Sum);

    fn merge(&self, sum: &mut Self::Sum, other: Self::Sum);
}

/// The directory being read.
pub struct At<'a, Context> {
    pub dir: &'a Dir,
    pub trail: &'a Trail<'a>,
    pub context: &'a Context,
}

#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub name: &'a CStr,
    pub is_dir: bool,
    pub ino: u64,
    /// Its position in the listing.
    pub index: usize,
}

/// The way to a directory. Paths are for display, so one is built only when asked for.
pub struct Trail<'a> {
    above: Option<&'a Trail<'a>>,
    name: &'a OsStr,
    pub depth: usize,
}

impl Trail<'_> {
    pub fn path(&self) -> PathBuf {
        let names: Vec<_> = std::iter::successors(Some(self), |trail| trail.above)
            .map(|trail| trail.name)
            .collect();
        names.into_iter().rev().collect()
    }

    /// Its own last name, and that of the folder above. The top of the walk has none above it.
    #[inline]
    pub fn last_names(&self) -> [&[u8]; 2] {
        [Some(self), self.above].map(|trail| match trail {
            Some(trail) if trail.depth > 0 => trail.name.as_bytes(),
            Some(top) => top
                .name
                .as_bytes()
                .rsplit(|byte| *byte == b'/')
                .next()
                .unwrap_or_default(),
            None => &[],
        })
    }

    pub fn join(&self, name: &CStr) -> PathBuf {
        self.path().join(OsStr::from_bytes(name.to_bytes()))
    }
}

/// Visits everything below `top`, on the current rayon pool.
pub fn walk<V: Visitor>(
    visitor: &V,
    top: Dir,
    path: &Path,
    context: &V::Context,
    pulse: &Pulse,
) -> V::Sum {
    let trail = Trail {
        above: None,
        name: path.as_os_str(),
        depth: 0,
    };
    Walk { visitor, pulse }.directory(&mut Some(top), &trail, context, || {})
}

struct Walk<'a, V> {
    visitor: &'a V,
    pulse: &'a Pulse,
}

struct Pending {
    name: CString,
    ino: u64,
    index: usize,
}

impl Pending {
    fn item(&self) -> Item<'_> {
        Item {
            name: &self.name,
            is_dir: true,
            ino: self.ino,
            index: self.index,
        }
    }
}

impl<V: Visitor> Walk<'_, V> {
    /// `slot` is emptied while the walk is far below it, and stays empty if the way back is gone.
    fn directory(
        &self,
        slot: &mut Option<Dir>,
        trail: &Trail,
        context: &V::Context,
        going_deeper: impl FnOnce(),
    ) -> V::Sum {
        let mut sum = V::Sum::default();
        let Some(dir) = slot else { return sum };
        let mut children = Vec::new();
        let at = At {
            dir,
            trail,
            context,
        };
        if let Some(sum) = self.visitor.read_alone(&at, self.pulse) {
            return sum;
        }
        if let Err(error) = self.list(&at, &mut children, &mut sum) {
            self.visitor.unreadable(trail, error.into(), &mut sum);
        }
        children.retain(|child| !self.visitor.recall(&at, child.item(), &mut sum));
        if children.is_empty() {
            return sum;
        }
        if trail.depth == NESTING_LIMIT {
            let error = io::Error::other(format!(
                "nested deeper than the limit of {NESTING_LIMIT} levels"
            ));
            self.visitor.unreadable(trail, error, &mut sum);
            return sum;
        }
        // Climbing back needs search permission, which this proves.
        if trail.depth > 0 && Stat::quick(&*dir, c".").is_ok() {
            going_deeper();
        }
        match (trail.depth < PARALLEL_LEVELS).then(Permit::take).flatten() {
            Some(_permit) => self.side_by_side(&at, &children, &mut sum),
            None => self.in_turn(slot, trail, context, &children, &mut sum),
        }
        sum
    }

    fn list(
        &self,
        at: &At<V::Context>,
        children: &mut Vec<Pending>,
        sum: &mut V::Sum,
    ) -> Result<(), Errno> {
        let mut index = 0;
        let listed = read_names(at.dir, |entry| {
            if self.pulse.stopped() {
                return Err(Errno::INTR);
            }
            let (name, ino) = (entry.file_name(), entry.ino());
            let is_dir = match entry.file_type() {
                FileType::Unknown => Stat::quick(at.dir, name).is_ok_and(|stat| stat.is_dir()),
                known => known == FileType::Directory,
            };
            let item = Item {
                name,
                is_dir,
                ino,
                index,
            };
            if self.visitor.entry(at, item, sum) {
                let name = name.into();
                children.push(Pending { name, ino, index });
            }
            index += 1;
            if index % 256 == 0 {
                self.pulse.beat(256);
            }
            Ok(())
        });
        self.pulse.beat(index % 256);
        listed
    }

    fn open(
        &self,
        at: &At<V::Context>,
        child: &Pending,
        sum: &mut V::Sum,
    ) -> Option<(Dir, V::Context)> {
        let opened = if self.pulse.stopped() {
            Err(Errno::INTR)
        } else {
            self.visitor.open(at.dir, &child.name)
        };
        match opened {
            Ok(dir) => self
                .visitor
                .enter(at, child.item(), &dir, sum)
                .map(|context| (dir, context)),
            Err(error) => {
                self.visitor.refused(at, child.item(), error.into(), sum);
                None
            }
        }
    }

    fn side_by_side(&self, at: &At<V::Context>, children: &[Pending], sum: &mut V::Sum) {
        let visit = |child: &Pending, sum: &mut V::Sum| {
            if let Some((dir, context)) = self.open(at, child, sum) {
                let inner =
                    self.directory(&mut Some(dir), &below(at.trail, child), &context, || {});
                self.visitor.leave(at, child.item(), inner, sum);
            }
        };
        // An idle thread would find work already, and a task costs about as much as a small directory.
        let has_work_to_spare = rayon_core::current_thread_has_pending_tasks() == Some(true);
        if children.len() == 1 || children.len() <= FEW_CHILDREN && has_work_to_spare {
            return children.iter().for_each(|child| visit(child, sum));
        }
        let sums = children
            .par_iter()
            .with_max_len(1 + children.len() / 256)
            .fold(V::Sum::default, |mut sum, child| {
                visit(child, &mut sum);
                sum
            });
        let total = sums.reduce(V::Sum::default, |mut left, right| {
            self.visitor.merge(&mut left, right);
            left
        });
        self.visitor.merge(sum, total);
    }

    fn in_turn(
        &self,
        slot: &mut Option<Dir>,
        trail: &Trail,
        context: &V::Context,
        children: &[Pending],
        sum: &mut V::Sum,
    ) {
        for child in children {
            let Some(dir) = slot else { return };
            let id = dir.stat.id;
            let Some((opened, inner_context)) = self.open(
                &At {
                    dir,
                    trail,
                    context,
                },
                child,
                sum,
            ) else {
                continue;
            };
            let mut opened = Some(opened);
            let inner = self.directory(&mut opened, &below(trail, child), &inner_context, || {
                *slot = None
            });
            if slot.is_none() {
                *slot = opened.take().and_then(|opened| opened.climb(id).ok());
            }
            match slot {
                Some(dir) => self.visitor.leave(
                    &At {
                        dir,
                        trail,
                        context,
                    },
                    child.item(),
                    inner,
                    sum,
                ),
                None => {
                    self.visitor.merge(sum, inner);
                    self.visitor.unreadable(
                        trail,
                        io::Error::other("moved while it was being walked"),
                        sum,
                    );
                }
            }
        }
    }
}

fn below<'a>(trail: &'a Trail, child: &'a Pending) -> Trail<'a> {
    Trail {
        above: Some(trail),
        name: OsStr::from_bytes(child.name.to_bytes()),
        depth: trail.depth + 1,
    }
}
