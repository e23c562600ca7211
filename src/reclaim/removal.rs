//! Opens one entry from its root, and removes as much of it as a proof covers.

use super::rate_limiter::RateLimiter;
use super::trim::trim;
use crate::fs::failures::Failures;
use crate::fs::remove::{RemovalControl, remove_tree};
use crate::fs::{Dir, Pulse, Stat};
use crate::inventory::{HALF_REMOVED, Inventory, Walker};
use crate::model::{Entry, Tally};
use crate::spark::kinds::Kind;
use crate::spark::names::is_shuffle_db;
use crate::verdict::{Proof, Scope};
use rustix::fs::AtFlags;
use rustix::io::Errno;
use std::ffi::OsStr;

/// Why a removal was not started.
pub enum NotStarted {
    Skip(String),
    Fail(Errno),
}

impl From<Errno> for NotStarted {
    fn from(error: Errno) -> Self {
        match error {
            Errno::NOENT => Self::Skip("it is already gone".into()),
            Errno::STALE | Errno::LOOP | Errno::NOTDIR | Errno::XDEV => {
                Self::Skip("it, or a directory above it, was replaced after it was judged".into())
            }
            other => Self::Fail(other),
        }
    }
}

/// An entry that is open, locked, and still the one that was listed.
pub struct LockedEntry<'a> {
    entry: &'a Entry,
    parent: Dir,
    /// The entry's own directory. `None` for a file.
    top: Option<Dir>,
    pub stat: Stat,
}

pub enum Removed {
    Whole,
    /// Some of it is still there.
    InPart,
    Trimmed(Tally),
}

/// Removes entries, with the walker's listing and clock, the rate limit and the signal to stop.
pub struct EntryRemover<'a> {
    pub walker: &'a Walker,
    pub rate_limiter: &'a RateLimiter,
    pub pulse: &'a Pulse,
}

fn name_of(entry: &Entry) -> &OsStr {
    entry.path.file_name().unwrap_or_default()
}

impl<'a> LockedEntry<'a> {
    /// Opens and locks `entry`, going down from its root one name at a time. It fails if the entry is no
    /// longer the one that was listed.
    pub fn open(inventory: &Inventory, entry: &'a Entry) -> Result<Self, NotStarted> {
        let (anchor, id) = &inventory.roots[entry.root].anchor;
        let way = entry
            .path
            .parent()
            .and_then(|parent| parent.strip_prefix(anchor).ok())
            .ok_or(Errno::STALE)?;
        let parent = way
            .iter()
            .try_fold(Dir::reopen(anchor, *id)?, |dir, name| dir.child(name))?;
        let top = if entry.kind.is_a_file() {
            None
        } else {
            Some(parent.child(name_of(entry))?)
        };
        if top.as_ref().is_some_and(|top| !top.try_lock()) {
            return Err(NotStarted::Skip("another process holds its lock".into()));
        }
        // This comes after the lock, because its last holder may have finished the job.
        let stat = Stat::of_name(&parent, name_of(entry))?;
        let opened = top.as_ref().map_or(stat.id, |top| top.stat.id);
        if (stat.id, opened, stat.uid, stat.birth) != (entry.id, entry.id, entry.uid, entry.birth) {
            return Err(Errno::STALE.into());
        }
        Ok(Self {
            entry,
            parent,
            top,
            stat,
        })
    }
}

impl EntryRemover<'_> {
    /// Removes what `proof` covers of `target`. This is the only function that deletes scratch.
    pub fn remove(
        &self,
        target: &LockedEntry,
        proof: &Proof,
    ) -> Result<(Removed, Failures), NotStarted> {
        let LockedEntry {
            entry,
            parent,
            top,
            stat,
        } = target;
        if proof.id() != stat.id {
            return Err(Errno::STALE.into());
        }
        match (top, proof.scope()) {
            (Some(top), Scope::Whole) => {
                // Without the mark the job is still finished, only `--min-age` later.
                top.add_mode(HALF_REMOVED).ok();
                let failures =
                    remove_tree(parent, name_of(entry), top, &entry.path, self, self.pulse);
                let is_gone = Stat::quick(parent, name_of(entry)).err() == Some(Errno::NOENT);
                Ok((
                    if is_gone {
                        Removed::Whole
                    } else {
                        Removed::InPart
                    },
                    failures,
                ))
            }
            (Some(top), Scope::Trim) => {
                let (freed, failures) = trim(
                    top,
                    &entry.path,
                    proof,
                    self.walker.now,
                    self.rate_limiter,
                    self.pulse,
                );
                Ok((Removed::Trimmed(freed), failures))
            }
            (None, Scope::Whole) => {
                self.rate_limiter.wait(self.pulse);
                rustix::fs::unlinkat(parent, name_of(entry), AtFlags::empty())?;
                Ok((Removed::Whole, Failures::default()))
            }
            (None, Scope::Trim) => Err(Errno::NOTDIR.into()),
        }
    }
}

impl RemovalControl for EntryRemover<'_> {
    #[inline]
    fn pace(&self) {
        self.rate_limiter.wait(self.pulse);
    }

    /// Refuses scratch that was not listed, and any shuffle database. The proof does not cover what is made
    /// while the removal runs.
    fn veto(&self, name: &[u8], dir: &Dir) -> Option<&'static str> {
        let is_unjudged =
            Kind::of_name(name).is_some() && !self.walker.listed.contains(&dir.stat.id);
        if is_unjudged || is_shuffle_db(name) {
            Some("it appeared after the verdict")
        } else {
            None
        }
    }
}
