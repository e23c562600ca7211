//! A host for a thread that nobody supervises. Its files are reached through a helper thread, which
//! can be left behind if one of them hangs.

use super::interface::{Host, OpenFile, ProcessTable};
use super::{Listener, Process, ThreadList};
use crate::fs::{Links, Mounts, Observed, Pulse, Stat, Supervisor};
use crate::model::{HostNames, ProcessId, Time, Volume};
use rustix::fs::FileType;
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

/// A file above this size on a local disk is read directly. Handing each read to the helper would halve the
/// speed.
const LARGE: u64 = 16 << 20;

pub struct Supervised {
    pub host: Arc<dyn Host>,
    pub supervisor: Supervisor,
}

struct SupervisedFile {
    file: Arc<dyn OpenFile>,
    supervisor: Supervisor,
}

impl Supervised {
    fn call<T: Send + 'static>(
        &self,
        path: &Path,
        work: impl FnOnce(&dyn Host, &Path) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let (host, path) = (self.host.clone(), path.to_owned());
        self.supervisor.call(move || work(&*host, &path))
    }
}

impl Host for Supervised {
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

    fn processes(&self, mounts: &Mounts, _: &Pulse) -> Result<ProcessTable, String> {
        let (host, mounts) = (self.host.clone(), mounts.clone());
        let table = self
            .supervisor
            .run_one_in_pool(move |pulse| host.processes(&mounts, pulse));
        table.unwrap_or_else(|| Err(self.supervisor.gave_up()))
    }

    fn is_alive(&self, process: ProcessId) -> bool {
        self.host.is_alive(process)
    }

    fn named_java(&self) -> Option<Vec<ProcessId>> {
        self.host.named_java()
    }

    fn threads(&self, process: &Process) -> ThreadList {
        self.host.threads(process)
    }

    fn read_mounts(&self, process: Option<&Process>) -> Observed<Mounts> {
        self.host.read_mounts(process)
    }

    fn listeners(&self, process: Option<&Process>) -> Observed<Vec<Listener>> {
        self.host.listeners(process)
    }

    fn stat(&self, path: &Path, links: Links) -> io::Result<Stat> {
        self.call(path, move |host, path| host.stat(path, links))
    }

    fn attribute(&self, path: &Path, name: &'static str) -> Observed<Vec<u8>> {
        let read = self.call(path, move |host, path| Ok(host.attribute(path, name)));
        read.unwrap_or_else(Observed::Failed)
    }

    fn attribute_names(&self, path: &Path) -> Observed<Vec<u8>> {
        let read = self.call(path, |host, path| Ok(host.attribute_names(path)));
        read.unwrap_or_else(Observed::Failed)
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        self.call(path, |host, path| host.real_path(path))
    }

    fn list(&self, dir: &Path, each: &mut dyn FnMut(&OsStr, FileType)) -> io::Result<()> {
        let entries = self.call(dir, |host, dir| {
            let mut entries = Vec::new();
            host.list(dir, &mut |name, kind| entries.push((name.to_owned(), kind)))?;
            Ok(entries)
        })?;
        entries.iter().for_each(|(name, kind)| each(name, *kind));
        Ok(())
    }

    fn open(&self, path: &Path, links: Links) -> io::Result<(Box<dyn OpenFile>, Stat)> {
        let (file, stat) = self.call(path, move |host, path| host.open(path, links))?;
        let is_local = |path: PathBuf| self.mounts(None).volume_of(&path) == Volume::Disk;
        if stat.size > LARGE && file.real_path().is_ok_and(is_local) {
            return Ok((file, stat));
        }
        let (file, supervisor) = (file.into(), self.supervisor.clone());
        Ok((Box::new(SupervisedFile { file, supervisor }), stat))
    }
}

impl OpenFile for SupervisedFile {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        let (file, mut copy) = (self.file.clone(), vec![0; buffer.len()]);
        let (copy, length) = self.supervisor.call(move || {
            let length = file.read_at(&mut copy, offset)?;
            Ok((copy, length))
        })?;
        buffer[..length].copy_from_slice(&copy[..length]);
        Ok(length)
    }

    fn next_data(&self, offset: u64) -> Option<u64> {
        let file = self.file.clone();
        let found = self.supervisor.call(move || Ok(file.next_data(offset)));
        found.unwrap_or(Some(offset))
    }

    fn real_path(&self) -> io::Result<PathBuf> {
        self.file.real_path()
    }
}
