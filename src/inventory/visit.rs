//! Walks one entry, and hands each name in it to a [`Measurer`].

use super::measure::{Measurer, OpenFolder};
use super::reread::Rereader;
use super::sum::Sum;
use super::walker::Walker;
use crate::fs::stuck::watched;
use crate::fs::visitor::{Item, Trail, Visitor};
use crate::fs::walk::walk;
use crate::fs::{Dir, Links, Pulse, Stat, cause};
use crate::model::{Contents, Entry, Flaw, Problem};
use crate::spark::block::{Block, FileKind};
use crate::spark::kinds::Kind;
use rayon::prelude::*;
use rustix::fs::CWD;
use rustix::io::Errno;
use std::io;

/// An entry's index, what is in it, and what went wrong there.
type Measured = (usize, Box<Contents>, Option<Box<Problem>>);

impl Walker {
    /// Walks the entries at `indices`, in parallel.
    pub(super) fn walk_all(
        &self,
        entries: &[Entry],
        indices: &[usize],
        pulse: &Pulse,
    ) -> Vec<Measured> {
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
        let measurer = Measurer::new(self, target);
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
            // One error for the whole disk comes from `Supervisor::report_hangs`.
            Err(stuck) => sum.unread(cause(stuck)),
            Ok(Ok(())) => {}
        }
        sum.finish(&target.path)
    }
}

impl Measurer<'_> {
    /// Adds a directory that the search found empty, if it has not changed since, and returns whether it did.
    /// One `stat` then spares a second listing.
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
        self.directory(&dir, sum);
        let inside = walk(self, dir, path, &self.kind_of_all_files(), pulse);
        self.merge(sum, inside);
        Ok(())
    }

    fn rereader(&self) -> Option<Rereader<'_>> {
        Some(Rereader {
            measurer: self,
            memory: self.walker.memory.as_ref()?,
        })
    }
}

impl Visitor for Measurer<'_> {
    type Context = Option<FileKind>;
    type Sum = Sum;
    const ADDS_IN_PLACE: bool = true;

    fn entry(&self, at: &OpenFolder, item: Item, sum: &mut Sum) -> bool {
        self.check_name(at, item.name, item.is_dir, sum);
        if !item.is_dir {
            self.named_file(at, item.name, Stat::quick(at.dir, item.name), sum);
        }
        item.is_dir
    }

    fn recall(&self, at: &OpenFolder, item: Item, sum: &mut Sum) -> bool {
        (self.rereader()).is_some_and(|rereader| rereader.recall(at, item, sum))
    }

    fn read_alone(&self, at: &OpenFolder, pulse: &Pulse) -> Option<Sum> {
        self.rereader()?.read(at, pulse)
    }

    fn enter(
        &self,
        at: &OpenFolder,
        item: Item,
        child: &Dir,
        sum: &mut Sum,
    ) -> Option<Self::Context> {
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

    fn refused(&self, at: &OpenFolder, item: Item, error: io::Error, sum: &mut Sum) {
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
        sum.merge(other);
    }
}

#[cfg(test)]
mod tests {
    use crate::fs::Supervisor;
    use crate::inventory::Inventory;
    use crate::inventory::exclude::Exclude;
    use std::sync::Arc;
    use std::time::Duration;

    #[test]
    fn a_file_that_arrives_after_an_empty_listing_is_seen() {
        let home = tempfile::tempdir().unwrap();
        let dir = (home.path()).join("spark-7000656f-3c1d-4b5e-8f2a-0123456789ab");
        std::fs::create_dir(&dir).unwrap();
        // A listing is only relied on once the directory's ctime is a tick old.
        std::thread::sleep(Duration::from_millis(100));
        let supervisor = Supervisor::default();
        let mut inventory = Inventory::list(
            &[home.path().into()],
            &Exclude::default(),
            None,
            &supervisor,
        );
        assert!(inventory.entries[0].was_empty);

        std::fs::write(dir.join("job.jar"), "live").unwrap();
        inventory.measure(&|_| true, &Arc::default(), &supervisor);
        assert_eq!(inventory.entries[0].own().files, 1);
    }
}
