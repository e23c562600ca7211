//! Removes a tree by descriptor, one name at a time, never through a link or across a mount.

use super::failures::Failures;
use super::visitor::{At, Item, Trail, Visitor};
use super::walk::walk;
use super::{Dir, Pulse, cause};
use crate::model::Problem;
use rustix::fs::AtFlags;
use rustix::io::Errno;
use rustix::path::Arg;
use std::ffi::OsStr;
use std::io;
use std::path::Path;

/// How often a tree is emptied before we give up. Someone who keeps adding entries must not keep us for ever.
const PASSES: usize = 3;

/// Lets the caller slow a removal down, and keep directories out of it.
pub trait RemovalControl: Sync {
    /// Called before every unlink. May sleep.
    fn pace(&self);

    /// Why this directory inside the tree must stay, if it must.
    fn veto(&self, name: &[u8], dir: &Dir) -> Option<&'static str>;
}

/// Unlinks one name, making its directory writable if that is what it takes.
fn unlink(dir: &Dir, name: impl Arg + Copy, flags: AtFlags) -> Result<(), Errno> {
    match rustix::fs::unlinkat(dir, name, flags) {
        Err(Errno::ACCESS) if dir.add_mode(0o700).is_ok() => rustix::fs::unlinkat(dir, name, flags),
        other => other,
    }
}

/// Removes `top`, which is `name` in `parent`. It has succeeded if it returns no failure and `pulse` was not
/// stopped.
pub fn remove_tree(
    parent: &Dir,
    name: &OsStr,
    top: &Dir,
    path: &Path,
    control: &dyn RemovalControl,
    pulse: &Pulse,
) -> Failures {
    let remover = Remover { control, pulse };
    let mut last = Errno::NOTEMPTY;
    for _ in 0..PASSES {
        // A descriptor of its own, so that each pass lists from the start and the lock stays held.
        let failures = match top.child_anywhere(c".") {
            Ok(again) => walk(&remover, again, path, &(), pulse),
            Err(error) => {
                last = error;
                break;
            }
        };
        if failures.count > 0 || pulse.stopped() {
            return failures;
        }
        control.pace();
        // The parent is not ours to make writable.
        match rustix::fs::unlinkat(parent, name, AtFlags::REMOVEDIR) {
            Ok(()) | Err(Errno::NOENT) => return failures,
            Err(error) => last = error,
        }
    }
    Failures {
        count: 1,
        first: Some(Problem::new(path, cannot_remove(last))),
    }
}

pub fn cannot_remove(error: impl Into<io::Error>) -> String {
    format!("cannot remove: {}", cause(error))
}

struct Remover<'a> {
    control: &'a dyn RemovalControl,
    pulse: &'a Pulse,
}

impl Remover<'_> {
    /// Unlinks one name, and notes a failure. Returns whether the name turned out to be a directory.
    fn remove(&self, at: &At<()>, item: Item, flags: AtFlags, failures: &mut Failures) -> bool {
        self.control.pace();
        if self.pulse.stopped() {
            return false;
        }
        let result = unlink(at.dir, item.name, flags);
        self.pulse.beat(0);
        match result {
            // What changed under us is met again on the next pass.
            Ok(()) | Err(Errno::NOENT | Errno::NOTEMPTY | Errno::NOTDIR) => {}
            Err(Errno::ISDIR) => return true,
            Err(error) => failures.add(|| at.trail.join(item.name), cannot_remove(error)),
        }
        false
    }
}

impl Visitor for Remover<'_> {
    type Context = ();
    type Sum = Failures;

    fn entry(&self, at: &At<()>, item: Item, failures: &mut Failures) -> bool {
        item.is_dir || self.remove(at, item, AtFlags::empty(), failures)
    }

    fn enter(&self, at: &At<()>, item: Item, child: &Dir, failures: &mut Failures) -> Option<()> {
        let veto = self
            .control
            .veto(item.name.to_bytes(), child)
            .or_else(|| (!child.try_lock()).then_some("another process holds its lock"));
        veto.map_or(Some(()), |why| {
            failures.add(|| at.trail.join(item.name), format!("left alone: {why}"));
            None
        })
    }

    fn leave(&self, at: &At<()>, item: Item, inner: Failures, failures: &mut Failures) {
        if inner.count == 0 {
            self.remove(at, item, AtFlags::REMOVEDIR, failures);
        }
        failures.merge(inner);
    }

    fn refused(&self, at: &At<()>, item: Item, error: io::Error, failures: &mut Failures) {
        match Errno::from_io_error(&error) {
            Some(Errno::NOENT | Errno::INTR) => {}
            // It was swapped for a link, which goes like any other file.
            Some(Errno::LOOP | Errno::NOTDIR) => {
                self.remove(at, item, AtFlags::empty(), failures);
            }
            Some(Errno::XDEV) => failures.add(
                || at.trail.join(item.name),
                "left alone: it is a mount point",
            ),
            _ => failures.add(|| at.trail.join(item.name), cannot_remove(error)),
        }
    }

    fn unreadable(&self, trail: &Trail, error: io::Error, failures: &mut Failures) {
        if !self.pulse.stopped() {
            failures.add(|| trail.path(), cannot_remove(error));
        }
    }

    fn merge(&self, failures: &mut Failures, other: Failures) {
        failures.merge(other);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    /// Runs `act` just before unlink number `moment`.
    struct Interloper<F> {
        moment: usize,
        unlinks: AtomicUsize,
        act: F,
    }

    impl<F: Fn() + Sync> RemovalControl for Interloper<F> {
        fn pace(&self) {
            if self.unlinks.fetch_add(1, Relaxed) == self.moment {
                (self.act)();
            }
        }

        fn veto(&self, _: &[u8], _: &Dir) -> Option<&'static str> {
            None
        }
    }

    fn with_interloper(moment: usize, act: impl Fn(&Path) + Sync) {
        let node = tempfile::tempdir().unwrap();
        let files = [
            "top/f",
            "top/a/f",
            "top/a/b/f",
            "top/a/b/c/f",
            "outside/f",
            "outside/a/f",
            "outside/b/f",
            "outside/b/c/f",
        ];
        for file in files.map(|file| node.path().join(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "x").unwrap();
        }
        let parent = Dir::open(node.path()).unwrap();
        let control = Interloper {
            moment,
            unlinks: AtomicUsize::new(0),
            act: || act(node.path()),
        };
        remove_tree(
            &parent,
            "top".as_ref(),
            &parent.child("top").unwrap(),
            Path::new("top"),
            &control,
            &Pulse::default(),
        );
        assert!(control.unlinks.into_inner() > moment);
        for canary in &files[4..] {
            assert!(
                node.path().join(canary).exists(),
                "{canary} was lost at moment {moment}"
            );
        }
    }

    #[test]
    fn a_directory_swapped_for_a_link_at_any_moment_is_not_followed() {
        for moment in 0..7 {
            with_interloper(moment, |node| {
                fs::rename(node.join("top/a"), node.join("aside")).unwrap();
                std::os::unix::fs::symlink(node.join("outside"), node.join("top/a")).unwrap();
            });
        }
    }

    #[test]
    fn the_walk_does_not_climb_out_of_a_directory_that_was_moved() {
        for moment in 0..5 {
            with_interloper(moment, |node| {
                fs::rename(node.join("top/a/b"), node.join("outside/moved")).unwrap()
            });
        }
    }
}
