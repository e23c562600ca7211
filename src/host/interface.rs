//! What a host offers, whether it is Linux or a fake.

use super::process::{Listener, Process, ThreadList};
use crate::fs::{Links, Mounts, Observed, Pulse, Stat, read_text};
use crate::model::{HostNames, PidContext, ProcessId, Time};
use rustix::fs::FileType;
use std::ffi::OsStr;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Read access to a machine's clocks, processes, mounts and files.
pub trait Host: Send + Sync {
    fn now(&self) -> Time;

    /// The moment of boot, on the wall clock as it is set now.
    fn boot_time(&self) -> Time;

    /// Lets time pass, so that another process can finish what it is writing.
    fn pause(&self, span: Duration);

    fn names(&self) -> HostNames;

    /// One of our own environment variables.
    fn variable(&self, name: &str) -> Option<String>;

    /// Whether Spark and Hadoop may be installed in their conventional places.
    fn has_conventional_places(&self) -> bool;

    /// Whether we run as root, whom no file's mode refuses.
    fn is_privileged(&self) -> bool;

    /// Every live process. It fails if there may be one that it neither lists nor knows to be hidden.
    fn processes(&self, mounts: &Mounts, pulse: &Pulse) -> Result<ProcessTable, String>;

    /// Whether this very process still runs. False if that cannot be told.
    fn is_alive(&self, process: ProcessId) -> bool;

    /// The processes that are named `java` now, or `None` if one may have been missed. It is far cheaper than
    /// [`Self::processes`].
    fn named_java(&self) -> Option<Vec<ProcessId>>;

    fn threads(&self, process: &Process) -> ThreadList;

    /// The mounts of a process's namespace, or with `None` of ours.
    fn read_mounts(&self, process: Option<&Process>) -> Observed<Mounts>;

    /// Like [`Self::read_mounts`], but empty if they cannot be read. Use it for what is only shown, or on an
    /// [`Audited`](super::Audited) host, which keeps the failure.
    fn mounts(&self, process: Option<&Process>) -> Mounts {
        match self.read_mounts(process) {
            Observed::Seen(mounts) => mounts,
            Observed::Absent | Observed::Failed(_) => Mounts::default(),
        }
    }

    /// The TCP listeners of a process's network namespace, or with `None` of ours.
    fn listeners(&self, process: Option<&Process>) -> Observed<Vec<Listener>>;

    fn stat(&self, path: &Path, links: Links) -> io::Result<Stat>;

    /// An extended attribute of the name itself.
    fn attribute(&self, path: &Path, name: &'static str) -> Observed<Vec<u8>>;

    /// The names of its extended attributes, each ended by a NUL.
    fn attribute_names(&self, path: &Path) -> Observed<Vec<u8>>;

    /// `path` with every link resolved.
    fn real_path(&self, path: &Path) -> io::Result<PathBuf>;

    /// Calls `each` with every name in `dir`.
    fn list(&self, dir: &Path, each: &mut dyn FnMut(&OsStr, FileType)) -> io::Result<()>;

    /// Opens a regular file for reading, and never a FIFO or a device.
    fn open(&self, path: &Path, links: Links) -> io::Result<(Box<dyn OpenFile>, Stat)>;
}

#[derive(Debug, Default)]
pub struct ProcessTable {
    pub processes: Vec<Process>,
    /// `/proc` is mounted with `hidepid`, and we are not exempt.
    pub hides_some: bool,
    /// We are in a PID namespace other than the host's.
    pub is_namespaced: bool,
    pub is_seen_by_root: bool,
    /// The boot and the PID namespace in which these pids are valid, if that is known.
    pub pid_context: Option<PidContext>,
}

pub trait OpenFile: Send + Sync {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize>;

    /// Where the next byte that is not in a hole lies. `None` if only holes follow.
    fn next_data(&self, offset: u64) -> Option<u64>;

    /// Where the file really is, whatever path it was opened by.
    fn real_path(&self) -> io::Result<PathBuf>;
}

/// Reads a file in order from `offset`, without disturbing its other readers.
pub struct FileReader<'a> {
    pub file: &'a dyn OpenFile,
    pub offset: u64,
}

impl<'a> FileReader<'a> {
    pub fn new(file: &'a dyn OpenFile) -> Self {
        Self { file, offset: 0 }
    }
}

impl Read for FileReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.file.read_at(buffer, self.offset)?;
        self.offset += read as u64;
        Ok(read)
    }
}

impl dyn Host + '_ {
    /// Reads a small text file that a person wrote.
    pub fn read_text(&self, path: &Path) -> io::Result<String> {
        read_text(FileReader::new(&*self.open(path, Links::Follow)?.0))
    }

    pub fn exists(&self, path: &Path) -> bool {
        self.stat(path, Links::Follow).is_ok()
    }

    /// True unless it is known to be absent, or lies where we may not look.
    pub fn may_exist(&self, path: &Path) -> bool {
        match self.stat(path, Links::Follow).into() {
            Observed::Seen(_) => true,
            Observed::Absent => false,
            Observed::Failed(error) => error.kind() != io::ErrorKind::PermissionDenied,
        }
    }

    pub fn is_dir(&self, path: &Path) -> bool {
        self.stat(path, Links::Follow)
            .is_ok_and(|stat| stat.is_dir())
    }

    /// What the name itself is, even if it is a link that leads nowhere.
    pub fn type_of(&self, path: &Path) -> Option<FileType> {
        self.stat(path, Links::Refuse)
            .ok()
            .map(|stat| stat.file_type())
    }

    /// The paths of the entries of `dir` that pass `wanted`, in order.
    pub fn children(
        &self,
        dir: &Path,
        wanted: impl Fn(&[u8], FileType) -> bool,
    ) -> io::Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        self.list(dir, &mut |name, file_type| {
            if wanted(name.as_encoded_bytes(), file_type) {
                paths.push(dir.join(name));
            }
        })?;
        paths.sort_unstable();
        Ok(paths)
    }
}

/// Whether an error only says that the thing is no longer there.
pub fn is_gone(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
    )
}
