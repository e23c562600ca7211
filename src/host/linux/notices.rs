//! Learns from fanotify which process makes or removes each directory.

use super::summary::ProcessSummary;
use crate::fs::{Dir, Stat, cause};
use crate::model::STAMP_ATTRIBUTE;
use fanotify_fid::consts::*;
use fanotify_fid::handle::{Fsid, fsid_of_fd, handle_from_fd, open_by_handle_at};
use fanotify_fid::{Fanotify, FidEvent};
use rustix::fd::{AsFd, AsRawFd, BorrowedFd};
use rustix::io::Errno;
use rustix::thread::{CapabilitySet, capabilities};
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::xxh3_64;

/// How much is read at a time. It is little, because each notice that is read holds a descriptor of its
/// process.
const BATCH_BYTES: usize = 4096;

const NEEDED: [(CapabilitySet, &str); 3] = [
    (CapabilitySet::SYS_ADMIN, "CAP_SYS_ADMIN"),
    (CapabilitySet::DAC_READ_SEARCH, "CAP_DAC_READ_SEARCH"),
    (CapabilitySet::SYS_PTRACE, "CAP_SYS_PTRACE"),
];

/// The fanotify queue.
pub struct Notices(Fanotify);

/// A mount whose filesystem sends notices. It is not held open, so that it can be unmounted.
#[derive(Clone, Debug)]
pub struct WatchedMount {
    point: PathBuf,
    filesystem: Fsid,
}

/// Stands for one directory, also once it is gone. An inode that is used again gets another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DirKey(u64);

/// One process made a directory, removed it, or did both in this order.
#[derive(Clone, Debug)]
pub struct Notice {
    pub was_made: bool,
    pub was_removed: bool,
    pub name: OsString,
    /// The process that did it, or `None` if that is outside our PID namespace.
    pub pid: Option<u32>,
    /// What was read of that process, or `None` if it was gone before it could be read.
    pub actor: Option<ProcessSummary>,
    filesystem: Fsid,
    handle: Vec<u8>,
    folder_handle: Vec<u8>,
}

#[derive(Default)]
pub struct NoticeBatch {
    pub notices: Vec<Notice>,
    /// The kernel's queue was full, and an unknown number of notices is lost.
    pub has_overflowed: bool,
}

fn errno_of(error: &fanotify_fid::FanotifyError) -> Errno {
    error.errno().map_or(Errno::IO, Errno::from_raw_os_error)
}

impl Notices {
    /// Starts fanotify. The error says which capability or kernel feature is missing.
    pub fn open() -> Result<Self, String> {
        let held = capabilities(None).map_or(CapabilitySet::all(), |sets| sets.effective);
        let lacking = NEEDED.iter().filter(|(needed, _)| !held.contains(*needed));
        let lacking = Vec::from_iter(lacking.map(|(_, name)| *name)).join(", ");
        if !lacking.is_empty() {
            return Err(format!("it lacks the capability {lacking}; run it as root"));
        }
        // A name can be given to another directory at any time, so each notice must have the handle too.
        let reports = FAN_REPORT_DFID_NAME_TARGET | FAN_REPORT_PIDFD;
        let opened = Fanotify::new(FAN_CLASS_NOTIF | FAN_CLOEXEC | FAN_NONBLOCK | reports);
        opened.map(Self).map_err(|error| match errno_of(&error) {
            Errno::NOSYS => "this kernel has no fanotify".into(),
            Errno::INVAL => "this kernel's fanotify is too old; it needs Linux 5.17".into(),
            Errno::PERM => "it lacks the capability CAP_SYS_ADMIN outside this container".into(),
            other => format!("the kernel's fanotify cannot be started: {}", cause(other)),
        })
    }

    /// Asks for notices from the whole filesystem that is mounted at `point`. Asking again does no harm.
    pub fn watch(&self, point: &Path) -> io::Result<WatchedMount> {
        let dir = Dir::open(point)?;
        if rustix::fs::fgetxattr(&dir, STAMP_ATTRIBUTE, &mut [0; 64][..]) == Err(Errno::NOTSUP) {
            return Err(io::Error::other("it has no extended attributes"));
        }
        let (add, changes) = (FAN_MARK_ADD | FAN_MARK_FILESYSTEM, FAN_CREATE | FAN_DELETE);
        // From Linux 6.0 this spares us the notices of files. Before that, they are dropped as they are read.
        self.0
            .mark_fd(&dir, add | FAN_MARK_IGNORE_SURV, changes)
            .ok();
        let marked = self.0.mark_fd(&dir, add, changes | FAN_ONDIR);
        marked.map_err(|error| match errno_of(&error) {
            Errno::NOTSUP | Errno::NODEV | Errno::XDEV => {
                io::Error::other("fanotify does not work on it")
            }
            other => other.into(),
        })?;
        Ok(WatchedMount {
            point: point.into(),
            filesystem: fsid_of_fd(&dir)?,
        })
    }

    /// The next few notices that are `wanted`, or `None` if the queue is empty.
    pub fn read(&self, wanted: impl Fn(&Notice) -> bool) -> io::Result<Option<NoticeBatch>> {
        let mut buffer = Vec::with_capacity(BATCH_BYTES);
        let events = match self.0.read_events(&mut buffer) {
            Err(error) if error.is_would_block() => return Ok(None),
            read => read.map_err(|error| errno_of(&error))?,
        };
        let of_dirs = events.iter().filter(|event| event.mask() & FAN_ONDIR != 0);
        let notices = of_dirs.filter_map(|event| Notice::of(event, &wanted));
        Ok(Some(NoticeBatch {
            notices: notices.collect(),
            has_overflowed: events.iter().any(FidEvent::is_overflow),
        }))
    }
}

impl AsFd for Notices {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

impl DirKey {
    fn new((high, low): Fsid, handle: &[u8]) -> Self {
        let identity = [&high.to_le_bytes(), &low.to_le_bytes(), handle];
        Self(xxh3_64(&identity.concat()))
    }
}

impl Notice {
    fn of(event: &FidEvent, wanted: impl Fn(&Self) -> bool) -> Option<Self> {
        let notice = Self {
            was_made: event.mask() & FAN_CREATE != 0,
            was_removed: event.mask() & FAN_DELETE != 0,
            name: event.dfid_name()?.into(),
            pid: u32::try_from(event.pid()).ok().filter(|pid| *pid != 0),
            actor: None,
            filesystem: event.fsid()?,
            handle: event.self_handle()?.into(),
            folder_handle: event.dfid_name_handle()?.into(),
        };
        // This comes before all other work, because `rm` ends as soon as it has removed the directory.
        let process = notice.pid.zip(event.pidfd().as_fd());
        wanted(&notice).then(|| Self {
            actor: process.and_then(|(pid, pidfd)| ProcessSummary::of_pidfd(pid, pidfd)),
            ..notice
        })
    }

    pub fn folder_key(&self) -> DirKey {
        DirKey::new(self.filesystem, &self.folder_handle)
    }

    pub fn key(&self) -> DirKey {
        DirKey::new(self.filesystem, &self.handle)
    }

    /// The directory that is at `path` now, if that is the one that this notice is about.
    pub fn open_at(&self, path: &Path) -> Option<Dir> {
        let dir = Dir::open(path).ok()?;
        (handle_from_fd(&dir).ok()?[..] == self.handle[..]).then_some(dir)
    }
}

impl WatchedMount {
    pub fn point(&self) -> &Path {
        &self.point
    }

    /// The key that notices have for `dir`, which lies on this mount. They carry the mount's id for the filesystem,
    /// though a btrfs subvolume has one of its own.
    pub fn key_of(&self, dir: &Dir) -> io::Result<DirKey> {
        Ok(DirKey::new(self.filesystem, &handle_from_fd(dir)?))
    }

    /// Whether the notice comes from this mount's filesystem.
    pub fn may_show(&self, notice: &Notice) -> bool {
        self.filesystem == notice.filesystem
    }

    /// Where this mount shows the directory, or showed it. `None` if the folder around it is gone too.
    pub fn path_of(&self, notice: &Notice) -> Option<PathBuf> {
        let mount = Dir::open(&self.point).ok()?;
        if fsid_of_fd(&mount).ok()? != notice.filesystem {
            return None;
        }
        let folder = open_by_handle_at(&mount, &notice.folder_handle).ok()?;
        let path = std::fs::read_link(format!("/proc/self/fd/{}", folder.as_raw_fd())).ok()?;
        // A bind mount shows only a part of its filesystem, and the kernel makes up a path for the rest.
        let leads_there = path.starts_with(&self.point)
            && Stat::of_target(&path).ok()?.id == Stat::of_fd(&folder).ok()?.id;
        leads_there.then(|| path.join(&notice.name))
    }
}
