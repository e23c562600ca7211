//! Waits for work on another thread for as long as that shows signs of life.

use super::helper::{HelperTask, POLL};
use super::pulse::Pulse;
use super::supervisor::Supervisor;
use super::{calls, patience, stuck};
use crate::fs::Links;
use std::io;
use std::path::Path;
use std::time::Instant;

/// Work that has been started, and when it was last known to be alive.
pub struct Running {
    pub pulse: Pulse,
    last_sign: Instant,
}

impl Running {
    pub fn new(pulse: Pulse) -> Self {
        Self {
            pulse,
            last_sign: Instant::now(),
        }
    }

    /// Whether it has been silent for longer than the supervisor's patience.
    pub fn has_hung(&mut self, supervisor: &Supervisor) -> bool {
        // A job that supervises others is not silent while it waits for them.
        calls::beat();
        if self.pulse.take_beat() {
            self.last_sign = Instant::now();
        }
        let patience = if supervisor.is_over() {
            patience::AFTER_THE_END
        } else {
            supervisor.patience()
        };
        self.last_sign.elapsed() > patience
    }

    /// Gives it up, and finds out what it waits on. Returns whether a second try would get further.
    pub fn leave_behind(&self, supervisor: &Supervisor) -> bool {
        // Should it wake up, it must not go on.
        self.pulse.stop();
        let share = supervisor.patience().min(supervisor.time_left()) / 8;
        let probe = share.clamp(POLL, patience::AFTER_THE_END / 2);
        stuck::record_hangs(&self.pulse, &supervisor.gave_up(), probe)
    }
}

impl Supervisor {
    /// Makes one call that may hang, for a thread that nobody supervises. It works after the run is over
    /// too, so that a report can still be written. `work` must make its calls through [`stuck::watched`].
    pub fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        self.wait_for(HelperTask::start(work)?)
    }

    /// Like [`Self::call`], for work that touches nothing but `path`.
    pub fn call_on<T: Send + 'static>(
        &self,
        path: &Path,
        work: impl FnOnce(&Path) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let path = path.to_owned();
        self.call(move || stuck::watched(&path, Links::Follow, || work(&path)))
    }

    /// Waits for a task that was started earlier, as [`Self::call`] does.
    pub fn wait_for<T>(&self, task: HelperTask<io::Result<T>>) -> io::Result<T> {
        let mut running = Running::new(task.pulse().clone());
        let answer = task.wait_until(|| running.has_hung(self));
        answer.unwrap_or_else(|| {
            running.leave_behind(self);
            Err(io::Error::new(io::ErrorKind::TimedOut, self.gave_up()))
        })
    }

    /// Runs `work`, which keeps its own time. Returns `None` if the run ends first.
    pub fn until_stopped<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        HelperTask::start(work).ok()?.wait_until(|| self.is_over())
    }
}
