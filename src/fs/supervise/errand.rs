//! Work that is handed to a helper thread, so that its caller can stop waiting for it.

use super::calls;
use crate::fs::Pulse;
use std::cell::Cell;
use std::io;
use std::sync::mpsc;

type Work = Box<dyn FnOnce() + Send>;

/// Its thread ends once this is dropped and the last errand has returned.
struct Helper {
    queue: mpsc::Sender<Work>,
    pulse: Pulse,
}

// A command may have thousands of small errands, and starting a thread would be most of each.
thread_local!(static IDLE: Cell<Option<Helper>> = const { Cell::new(None) });

impl Helper {
    fn start() -> io::Result<Self> {
        let (queue, errands) = mpsc::channel::<Work>();
        let pulse = Pulse::default();
        let own = pulse.clone();
        std::thread::Builder::new().spawn(move || {
            calls::work_for(&own);
            errands.into_iter().for_each(|work| work());
        })?;
        Ok(Self { queue, pulse })
    }
}

/// [`super::Supervisor::wait_for`] gives its result.
pub struct Errand<T> {
    pub(super) answer: mpsc::Receiver<io::Result<T>>,
    helper: Helper,
}

impl<T: Send + 'static> Errand<T> {
    pub fn start(work: impl FnOnce() -> io::Result<T> + Send + 'static) -> io::Result<Self> {
        let helper = IDLE.take().map_or_else(Helper::start, Ok)?;
        let (sender, answer) = mpsc::sync_channel(1);
        helper
            .queue
            .send(Box::new(move || drop(sender.send(work()))))
            .ok();
        Ok(Self { answer, helper })
    }
}

impl<T> Errand<T> {
    pub(super) fn pulse(&self) -> &Pulse {
        &self.helper.pulse
    }

    /// Keeps the helper for the next errand.
    pub(super) fn release(self) {
        IDLE.set(Some(self.helper));
    }
}
