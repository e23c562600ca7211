//! The ways to a manager: a request to a given address, and the operator's command.

use super::http::{HttpClient, ManagerUrl, Reply, RequestLimits};
use crate::fs::{Supervisor, beat, cause};
use anyhow::{Context, Result, anyhow, bail, ensure};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{Pid, Signal, kill_process_group};
use std::io::{ErrorKind, Read};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

const LARGEST_OUTPUT: u64 = 64 << 20;
const POLL: Duration = Duration::from_millis(5);

/// What a shell command that succeeded has printed.
pub struct CommandStreams {
    pub output: Vec<u8>,
    pub errors: Vec<u8>,
}

pub trait Transport: Send + Sync {
    /// Requests `path` from `address`. It follows redirects only to the addresses in `among`.
    fn get(
        &self,
        address: &ManagerUrl,
        path: &str,
        among: &[ManagerUrl],
        limits: RequestLimits,
        supervisor: &Supervisor,
    ) -> Result<Reply>;

    /// Runs `command` in a shell. It is an error if that fails or takes too long.
    fn run(
        &self,
        command: &str,
        time_limit: Duration,
        supervisor: &Supervisor,
    ) -> Result<CommandStreams>;

    /// The client with the operator's certificates and credentials, if this is a real network.
    fn http(&self) -> Option<&HttpClient> {
        None
    }
}

pub struct Network(pub HttpClient);

impl Transport for Network {
    fn http(&self) -> Option<&HttpClient> {
        Some(&self.0)
    }

    fn get(
        &self,
        address: &ManagerUrl,
        path: &str,
        among: &[ManagerUrl],
        limits: RequestLimits,
        supervisor: &Supervisor,
    ) -> Result<Reply> {
        let (client, among, address, path) = (
            self.0.clone(),
            among.to_vec(),
            address.clone(),
            path.to_owned(),
        );
        // On a thread of its own, so that a signal need not wait for a silent server.
        let reply = supervisor.until_stopped(move || client.get(&address, &path, &among, limits));
        reply.unwrap_or_else(|| Err(anyhow!(supervisor.gave_up())))
    }

    fn run(
        &self,
        command: &str,
        time_limit: Duration,
        supervisor: &Supervisor,
    ) -> Result<CommandStreams> {
        // Use `pipefail`, or a pipeline whose first command failed would succeed and list nothing. Not every
        // `sh` has it.
        let has_bash = std::path::Path::new("/bin/bash").exists();
        let mut shell = Command::new(if has_bash { "/bin/bash" } else { "/bin/sh" });
        shell.args(["-o", "pipefail"]);
        shell
            .args(["-c", command])
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .process_group(0);
        let mut child = shell
            .spawn()
            .map_err(|error| anyhow!("cannot run a shell: {}", cause(error)))?;
        let deadline = Instant::now().checked_add(time_limit);
        let is_late = || {
            beat();
            supervisor.is_over() || deadline.is_some_and(|deadline| Instant::now() > deadline)
        };
        let (printed, status) = collect(&mut child, is_late).inspect_err(|_| {
            // It has not been reaped, so its group's id is still its own.
            kill_process_group(Pid::from_child(&child), Signal::KILL).ok();
            // One that hangs in the kernel is not waited for.
            for _ in 0..20 {
                if !matches!(child.try_wait(), Ok(None)) {
                    break;
                }
                std::thread::sleep(POLL);
            }
        })?;
        ensure!(status.success(), "it failed ({status})");
        // In UTF-16 no id would match, and every application would look ended.
        ensure!(
            !printed.output.contains(&0),
            "its output holds NUL bytes, so it is not plain text"
        );
        Ok(printed)
    }
}

/// Reads the child's output and errors until it exits. It does so on this thread, since another would leak if
/// something that the command left running keeps the pipe.
fn collect(child: &mut Child, is_late: impl Fn() -> bool) -> Result<(CommandStreams, ExitStatus)> {
    let mut stdout = child.stdout.take().context("its output was lost")?;
    let mut stderr = child.stderr.take().context("its errors were lost")?;
    rustix::io::ioctl_fionbio(&stdout, true)?;
    rustix::io::ioctl_fionbio(&stderr, true)?;
    let (mut output, mut errors) = (Vec::new(), Vec::new());
    while !is_late() {
        let has_ended = read_what_is_there(&mut stdout, &mut output)?;
        let status = if has_ended { child.try_wait()? } else { None };
        // The end of standard error is not waited for, because `ssh` leaves it open in a process that lives
        // on.
        read_what_is_there(&mut stderr, &mut errors)?;
        match status {
            Some(status) => return Ok((CommandStreams { output, errors }, status)),
            None if has_ended => std::thread::sleep(POLL),
            None => drop(poll(
                &mut [PollFd::new(&stdout, PollFlags::IN)],
                Some(&POLL.try_into()?),
            )),
        }
    }
    bail!("timed out; --manager-timeout sets the limit")
}

/// Appends to `bytes` what can be read without waiting. Returns whether the pipe has ended.
fn read_what_is_there(pipe: &mut impl Read, bytes: &mut Vec<u8>) -> Result<bool> {
    let room = LARGEST_OUTPUT + 1 - bytes.len() as u64;
    let has_ended = match pipe.take(room).read_to_end(bytes) {
        Err(error) if error.kind() == ErrorKind::WouldBlock => false,
        read => read.map(|_| true)?,
    };
    ensure!(
        bytes.len() as u64 <= LARGEST_OUTPUT,
        "its output is larger than the limit of 64 MiB"
    );
    Ok(has_ended)
}
