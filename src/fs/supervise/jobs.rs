//! Runs jobs on threads of their own, and leaves behind any that hangs.
//!
//! A job that hangs in a [`stuck::watched`](super::stuck::watched) call is started again, and that call then
//! fails at once. So a job must be safe to repeat. One that hangs elsewhere gives `None`.

use super::calls;
use super::helper::POLL;
use super::pulse::Pulse;
use super::supervisor::{Executor, Supervisor, cores};
use super::waiting::Running;
use crate::fs::budget;
use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, mpsc};

/// How often a job is started at most. Each try should get past at least one more stuck thing.
const MOST_TRIES: usize = 16;
const MOST_AT_ONCE: usize = 64;
/// The stack size of a pool's threads, with room for a walk at the nesting limit. Untouched pages cost nothing.
const STACK: usize = 64 << 20;

/// The work of every job, which gets the job's position. It is no type parameter, so that the code which
/// starts and watches threads is compiled once.
type Work = Arc<dyn Fn(usize, &Pulse) -> Option<Delivery> + Send + Sync>;
/// Stores one job's result. It is not called for a job that was left behind, whose result is cut short.
type Delivery = Box<dyn FnOnce() + Send>;

/// How the jobs of one batch are run.
#[derive(Clone, Copy)]
struct BatchMode {
    has_pools: bool,
    most_tries: usize,
}

impl Supervisor {
    /// Runs `work` as a single job. Returns `None` if it was given up.
    pub fn run_one<T: Send + 'static>(
        &self,
        work: impl Fn(&Pulse) -> T + Send + Sync + 'static,
    ) -> Option<T> {
        self.run_all(vec![()], move |(), pulse| work(pulse)).pop()?
    }

    /// Like [`Self::run_one`], with a rayon pool of its own.
    pub fn run_one_in_pool<T: Send + 'static>(
        &self,
        work: impl Fn(&Pulse) -> T + Send + Sync + 'static,
    ) -> Option<T> {
        let mut results = self.run_all_in_pools(vec![()], move |(), pulse| work(pulse));
        results.pop()?
    }

    /// Runs `work` on each job, side by side. The results are in the order of the jobs.
    pub fn run_all<J: Clone + Send + 'static, T: Send + 'static>(
        &self,
        jobs: Vec<J>,
        work: impl Fn(J, &Pulse) -> T + Send + Sync + 'static,
    ) -> Vec<Option<T>> {
        let batch = BatchMode {
            has_pools: false,
            most_tries: MOST_TRIES,
        };
        self.collect(batch, jobs, work)
    }

    /// Like [`Self::run_all`], and each job has a rayon pool of its own. It suits one job for each disk.
    pub fn run_all_in_pools<J: Clone + Send + 'static, T: Send + 'static>(
        &self,
        jobs: Vec<J>,
        work: impl Fn(J, &Pulse) -> T + Send + Sync + 'static,
    ) -> Vec<Option<T>> {
        let batch = BatchMode {
            has_pools: true,
            most_tries: MOST_TRIES,
        };
        self.collect(batch, jobs, work)
    }

    /// Like [`Self::run_all_in_pools`], for work that must not be done twice.
    pub fn run_all_without_retry<J: Clone + Send + 'static, T: Send + 'static>(
        &self,
        jobs: Vec<J>,
        work: impl Fn(J, &Pulse) -> T + Send + Sync + 'static,
    ) -> Vec<Option<T>> {
        let batch = BatchMode {
            has_pools: true,
            most_tries: 1,
        };
        self.collect(batch, jobs, work)
    }

    fn collect<J: Clone + Send + 'static, T: Send + 'static>(
        &self,
        batch: BatchMode,
        jobs: Vec<J>,
        work: impl Fn(J, &Pulse) -> T + Send + Sync + 'static,
    ) -> Vec<Option<T>> {
        let count = jobs.len();
        let results = Arc::new(Mutex::new(Vec::from_iter(jobs.iter().map(|_| None))));
        let (jobs, slots) = (Mutex::new(jobs), results.clone());
        let work: Work = Arc::new(move |position, pulse| {
            let job = calls::lock(&jobs)[position].clone();
            let (result, slots) = (work(job, pulse), slots.clone());
            Some(Box::new(move || {
                calls::lock(&slots)[position] = Some(result)
            }))
        });
        match self.executor {
            Executor::Inline => (0..count)
                .filter_map(|position| work(position, &Pulse::default()))
                .for_each(|deliver| deliver()),
            Executor::Threads if batch.has_pools => {
                self.supervise(batch, count, self.in_pools(count, work))
            }
            Executor::Threads => self.supervise(batch, count, work),
        }
        std::mem::take(&mut calls::lock(&results))
    }

    /// Wraps `work` so that each of `count` jobs runs in a new pool.
    fn in_pools(&self, count: usize, work: Work) -> Work {
        // More threads than cores, because a cold walk mostly waits for the disk.
        let wanted = self
            .threads
            .unwrap_or((cores() * 4 / count.max(1)).clamp(4, 32));
        let threads = wanted.min(budget::walkers() / count.max(1)).max(1);
        Arc::new(move |position, pulse| {
            let own = pulse.clone();
            let pool = rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .stack_size(STACK)
                .start_handler(move |_| calls::work_for(&own))
                .build();
            pool.ok()?.install(|| work(position, pulse))
        })
    }

    /// Returns when each of `count` jobs has delivered its result or was given up.
    fn supervise(&self, batch: BatchMode, count: usize, work: Work) {
        let (sender, finished) = mpsc::channel();
        let mut waiting: Vec<_> = (0..count).rev().map(|position| (position, 1)).collect();
        let mut running = HashMap::new();
        loop {
            while running.len() < budget::walkers().min(MOST_AT_ONCE)
                && !self.is_over()
                && let Some((position, tries)) = waiting.pop()
            {
                let pulse = Pulse::new(&self.progress);
                let (work, sender, own) = (work.clone(), sender.clone(), pulse.clone());
                let spawned = std::thread::Builder::new().spawn(move || {
                    calls::work_for(&own);
                    let delivery = work(position, &own);
                    // The caller may want to be the last owner of what the jobs share.
                    drop(work);
                    sender.send((position, delivery, own)).ok();
                });
                if spawned.is_ok() {
                    running.insert(position, (Running::new(pulse), tries));
                } else {
                    self.lacks_threads.store(true, Relaxed);
                }
            }
            if running.is_empty() {
                return;
            }
            if let Ok((position, delivery, pulse)) = finished.recv_timeout(POLL)
                && running
                    .get(&position)
                    .is_some_and(|(job, _)| job.pulse == pulse)
            {
                running.remove(&position);
                match delivery {
                    Some(deliver) => deliver(),
                    // Its pool could not be built.
                    None => self.lacks_threads.store(true, Relaxed),
                }
                continue;
            }
            running.retain(|position, (job, tries)| {
                if self.is_over() {
                    job.pulse.stop();
                }
                if !job.has_hung(self) {
                    return true;
                }
                if job.leave_behind(self) && *tries < batch.most_tries {
                    waiting.push((*position, *tries + 1));
                }
                false
            });
        }
    }
}
