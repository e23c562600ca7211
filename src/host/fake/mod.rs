//! A host that exists only in memory, and that shows whatever a test has put in it.

mod tree;

pub use tree::{Body, Node, Tree};

use super::interface::{Host, OpenFile, ProcessTable};
use super::{Listener, Process, ThreadList};
use crate::fs::{Links, Mounts, Observed, Pulse, Stat};
use crate::model::{HostNames, PidContext, ProcessId, Time};
use rustix::fs::FileType;
use std::ffi::OsStr;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

#[derive(Clone, Default)]
pub struct Fake {
    pub now: Time,
    pub boot_time: Time,
    pub name: String,
    pub files: Tree,
    pub mounts: Mounts,
    pub processes: Vec<FakeProcess>,
    pub has_hidepid: bool,
    pub is_namespaced: bool,
    pub has_no_proc: bool,
}

#[derive(Clone)]
pub struct FakeProcess {
    pub process: Process,
    pub threads: ThreadList,
    pub listeners: Vec<Listener>,
    /// Its own mount table, or `None` if it shares the host's.
    pub mounts: Option<Mounts>,
}

struct FakeFile {
    bytes: Vec<u8>,
    real_path: String,
}

impl Fake {
    pub const BOOT: u128 = 1;

    fn find(&self, path: &Path, links: Links) -> io::Result<(&Node, String)> {
        self.files.find(&path.to_string_lossy(), links)
    }

    fn readable(&self, path: &Path, links: Links) -> io::Result<(&Node, String)> {
        let (node, real) = self.find(path, links)?;
        if node.is_unreadable {
            Err(ErrorKind::PermissionDenied.into())
        } else {
            Ok((node, real))
        }
    }
}

impl Host for Fake {
    fn now(&self) -> Time {
        self.now
    }

    fn boot_time(&self) -> Time {
        self.boot_time
    }

    /// Returns at once, since nothing changes on a fake.
    fn pause(&self, _: Duration) {}

    fn names(&self) -> HostNames {
        HostNames {
            names: vec![self.name.clone()],
            addresses: Vec::new(),
        }
    }

    fn variable(&self, _: &str) -> Option<String> {
        None
    }

    fn has_conventional_places(&self) -> bool {
        false
    }

    /// Always false, so that an unreadable file refuses us and a test can see what that gap keeps.
    fn is_privileged(&self) -> bool {
        false
    }

    fn processes(&self, _: &Mounts, _: &Pulse) -> Result<ProcessTable, String> {
        if self.has_no_proc {
            return Err("/proc lists no process".into());
        }
        let processes = self
            .processes
            .iter()
            .map(|fake| fake.process.clone())
            .collect();
        Ok(ProcessTable {
            processes,
            hides_some: self.has_hidepid,
            is_namespaced: self.is_namespaced,
            is_seen_by_root: true,
            pid_context: Some(PidContext {
                boot: Self::BOOT,
                numbering: self.is_namespaced.into(),
            }),
        })
    }

    fn is_alive(&self, process: ProcessId) -> bool {
        self.processes.iter().any(|fake| fake.process.id == process)
    }

    fn named_java(&self) -> Option<Vec<ProcessId>> {
        let all = self.processes.iter().map(|fake| &fake.process);
        let javas = all.filter(|process| &*process.command == "java");
        Some(javas.map(|process| process.id).collect())
    }

    fn threads(&self, process: &Process) -> ThreadList {
        let found = self
            .processes
            .iter()
            .find(|fake| fake.process.id == process.id);
        found.map(|fake| fake.threads.clone()).unwrap_or_default()
    }

    fn read_mounts(&self, process: Option<&Process>) -> Observed<Mounts> {
        let is_it =
            |fake: &&FakeProcess| process.is_some_and(|process| process.id == fake.process.id);
        let own = self
            .processes
            .iter()
            .find(is_it)
            .and_then(|fake| fake.mounts.as_ref());
        Observed::Seen(own.unwrap_or(&self.mounts).clone())
    }

    fn listeners(&self, process: Option<&Process>) -> Observed<Vec<Listener>> {
        let namespace = process.and_then(|process| process.network_namespace.as_ref());
        let members = self
            .processes
            .iter()
            .filter(|fake| fake.process.network_namespace.as_ref() == namespace);
        Observed::Seen(members.flat_map(|fake| fake.listeners.clone()).collect())
    }

    fn stat(&self, path: &Path, links: Links) -> io::Result<Stat> {
        Ok(self.find(path, links)?.0.stat)
    }

    fn attribute(&self, path: &Path, name: &'static str) -> Observed<Vec<u8>> {
        let value = |(node, _): (&Node, _)| {
            let value = node.attributes.get(name).cloned();
            value.ok_or(ErrorKind::NotFound.into())
        };
        self.find(path, Links::Refuse).and_then(value).into()
    }

    fn attribute_names(&self, path: &Path) -> Observed<Vec<u8>> {
        let names = |(node, _): (&Node, _)| {
            let names = node.attributes.keys();
            names.flat_map(|name| name.bytes().chain([0])).collect()
        };
        self.find(path, Links::Refuse).map(names).into()
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(self.find(path, Links::Follow)?.1.into())
    }

    fn list(&self, dir: &Path, each: &mut dyn FnMut(&OsStr, FileType)) -> io::Result<()> {
        self.readable(dir, Links::Follow)?
            .0
            .children()
            .for_each(|(name, child)| each(name.as_ref(), child.stat.file_type()));
        Ok(())
    }

    fn open(&self, path: &Path, links: Links) -> io::Result<(Box<dyn OpenFile>, Stat)> {
        let (node, real_path) = self.readable(path, links)?;
        let Body::File(bytes) = &node.body else {
            return Err(ErrorKind::InvalidInput.into());
        };
        Ok((
            Box::new(FakeFile {
                bytes: bytes.clone(),
                real_path,
            }),
            Stat {
                size: bytes.len() as u64,
                ..node.stat
            },
        ))
    }
}

impl OpenFile for FakeFile {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.bytes
            .get(offset as usize..)
            .unwrap_or_default()
            .read(buffer)
    }

    fn next_data(&self, offset: u64) -> Option<u64> {
        Some(offset)
    }

    fn real_path(&self) -> io::Result<PathBuf> {
        Ok(self.real_path.as_str().into())
    }
}
