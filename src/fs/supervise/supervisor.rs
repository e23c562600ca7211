//! The limits that a run works under: its deadline, its signal and its threads.

use super::pulse::Progress;
use super::{patience, stuck};
use crate::model::Problem;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

/// Past this many things that hang, patience shrinks no further.
const MOST_HANGS: usize = 16;

/// Runs work under a deadline, and gives up on work that hangs. Clones share the signal and the progress.
#[derive(Clone, Debug)]
pub struct Supervisor {
    /// The number of the signal that asked us to stop, or 0.
    pub signal: Arc<AtomicUsize>,
    pub progress: Arc<Progress>,
    /// How many threads each disk gets, if the operator has said.
    pub threads: Option<usize>,
    /// When the run began. It reports only the hangs that were met since.
    began: Instant,
    /// When the clock of `--timeout` was started, and its length.
    timeout: Option<(Instant, Duration)>,
    /// Whether a job has failed to start since the clock of `--timeout` was last started.
    pub(super) lacks_threads: Arc<AtomicBool>,
    longest_patience: Duration,
    pub(super) executor: Executor,
}

/// Where jobs run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Executor {
    Threads,
    /// On the caller's thread. It suits a fake host, where nothing hangs and starting threads would be most
    /// of the work.
    #[cfg_attr(not(test), expect(dead_code, reason = "only tests have a fake host"))]
    Inline,
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

impl Default for Supervisor {
    fn default() -> Self {
        Self::new(Executor::Threads)
    }
}

impl Supervisor {
    /// Makes a supervisor with no deadline.
    pub fn new(executor: Executor) -> Self {
        Self {
            signal: Arc::default(),
            progress: Arc::default(),
            threads: None,
            began: Instant::now(),
            timeout: None,
            lacks_threads: Arc::default(),
            longest_patience: patience::USUAL,
            executor,
        }
    }

    /// The same limits, with the clock of this time-out started now.
    pub fn with_timeout(&self, timeout: Option<Duration>) -> Self {
        Self {
            timeout: timeout.map(|timeout| (Instant::now(), timeout)),
            lacks_threads: Arc::default(),
            ..self.clone()
        }
    }

    /// The same limits, except that a job may be silent for no longer than this.
    pub fn with_patience(&self, longest_patience: Duration) -> Self {
        Self {
            longest_patience,
            ..self.clone()
        }
    }

    /// The same limits, except that no signal of the process's stops it. Only its own `signal` does.
    pub fn with_own_signal(&self) -> Self {
        Self {
            signal: Arc::default(),
            ..self.clone()
        }
    }

    /// The same limits for a new run, which has the whole of `--timeout` and has met no hang yet.
    pub fn restarted(&self) -> Self {
        Self {
            began: Instant::now(),
            ..self.with_timeout(self.timeout.map(|(_, timeout)| timeout))
        }
    }

    /// The same limits with fewer threads, for trees that were just walked. Nothing waits for the disk then,
    /// so threads beyond the cores only contend.
    pub fn for_cached_trees(&self, disks: usize) -> Self {
        Self {
            threads: self.threads.or(Some((cores() / disks.max(1)).clamp(2, 32))),
            ..self.clone()
        }
    }

    pub fn signal(&self) -> Option<i32> {
        i32::try_from(self.signal.load(Relaxed))
            .ok()
            .filter(|signal| *signal != 0)
    }

    pub fn time_left(&self) -> Duration {
        self.timeout.map_or(Duration::MAX, |(start, timeout)| {
            timeout.saturating_sub(start.elapsed())
        })
    }

    /// Whether a signal has come, or `--timeout` has run out.
    pub fn is_over(&self) -> bool {
        self.signal().is_some() || self.time_left().is_zero()
    }

    /// The part of `--timeout` that one thing may use, so that the others get the rest.
    pub fn allowance(&self) -> Duration {
        self.timeout
            .map_or(Duration::MAX, |(_, timeout)| timeout / 4)
    }

    /// How long a job may be silent. Each further hang gets less, so that four do not use up the run.
    pub(super) fn patience(&self) -> Duration {
        let first = self.allowance().min(self.longest_patience);
        first / (stuck::count().min(MOST_HANGS) as u32 + 1)
    }

    /// Whether a job has failed to start for want of a thread.
    pub fn lacks_threads(&self) -> bool {
        self.lacks_threads.load(Relaxed)
    }

    /// Why a job did not finish, in words.
    pub fn gave_up(&self) -> String {
        if self.signal().is_some() {
            "interrupted".into()
        } else if self.is_over() {
            "timed out: --timeout ran out before it was done".into()
        } else if self.lacks_threads() {
            "no thread could be started for it; see `ulimit -u`".into()
        } else {
            "timed out: it does not answer".into()
        }
    }

    /// Whether a problem only says that a signal cut some work short.
    pub fn is_interruption(&self, problem: &Problem) -> bool {
        self.signal().is_some() && problem.message.ends_with(&self.gave_up())
    }

    /// Adds an error for each thing that hung in this run, unless `problems` names it already. `named_by` has
    /// the folders that we went to only because a process names them, each with that pid.
    pub fn report_hangs(&self, problems: &mut Vec<Problem>, named_by: &[(PathBuf, u32)]) {
        stuck::report(self.began, problems, named_by);
    }
}
