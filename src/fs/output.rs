//! The one way in which a file is written: the journal, the events, the textfile, JUnit and CSV.
//!
//! Root writes where job users may have been first. So a link that another user could have planted is
//! never followed, a device or a pipe is written through and never replaced, and a hang has a name.

use super::resolve::{PathHandle, ResolveStep, Resolved, resolve};
use super::supervise::calls;
use super::{Links, Stat, cause, stuck};
use crate::model::Problem;
use rustix::fd::{AsFd, OwnedFd};
use rustix::fs::{AtFlags, FileType, Mode, OFlags};
use rustix::io::Errno;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

/// The mode of the journal and the events file. They name users and their jobs, so others may not read them.
pub const RECORDS_MODE: u32 = 0o640;

const STICKY: u32 = 0o1000;
const WRITABLE_BY_ALL: u32 = 0o002;
const WRITABLE_BY_GROUP: u32 = 0o020;

/// Who may read a file that is replaced.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Readers {
    /// All users. An exporter runs as a user of its own, so the umask must not lock it out.
    Everyone,
    /// Those who could read the old file, or whom the umask allows.
    AsUsual,
}

/// A file that lines are added to.
pub struct Appender {
    path: PathBuf,
    file: File,
    /// Its length when it was opened, or 0 for a pipe or a device.
    pub length: u64,
    /// Its last line was cut short, as on a disk that filled.
    pub ends_within_a_line: bool,
}

/// An output's path, resolved without following any link that another user could have planted.
struct Destination {
    at: Resolved,
    /// The last name of the path as it was given is a link.
    is_link: bool,
}

fn is_ours(uid: u32) -> bool {
    uid == 0 || uid == rustix::process::geteuid().as_raw()
}

/// Whether another user could have given one of our own links or folders its name in `dir`.
fn lets_others_rename(dir: &PathHandle) -> bool {
    let is_our_group = || {
        let ours = [0, rustix::process::getegid().as_raw()];
        rustix::fs::fstat(&dir.fd).is_ok_and(|stat| ours.contains(&stat.st_gid))
    };
    let Stat { mode, uid, .. } = dir.stat;
    let is_shared = mode & WRITABLE_BY_ALL != 0 || mode & WRITABLE_BY_GROUP != 0 && !is_our_group();
    !is_ours(uid) || is_shared && mode & STICKY == 0
}

fn refusal<T>(why: impl Into<String>) -> io::Result<T> {
    Err(io::Error::other(why.into()))
}

impl Destination {
    fn find(path: &Path) -> io::Result<Self> {
        let written = path.as_os_str().as_encoded_bytes();
        if written.ends_with(b"/") || written.ends_with(b"/.") {
            return refusal("it names a folder; give a file");
        }
        let (mut is_link, mut may_have_been_moved) = (false, false);
        let at = resolve(path, Links::Follow, |step| {
            let (dir, name, link, is_last) = match step {
                ResolveStep::Link {
                    dir,
                    name,
                    link,
                    is_last,
                } => (dir, name, link, is_last),
                ResolveStep::Lookup { dir, name } => {
                    let starts_anew = name == "/";
                    may_have_been_moved =
                        !starts_anew && (may_have_been_moved || lets_others_rename(dir));
                    return Ok(());
                }
            };
            is_link |= is_last;
            // Root's own `/proc` may belong to nobody inside a user namespace.
            let is_kernels = dir.is_in_proc() && (name == "self" || is_ours(link.uid));
            let is_our_own = is_ours(link.uid) && link.links == 1 && !may_have_been_moved;
            if is_kernels || is_our_own {
                return Ok(());
            }
            refusal(format!(
                "{} is a link that another user could have planted; give the real path",
                name.display()
            ))
        })?;
        Ok(Self { at, is_link })
    }

    /// Opens the destination if it is a device, a pipe or a descriptor of ours, which are written through.
    /// Returns `None` for an ordinary file, or if nothing is there.
    fn stream(&self) -> io::Result<Option<File>> {
        let Some(target) = &self.at.target else {
            return Ok(None);
        };
        if let Some(standard) = self.standard_stream() {
            return Ok(Some(standard?.into()));
        }
        match target.stat.file_type() {
            FileType::RegularFile if !self.at.dir.is_in_proc() => Ok(None),
            FileType::RegularFile | FileType::CharacterDevice | FileType::Fifo => self
                .open_existing(target, OFlags::WRONLY | OFlags::APPEND)
                .map(Some),
            FileType::Directory => Err(Errno::ISDIR.into()),
            _ => refusal("it is a disk or a socket"),
        }
    }

    /// Duplicates our standard output or error, if the destination is one of them. Opening `/dev/stdout` anew
    /// would fail for a socket, and overwrite our other output in a file.
    fn standard_stream(&self) -> Option<io::Result<OwnedFd>> {
        let ours = Stat::of_target(Path::new("/proc/self/fd")).ok()?;
        match self
            .at
            .name
            .to_str()
            .filter(|_| ours.id == self.at.dir.stat.id)?
        {
            "1" => Some(io::stdout().as_fd().try_clone_to_owned()),
            "2" => Some(io::stderr().as_fd().try_clone_to_owned()),
            _ => None,
        }
    }

    /// Opens the very file that was looked at, unless another user could have put it there.
    fn open_existing(&self, target: &PathHandle, access: OFlags) -> io::Result<File> {
        let (dir, found) = (&self.at.dir.stat, &target.stat);
        let is_open_to_all = dir.mode & WRITABLE_BY_ALL != 0;
        let is_shared = is_open_to_all || dir.mode & WRITABLE_BY_GROUP != 0 || !is_ours(dir.uid);
        if is_shared && found.links > 1 {
            return refusal("it has a second name, and another user could have planted this one");
        }
        if is_open_to_all && !is_ours(found.uid) && found.uid != dir.uid {
            return refusal("another user made it, in a folder that anyone can write to");
        }
        let mut flags = access | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        flags.set(OFlags::NOFOLLOW, !self.at.dir.is_in_proc());
        let fd = match rustix::fs::openat(&self.at.dir.fd, &self.at.name, flags, Mode::empty()) {
            Err(Errno::NXIO) if found.file_type() == FileType::Fifo => {
                return refusal("it is a pipe that nobody reads");
            }
            opened => opened?,
        };
        if Stat::of_fd(&fd)?.id != found.id {
            return refusal("it was replaced while it was being opened");
        }
        // Only the opening must not wait. A slow reader is waited for, like a slow disk.
        rustix::fs::fcntl_setfl(&fd, access & OFlags::APPEND)?;
        Ok(fd.into())
    }

    fn create(&self, name: &std::ffi::OsStr, flags: OFlags, mode: u32) -> Result<File, Errno> {
        let flags = flags | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        rustix::fs::openat(&self.at.dir.fd, name, flags, Mode::from_raw_mode(mode)).map(File::from)
    }

    /// Writes a file beside it, and renames that one over it.
    fn swap_in(&self, bytes: &[u8], mode: Option<u32>) -> io::Result<()> {
        let temporary = format!(".sparkdirs-{}.tmp", uuid::Uuid::new_v4());
        let mut file = self.create(temporary.as_ref(), OFlags::WRONLY, mode.unwrap_or(0o666))?;
        if let Some(mode) = mode {
            // A filesystem without modes refuses, and lets everyone read anyway.
            rustix::fs::fchmod(&file, Mode::from_raw_mode(mode)).ok();
        }
        let dir = &self.at.dir.fd;
        let swapped = file
            .write_all(bytes)
            .and_then(|()| Ok(rustix::fs::renameat(dir, &temporary, dir, &self.at.name)?));
        if swapped.is_err() {
            rustix::fs::unlinkat(dir, &temporary, AtFlags::empty()).ok();
        }
        swapped
    }
}

/// Replaces `path` in one step where that is possible, so that a reader never sees half of it.
pub fn replace(path: &Path, bytes: &[u8], readers: Readers) -> io::Result<()> {
    stuck::watched(path, Links::Follow, || {
        let destination = Destination::find(path)?;
        if let Some(mut stream) = destination.stream()? {
            return stream.write_all(bytes);
        }
        let old = destination.at.target.as_ref();
        let mode = match readers {
            Readers::Everyone => Some(0o644),
            Readers::AsUsual => old
                .filter(|old| is_ours(old.stat.uid))
                .map(|old| old.stat.mode & 0o666),
        };
        let Err(error) = destination.swap_in(bytes, mode) else {
            return Ok(());
        };
        // A file that is mounted by itself, or whose folder we may not write to, can still be overwritten.
        let may_be_writable = matches!(
            Errno::from_io_error(&error),
            Some(Errno::ACCESS | Errno::BUSY | Errno::PERM | Errno::ROFS)
        );
        let Some(old) = old.filter(|_| may_be_writable) else {
            return Err(error);
        };
        let mut file = destination.open_existing(old, OFlags::WRONLY)?;
        file.set_len(0)?;
        file.write_all(bytes)
    })
}

/// Turns a failed write into a problem that does not end the run. `what` names the output.
pub fn write_failure(file: &Path, what: &str, written: io::Result<()>) -> Option<Problem> {
    let message = format!("cannot write the {what}: {}", cause(written.err()?));
    Some(Problem::new(
        std::path::absolute(file).unwrap_or_default(),
        message,
    ))
}

/// Renames a file that lines are added to, to its name and `.1`. What had that name is replaced, and not followed.
pub fn rotate(path: &Path) -> io::Result<()> {
    stuck::watched(path, Links::Follow, || {
        let Resolved { dir, name, .. } = Destination::find(path)?.at;
        let mut older = name.clone();
        older.push(".1");
        Ok(rustix::fs::renameat(&dir.fd, &name, &dir.fd, &older)?)
    })
}

impl Appender {
    /// Opens `path` for appending. If it is missing, it is made with `mode`, less the umask.
    pub fn open(path: &Path, mode: u32) -> io::Result<Self> {
        stuck::watched(path, Links::Follow, || match Self::open_once(path, mode) {
            // Another run made it in the same moment.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                Self::open_once(path, mode)
            }
            opened => opened,
        })
    }

    fn open_once(path: &Path, mode: u32) -> io::Result<Self> {
        let destination = Destination::find(path)?;
        let (mut length, mut last) = (0, [b'\n']);
        let access = OFlags::RDWR | OFlags::APPEND;
        let file = match (destination.stream()?, &destination.at.target) {
            (Some(stream), _) => stream,
            // A link is refused, because logrotate would pass over it and the file would grow for ever.
            _ if destination.is_link => return refusal("it is a link; give the real path"),
            (None, None) => destination.create(&destination.at.name, access, mode)?,
            (None, Some(target)) => {
                let file = destination.open_existing(target, access)?;
                length = file.metadata()?.len();
                file.read_at(&mut last, length.saturating_sub(1))?;
                file
            }
        };
        Ok(Self {
            path: path.into(),
            file,
            length,
            ends_within_a_line: last != [b'\n'],
        })
    }

    /// Has the filesystem set room aside for `bytes` more, if it can. The file's length stays as it is.
    pub fn reserve(&self, bytes: u64) {
        let keep_size = rustix::fs::FallocateFlags::KEEP_SIZE;
        let allocate = || {
            Ok(rustix::fs::fallocate(
                &self.file,
                keep_size,
                self.length,
                bytes,
            )?)
        };
        stuck::watched(&self.path, Links::Follow, allocate).ok();
    }
}

impl Write for Appender {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        calls::during(&self.path, Links::Follow, || self.file.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
