//! One directory of `/proc`, held open so that a reused pid cannot be mistaken for it.

use crate::fs::stuck::watched;
use crate::fs::{Links, Observed, Stat};
use crate::model::{FileId, IdRange};
use rustix::fd::OwnedFd;
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use std::ffi::{OsStr, OsString};
use std::io::{self, Read};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

const PF_EXITING: u64 = 0x4;
const PF_KTHREAD: u64 = 0x0020_0000;

pub struct ProcDir {
    fd: OwnedFd,
    path: PathBuf,
}

/// The fields that we use of a process's or a thread's `stat` file.
#[derive(Debug, PartialEq, Eq)]
pub struct ProcStatus {
    pub name: String,
    pub parent: u32,
    pub threads: u64,
    /// The minor page faults of the children that it has waited for.
    pub faults_of_children: u64,
    /// When it started, counted from boot.
    pub started: Duration,
    pub is_stopped: bool,
    pub is_exiting: bool,
    pub is_kernel_thread: bool,
}

/// Whether an error says that the process or thread has ended.
pub fn vanished(error: &io::Error) -> bool {
    matches!(
        Errno::from_io_error(error),
        Some(Errno::NOENT | Errno::SRCH)
    )
}

fn malformed(name: &str) -> io::Error {
    io::Error::other(format!("{name} is not in the kernel's format"))
}

impl ProcDir {
    pub fn open(path: &Path) -> io::Result<Self> {
        let fd = rustix::fs::open(path, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?;
        Ok(Self {
            fd,
            path: path.into(),
        })
    }

    /// Reads a file that the kernel fills from the process's memory. That can hang, because the memory may be
    /// mapped from a dead mount.
    fn read_from_memory(&self, name: &str) -> io::Result<Vec<u8>> {
        watched(&self.path.join(name), Links::Follow, || self.read(name))
    }

    pub fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        let file = std::fs::File::from(rustix::fs::openat(
            &self.fd,
            name,
            OFlags::CLOEXEC,
            Mode::empty(),
        )?);
        let mut bytes = Vec::with_capacity(4096);
        // `take` skips the size probe, which `/proc` answers with zero.
        file.take(u64::MAX).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Reads a file of NUL-separated strings, such as `cmdline`.
    pub fn strings(&self, name: &str) -> io::Result<Vec<String>> {
        let bytes = self.read_from_memory(name)?;
        let strings = bytes
            .strip_suffix(b"\0")
            .unwrap_or(&bytes)
            .split(|b| *b == 0);
        Ok(strings
            .map(|string| String::from_utf8_lossy(string).into_owned())
            .collect())
    }

    /// Reads a link such as `fd/3`. Returns `None` if it was closed meanwhile.
    pub fn link(&self, name: &str) -> io::Result<Option<PathBuf>> {
        match rustix::fs::readlinkat(&self.fd, name, Vec::new()) {
            Ok(target) => Ok(Some(OsString::from_vec(target.into_bytes()).into())),
            Err(Errno::NOENT) => Ok(None),
            // The path is too long to be read, but its inode still says what it is.
            Err(Errno::NAMETOOLONG) => Ok(Some("/".into())),
            Err(error) => Err(error.into()),
        }
    }

    pub fn stat_through(&self, link: &str) -> io::Result<Stat> {
        let stat = || Ok(Stat::through(&self.fd, link)?);
        watched(&self.path.join(link), Links::Follow, stat)
    }

    /// Reads a file that a kernel may be built without. If it is missing, the text is empty.
    pub fn optional_text(&self, name: &str) -> io::Result<String> {
        let bytes = Observed::from(self.read(name)).unless_failed()?;
        Ok(String::from_utf8_lossy(&bytes.unwrap_or_default()).into())
    }

    /// The entries of `name` that are numbers.
    pub fn numbers(&self, name: &str) -> io::Result<Vec<u32>> {
        let dir = rustix::fs::Dir::new(rustix::fs::openat(
            &self.fd,
            name,
            OFlags::DIRECTORY | OFlags::CLOEXEC,
            Mode::empty(),
        )?)?;
        let mut numbers = Vec::new();
        for entry in dir {
            numbers.extend(
                entry?
                    .file_name()
                    .to_str()
                    .ok()
                    .and_then(|name| name.parse::<u32>().ok()),
            );
        }
        Ok(numbers)
    }

    pub fn status(&self, name: &str) -> io::Result<ProcStatus> {
        parse_status(&String::from_utf8_lossy(&self.read(name)?)).ok_or_else(|| malformed(name))
    }

    /// The real, effective, saved and filesystem uids.
    pub fn uids(&self) -> io::Result<Vec<u32>> {
        self.numbers_in_status("Uid:")
    }

    pub fn numbers_in_status(&self, label: &str) -> io::Result<Vec<u32>> {
        let status = self.read("status")?;
        let status = String::from_utf8_lossy(&status);
        let line = status
            .lines()
            .find_map(|line| line.strip_prefix(label))
            .ok_or_else(|| malformed("status"))?;
        Ok(line
            .split_whitespace()
            .filter_map(|number| number.parse().ok())
            .collect())
    }

    /// The uid ranges of its user namespace. Empty on a kernel without user namespaces.
    pub fn uid_map(&self) -> io::Result<Vec<IdRange>> {
        let text = self.optional_text("uid_map")?;
        let numbers: Vec<u32> = text
            .split_whitespace()
            .filter_map(|number| number.parse().ok())
            .collect();
        Ok(numbers
            .chunks_exact(3)
            .map(|line| IdRange {
                inside: line[0],
                outside: line[1],
                count: line[2],
            })
            .collect())
    }

    pub fn mappings(&self) -> io::Result<Vec<(FileId, PathBuf)>> {
        let mut files: Vec<(FileId, PathBuf)> = Vec::new();
        for (id, path) in self
            .read_from_memory("maps")?
            .split(|b| *b == b'\n')
            .filter_map(parse_mapping)
        {
            if files.last().is_none_or(|(last, _)| *last != id) {
                files.push((id, path.into()));
            }
        }
        Ok(files)
    }
}

fn parse_status(text: &str) -> Option<ProcStatus> {
    // A name may hold blanks and parentheses of its own.
    let (name, rest) = text.split_once('(')?.1.rsplit_once(')')?;
    let fields: Vec<_> = rest.split_whitespace().collect();
    let number = |position: usize| fields.get(position - 3)?.parse::<u64>().ok();
    let flags = number(9)?;
    Some(ProcStatus {
        name: name.into(),
        parent: number(4)?.try_into().ok()?,
        threads: number(20)?,
        faults_of_children: number(11)?,
        started: Duration::from_millis(
            number(22)?.saturating_mul(1000) / rustix::param::clock_ticks_per_second().max(1),
        ),
        is_stopped: matches!(fields[0], "T" | "t"),
        is_exiting: matches!(fields[0], "Z" | "X") || flags & PF_EXITING != 0,
        is_kernel_thread: flags & PF_KTHREAD != 0,
    })
}

fn parse_mapping(line: &[u8]) -> Option<(FileId, &Path)> {
    let (fields, path) = line.split_at(memchr::memchr(b'/', line)?);
    let mut fields = str::from_utf8(fields)
        .ok()?
        .split_ascii_whitespace()
        .skip(3);
    let (major, minor) = fields.next()?.split_once(':')?;
    let dev = rustix::fs::makedev(
        u32::from_str_radix(major, 16).ok()?,
        u32::from_str_radix(minor, 16).ok()?,
    );
    Some((
        FileId {
            dev,
            ino: fields.next()?.parse().ok()?,
        },
        Path::new(OsStr::from_bytes(path)),
    ))
}

pub const OUR_PROC_DIR: &str = "/proc/self";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_pose_as_the_fields_after_it() {
        let status =
            parse_status("7 (a) Z 1 (b) S 42 7 7 0 -1 4194304 0 0 0 0 0 0 0 0 20 0 31 0 9876 0 0")
                .unwrap();
        assert_eq!(
            (
                &*status.name,
                status.parent,
                status.threads,
                status.started,
                status.is_exiting
            ),
            ("a) Z 1 (b", 42, 31, Duration::from_millis(98_760), false)
        );
    }
}
