//! Starts the job, passes signals on to it, and waits for its last process.

use super::process_tree::ProcessTree;
use crate::fs::with_inherited_limit;
use crate::host::ProcessSummary;
use crate::model::ProcessId;
use crate::output::console::warn;
use crate::output::status::Status;
use crate::output::watchdog::is_ignored;
use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, set_child_subreaper, wait};
use signal_hook::consts::{
    SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU,
};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;
use std::collections::HashSet;
use std::ffi::OsString;
use std::io;
use std::process::Command;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

const ENDING_SIGNALS: [i32; 4] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM];
/// The `si_code` of a signal that a terminal has sent.
const SENT_BY_THE_KERNEL: i32 = 0x80;
/// How long to wait for what the command leaves running. PySpark's JVM, for one, ends a moment after its
/// Python.
pub const GRACE: Duration = Duration::from_secs(10);
/// How long to wait before saying which processes we are waiting for.
const NOTICEABLE: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(u8),
    Signal(i32),
}

pub struct JobEnding {
    pub exit: Exit,
    pub exited_at: Instant,
    /// The signal that ended, or was meant to end, what the command left running.
    pub cut_short_by: Option<i32>,
    pub was_interrupted_by_a_key: bool,
    /// What the command left running, in words, if we gave up waiting for it.
    pub still_running: Option<String>,
}

impl JobEnding {
    /// The status to exit with if the job failed or was cut short.
    pub fn failure(&self) -> Option<Status> {
        match self.exit {
            Exit::Code(0) => self.cut_short_by.map(Status::Signal),
            Exit::Code(code) => Some(Status::OfTheJob(code)),
            Exit::Signal(signal) => Some(Status::Signal(signal)),
        }
    }
}

/// How long to wait for the processes that the command leaves running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WaitLimit {
    UntilTheLast,
    /// No longer than [`GRACE`], since a build tool's daemon may never end.
    ForTheGrace,
}

struct Caught {
    signal: i32,
    /// True if a key sent it. The job is in our process group, and so has been given it too.
    is_from_the_terminal: bool,
}

/// This process as the job's parent: it starts the job, passes signals on, and collects its processes.
pub struct Parent {
    pub process_tree: ProcessTree,
    caught: Receiver<Caught>,
}

impl Parent {
    /// Becomes the subreaper, and catches signals. From now on none ends us, so that a job that is cancelled is
    /// still checked and cleaned up after.
    pub fn new() -> io::Result<Self> {
        set_child_subreaper(Some(getpid()))?;
        // Do not catch what `nohup` or a shell has us ignore: the job must inherit it as ignored.
        let passed_on = ENDING_SIGNALS
            .into_iter()
            .chain([SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU]);
        let passed_on = passed_on.filter(|signal| !is_ignored(*signal));
        let mut signals = SignalsInfo::<WithRawSiginfo>::new(passed_on.chain([SIGCHLD]))?;
        let (sender, caught) = mpsc::channel();
        std::thread::Builder::new().spawn(move || {
            for info in signals.forever() {
                let is_a_key = matches!(info.si_signo, SIGINT | SIGQUIT);
                let caught = Caught {
                    signal: info.si_signo,
                    is_from_the_terminal: is_a_key && info.si_code == SENT_BY_THE_KERNEL,
                };
                sender.send(caught).ok();
            }
        })?;
        Ok(Self {
            process_tree: ProcessTree::before_the_job(),
            caught,
        })
    }

    /// Starts the job as `env` would: with the limits that we were given, and through `sh` if it is a script
    /// with no `#!` line.
    pub fn start(&self, words: &[OsString], variables: &[(&str, OsString)]) -> io::Result<Pid> {
        let spawn = |command: &mut Command| {
            let child = with_inherited_limit(|| command.envs(variables.iter().cloned()).spawn())?;
            Ok(Pid::from_child(&child))
        };
        spawn(Command::new(&words[0]).args(&words[1..])).or_else(|error: io::Error| {
            if Errno::from_io_error(&error) != Some(Errno::NOEXEC) {
                return Err(error);
            }
            spawn(
                Command::new("/bin/sh")
                    .args(["-c", r#"exec "$0" "$@""#])
                    .args(words),
            )
        })
    }

    pub fn wait_for(&self, command: Pid, wait_limit: WaitLimit) -> JobEnding {
        let (mut cancelled_by, mut was_interrupted_by_a_key) = (None, false);
        let exit = loop {
            if let (Some(exit), _) = collect_the_ended(command) {
                break exit;
            }
            // Poll instead of waiting for SIGCHLD alone, which our own parent may have blocked.
            let Some(caught) = self.next_signal(POLL) else {
                continue;
            };
            if caught.is_from_the_terminal {
                was_interrupted_by_a_key = true;
                continue;
            }
            send(caught.signal, command);
            if ENDING_SIGNALS.contains(&caught.signal) {
                cancelled_by = Some(caught.signal);
            }
        };
        // The key's signal reaches the job and us together, and the job's end may be noticed first.
        if exit == Exit::Signal(SIGINT) && cancelled_by.is_none() && !was_interrupted_by_a_key {
            let mut late = std::iter::from_fn(|| self.caught.recv_timeout(POLL).ok()).take(2);
            was_interrupted_by_a_key = late.any(|caught| caught.is_from_the_terminal);
        }
        let mut ending = JobEnding {
            exit,
            exited_at: Instant::now(),
            cut_short_by: None,
            was_interrupted_by_a_key,
            still_running: None,
        };
        ending.still_running =
            self.wait_for_the_rest(command, wait_limit, cancelled_by, &mut ending);
        ending
    }

    /// Waits for what the command left running, and describes whatever still runs when the wait ends. It passes
    /// a cancelling signal on, because a shell script dies of one without telling its children.
    fn wait_for_the_rest(
        &self,
        command: Pid,
        wait_limit: WaitLimit,
        mut cancelled_by: Option<i32>,
        ending: &mut JobEnding,
    ) -> Option<String> {
        let start = Instant::now();
        let mut deadline = (wait_limit == WaitLimit::ForTheGrace).then(|| start + GRACE);
        let (mut told, mut has_said_so) = (HashSet::<ProcessId>::new(), false);
        loop {
            let (_, has_children) = collect_the_ended(command);
            let children = self.process_tree.children();
            // Trust `wait` over the list of children, since `/proc` may hide a process.
            if !has_children || self.process_tree.has_inherited_any() && children.is_empty() {
                return None;
            }
            if let Some(signal) = cancelled_by {
                ending.cut_short_by = Some(signal);
                let untold = children.iter().filter(|child| told.insert(child.id));
                let pids = untold.filter_map(|child| Pid::from_raw(child.id.pid as i32));
                pids.for_each(|pid| send(signal, pid));
            }
            if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
                return Some(in_words(&children));
            }
            if start.elapsed() > NOTICEABLE && !std::mem::replace(&mut has_said_so, true) {
                let who = in_words(&children);
                warn(format!(
                    "the command has ended; waiting for {who}, which it left running. Ctrl-C or SIGTERM ends the wait"
                ));
            }
            if let Some(caught) = self.next_signal(POLL)
                && ENDING_SIGNALS.contains(&caught.signal)
            {
                cancelled_by = (!caught.is_from_the_terminal).then_some(caught.signal);
                ending.cut_short_by = Some(caught.signal);
                told.clear();
                deadline.get_or_insert(Instant::now() + GRACE);
            }
        }
    }

    /// Waits up to `longest` for a signal. Returns `None` if none came, or only SIGCHLD.
    fn next_signal(&self, longest: Duration) -> Option<Caught> {
        let caught = self.caught.recv_timeout(longest).ok();
        caught.filter(|caught| caught.signal != SIGCHLD)
    }
}

/// Sends a signal. `child` must not have been collected yet, so that its pid cannot be another's.
fn send(signal: i32, child: Pid) {
    if let Some(signal) = Signal::from_named_raw(signal) {
        kill_process(child, signal).ok();
    }
}

/// Collects every child that has ended. Returns the command's exit if it was one of them, and whether any child
/// is left.
fn collect_the_ended(command: Pid) -> (Option<Exit>, bool) {
    let mut exit = None;
    loop {
        match wait(WaitOptions::NOHANG) {
            Ok(Some((pid, status))) if pid == command => {
                let code = status.exit_status().map(|code| Exit::Code(code as u8));
                exit = code.or(status.terminating_signal().map(Exit::Signal));
            }
            Ok(Some(_)) => {}
            Err(Errno::CHILD) => return (exit, false),
            Ok(None) | Err(_) => return (exit, true),
        }
    }
}

fn in_words(processes: &[ProcessSummary]) -> String {
    match processes {
        [] => "a process that cannot be seen".into(),
        [only] => format!("pid {} ({})", only.id, only.command),
        [first, more @ ..] => format!(
            "pid {} ({}) and {} more",
            first.id,
            first.command,
            more.len()
        ),
    }
}
