//! Resolves a path one name at a time, so that a caller can see and refuse each step.

use super::{Links, Stat};
use rustix::fd::{AsFd, OwnedFd};
use rustix::fs::{CWD, FileType, Mode, OFlags};
use rustix::io::Errno;
use std::ffi::{OsStr, OsString};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

/// The most links that are followed in one path. The kernel has the same limit.
const MOST_LINKS: usize = 40;

/// An `O_PATH` descriptor of a file or directory. Holding one asks nothing of the file's server.
#[derive(Clone)]
pub struct PathHandle {
    pub fd: Arc<OwnedFd>,
    pub stat: Stat,
}

/// What [`resolve`] is about to do.
pub enum ResolveStep<'a> {
    /// This name is about to be looked up.
    Lookup {
        dir: &'a PathHandle,
        name: &'a OsStr,
    },
    /// This link is about to be followed.
    Link {
        dir: &'a PathHandle,
        name: &'a OsStr,
        link: &'a Stat,
        is_last: bool,
    },
}

pub struct Resolved {
    /// The directory that holds the last name.
    pub dir: PathHandle,
    pub name: OsString,
    /// `None` if there is no such name.
    pub target: Option<PathHandle>,
}

impl PathHandle {
    fn at(dir: impl AsFd, name: &OsStr, links: Links) -> Result<Self, Errno> {
        let mut flags = OFlags::PATH | OFlags::CLOEXEC;
        flags.set(OFlags::NOFOLLOW, links == Links::Refuse);
        let fd = rustix::fs::openat(dir, name, flags, Mode::empty())?;
        Ok(Self {
            stat: Stat::of_fd(&fd)?,
            fd: fd.into(),
        })
    }

    /// Whether it is in `/proc`, where a link leads straight to a process's file, whatever its text says.
    pub fn is_in_proc(&self) -> bool {
        static PROC: LazyLock<Option<Stat>> =
            LazyLock::new(|| Stat::of_target(Path::new("/proc/self")).ok());
        PROC.is_some_and(|proc| proc.id.dev == self.stat.id.dev)
    }
}

/// The names in `path`, last first. The `/` of an absolute path is a name too.
fn names_of(path: &Path) -> impl Iterator<Item = OsString> {
    path.iter().rev().map(Into::into)
}

/// Resolves `path`, and calls `allow` before each step. An error from `allow` ends it.
pub fn resolve(
    path: &Path,
    last_link: Links,
    mut allow: impl FnMut(ResolveStep) -> io::Result<()>,
) -> io::Result<Resolved> {
    let start = if path.is_absolute() { "/" } else { "." };
    let mut dir = PathHandle::at(CWD, start.as_ref(), Links::Follow)?;
    let mut pending: Vec<_> = names_of(path).collect();
    let mut links = 0;
    while let Some(name) = pending.pop() {
        let is_last = pending.is_empty();
        allow(ResolveStep::Lookup {
            dir: &dir,
            name: &name,
        })?;
        let mut node = match PathHandle::at(&dir.fd, &name, Links::Refuse) {
            Err(Errno::NOENT) if is_last => {
                let target = None;
                return Ok(Resolved { dir, name, target });
            }
            found => found?,
        };
        let is_link = node.stat.file_type() == FileType::Symlink;
        if is_link && (!is_last || last_link == Links::Follow) {
            allow(ResolveStep::Link {
                dir: &dir,
                name: &name,
                link: &node.stat,
                is_last,
            })?;
            links += 1;
            if links > MOST_LINKS {
                return Err(Errno::LOOP.into());
            }
            if !dir.is_in_proc() {
                let text = rustix::fs::readlinkat(&node.fd, c"", Vec::new())?;
                pending.extend(names_of(Path::new(OsStr::from_bytes(text.as_bytes()))));
                continue;
            }
            node = PathHandle::at(&dir.fd, &name, Links::Follow)?;
        }
        if is_last {
            let target = Some(node);
            return Ok(Resolved { dir, name, target });
        }
        dir = node;
    }
    Err(Errno::NOENT.into())
}

/// `path` with every link resolved, provided that this is still the same place.
///
/// The kernel follows `/proc/PID/root` into that process's mounts, but the link's text is only `/`. So
/// resolving it by text would swap a container's `/tmp` for the host's.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    let given = place_of(path)?;
    let real = path.canonicalize();
    match real {
        Ok(real) if real == path || place_of(&real)? == given => Ok(real),
        Err(error) if !super::proves_absence(&error) => Err(error),
        // It may only have gone meanwhile.
        Ok(_) | Err(_) => Err(place_of(path).err().unwrap_or_else(|| {
            io::Error::other(
                "it leads into another mount namespace; give this host's own path to it, or run sparkdirs in there",
            )
        })),
    }
}

/// Identifies the file at `path` and the mount through which it is reached. Kernels before 5.8 do not give the
/// mount.
fn place_of(path: &Path) -> io::Result<(crate::model::FileId, u64)> {
    use rustix::fs::{AtFlags, CWD, StatxFlags, statx};
    let mount = match statx(CWD, path, AtFlags::STATX_DONT_SYNC, StatxFlags::MNT_ID) {
        Err(rustix::io::Errno::NOSYS) => 0,
        stat => stat?.stx_mnt_id,
    };
    Ok((super::Stat::of_target(path)?.id, mount))
}
