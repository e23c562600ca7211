//! `sparkdirs run`: runs a job, and applies `check`'s rules to its scratch for as long as that exists.
//!
//! This thread is the job's parent, and does nothing that could hang while the job runs. A second takes
//! the samples, and hands some of them to a third, which reads the files.

mod attributions;
mod cleanup;
mod executors;
mod final_checks;
mod inspector;
mod job;
mod job_scratch;
mod lent;
mod process_tree;
pub mod report;
mod sample_checks;
mod search_folders;
mod timeline;
mod words;

use crate::checks::options::CheckOptions;
use crate::checks::outcome::CheckOutcome;
use crate::checks::selection::Selection;
use crate::fs::{Supervisor, cause};
use crate::model::Problem;
use crate::monitor::pace;
use crate::output::console::{Console, warn, warn_of};
use crate::output::json::write_json;
use crate::output::status::Status;
use crate::output::style::TextStyle;
use crate::output::watchdog::Watchdog;
use crate::reclaim::options::CleanOptions;
use crate::study::{Round, Snapshot};
use anyhow::{Result, anyhow, ensure};
use cleanup::{CleanupResult, clean_lent};
use final_checks::FinalChecks;
use inspector::Inspector;
use job::{Exit, JobEnding, Parent, WaitLimit};
use job_scratch::JobScratch;
use lent::Lent;
use report::{Job, JobSummary, Kept, LocalDir, RunReport};
use search_folders::SearchFolders;
use signal_hook::consts::{SIGCHLD, SIGINT};
use std::ffi::OsString;
use std::io::{self, Write};
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

pub const USUAL_INTERVAL: Duration = Duration::from_millis(100);
const INTERVALS: RangeInclusive<Duration> = Duration::from_millis(10)..=Duration::from_secs(3600);
const BETWEEN_INSPECTIONS: Duration = Duration::from_millis(400);
/// The statuses that a shell gives for a command that cannot be run, and for one that is not there.
const CANNOT_RUN: u8 = 126;
const NOT_FOUND: u8 = 127;

pub struct Options {
    pub check: CheckOptions,
    pub command: Vec<OsString>,
    pub interval: Duration,
    /// How the fresh directories are cleaned.
    pub clean: CleanOptions,
    /// The style of the text, which goes to standard error.
    pub style: TextStyle,
}

/// A sample, and the indices of the job's directories in it.
type SampleToInspect = (Arc<Snapshot>, Vec<usize>);

pub fn run(
    options: &Options,
    round: &Round,
    watchdog: &Watchdog,
    console: &mut Console,
) -> Result<Status> {
    ensure!(
        INTERVALS.contains(&options.interval),
        "--interval must be from 10ms to 1h"
    );
    // Keep the watchdog from ending the run: the job has no time limit, and a signal is meant for it.
    watchdog.follow(&Supervisor::default());
    let round = round
        .at_any_age()
        .with_supervisor(round.supervisor.with_own_signal());
    let parent = Parent::new().map_err(cannot_start)?;
    // Start the pool now. Rayon would start it at its first use, and panic if it could not.
    let pool = rayon::ThreadPoolBuilder::new().build_global();
    pool.map_err(|error| cannot_start(io::Error::other(error)))?;
    let (paths, rules) = (&options.check.paths, &options.check.rules);
    let lent = if paths.is_empty() {
        lent::make(&round)?
    } else {
        Vec::new()
    };
    let lent_paths = Vec::from_iter(lent.iter().map(|lent| lent.path.clone()));
    let roots = if paths.is_empty() { &lent_paths } else { paths };

    let search_folders = SearchFolders::before_the_job(roots, &round);
    let mut scratch = JobScratch::new(
        search_folders,
        parent.process_tree.clone(),
        &lent_paths,
        rules,
        options.interval,
    );
    scratch.attributions.assume_visible = round.settings.policy.assume_visible;
    let mut inspector = Inspector::new(rules);
    let started = round.host().now();
    let wait_limit = if lent.is_empty() {
        WaitLimit::ForTheGrace
    } else {
        WaitLimit::UntilTheLast
    };
    let variables = lent::variables(&lent, &round);
    let run_the_job = || match parent.start(&options.command, &variables) {
        Ok(pid) => parent.wait_for(pid, wait_limit),
        Err(error) => failed_start(&options.command[0], error),
    };
    let ending = while_watching(
        run_the_job,
        &mut scratch,
        &mut inspector,
        &round,
        options.interval,
    );
    let ending = ending.inspect_err(|_| lent.iter().for_each(cleanup::remove_unused))?;
    let job = Job::new(&options.command[0], &ending, scratch.start);

    let (study, refusal) = last_sample(&mut scratch, &round)?;
    inspector.inspect(&scratch.selection(&study));
    let mut checked = final_checks::found_while_running(&mut scratch, inspector, rules);
    checked
        .problems
        .extend(refusal.map(|why| Problem::new(&roots[0], why)));
    if let Some(who) = ending.still_running.as_ref().filter(|_| lent.is_empty()) {
        let message =
            format!("the command left {who} running, and what that does later is not checked");
        checked.notes.push(Problem::new(&roots[0], message));
    }
    let mut checked = FinalChecks {
        scratch: &scratch,
        study: &study,
        rules,
        roots,
        lent: &lent_paths,
        checked,
    }
    .conclude();
    let mut seen = JobSummary::new(job, &scratch, &study, started);
    let cleaned = if options.clean.delete {
        clean_lent(
            &lent,
            ending.still_running.as_deref(),
            &options.clean,
            &round,
        )
    } else {
        let kept = lent_paths
            .iter()
            .map(|path| Problem::new(path, "nothing is deleted with --dry-run or --min-age"));
        CleanupResult {
            kept: kept.collect(),
            ..CleanupResult::default()
        }
    };
    note_what_stays(&lent, cleaned, &mut seen, &mut checked);

    if ending.failure().is_some() {
        checked.failure_of_the_job = Some(format!("{} {}", seen.job.program, seen.ending()));
    }

    let supervisor = round.supervisor.restarted();
    (options.check.files).write(
        "run",
        &mut checked,
        |checked| seen.markdown(checked),
        &supervisor,
    );
    let shown = show(&seen, &checked, options.style, console);
    if ending.was_interrupted_by_a_key && ending.exit == Exit::Signal(SIGINT) {
        // Die of SIGINT too, because a shell stops its script at Ctrl-C only if the command dies of it.
        signal_hook::low_level::emulate_default_handler(SIGINT).ok();
    }
    match ending.failure() {
        Some(status) => Ok(status),
        None => Ok(shown.map(|()| checked.status())?),
    }
}

fn cannot_start(error: io::Error) -> anyhow::Error {
    anyhow!("cannot start: {}", cause(error))
}

fn failed_start(program: &OsString, error: io::Error) -> JobEnding {
    let is_missing = error.kind() == io::ErrorKind::NotFound;
    warn(format!(
        "cannot run {}: {}",
        program.display(),
        cause(error)
    ));
    JobEnding {
        exit: Exit::Code(if is_missing { NOT_FOUND } else { CANNOT_RUN }),
        exited_at: Instant::now(),
        cut_short_by: None,
        was_interrupted_by_a_key: false,
        still_running: None,
    }
}

/// Runs the job while one thread samples and another inspects. It fails, before the job is started, if those
/// cannot be started.
fn while_watching(
    run_the_job: impl FnOnce() -> JobEnding,
    scratch: &mut JobScratch,
    inspector: &mut Inspector,
    round: &Round,
    interval: Duration,
) -> Result<JobEnding> {
    // Ask no manager meanwhile, and use a signal flag that stops only these two threads.
    let round = round
        .without_verdicts()
        .with_supervisor(round.supervisor.with_own_signal());
    let ((sampling, sampling_ends), (inspecting, inspecting_ends)) =
        (mpsc::channel(), mpsc::channel());
    let (samples, to_inspect) = mpsc::sync_channel(0);
    let round = &round;
    let ending = std::thread::scope(|scope| {
        let scratch = &mut *scratch;
        let (thread, _ends) = (std::thread::Builder::new, (sampling, inspecting));
        thread().spawn_scoped(scope, move || {
            keep_sampling(scratch, round, interval, &samples, &sampling_ends)
        })?;
        thread().spawn_scoped(scope, move || {
            keep_inspecting(inspector, &to_inspect, &inspecting_ends)
        })?;
        let ending = run_the_job();
        round.supervisor.signal.store(SIGCHLD as usize, Relaxed);
        Ok(ending)
    });
    scratch.timeline.note_gap(scratch.start.elapsed());
    ending.map_err(cannot_start)
}

/// Sleeps for `span`. Returns false as soon as the job has ended.
fn rest(span: Duration, end: &Receiver<()>) -> bool {
    end.recv_timeout(span) == Err(RecvTimeoutError::Timeout)
}

fn keep_sampling(
    scratch: &mut JobScratch,
    round: &Round,
    interval: Duration,
    inspector: &SyncSender<SampleToInspect>,
    end: &Receiver<()>,
) {
    // Pause before the first sample: there is no scratch yet, and a very short job is then not kept waiting.
    let mut pause = interval.min(USUAL_INTERVAL) / 2;
    while rest(pause, end) {
        let start = Instant::now();
        if let Ok(study) = scratch.sample(round) {
            let indices = scratch.selection(&study).indices;
            if !indices.is_empty() {
                // It is taken only if the inspector is waiting for one.
                inspector.try_send((study, indices)).ok();
            }
        }
        let cost = start.elapsed();
        // Scale the rest by the walk's cost alone. A survey is rare, and a long rest after each would be the
        // longest gap of the run.
        let least = cost.max(pace::BESIDE_A_JOB.rest(scratch.walk_cost));
        pause = interval.saturating_sub(cost).max(least);
    }
}

fn keep_inspecting(
    inspector: &mut Inspector,
    samples: &Receiver<SampleToInspect>,
    end: &Receiver<()>,
) {
    for (study, indices) in samples {
        let start = Instant::now();
        inspector.inspect(&Selection {
            study: &study,
            indices,
        });
        drop(study);
        if !rest(
            BETWEEN_INSPECTIONS.max(pace::BESIDE_A_JOB.rest(start.elapsed())),
            end,
        ) {
            return;
        }
    }
}

/// Takes the sample after the job, and asks the cluster managers. If the settings are refused by now, it
/// samples without them, and also returns why.
fn last_sample(scratch: &mut JobScratch, round: &Round) -> Result<(Arc<Snapshot>, Option<String>)> {
    let deadline = Instant::now() + job::GRACE;
    let plain = round.without_verdicts();
    // A Worker or a NodeManager needs a moment to end the job's executors and to clean up after them.
    while scratch
        .attributions
        .all
        .iter()
        .any(|(dir, attribution)| attribution.is_kept_by_another() && round.host().exists(dir))
        && Instant::now() < deadline
    {
        std::thread::sleep(USUAL_INTERVAL);
    }
    scratch.start_afresh();
    match scratch.sample(round) {
        Ok(study) => Ok((study, None)),
        Err(refusal) => Ok((scratch.sample(&plain)?, Some(format!("{refusal:#}")))),
    }
}

/// Adds to the output which lent directories were removed, what was kept, and why.
fn note_what_stays(
    lent: &[Lent],
    cleaned: CleanupResult,
    seen: &mut JobSummary,
    checked: &mut CheckOutcome,
) {
    let local_dir = |lent: &Lent| LocalDir {
        path: lent.path.as_path().into(),
        removed: cleaned.removed.contains(&lent.path),
    };
    seen.local_dirs = lent.iter().map(local_dir).collect();
    let kept = cleaned.kept.into_iter().map(|kept| Kept {
        path: kept.path.as_path().into(),
        why: kept.message,
    });
    let is_elsewhere = |leak: &&report::LeakedDir| {
        let is_in = |lent: &Lent| std::path::Path::new(&*leak.path.path).starts_with(&lent.path);
        !lent.is_empty() && !lent.iter().any(is_in)
    };
    let elsewhere = seen.left_behind.iter().filter(is_elsewhere).map(|leak| Kept {
        path: leak.path.clone(),
        why: "the job's own settings put it outside the fresh directory, so it is left to `clean`".into(),
    });
    seen.kept = kept.chain(elsewhere).collect();
    checked.problems.extend(cleaned.problems);
    checked.problems.sort();
    checked.problems.dedup();
}

/// Prints the result. Standard output is the job's, so the text goes to standard error, and JSON starts on a
/// line of its own.
fn show(
    seen: &JobSummary,
    checked: &CheckOutcome,
    style: TextStyle,
    console: &mut Console,
) -> io::Result<()> {
    warn_of(&checked.problems);
    if !console.json {
        return seen.write(&mut io::stderr().lock(), checked, style);
    }
    let run = RunReport {
        seen,
        check: checked.into(),
    };
    writeln!(console.out)?;
    write_json(&mut console.out, run, &checked.problems)?;
    console.out.flush()
}
