//! Runs work on other threads, and leaves behind any that hangs in the kernel.

use super::pulse::{Progress, Pulse};
use super::{calls, stuck};
use crate::fs::{Errand, Links, budget};
use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(50);
const LONGEST_PATIENCE: Duration = Duration::from_secs(60);
/// How long a job may be silent once the run is over.
const GRACE: Duration = Duration::from_millis(500);
/// Each try gets past at least one more stuck thing.
const MOST_TRIES: usize = 16;
/// Room for a walk at the nesting limit. Untouched pages cost nothing.
const STACK: usize = 64 << 20;

/// The limits that a run works under.
#[derive(Clone, Debug, Default)]
pub struct Supervisor {
    /// The number of the signal that asked us to stop, or 0.
    pub signal: Arc<AtomicUsize>,
    pub progress: Arc<Progress>,
    /// Per disk.
    pub threads: Option<usize>,
    timeout: Option<(Instant, Duration)>,
    /// A job could not be started, since the clock last was.
    lacks_threads: Arc<AtomicBool>,
    longest_patience: Option<Duration>,
    #[cfg(test)]
    is_on_this_thread: bool,
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// A job that has been started.
struct Running {
    pulse: Pulse,
    last_sign: Instant,
    tries: usize,
}

impl Running {
    fn new(pulse: Pulse, tries: usize) -> Self {
        Self {
            pulse,
            last_sign: Instant::now(),
            tries,
        }
    }
}

impl Supervisor {
    /// For a fake host, where nothing hangs and starting threads would be most of the work.
    #[cfg(test)]
    pub fn on_this_thread() -> Self {
        Self {
            is_on_this_thread: true,
            ..Self::default()
        }
    }

    /// The same limits, with the clock started now.
    pub fn with_timeout(&self, timeout: Option<Duration>) -> Self {
        Self {
            timeout: timeout.map(|timeout| (Instant::now(), timeout)),
            lacks_threads: Arc::default(),
            ..self.clone()
        }
    }

    /// The same limits, except that a job may be silent for no longer than this.
    pub fn with_patience(&self, patience: Duration) -> Self {
        Self {
            longest_patience: Some(patience),
            ..self.clone()
        }
    }

    pub fn restarted(&self) -> Self {
        self.with_timeout(self.timeout.map(|(_, timeout)| timeout))
    }

    /// For trees that were just walked. Nothing waits for the disk, so threads beyond the cores only contend.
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

    pub fn is_over(&self) -> bool {
        self.signal().is_some() || self.time_left().is_zero()
    }

    /// The part of `--timeout` that one thing may use, so that the others get the rest.
    pub fn allowance(&self) -> Duration {
        self.timeout
            .map_or(Duration::MAX, |(_, timeout)| timeout / 4)
    }

    /// How long a job may be silent. Each further hang gets less, so that four do not use up the run.
    fn patience(&self) -> Duration {
        let longest = self.longest_patience.unwrap_or(LONGEST_PATIENCE);
        let first = self.allowance().min(longest);
        first / (stuck::count().min(MOST_TRIES) as u32 + 1)
    }

    pub fn lacks_threads(&self) -> bool {
        self.lacks_threads.load(Relaxed)
    }

    /// Why a job did not finish.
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

    /// Like [`Self::each`], and each job has a rayon pool of its own.
    pub fn per_disk<J: Clone + Send + 'static, T: Send + 'static>(
        &self,
        jobs: Vec<J>,
        work: impl Fn(J, &Pulse) -> T + Send + Sync + 'static,
    ) -> Vec<Option<T>> {
        self.in_pools(jobs, MOST_TRIES, work)
    }

    /// Like [`Self::per_disk`], for work that must not be done twice.
    pub fn per_disk_once<J: Clone + Send + 'static, T: Send + 'static>(
        &self,
        jobs: Vec<J>,
        work: impl Fn(J, &Pulse) -> T + Send + Sync + 'static,
    ) -> Vec<Option<T>> {
        self.in_pools(jobs, 1, work)
    }

    /// Runs `work` on each job, on a thread of its own. A job that hangs in a [`stuck::watched`] call
    /// is started again, and that call then fails at once. One that hangs elsewhere gives `None`.
    pub fn each<J: Clone + Send + 'static, T: Send + 'static>(
        &self,
        jobs: Vec<J>,
        work: impl Fn(J, &Pulse) -> T + Send + Sync + 'static,
    ) -> Vec<Option<T>> {
        self.run(jobs, MOST_TRIES, work)
    }

    fn in_pools<J: Clone + Send + 'static, T: Send + 'static>(
        &self,
        jobs: Vec<J>,
        most_tries: usize,
        work: impl Fn(J, &Pulse) -> T + Send + Sync + 'static,
    ) -> Vec<Option<T>> {
        #[cfg(test)]
        if self.is_on_this_thread {
            return self.run(jobs, most_tries, work);
        }
        // More threads than cores, because a cold walk mostly waits for the disk.
        let wanted = self
            .threads
            .unwrap_or((cores() * 4 / jobs.len().max(1)).clamp(4, 32));
        let threads = wanted.min(budget::walkers() / jobs.len().max(1)).max(1);
        let results = self.run(jobs, most_tries, move |job, pulse| {
            let own = pulse.clone();
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .stack_size(STACK)
                .start_handler(move |_| calls::work_for(&own))
                .build();
            pool.ok().map(|pool| pool.install(|| work(job, pulse)))
        });
        let has_no_pool = results.iter().any(|result| matches!(result, Some(None)));
        self.lacks_threads.fetch_or(has_no_pool, Relaxed);
        results.into_iter().map(Option::flatten).collect()
    }

    fn run<J: Clone + Send + 'static, T: Send + 'static>(
        &self,
        jobs: Vec<J>,
        most_tries: usize,
        work: impl Fn(J, &Pulse) -> T + Send + Sync + 'static,
    ) -> Vec<Option<T>> {
        #[cfg(test)]
        if self.is_on_this_thread {
            let run = |job| Some(work(job, &Pulse::default()));
            return jobs.into_iter().map(run).collect();
        }
        let work = Arc::new(work);
        let (sender, finished) = mpsc::channel();
        let mut results: Vec<Option<T>> = jobs.iter().map(|_| None).collect();
        let mut waiting: Vec<_> = (0..jobs.len()).rev().map(|index| (index, 1)).collect();
        let mut running = HashMap::new();
        loop {
            while running.len() < budget::walkers().min(64)
                && !self.is_over()
                && let Some((index, tries)) = waiting.pop()
            {
                let (job, pulse) = (jobs[index].clone(), Pulse::new(&self.progress));
                let (work, sender, own) = (work.clone(), sender.clone(), pulse.clone());
                let spawned = std::thread::Builder::new().spawn(move || {
                    calls::work_for(&own);
                    sender.send((index, work(job, &own), own)).ok();
                });
                if spawned.is_ok() {
                    running.insert(index, Running::new(pulse, tries));
                } else {
                    self.lacks_threads.store(true, Relaxed);
                }
            }
            if running.is_empty() {
                return results;
            }
            // What a job gives after it was left behind is cut short, and does not count.
            if let Ok((index, result, pulse)) = finished.recv_timeout(POLL)
                && running.get(&index).is_some_and(|job| job.pulse == pulse)
            {
                running.remove(&index);
                results[index] = Some(result);
                continue;
            }
            running.retain(|index, job| {
                if self.is_over() {
                    job.pulse.stop();
                }
                if !self.has_hung(job) {
                    return true;
                }
                if self.leave_behind(job) && job.tries < most_tries {
                    waiting.push((*index, job.tries + 1));
                }
                false
            });
        }
    }

    /// Makes one call that may hang, for a thread that nobody supervises. It works after the run is over
    /// too, so that a report can still be written. `work` must make its calls through [`stuck::watched`].
    pub fn call<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        self.wait_for(Errand::start(work)?)
    }

    /// Waits for as long as the errand shows signs of life.
    pub fn wait_for<T>(&self, errand: Errand<T>) -> io::Result<T> {
        let mut job = Running::new(errand.pulse().clone(), 1);
        loop {
            if let Ok(result) = errand.answer.recv_timeout(POLL) {
                errand.release();
                return result;
            }
            if self.has_hung(&mut job) {
                self.leave_behind(&job);
                return Err(io::Error::new(io::ErrorKind::TimedOut, self.gave_up()));
            }
        }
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

    /// Runs `work`, which keeps its own time, unless the run ends first.
    pub fn until_stopped<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Option<T> {
        let (sender, finished) = mpsc::channel();
        std::thread::Builder::new()
            .spawn(move || drop(sender.send(work())))
            .ok()?;
        loop {
            calls::beat();
            match finished.recv_timeout(POLL) {
                Err(mpsc::RecvTimeoutError::Timeout) if !self.is_over() => {}
                result => return result.ok(),
            }
        }
    }

    fn has_hung(&self, job: &mut Running) -> bool {
        // A job that supervises others is not silent while it waits for them.
        calls::beat();
        if job.pulse.take_beat() {
            job.last_sign = Instant::now();
        }
        let patience = if self.is_over() {
            GRACE
        } else {
            self.patience()
        };
        job.last_sign.elapsed() > patience
    }

    /// Returns whether a second try would get further.
    fn leave_behind(&self, job: &Running) -> bool {
        // Should it wake up, it must not go on.
        job.pulse.stop();
        let share = self.patience().min(self.time_left()) / 8;
        let probe = share.clamp(POLL, GRACE / 2);
        stuck::blame(&job.pulse, &self.gave_up(), probe)
    }
}
