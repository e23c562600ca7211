//! A live process, as the kernel describes it.

use crate::fs::Stat;
use crate::model::{FileId, IdRange, ProcessId, Time};
use std::net::SocketAddr;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

#[derive(Clone, Debug, Default)]
pub struct Process {
    pub id: ProcessId,
    pub parent: u32,
    /// Its directory in `/proc`, through which its files are reached.
    pub dir: PathBuf,
    /// The wall clock when the kernel last set up [`Self::dir`], which is at or after its start.
    pub looked_up_at: Option<Time>,
    pub command: Arc<str>,
    /// Its real, effective, saved and filesystem uids.
    pub uids: Vec<u32>,
    /// The uid ranges of its user namespace. They are read only for a JVM.
    pub uid_map: Vec<IdRange>,
    pub args: Vec<String>,
    pub cgroup: String,
    pub is_jvm: bool,
    /// A signal or a debugger has stopped it, or its cgroup is frozen.
    pub is_stopped: bool,
    /// It runs the same program file as we do.
    pub is_sparkdirs: bool,
    /// Its memory does not answer, so its arguments may be missing too.
    pub is_stuck: bool,
    /// Why one of its open files could not be looked at, which may then be any file.
    pub failed_handle: Option<String>,
    /// Whether the fields below could be read. Only its owner and root may read them.
    pub is_readable: bool,
    pub environment: Vec<String>,
    pub cwd: Option<Handle>,
    pub files: Vec<Handle>,
    pub mappings: Vec<(FileId, PathBuf)>,
    /// The inodes of its sockets.
    pub sockets: Vec<u64>,
    /// Its mount namespace, or `None` if it shares ours.
    pub mount_namespace: Option<PathBuf>,
    /// Its network namespace, or `None` if it shares ours.
    pub network_namespace: Option<PathBuf>,
}

/// An open file or a working directory.
#[derive(Clone, Debug)]
pub struct Handle {
    pub link: Link,
    /// The path as the process sees it.
    pub path: PathBuf,
    /// `None` if the stat failed. It is not tried on a network filesystem, which might never answer.
    pub stat: Option<Stat>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    WorkingDir,
    Descriptor(u32),
}

#[derive(Clone, Debug, Default)]
pub struct ThreadList {
    pub threads: Vec<Thread>,
    /// Threads came and went so fast, or were so hidden, that an old one may be missing.
    pub is_partial: bool,
    /// Why they could not be read, unless the process has ended or refuses inspection.
    pub failure: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Thread {
    pub id: u32,
    pub name: String,
    /// When it started, counted from boot.
    pub started: Duration,
}

/// A listening TCP port, and the inode of its socket.
#[derive(Clone, Copy, Debug)]
pub struct Listener {
    pub port: u16,
    pub socket: u64,
}

/// One end of a TCP connection, or a listener, whose peer is nothing.
#[derive(Clone, Copy, Debug)]
pub struct TcpEnd {
    pub address: SocketAddr,
    pub peer: SocketAddr,
    pub socket: u64,
}

impl Process {
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.environment
            .iter()
            .find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))
    }

    /// The value of `--name VALUE` or `--name=VALUE`.
    pub fn option(&self, name: &str) -> Option<&str> {
        self.args
            .iter()
            .enumerate()
            .find_map(|(index, arg)| match arg.strip_prefix(name)? {
                "" => self.args.get(index + 1).map(String::as_str),
                rest => rest.strip_prefix('='),
            })
    }

    /// A Java system property from the command line, where the last one wins.
    pub fn property(&self, name: &str) -> Option<&str> {
        self.args.iter().rev().find_map(|arg| {
            arg.strip_prefix("-D")?
                .strip_prefix(name)?
                .strip_prefix('=')
        })
    }

    /// The last name of its first argument.
    pub fn program(&self) -> &str {
        self.args
            .first()
            .and_then(|program| program.rsplit('/').next())
            .unwrap_or_default()
    }

    /// Whether the `java` launcher started it, rather than a program that embeds a JVM.
    pub fn runs_java(&self) -> bool {
        &*self.command == "java" || self.program() == "java"
    }

    /// Turns a path of the process's own into one through `/proc`, which works whatever its mount namespace.
    pub fn reach(&self, path: impl AsRef<Path>) -> PathBuf {
        match path.as_ref().strip_prefix("/") {
            Ok(rest) => self.dir.join("root").join(rest),
            Err(_) => self.via(Link::WorkingDir).join(path),
        }
    }

    /// Makes a path of the process's own absolute, as it would. `None` if the path is empty, or its working directory
    /// is needed and not known.
    pub fn absolute(&self, path: &str) -> Option<PathBuf> {
        if path.is_empty() || path.starts_with('/') {
            return (!path.is_empty()).then(|| path.into());
        }
        // The working directory has no link in it, so each `..` at the start takes off one name.
        let mut absolute = self.cwd.as_ref()?.path.clone();
        let mut parts = Path::new(path).components().peekable();
        while let Some(part) = parts.next_if(|part| !matches!(part, Component::Normal(_))) {
            if part == Component::ParentDir {
                absolute.pop();
            }
        }
        absolute.extend(parts);
        Some(absolute)
    }

    /// The way to one of its handles through `/proc`.
    pub fn via(&self, link: Link) -> PathBuf {
        self.dir.join(link.name())
    }
}

impl Link {
    /// Its path below [`Process::dir`].
    pub fn name(self) -> String {
        match self {
            Self::WorkingDir => "cwd".into(),
            Self::Descriptor(number) => format!("fd/{number}"),
        }
    }
}

impl Handle {
    /// Whether it is the standard output or the standard error.
    pub fn is_output(&self) -> bool {
        matches!(self.link, Link::Descriptor(1 | 2))
    }

    pub fn id(&self) -> Option<FileId> {
        self.stat.map(|stat| stat.id)
    }
}
