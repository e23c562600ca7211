//! File metadata, from `statx` where the kernel has it.

use crate::model::{FileId, Time};
use rustix::fd::AsFd;
use rustix::fs::{AtFlags, CWD, FileType, StatxFlags, StatxTimestamp};
use rustix::io::{Errno, Result};
use rustix::path::Arg;
use std::path::Path;

#[derive(Clone, Copy, Debug)]
pub struct Stat {
    pub id: FileId,
    pub mode: u32,
    pub uid: u32,
    pub links: u64,
    pub size: u64,
    pub allocated: u64,
    pub atime: Time,
    pub mtime: Time,
    pub ctime: Time,
    pub birth: Option<Time>,
}

impl Stat {
    /// The cheapest stat of one name, without a birth time. Does not follow a link.
    #[inline]
    pub fn quick(dir: impl AsFd, name: impl Arg) -> Result<Self> {
        rustix::fs::statat(dir, name, AtFlags::SYMLINK_NOFOLLOW).map(Self::from)
    }

    /// Stats `path`, with its birth time. Does not follow a link at its end.
    pub fn of_name(dir: impl AsFd, path: impl Arg + Copy) -> Result<Self> {
        Self::full(dir, path, AtFlags::SYMLINK_NOFOLLOW)
    }

    /// Stats what `path` leads to, following every link.
    pub fn of_target(path: &Path) -> Result<Self> {
        Self::through(CWD, path)
    }

    /// Like [`Self::of_target`], for a path that is relative to `dir`.
    pub fn through(dir: impl AsFd, path: impl Arg + Copy) -> Result<Self> {
        Self::full(dir, path, AtFlags::empty())
    }

    pub fn of_fd(fd: impl AsFd) -> Result<Self> {
        Self::full(fd, c"", AtFlags::EMPTY_PATH)
    }

    fn full(dir: impl AsFd, path: impl Arg + Copy, flags: AtFlags) -> Result<Self> {
        // Cached attributes will do, and asking a dead server would hang.
        let wanted = StatxFlags::BASIC_STATS | StatxFlags::BTIME;
        let stat = match rustix::fs::statx(&dir, path, flags | AtFlags::STATX_DONT_SYNC, wanted) {
            Err(Errno::NOSYS) => return rustix::fs::statat(dir, path, flags).map(Self::from),
            other => other?,
        };
        let time = |stamp: StatxTimestamp| Time::new(stamp.tv_sec, stamp.tv_nsec.into());
        let has_birth = stat.stx_mask & StatxFlags::BTIME.bits() != 0 && stat.stx_btime.tv_sec != 0;
        Ok(Self {
            id: FileId {
                dev: rustix::fs::makedev(stat.stx_dev_major, stat.stx_dev_minor),
                ino: stat.stx_ino,
            },
            mode: stat.stx_mode.into(),
            uid: stat.stx_uid,
            links: stat.stx_nlink.into(),
            size: stat.stx_size,
            allocated: stat.stx_blocks * 512,
            atime: time(stat.stx_atime),
            mtime: time(stat.stx_mtime),
            ctime: time(stat.stx_ctime),
            birth: has_birth.then(|| time(stat.stx_btime)),
        })
    }

    pub fn file_type(&self) -> FileType {
        FileType::from_raw_mode(self.mode)
    }

    pub fn is_dir(&self) -> bool {
        self.file_type() == FileType::Directory
    }

    pub fn is_file(&self) -> bool {
        self.file_type() == FileType::RegularFile
    }

    /// Fails if the file is large and nearly all holes. Call it before reading a file whole: holes cost nothing
    /// to make, and would cost us time and memory. The margin is for padding, and for a filesystem that
    /// compresses.
    pub fn refuse_if_sparse(&self) -> std::io::Result<()> {
        if self.size > 4 << 20 && self.size / 64 > self.allocated {
            return Err(std::io::Error::other(
                "a sparse file is not read past the limit of 4 MiB",
            ));
        }
        Ok(())
    }

    /// When it last changed: its mtime, or its ctime if the mtime is after `now`. An owner can set an mtime in
    /// the future, but not a ctime.
    pub fn changed(&self, now: Time) -> Time {
        if self.mtime > now {
            self.ctime
        } else {
            self.mtime
        }
    }
}

impl From<rustix::fs::Stat> for Stat {
    // The fields' widths differ between architectures.
    #[allow(clippy::unnecessary_cast)]
    #[inline]
    fn from(stat: rustix::fs::Stat) -> Self {
        Self {
            id: FileId {
                dev: stat.st_dev as u64,
                ino: stat.st_ino as u64,
            },
            mode: stat.st_mode,
            uid: stat.st_uid,
            links: stat.st_nlink as u64,
            size: stat.st_size as u64,
            allocated: stat.st_blocks as u64 * 512,
            atime: Time::new(stat.st_atime as i64, stat.st_atime_nsec as i64),
            mtime: Time::new(stat.st_mtime as i64, stat.st_mtime_nsec as i64),
            ctime: Time::new(stat.st_ctime as i64, stat.st_ctime_nsec as i64),
            birth: None,
        }
    }
}
