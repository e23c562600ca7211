//! `--trim`: removes a dead executor's spills and uncommitted output, which no service ever serves.

use super::pace::Pace;
use crate::fs::failures::Failures;
use crate::fs::remove::cannot_remove;
use crate::fs::walk::{At, Item, Trail, Visitor, walk};
use crate::fs::{Dir, Pulse, Stat};
use crate::inventory::Walker;
use crate::model::Tally;
use crate::spark::block::Block;
use crate::spark::names::sub_dir_number;
use rustix::fs::AtFlags;
use rustix::io::Errno;
use std::io;
use std::path::Path;

pub fn trim(
    top: &Dir,
    path: &Path,
    walker: &Walker,
    pace: &Pace,
    pulse: &Pulse,
) -> (Tally, Failures) {
    let mut refused = Failures::default();
    // A descriptor of its own, so that the caller's lock stays held.
    match top.child_anywhere(c".") {
        Ok(dir) => {
            return walk(
                &Trimmer {
                    walker,
                    pace,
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
    walker: &'a Walker,
    pace: &'a Pace,
    pulse: &'a Pulse,
}

impl Visitor for Trimmer<'_> {
    type Context = ();
    type Sum = (Tally, Failures);

    fn entry(&self, at: &At<()>, item: Item, (freed, failures): &mut Self::Sum) -> bool {
        if at.trail.depth == 0 {
            return item.is_dir && sub_dir_number(item.name.to_bytes()).is_some();
        }
        let candidate = Block::parse(item.name.to_bytes())
            .private
            .then(|| Stat::quick(at.dir, item.name).ok());
        if let Some(stat) = candidate
            .flatten()
            .filter(|stat| self.walker.may_trim(stat))
        {
            self.pace.wait(self.pulse);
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
