//! A host that remembers every read that failed, whatever its caller then makes of the error.
//!
//! Evidence is read only through one of these. A source may pass over what it cannot read, and the
//! failure still reaches the judge.

use super::interface::{Host, OpenFile, ProcessTable};
use super::{Listener, Process, ThreadList};
use crate::fs::stuck::is_stuck;
use crate::fs::{Links, Mounts, Observed, Pulse, Stat, lock, proves_absence};
use crate::model::{HostNames, ProcessId, Time};
use rustix::fs::FileType;
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

#[derive(Clone, Debug)]
pub struct FailedRead {
    pub path: PathBuf,
    pub kind: FailedReadKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailedReadKind {
    /// We lack the right to read it.
    Refused,
    Hung,
    /// The disk, the memory or the descriptors failed.
    Broken,
    /// The kernel did not give a process's threads, or a namespace's mounts or listeners.
    ProcessTable,
}

#[derive(Clone, Default)]
struct FailedReads(Arc<Mutex<Vec<FailedRead>>>);

pub struct Audited<'a> {
    host: &'a dyn Host,
    failures: FailedReads,
}

struct AuditedFile {
    file: Box<dyn OpenFile>,
    path: PathBuf,
    failures: FailedReads,
}

impl FailedReads {
    fn add(&self, path: &Path, kind: FailedReadKind, message: &impl ToString) {
        let message = message.to_string();
        lock(&self.0).push(FailedRead {
            path: path.into(),
            kind,
            message: crate::fs::cause(io::Error::other(message)),
        });
    }

    fn note(&self, path: &Path, error: &io::Error) {
        // An error that we made up ourselves is about a file's size or format, and its reader reports it.
        let kind = if is_stuck(error) {
            FailedReadKind::Hung
        } else if error.kind() == io::ErrorKind::PermissionDenied {
            FailedReadKind::Refused
        } else if error.raw_os_error().is_some() && !proves_absence(error) {
            FailedReadKind::Broken
        } else {
            return;
        };
        self.add(path, kind, error);
    }

    fn check<T>(&self, path: &Path, result: io::Result<T>) -> io::Result<T> {
        result.inspect_err(|error| self.note(path, error))
    }
}

impl<'a> Audited<'a> {
    pub fn new(host: &'a dyn Host) -> Self {
        Self {
            host,
            failures: FailedReads::default(),
        }
    }

    /// Returns the reads that have failed since the last call.
    pub fn take_failures(&self) -> Vec<FailedRead> {
        std::mem::take(&mut *lock(&self.failures.0))
    }

    fn of_file<T>(&self, path: &Path, read: Observed<T>) -> Observed<T> {
        if let Observed::Failed(error) = &read {
            self.failures.note(path, error);
        }
        read
    }

    fn of_process<T>(&self, process: Option<&Process>, read: Observed<T>) -> Observed<T> {
        if let Observed::Failed(error) = &read {
            let dir = process.map_or(Path::new("/proc/self"), |process| &process.dir);
            self.failures.add(dir, FailedReadKind::ProcessTable, error);
        }
        read
    }
}

impl Host for Audited<'_> {
    fn now(&self) -> Time {
        self.host.now()
    }

    fn boot_time(&self) -> Time {
        self.host.boot_time()
    }

    fn pause(&self, span: Duration) {
        self.host.pause(span);
    }

    fn names(&self) -> HostNames {
        self.host.names()
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.host.variable(name)
    }

    fn has_conventional_places(&self) -> bool {
        self.host.has_conventional_places()
    }

    fn is_privileged(&self) -> bool {
        self.host.is_privileged()
    }

    fn processes(&self, mounts: &Mounts, pulse: &Pulse) -> Result<ProcessTable, String> {
        self.host.processes(mounts, pulse)
    }

    fn is_alive(&self, process: ProcessId) -> bool {
        self.host.is_alive(process)
    }

    fn named_java(&self) -> Option<Vec<ProcessId>> {
        self.host.named_java()
    }

    fn threads(&self, process: &Process) -> ThreadList {
        let threads = self.host.threads(process);
        if let Some(why) = &threads.failure {
            (self.failures).add(&process.dir, FailedReadKind::ProcessTable, why);
        }
        threads
    }

    fn read_mounts(&self, process: Option<&Process>) -> Observed<Mounts> {
        self.of_process(process, self.host.read_mounts(process))
    }

    fn listeners(&self, process: Option<&Process>) -> Observed<Vec<Listener>> {
        self.of_process(process, self.host.listeners(process))
    }

    fn stat(&self, path: &Path, links: Links) -> io::Result<Stat> {
        self.failures.check(path, self.host.stat(path, links))
    }

    fn attribute(&self, path: &Path, name: &'static str) -> Observed<Vec<u8>> {
        self.of_file(path, self.host.attribute(path, name))
    }

    fn attribute_names(&self, path: &Path) -> Observed<Vec<u8>> {
        self.of_file(path, self.host.attribute_names(path))
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        self.failures.check(path, self.host.real_path(path))
    }

    fn list(&self, dir: &Path, each: &mut dyn FnMut(&OsStr, FileType)) -> io::Result<()> {
        self.failures.check(dir, self.host.list(dir, each))
    }

    fn open(&self, path: &Path, links: Links) -> io::Result<(Box<dyn OpenFile>, Stat)> {
        let (file, stat) = self.failures.check(path, self.host.open(path, links))?;
        let file = AuditedFile {
            file,
            path: path.into(),
            failures: self.failures.clone(),
        };
        Ok((Box::new(file), stat))
    }
}

impl OpenFile for AuditedFile {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let read = self.file.read_at(buffer, offset);
        self.failures.check(&self.path, read)
    }

    fn next_data(&self, offset: u64) -> Option<u64> {
        self.file.next_data(offset)
    }

    fn real_path(&self) -> io::Result<PathBuf> {
        self.failures.check(&self.path, self.file.real_path())
    }
}
