//! What can be learned of one process at once. None of it waits for that process's memory or files.

use super::proc_dir::ProcDir;
use super::processes::boot;
use crate::model::ProcessId;
use rustix::fd::{AsRawFd, BorrowedFd, OwnedFd};
use rustix::process::{Pid, PidfdFlags, pidfd_open};
use std::io;
use std::path::PathBuf;
use std::sync::LazyLock;

static BOOT: LazyLock<Option<u128>> = LazyLock::new(|| boot().ok()?);
/// The path of our own program. Unlike its inode, that stays the same when it is upgraded.
static OUR_PROGRAM: LazyLock<Option<PathBuf>> = LazyLock::new(|| std::env::current_exe().ok());

#[derive(Clone, Debug)]
pub struct ProcessSummary {
    pub id: ProcessId,
    pub command: String,
    pub uid: u32,
    pub parent: u32,
    pub is_exiting: bool,
    /// It runs the program that we were started from. Its name would not show that.
    pub is_sparkdirs: bool,
    /// The minor page faults of its collected children. It grows whenever it collects a child that has ended.
    pub faults_of_children: u64,
}

impl ProcessSummary {
    /// Reads whichever process has this pid now.
    pub fn of_pid(pid: u32) -> Option<Self> {
        let dir = ProcDir::open(format!("/proc/{pid}").as_ref()).ok()?;
        let status = dir.status("stat").ok()?;
        let program = dir.link("exe").ok().flatten();
        Some(Self {
            id: ProcessId {
                boot: (*BOOT)?,
                pid,
                started: status.started,
            },
            command: status.name,
            uid: *dir.uids().ok()?.first()?,
            parent: status.parent,
            is_exiting: status.is_exiting,
            is_sparkdirs: pid == std::process::id() || program.is_some() && program == *OUR_PROGRAM,
            faults_of_children: status.faults_of_children,
        })
    }

    /// Reads every process that `/proc` shows, also those that have ended and are not yet collected.
    pub fn all() -> Vec<Self> {
        all_pids()
            .into_iter()
            .flatten()
            .filter_map(Self::of_pid)
            .collect()
    }

    /// Reads the process of `pidfd`. Returns `None` unless that still has `pid` afterwards, which proves that
    /// no other process was read.
    pub fn of_pidfd(pid: u32, pidfd: BorrowedFd) -> Option<Self> {
        let summary = Self::of_pid(pid)?;
        let about = std::fs::read_to_string(format!("/proc/self/fdinfo/{}", pidfd.as_raw_fd()));
        let about = about.ok()?;
        let pid_now = about.lines().find_map(|line| line.strip_prefix("Pid:"))?;
        (pid_now.trim().parse() == Ok(pid)).then_some(summary)
    }

    /// Reads this very process. Returns `None` once it has begun to end.
    pub fn if_live(process: ProcessId) -> Option<Self> {
        Self::of_pid(process.pid).filter(|summary| summary.id == process && !summary.is_exiting)
    }
}

/// The processes whose command has this name. `None` if one that has not ended could not be read.
pub fn named(name: &str) -> Option<Vec<ProcessId>> {
    let mut found = Vec::new();
    for pid in all_pids().ok()? {
        let dir = ProcDir::open(format!("/proc/{pid}").as_ref());
        match dir.and_then(|dir| dir.status("stat")) {
            Ok(status) if status.name == name => {
                let (boot, started) = ((*BOOT)?, status.started);
                found.push(ProcessId { boot, pid, started });
            }
            Err(error) if error.kind() != io::ErrorKind::NotFound => return None,
            Ok(_) | Err(_) => {}
        }
    }
    Some(found)
}

fn all_pids() -> io::Result<Vec<u32>> {
    ProcDir::open("/proc".as_ref())?.numbers(".")
}

/// A descriptor that becomes readable when the process ends. `None` if it has already.
pub fn pidfd_of(process: ProcessId) -> Option<OwnedFd> {
    let pid = Pid::from_raw(process.pid.try_into().ok()?)?;
    let pidfd = pidfd_open(pid, PidfdFlags::empty()).ok()?;
    (ProcessSummary::of_pid(process.pid)?.id == process).then_some(pidfd)
}
