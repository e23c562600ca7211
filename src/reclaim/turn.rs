//! Runs one `clean`, prints its report and publishes its figures. `clean --every` and `watch` do so in turns.

use super::cleaning::{clean, refuse_unsafe_options};
use super::options::CleanOptions;
use super::report::Clean;
use super::trial::Trial;
use crate::metrics::figures::{CleaningHistory, LastClean, Metrics, seconds};
use crate::metrics::health::Duty;
use crate::metrics::publisher::Publisher;
use crate::output::blockage::in_one_line;
use crate::output::console::{Console, warn, warn_of};
use crate::output::status::Status;
use crate::output::streams::Stream;
use crate::output::watchdog::Watchdog;
use crate::study::{Judged, Round};
use anyhow::Result;
use rustix::process::{WaitOptions, getpid, wait};

/// Runs one of many `clean`s in one process, with the whole of `--timeout` to itself. `fresh` is what
/// [`CleanOptions::refreshed`] gave just now. A `trial` puts the plan on record.
pub fn run_turn(
    fresh: Result<(CleanOptions, Round)>,
    trial: Option<&mut Trial>,
    publisher: &Publisher,
    round: &Round,
    watchdog: &Watchdog,
    console: &mut Console,
) -> Result<Status> {
    let status = fresh.and_then(|(options, round)| {
        refuse_unsafe_options(&options, &round)?;
        watchdog.follow(&round.supervisor);
        run_once(&options, trial, publisher, &round, console)
    });
    watchdog.follow(&round.supervisor.with_timeout(None));
    publisher.health.note(Duty::RunningTurns, status.is_err());
    // Reap any ended children: a container's first process inherits whatever `--active-apps-command` left
    // running. Any other must not, or it would take the status of a hook.
    while getpid().is_init() && matches!(wait(WaitOptions::NOHANG), Ok(Some(_))) {}
    status
}

/// Runs a `clean`, prints its report, publishes its figures and returns its exit status.
pub fn run_once(
    options: &CleanOptions,
    trial: Option<&mut Trial>,
    publisher: &Publisher,
    round: &Round,
    console: &mut Console,
) -> Result<Status> {
    let supervisor = &round.supervisor;
    let is_silent = console.style.quiet && !console.json || options.reports_only_actions;
    let mut cleaning = console.with_progress(supervisor, || clean(options, round, is_silent))?;
    if let Some(trial) = trial {
        trial.review(&mut cleaning.study, &cleaning.actions);
    }
    let mut problems = cleaning.problems.clone();
    let mut report = Clean::new(&cleaning, options);
    if supervisor.signal().is_some() {
        problems.retain(|problem| !supervisor.is_interruption(problem));
        report.blockages.clear();
    }
    let was_hindered = !problems.is_empty() || !report.blockages.is_empty();
    (publisher.health).note(Duty::Reclaiming, options.delete && was_hindered);
    if let Some(line) = in_one_line(&report.blockages, &mut problems) {
        warn(line);
    }
    let fell_short = !cleaning.shortfalls.is_empty();
    let was_idle =
        options.is_plan_no_news && !options.delete || cleaning.actions.is_empty() && !fell_short;
    let this_clean = LastClean {
        time: seconds(round.host().now()),
        success: (problems.is_empty() && !fell_short && supervisor.signal().is_none()).into(),
        freed_bytes: report.totals.bytes,
    };
    // The figures go out even if the report cannot.
    let shown = if options.reports_only_actions && was_idle {
        warn_of(&problems);
        Ok(Status::after(&problems))
    } else {
        console.show(&report, &problems, Clean::write)
    };
    let mut unpublished = Vec::new();
    let has_news = !(options.publishes_only_actions && was_idle);
    if publisher.has_destination() && has_news && supervisor.signal().is_none() {
        let history = CleaningHistory {
            last_clean: Some(this_clean).filter(|_| options.delete),
            until_free: options.until_free,
            // A clean that deletes replaces all that the old textfile says.
            textfile: if options.delete {
                String::new()
            } else {
                publisher.old_textfile(round)
            },
        };
        let metrics = figures_after(cleaning.study, options, &history)?;
        if supervisor.signal().is_none() {
            unpublished = publisher.publish(
                &metrics,
                &mut Stream::Errors.writer(),
                supervisor,
                console.style.quiet,
            );
            unpublished.retain(|problem| !problems.contains(problem));
            warn_of(&unpublished);
        }
    }
    let status = shown?;
    Ok(match supervisor.signal() {
        Some(signal) => Status::Signal(signal),
        None if fell_short => Status::Failed,
        None if unpublished.is_empty() => status,
        None => Status::Partial,
    })
}

/// Scans the node again for the figures, in the time that is left. If that is not enough, the figures have no
/// sizes.
fn figures_after(
    study: Judged,
    options: &CleanOptions,
    history: &CleaningHistory,
) -> Result<Metrics> {
    let (round, without_sizes) = (study.round.clone(), Metrics::without_sizes(&study, history));
    drop(study);
    let after = round.list(options.paths()).judge_all()?;
    Ok(if round.supervisor.is_over() {
        without_sizes
    } else {
        Metrics::new(&after, history)
    })
}
