//! The last resort: ends the process soon after `--timeout` or a signal, whatever it is doing.
//!
//! A command normally notices either by itself, and reports what it did. It cannot while it waits for
//! a full pipe or a terminal, or for a call that nobody supervises.

use super::console::warn;
use super::status::Status;
use crate::fs::{Supervisor, lock, stuck};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use std::io;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(100);
/// The time between checks while the run is within its limits. It is long, because waking up is most of what
/// an idle `watch` costs.
const IDLE_POLL: Duration = Duration::from_millis(500);
/// How long a command may take to report, once the run is over and it walks no more.
const GRACE: Duration = Duration::from_secs(2);
/// The most that a command may overrun, even if it is still counting what a removal left.
const LONGEST_GRACE: Duration = Duration::from_secs(10);

pub struct Watchdog(Arc<Mutex<Supervisor>>);

impl Watchdog {
    /// Starts the thread that watches `supervisor`'s limits. `exit_code` gives the number for a status, which
    /// depends on the command.
    pub fn start(
        supervisor: &Supervisor,
        exit_code: impl Fn(Status) -> u8 + Send + 'static,
    ) -> io::Result<Self> {
        let watchdog = Self(Arc::new(Mutex::new(supervisor.clone())));
        // A container's first process must catch signals, because the kernel drops those that it does not.
        if rustix::process::getpid().is_init() {
            watchdog.catch_signals()?;
        }
        let limits = watchdog.0.clone();
        std::thread::Builder::new().spawn(move || {
            let status = wait_for_overrun(&limits);
            signal_hook::low_level::exit(exit_code(status).into());
        })?;
        Ok(watchdog)
    }

    /// Watches the limits of `supervisor` from now on, instead of the earlier ones.
    pub fn follow(&self, supervisor: &Supervisor) {
        *lock(&self.0) = supervisor.clone();
    }

    /// Lets a signal stop the run in good order, instead of killing the process.
    pub fn catch_signals(&self) -> io::Result<()> {
        let flag = lock(&self.0).signal.clone();
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            let is_under_nohup = signal == SIGHUP && is_ignored(signal);
            if !is_under_nohup {
                signal_hook::flag::register_usize(signal, flag.clone(), signal as usize)?;
            }
        }
        Ok(())
    }
}

/// Whether this process ignores `signal`, as it does `SIGHUP` under `nohup`.
pub fn is_ignored(signal: i32) -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok())
        .is_some_and(|mask| mask & (1 << (signal - 1)) != 0)
}

fn wait_for_overrun(limits: &Mutex<Supervisor>) -> Status {
    loop {
        let last_in_time = Instant::now();
        std::thread::sleep(IDLE_POLL);
        if let Some(overdue) = wait_out_the_grace(limits, last_in_time) {
            say_why(&overdue);
            return overdue.signal().map_or(Status::Partial, Status::Signal);
        }
    }
}

/// Waits until the grace period has passed, and returns the supervisor whose limits were overrun. Returns
/// `None` as soon as the run is neither timed out nor signalled.
fn wait_out_the_grace(limits: &Mutex<Supervisor>, last_in_time: Instant) -> Option<Supervisor> {
    let (mut last_walking, mut names) = (Instant::now(), 0);
    loop {
        let supervisor = lock(limits).clone();
        if !supervisor.is_over() {
            return None;
        }
        let names_now = supervisor.progress.names.load(Relaxed);
        if names_now != names {
            (last_walking, names) = (Instant::now(), names_now);
        }
        if last_walking.elapsed() > GRACE || last_in_time.elapsed() > LONGEST_GRACE {
            return Some(supervisor);
        }
        std::thread::sleep(POLL);
    }
}

fn say_why(supervisor: &Supervisor) {
    let paths = stuck::waited_on();
    let paths: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
    let waiting_for = if paths.is_empty() {
        "input or output".into()
    } else {
        paths.join(", ")
    };
    let message = format!("{}; it was waiting for {waiting_for}", supervisor.gave_up());
    // Warn from another thread, because standard error may be the very pipe that is full.
    if std::thread::Builder::new().spawn(|| warn(message)).is_ok() {
        std::thread::sleep(POLL);
    }
}
