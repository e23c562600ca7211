//! `sparkdirs clean`: verdicts to a plan, and the plan to removals and a journal.

mod action;
mod chosen;
mod execute;
pub mod journal;
mod lent;
mod pace;
mod plan;
mod recheck;
mod removal;
pub mod report;
mod shortfall;
mod trim;

pub use action::{Options, Reread};
pub use chosen::{Report, delete_chosen};
pub use lent::delete_in_lent;

use super::metrics::Publisher;
use super::metrics::report::{History, LastClean, Metrics, seconds};
use crate::fs::stuck;
use crate::inventory::Inventory;
use crate::model::Problem;
use crate::output::blockage::in_one_line;
use crate::output::console::{Console, warn, warn_of};
use crate::output::next_steps::Steps;
use crate::output::status::Status;
use crate::output::watchdog::Watchdog;
use crate::reclaim::steps;
use crate::spark::kinds::enclosing_scratch;
use crate::study::goal::Goal;
use crate::study::{Detail, Judged, Settings};
use action::{Action, Operation};
use anyhow::{Result, anyhow, bail, ensure};
use plan::Plan;
use report::{Clean, PassedOver};
use rustix::process::{WaitOptions, wait};
use shortfall::Shortfall;
use std::time::{Duration, Instant};

/// How soon a run that waits for its next turn notices a signal.
const NAP: Duration = Duration::from_millis(100);

struct Cleaning {
    study: Judged,
    actions: Vec<Action>,
    shortfalls: Vec<Shortfall>,
    passed_over: PassedOver,
    /// `None` if nobody would read them, or there was no time.
    next_steps: Option<Steps>,
    problems: Vec<Problem>,
}

pub fn run(
    options: &Options,
    publisher: &Publisher,
    settings: &Settings,
    watchdog: &Watchdog,
    console: &mut Console,
) -> Result<Status> {
    refuse_slips(options, settings)?;
    if options.delete || options.every.is_some() {
        watchdog
            .catch_signals()
            .map_err(|error| anyhow!("{error}"))?;
    }
    if let Some(warning) = options.until_free.and_then(Goal::warning) {
        warn(warning);
    }
    match options.every {
        Some(every) => repeat(every, options, publisher, settings, watchdog, console),
        None => once(options, publisher, settings, console),
    }
}

pub fn refuse_slips(options: &Options, settings: &Settings) -> Result<()> {
    ensure!(
        !options.delete || options.discover || !settings.uses_discovery(options.paths()),
        "--delete needs a PATH, `roots` in the config, or --discover to use the roots that `doctor` shows"
    );
    refuse_piped_logs(options, settings)?;
    ensure!(
        options.every.is_none_or(|every| !every.is_zero()),
        "--every must be longer than 0"
    );
    // An unset shell variable would otherwise be the end of every id.
    let is_blank = |app: &String| app.trim_start_matches('…').is_empty();
    ensure!(
        !options.reach.filter.apps.iter().any(is_blank),
        "--app is empty"
    );
    Ok(())
}

/// A pipe whose writer fails halfway looks like a whole log, and the lost half may have kept a directory.
fn refuse_piped_logs(options: &Options, settings: &Settings) -> Result<()> {
    ensure!(
        !options.delete || settings.sources.piped_logs.is_empty(),
        "a piped --log may be cut short unseen, so nothing is deleted by one: save it to a file, and give that"
    );
    Ok(())
}

/// One of many runs in one process, with the whole of `--timeout` to itself. `fresh` is what
/// [`Options::refreshed`] gave just now.
pub fn turn(
    fresh: Result<(Options, Settings)>,
    publisher: &Publisher,
    settings: &Settings,
    watchdog: &Watchdog,
    console: &mut Console,
) -> Result<Status> {
    let status = fresh.and_then(|(options, settings)| {
        refuse_slips(&options, &settings)?;
        watchdog.follow(&settings.supervisor);
        once(&options, publisher, &settings, console)
    });
    watchdog.follow(&settings.supervisor.with_timeout(None));
    if let Some(endpoint) = &publisher.endpoint {
        endpoint.note_turn(status.is_err());
    }
    stuck::forget_paths();
    // A container's first process inherits whatever `--active-apps-command` left running.
    while let Ok(Some(_)) = wait(WaitOptions::NOHANG) {}
    status
}

fn repeat(
    every: Duration,
    options: &Options,
    publisher: &Publisher,
    settings: &Settings,
    watchdog: &Watchdog,
    console: &mut Console,
) -> Result<Status> {
    let mut has_run = false;
    loop {
        let start = Instant::now();
        match turn(
            options.refreshed(settings),
            publisher,
            settings,
            watchdog,
            console,
        ) {
            Ok(stopped @ Status::Signal(_)) => return Ok(stopped),
            Err(error) if !has_run || error.is::<std::io::Error>() => return Err(error),
            // What is refused now, such as a service that has appeared, may be gone by the next turn.
            Err(error) => warn(format!("{error:#}")),
            Ok(_) => has_run = true,
        }
        while let Some(left) = every.checked_sub(start.elapsed()) {
            if settings.supervisor.signal().is_some() {
                return Ok(Status::Success);
            }
            std::thread::sleep(left.min(NAP));
        }
    }
}

fn once(
    options: &Options,
    publisher: &Publisher,
    settings: &Settings,
    console: &mut Console,
) -> Result<Status> {
    let supervisor = &settings.supervisor;
    let is_silent = console.look.quiet && !console.json || options.reports_only_actions;
    let cleaning = console.with_progress(supervisor, || clean(options, settings, is_silent))?;
    let mut problems = cleaning.problems.clone();
    let mut report = Clean::new(&cleaning, options);
    if supervisor.signal().is_some() {
        problems.retain(|problem| !problem.message.ends_with(&supervisor.gave_up()));
        report.blockages.clear();
    }
    if let Some(line) = in_one_line(&report.blockages, &mut problems) {
        warn(line);
    }
    let fell_short = !cleaning.shortfalls.is_empty();
    let was_idle = cleaning.actions.is_empty() && !fell_short;
    let this_clean = LastClean {
        time: seconds(settings.host().now()),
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
        let history = History {
            last_clean: Some(this_clean).filter(|_| options.delete),
            until_free: options.until_free,
            // A clean that deletes replaces all that the old textfile says.
            textfile: if options.delete {
                String::new()
            } else {
                publisher.old_textfile(settings)
            },
        };
        let metrics = figures_after(cleaning.study, options, &history)?;
        if supervisor.signal().is_none() {
            unpublished = publisher.publish(
                &metrics,
                &mut std::io::stderr(),
                supervisor,
                console.look.quiet,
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

/// Scans the node again in the time that is left. If that is not enough, only the sizes are missing.
fn figures_after(study: Judged, options: &Options, history: &History) -> Result<Metrics> {
    let (settings, without_sizes) = (
        study.settings.clone(),
        Metrics::without_sizes(&study, history),
    );
    drop(study);
    let after = settings.list(options.paths()).judge_all()?;
    Ok(if settings.supervisor.is_over() {
        without_sizes
    } else {
        Metrics::new(&after, history)
    })
}

/// `is_silent` means that nothing is printed if all is well.
fn clean(options: &Options, settings: &Settings, is_silent: bool) -> Result<Cleaning> {
    refuse_piped_logs(options, settings)?;
    let listed = settings.list(options.paths());
    // Discovery already widens a path inside scratch to the local directory that holds it.
    if !settings.uses_discovery(options.paths()) {
        refuse_roots_inside_scratch(&listed.inventory)?;
    }
    let mut study = plan::judge(listed.triage(&Detail::default())?, options);
    refuse_lapsed_exclusions(&mut study, options)?;
    let filter = &options.reach.filter;
    if filter.is_set()
        && !is_silent
        && !(0..study.judgements.len()).any(|index| filter.passes(&study, index))
    {
        warn("no directory passes --user and --app; `scan` lists the users and applications");
    }
    let Plan {
        actions: planned,
        passed_over,
    } = plan::make(&study, options);
    let passed_over = PassedOver::new(&study, &passed_over, &options.reach);
    let (actions, problems) = if options.delete {
        let (actions, problems) = execute::execute(&study, planned, options);
        (actions, [problems, study.unmarked.clone()].concat())
    } else {
        (
            shortfall::enough_of(planned, &study, options.until_free),
            Vec::new(),
        )
    };
    let shortfalls = match options.until_free {
        Some(goal) if !settings.supervisor.is_over() => shortfall::find(goal, &mut study, &actions),
        _ => Vec::new(),
    };
    let mut problems = study.problems_with(&problems);
    problems.retain(|problem| !study.inventory.closed.contains(&problem.path));
    let are_steps_read = !is_silent || !shortfalls.is_empty();
    let next_steps = if are_steps_read {
        steps_after(&mut study, &actions, options)
    } else {
        None
    };
    Ok(Cleaning {
        study,
        actions,
        shortfalls,
        passed_over,
        next_steps,
        problems,
    })
}

/// This walks what a further flag might free. It comes last, so that it delays no removal and fails no run.
fn steps_after(study: &mut Judged, actions: &[Action], options: &Options) -> Option<Steps> {
    let mut is_settled = vec![false; study.judgements.len()];
    for action in actions.iter().filter(|_| options.delete) {
        match action.operation {
            Operation::Delete => is_settled[study.inventory.subtree(action.entry)].fill(true),
            Operation::Trim => is_settled[action.entry] = true,
        }
    }
    let supervisor = study.settings.supervisor.clone();
    if supervisor.is_over() {
        return None;
    }
    let prospects = study.prospects().into_iter().enumerate();
    let may_count: Vec<_> = prospects
        .map(|(index, prospect)| steps::may_count(study, index, &prospect))
        .collect();
    study.walk_more(|index| may_count[index]);
    if supervisor.is_over() {
        return None;
    }
    Some(steps::find(study, &options.reach, |index| {
        is_settled[index]
    }))
}

/// A plan only warns, so that the operator can see what the pattern was meant for.
fn refuse_lapsed_exclusions(study: &mut Judged, options: &Options) -> Result<()> {
    match study.lapsed_exclusion() {
        // A run that is over removes nothing, and has not looked everywhere.
        Some(_) if study.settings.supervisor.is_over() => {}
        Some(lapse) if options.delete => bail!("nothing was deleted, because {lapse}"),
        Some(lapse) => warn(format!("--delete would be refused, because {lapse}")),
        None => {}
    }
    Ok(())
}

fn refuse_roots_inside_scratch(inventory: &Inventory) -> Result<()> {
    for root in &inventory.roots {
        let Some(scratch) = enclosing_scratch(&root.path).next() else {
            continue;
        };
        if scratch != root.path && !inventory.is_mount_point(scratch) {
            bail!(
                "{} is inside the scratch directory {}, which goes whole or not at all",
                root.path.display(),
                scratch.display()
            );
        }
    }
    Ok(())
}
