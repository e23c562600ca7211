//! Removes some files of a directory that stays: a dead executor's spills and uncommitted output, or the jars
//! in a sandbox whose logs are kept.

use super::rate_limiter::RateLimiter;
use crate::fs::failures::Failures;
use crate::fs::remove::cannot_remove;
use crate::fs::visitor::{At, Item, Trail, Visitor};
use crate::fs::walk::walk;
use crate::fs::{Dir, Pulse, Stat};
use crate::model::{Tally, Time};
use crate::spark::kinds::Inside;
use crate::verdict::Proof;
use rustix::fs::AtFlags;
use rustix::io::Errno;
use std::io;
use std::path::Path;

/// Removes the files under `top` that `proof` covers. Returns what that freed, and what could not be removed.
pub fn trim(
    top: &Dir,
    path: &Path,
    proof: &Proof,
    now: Time,
    rate_limiter: &RateLimiter,
    pulse: &Pulse,
) -> (Tally, Failures) {
    let mut refused = Failures::default();
    // A descriptor of its own, so that the caller's lock stays held.
    match top.child_anywhere(c".") {
        Ok(dir) => {
            return walk(
                &Trimmer {
                    proof,
                    now,
                    rate_limiter,
                    pulse,
                },
                dir,
                path,
                &(),
                pulse,
            );
        }
        Err(error) => refused.add(|| path.into(), cannot_remove(error)),
    }
    (Tally::default(), refused)
}

struct Trimmer<'a> {
    proof: &'a Proof,
    now: Time,
    rate_limiter: &'a RateLimiter,
    pulse: &'a Pulse,
}

impl Visitor for Trimmer<'_> {
    type Context = ();
    type Sum = (Tally, Failures);

    fn entry(&self, at: &At<()>, item: Item, (freed, failures): &mut Self::Sum) -> bool {
        if item.is_dir {
            return at.trail.depth == 0 && self.proof.covers_folder(item.name.to_bytes());
        }
        let file = Inside {
            name: item.name.to_bytes(),
            is_dir: false,
            depth: at.trail.depth,
            folders: at.trail.last_names(),
            is_shipped: false,
        };
        let candidate =
            (self.proof.covers_name(&file)).then(|| Stat::quick(at.dir, item.name).ok());
        let is_covered = |stat: &Stat| {
            (self.proof).covers_file(stat.is_file(), stat.links, stat.changed(self.now))
        };
        if let Some(stat) = candidate.flatten().filter(is_covered) {
            self.rate_limiter.wait(self.pulse);
            match rustix::fs::unlinkat(at.dir, item.name, AtFlags::empty()) {
                Ok(()) => {
                    *freed += Tally {
                        files: 1,
                        bytes: stat.allocated,
                    }
                }
                Err(Errno::NOENT) => {}
                Err(error) => failures.add(|| at.trail.join(item.name), cannot_remove(error)),
            }
        }
        false
    }

    fn enter(&self, _: &At<()>, _: Item, _: &Dir, _: &mut Self::Sum) -> Option<()> {
        Some(())
    }

    fn refused(&self, at: &At<()>, item: Item, error: io::Error, (_, failures): &mut Self::Sum) {
        let not_ours = [
            Errno::NOENT,
            Errno::INTR,
            Errno::XDEV,
            Errno::LOOP,
            Errno::NOTDIR,
        ];
        if !Errno::from_io_error(&error).is_some_and(|errno| not_ours.contains(&errno)) {
            failures.add(|| at.trail.join(item.name), cannot_remove(error));
        }
    }

    fn unreadable(&self, trail: &Trail, error: io::Error, (_, failures): &mut Self::Sum) {
        if !self.pulse.stopped() {
            failures.add(|| trail.path(), cannot_remove(error));
        }
    }

    fn merge(&self, (freed, failures): &mut Self::Sum, (more, other): Self::Sum) {
        *freed += more;
        failures.merge(other);
    }
}
