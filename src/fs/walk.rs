//! The per-file walk: `getdents64`, one rayon task per directory, and a fixed number of descriptors
//! at any depth. What is done with each name is up to a [`Visitor`].

use super::budget::Permit;
use super::visitor::{At, Item, Trail, Visitor};
use super::{Dir, Pulse, Stat, read_names};
use rayon::prelude::*;
use rustix::fs::FileType;
use rustix::io::Errno;
use std::ffi::{CString, OsStr};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// The most levels that are walked below the top. It bounds the recursion too.
pub const NESTING_LIMIT: usize = 2048;

/// How many levels are walked in parallel. Deeper ones take turns, because a waiting thread steals work, which
/// would pile up on its stack.
const PARALLEL_LEVELS: usize = 24;

const FEW_CHILDREN: usize = 16;

/// Visits everything below `top`, on the current rayon pool.
pub fn walk<V: Visitor>(
    visitor: &V,
    top: Dir,
    path: &Path,
    context: &V::Context,
    pulse: &Pulse,
) -> V::Sum {
    let mut sum = V::Sum::default();
    let walk = Walk {
        visitor,
        pulse,
        most_names: usize::MAX,
    };
    walk.directory(&mut Some(top), &Trail::top(path), context, &mut sum, || {});
    sum
}

/// A walk in two halves, for a caller that decides by the names at the top whether to go on.
pub struct SplitWalk<'a, V: Visitor> {
    walk: Walk<'a, V>,
    trail: Trail<'a>,
    context: &'a V::Context,
    children: Vec<Pending>,
}

impl<'a, V: Visitor> SplitWalk<'a, V> {
    /// A folder with more than `most_names` counts as one that cannot be read.
    pub fn new(
        visitor: &'a V,
        path: &'a Path,
        context: &'a V::Context,
        most_names: usize,
        pulse: &'a Pulse,
    ) -> Self {
        Self {
            walk: Walk {
                visitor,
                pulse,
                most_names,
            },
            trail: Trail::top(path),
            context,
            children: Vec::new(),
        }
    }

    /// Visits the names directly in `top`. Returns false if it fails, or stops at a name that `accepts` refuses.
    pub fn list(&mut self, top: &Dir, sum: &mut V::Sum, accepts: impl FnMut(Item) -> bool) -> bool {
        let at = At {
            dir: top,
            trail: &self.trail,
            context: self.context,
        };
        self.walk
            .list(&at, &mut self.children, sum, accepts)
            .is_ok()
    }

    /// The folders that [`Self::list`] found.
    pub fn folders(&self) -> impl Iterator<Item = &OsStr> {
        self.children
            .iter()
            .map(|child| OsStr::from_bytes(child.name.to_bytes()))
    }

    /// Visits everything in those folders, one after another. It may close `top` to spare a descriptor.
    pub fn finish(self, top: &mut Option<Dir>, sum: &mut V::Sum) {
        if top.is_some() {
            self.walk
                .in_turn(top, &self.trail, self.context, &self.children, sum);
        }
    }
}

struct Walk<'a, V> {
    visitor: &'a V,
    pulse: &'a Pulse,
    /// The listing of a folder fails at the name after this many.
    most_names: usize,
}

/// A subdirectory that has been listed and not yet walked.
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
            is_file: false,
            ino: self.ino,
            index: self.index,
        }
    }
}

impl<V: Visitor> Walk<'_, V> {
    /// Walks the directory in `slot`. The slot is emptied while the walk is far below it, and stays empty if
    /// the way back is gone. `going_deeper` tells the caller that it may close its own directory.
    fn directory(
        &self,
        slot: &mut Option<Dir>,
        trail: &Trail,
        context: &V::Context,
        sum: &mut V::Sum,
        going_deeper: impl FnOnce(),
    ) {
        let Some(dir) = slot else { return };
        let mut children = Vec::new();
        let at = At {
            dir,
            trail,
            context,
        };
        if let Some(own) = self.visitor.read_alone(&at, self.pulse) {
            return self.visitor.merge(sum, own);
        }
        if let Err(error) = self.list(&at, &mut children, sum, |_| true) {
            self.visitor.unreadable(trail, error.into(), sum);
        }
        children.retain(|child| !self.visitor.recall(&at, child.item(), sum));
        if children.is_empty() {
            return;
        }
        if trail.depth == NESTING_LIMIT {
            let error = io::Error::other(format!(
                "nested deeper than the limit of {NESTING_LIMIT} levels"
            ));
            return self.visitor.unreadable(trail, error, sum);
        }
        // Climbing back needs search permission, which this proves.
        if trail.depth > 0 && Stat::quick(&*dir, c".").is_ok() {
            going_deeper();
        }
        self.descend(slot, trail, context, &children, sum);
    }

    fn descend(
        &self,
        slot: &mut Option<Dir>,
        trail: &Trail,
        context: &V::Context,
        children: &[Pending],
        sum: &mut V::Sum,
    ) {
        let Some(dir) = slot.as_ref().filter(|_| !children.is_empty()) else {
            return;
        };
        match (trail.depth < PARALLEL_LEVELS).then(Permit::take).flatten() {
            Some(_permit) => self.side_by_side(
                &At {
                    dir,
                    trail,
                    context,
                },
                children,
                sum,
            ),
            None => self.in_turn(slot, trail, context, children, sum),
        }
    }

    /// Hands each name to the visitor, and collects the folders to go into. A name that `accepts` refuses ends it.
    fn list(
        &self,
        at: &At<V::Context>,
        children: &mut Vec<Pending>,
        sum: &mut V::Sum,
        mut accepts: impl FnMut(Item) -> bool,
    ) -> Result<(), Errno> {
        let mut index = 0;
        let listed = read_names(at.dir, |entry| {
            if self.pulse.stopped() {
                return Err(Errno::INTR);
            }
            let (name, ino) = (entry.file_name(), entry.ino());
            let file_type = match entry.file_type() {
                FileType::Unknown => {
                    Stat::quick(at.dir, name).map_or(FileType::Unknown, |stat| stat.file_type())
                }
                known => known,
            };
            let item = Item {
                name,
                is_dir: file_type == FileType::Directory,
                is_file: file_type == FileType::RegularFile,
                ino,
                index,
            };
            if index == self.most_names || !accepts(item) {
                return Err(Errno::CANCELED);
            }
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

    /// Walks `children` in parallel, while their parent stays open.
    fn side_by_side(&self, at: &At<V::Context>, children: &[Pending], sum: &mut V::Sum) {
        let visit = |child: &Pending, sum: &mut V::Sum| {
            let Some((dir, context)) = self.open(at, child, sum) else {
                return;
            };
            let (slot, trail) = (&mut Some(dir), &below(at.trail, child));
            if V::ADDS_IN_PLACE {
                self.directory(slot, trail, &context, sum, || {});
            } else {
                let mut inner = V::Sum::default();
                self.directory(slot, trail, &context, &mut inner, || {});
                *slot = None;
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

    /// Walks `children` one by one. Their parent is closed while the walk is deep in one, and reopened by `..`.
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
            let mut inner = V::Sum::default();
            self.directory(
                &mut opened,
                &below(trail, child),
                &inner_context,
                &mut inner,
                || *slot = None,
            );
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
