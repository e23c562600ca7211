//! Which path each thread is waiting on, so that a hang has a name.

use crate::fs::{Links, Pulse};
use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

/// A call in progress. A `Weak` to it dies when the call returns.
#[derive(Debug)]
pub struct Call {
    pub path: PathBuf,
    pub links: Links,
}

/// The job that one thread works for, and its calls in progress.
#[derive(Default)]
struct ThreadCalls {
    job: OnceLock<Pulse>,
    /// Innermost last.
    calls: Mutex<Vec<Arc<Call>>>,
}

static THREADS: Mutex<Vec<Weak<ThreadCalls>>> = Mutex::new(Vec::new());

thread_local! {
    static THIS_THREAD: Arc<ThreadCalls> = {
        let (thread, mut threads) = (Arc::default(), lock(&THREADS));
        threads.retain(|other| other.strong_count() > 0);
        threads.push(Arc::downgrade(&thread));
        thread
    };
}

/// Locks `mutex` even if it is poisoned. No lock here guards anything that a panic could leave half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Assigns this thread to the job that has this pulse. Only a thread's first assignment counts.
pub fn work_for(job: &Pulse) {
    THIS_THREAD.with(|thread| drop(thread.job.set(job.clone())));
}

/// Says that this thread's job is alive, if it has one.
pub fn beat() {
    THIS_THREAD.with(|thread| thread.job.get().map(|job| job.beat(0)));
}

/// Runs `call`, and records meanwhile that this thread waits on `path`.
pub fn during<T>(path: &Path, links: Links, call: impl FnOnce() -> T) -> T {
    begin_call(path, links);
    let result = call();
    end_call();
    result
}

thread_local!(static SPARE: Cell<Option<Arc<Call>>> = const { Cell::new(None) });

fn begin_call(path: &Path, links: Links) {
    beat();
    let mut record = SPARE.take();
    match record.as_mut().and_then(Arc::get_mut) {
        Some(spare) => {
            path.clone_into(&mut spare.path);
            spare.links = links;
        }
        None => {
            record = Some(Arc::new(Call {
                path: path.into(),
                links,
            }))
        }
    }
    THIS_THREAD.with(|thread| lock(&thread.calls).extend(record));
}

fn end_call() {
    let mut record = THIS_THREAD.with(|thread| lock(&thread.calls).pop());
    // Reuse the record only if nobody else refers to it. They learn from its end that the call has returned.
    if record.as_mut().and_then(Arc::get_mut).is_some() {
        SPARE.set(record);
    }
}

/// The innermost call of each of a job's threads, or with `None` of every thread.
pub fn in_flight(job: Option<&Pulse>) -> Vec<Arc<Call>> {
    let threads: Vec<_> = lock(&THREADS).iter().filter_map(Weak::upgrade).collect();
    threads
        .iter()
        .filter(|thread| job.is_none_or(|job| thread.job.get() == Some(job)))
        .filter_map(|thread| lock(&thread.calls).last().cloned())
        .collect()
}
