//! Work that is handed to a helper thread, so that its caller can stop waiting for it.

use super::calls;
use crate::fs::Pulse;
use std::cell::Cell;
use std::io;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// How often a thread that waits for others looks at the clock and the signal.
pub(super) const POLL: Duration = Duration::from_millis(50);

type QueuedWork = Box<dyn FnOnce() + Send>;

/// A thread that runs tasks in turn. It ends once this is dropped and the last task has returned.
struct Helper {
    queue: mpsc::Sender<QueuedWork>,
    pulse: Pulse,
}

// Each thread keeps its helper. A command may have thousands of small tasks, and starting a thread would be
// most of each.
thread_local!(static IDLE: Cell<Option<Helper>> = const { Cell::new(None) });

impl Helper {
    fn start() -> io::Result<Self> {
        let (queue, tasks) = mpsc::channel::<QueuedWork>();
        let pulse = Pulse::default();
        let own = pulse.clone();
        std::thread::Builder::new().spawn(move || {
            calls::work_for(&own);
            tasks.into_iter().for_each(|work| work());
        })?;
        Ok(Self { queue, pulse })
    }
}

/// Work that has been started, and whose result can be waited for.
pub struct HelperTask<T> {
    result: Arc<Mutex<Option<T>>>,
    started: StartedWork,
}

/// The part of a task that does not depend on its result's type, so that it is compiled once.
struct StartedWork {
    done: mpsc::Receiver<()>,
    helper: Helper,
}

impl<T: Send + 'static> HelperTask<T> {
    /// Starts `work` on a helper thread. Fails if no thread can be started.
    pub fn start(work: impl FnOnce() -> T + Send + 'static) -> io::Result<Self> {
        let result = Arc::new(Mutex::new(None));
        let slot = result.clone();
        let started = StartedWork::start(Box::new(move || {
            let answer = work();
            *calls::lock(&slot) = Some(answer);
        }))?;
        Ok(Self { result, started })
    }
}

impl<T> HelperTask<T> {
    pub(super) fn pulse(&self) -> &Pulse {
        &self.started.helper.pulse
    }

    /// Returns its result, or `None` once `gives_up` says so or the work has panicked.
    pub(super) fn wait_until(self, mut gives_up: impl FnMut() -> bool) -> Option<T> {
        self.started.wait_until(&mut gives_up)?;
        calls::lock(&self.result).take()
    }

    /// Returns its result if that comes in about this time.
    pub(super) fn wait_at_most(self, span: Duration) -> Option<T> {
        let start = Instant::now();
        self.wait_until(|| start.elapsed() >= span)
    }
}

impl StartedWork {
    fn start(work: QueuedWork) -> io::Result<Self> {
        let helper = IDLE.take().map_or_else(Helper::start, Ok)?;
        let (sender, done) = mpsc::channel();
        let work_and_tell = move || {
            work();
            sender.send(()).ok();
        };
        helper.queue.send(Box::new(work_and_tell)).ok();
        Ok(Self { done, helper })
    }

    fn wait_until(self, gives_up: &mut dyn FnMut() -> bool) -> Option<()> {
        loop {
            // A job that waits for another is not silent.
            calls::beat();
            match self.done.recv_timeout(POLL) {
                Ok(()) => {
                    IDLE.set(Some(self.helper));
                    return Some(());
                }
                Err(RecvTimeoutError::Timeout) if !gives_up() => {}
                Err(_) => return None,
            }
        }
    }
}
