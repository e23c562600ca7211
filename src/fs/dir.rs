//! An open directory, and the only ways from one to another.

use super::Stat;
use crate::model::FileId;
use rustix::fd::{AsFd, BorrowedFd, OwnedFd};
use rustix::fs::{CWD, FlockOperation, Mode, OFlags, ResolveFlags};
use rustix::io::{Errno, Result};
use rustix::path::Arg;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const FLAGS: OFlags = OFlags::DIRECTORY
    .union(OFlags::NOFOLLOW)
    .union(OFlags::CLOEXEC);

#[derive(Debug)]
pub struct Dir {
    fd: OwnedFd,
    pub stat: Stat,
}

impl AsFd for Dir {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.fd.as_fd()
    }
}

/// Opens with `O_NOATIME`, or without it if that is refused. Only a file's owner may ask for it.
fn without_atime(open: impl Fn(OFlags) -> Result<OwnedFd>) -> Result<OwnedFd> {
    open(OFlags::NOATIME).or_else(|error| {
        if error == Errno::PERM {
            open(OFlags::empty())
        } else {
            Err(error)
        }
    })
}

impl Dir {
    fn new(fd: OwnedFd) -> Result<Self> {
        Ok(Self {
            stat: Stat::of_fd(&fd)?,
            fd,
        })
    }

    fn open_at(dir: impl AsFd, path: impl Arg + Copy) -> Result<Self> {
        Self::new(without_atime(|extra| {
            rustix::fs::openat(&dir, path, FLAGS | extra, Mode::empty())
        })?)
    }

    /// Opens `path`, unless its last name is a link.
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_at(CWD, path)
    }

    /// Opens `path` only if it is still the directory that was listed.
    pub fn reopen(path: &Path, id: FileId) -> Result<Self> {
        Self::open(path)?.expect(id)
    }

    fn expect(self, id: FileId) -> Result<Self> {
        if self.stat.id == id {
            Ok(self)
        } else {
            Err(Errno::STALE)
        }
    }

    /// Opens the directory above. It fails unless that is still `id`, the one that we came from.
    pub fn climb(&self, id: FileId) -> Result<Self> {
        Self::open_at(self, c"..")?.expect(id)
    }

    /// Opens one name, never a link, on whatever mount.
    pub fn child_anywhere(&self, name: impl Arg + Copy) -> Result<Self> {
        Self::open_at(self, name)
    }

    /// Opens one name, never a link. A mount point, even a bind of the same device, gives `EXDEV`.
    pub fn child(&self, name: impl Arg + Copy) -> Result<Self> {
        static HAS_OPENAT2: AtomicBool = AtomicBool::new(true);
        if HAS_OPENAT2.load(Relaxed) {
            match without_atime(|extra| {
                rustix::fs::openat2(
                    self,
                    name,
                    FLAGS | extra,
                    Mode::empty(),
                    ResolveFlags::NO_XDEV,
                )
            }) {
                // An old kernel gives `ENOSYS`, and a seccomp filter `EPERM`.
                Err(Errno::NOSYS | Errno::PERM) => HAS_OPENAT2.store(false, Relaxed),
                opened => return self.on_same_device(Self::new(opened?)?),
            }
        }
        let child = self.on_same_device(self.child_anywhere(name)?)?;
        // Renaming "." can never succeed, but every kernel first compares the two mounts.
        match rustix::fs::renameat(self, c".", &child, c".") {
            Err(Errno::BUSY) => Ok(child),
            other => Err(other.err().unwrap_or(Errno::XDEV)),
        }
    }

    /// Fails with `EXDEV` if `child` is on another device. A btrfs subvolume is no mount, but is just as much
    /// someone else's.
    fn on_same_device(&self, child: Self) -> Result<Self> {
        if child.stat.id.dev == self.stat.id.dev {
            Ok(child)
        } else {
            Err(Errno::XDEV)
        }
    }

    /// Takes the directory's `flock` until it is closed. `false` if someone else has it.
    pub fn try_lock(&self) -> bool {
        rustix::fs::flock(self, FlockOperation::NonBlockingLockExclusive) != Err(Errno::WOULDBLOCK)
    }

    /// Adds mode bits through the descriptor.
    pub fn add_mode(&self, bits: u32) -> Result<()> {
        let mode = rustix::fs::fstat(self)?.st_mode;
        rustix::fs::fchmod(self, Mode::from_raw_mode(mode | bits))
    }
}

/// What to do about a link at the end of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Links {
    Follow,
    Refuse,
}

/// Opens a regular file for reading, and never a FIFO or a device.
pub fn open_regular(path: &Path, links: Links) -> io::Result<(File, Stat)> {
    let follow = links == Links::Follow;
    let regular = |stat: Stat| {
        if stat.is_file() {
            Ok(stat)
        } else {
            Err(io::Error::new(
                io::ErrorKind::InvalidInput,
                "not a regular file",
            ))
        }
    };
    regular(if follow {
        Stat::of_target(path)?
    } else {
        Stat::of_name(CWD, path)?
    })?;
    let mut flags = OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    flags.set(OFlags::NOFOLLOW, !follow);
    let fd = without_atime(|extra| rustix::fs::open(path, flags | extra, Mode::empty()))?;
    let stat = regular(Stat::of_fd(&fd)?)?;
    Ok((fd.into(), stat))
}
