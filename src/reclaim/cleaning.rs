//! One `clean` from start to end: it lists, judges, plans and removes, and prints nothing but warnings.

use super::action::Action;
use super::execute;
use super::options::CleanOptions;
use super::passed_over::PassedOver;
use super::plan::{self, Plan};
use super::shortfall::{self, Shortfall};
use crate::diagnose::steps;
use crate::inventory::Inventory;
use crate::model::Problem;
use crate::output::console::warn;
use crate::output::next_steps::NextSteps;
use crate::records::journal::line::Operation;
use crate::spark::kinds::enclosing_scratch;
use crate::study::{Detail, Judged, Round};
use anyhow::{Result, bail, ensure};

/// All that one `clean` found and did.
pub struct CleanOutcome {
    pub study: Judged,
    pub actions: Vec<Action>,
    pub shortfalls: Vec<Shortfall>,
    pub passed_over: PassedOver,
    /// The next steps. `None` if nobody would read them, or there was no time.
    pub next_steps: Option<NextSteps>,
    pub problems: Vec<Problem>,
}

/// Fails on options that are most likely a mistake, such as `--delete` with no path or an empty `--app`.
pub fn refuse_unsafe_options(options: &CleanOptions, round: &Round) -> Result<()> {
    ensure!(
        !options.delete || options.discover || !round.uses_discovery(options.paths()),
        "--delete needs a PATH, `roots` in the config, or --discover to use the roots that `doctor` shows"
    );
    refuse_piped_logs(options, round)?;
    ensure!(
        options.every.is_none_or(|every| !every.is_zero()),
        "--every must be longer than 0"
    );
    // An unset shell variable would otherwise be the end of every id.
    let is_blank = |app: &String| app.trim_start_matches('…').is_empty();
    ensure!(
        !options.scope.filter.apps.iter().any(is_blank),
        "--app is empty"
    );
    Ok(())
}

/// Fails if `--delete` is given with a piped log. A pipe whose writer fails halfway looks like a whole log,
/// and the lost half may have kept a directory.
fn refuse_piped_logs(options: &CleanOptions, round: &Round) -> Result<()> {
    ensure!(
        !options.delete || round.settings.sources.piped_logs.is_empty(),
        "a piped --log may be cut short unseen, so nothing is deleted by one: save it to a file, and give that"
    );
    Ok(())
}

/// Lists, judges and plans, and with `--delete` removes. `is_silent` means that the caller prints nothing if
/// all is well.
pub fn clean(options: &CleanOptions, round: &Round, is_silent: bool) -> Result<CleanOutcome> {
    refuse_piped_logs(options, round)?;
    let listed = round.list(options.paths());
    // Discovery already widens a path inside scratch to the local directory that holds it.
    if !round.uses_discovery(options.paths()) {
        refuse_roots_inside_scratch(&listed.inventory)?;
    }
    let mut study = plan::judge(listed.triage(&Detail::default())?, options);
    refuse_faulty_exclusions(&mut study, options)?;
    let filter = &options.scope.filter;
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
    let passed_over = PassedOver::new(&study, &passed_over, &options.scope);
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
        Some(goal) if !round.supervisor.is_over() && !options.is_urgent => {
            shortfall::find(goal, &mut study, &actions)
        }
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
    Ok(CleanOutcome {
        study,
        actions,
        shortfalls,
        passed_over,
        next_steps,
        problems,
    })
}

/// Finds the next steps for what is left. That walks what a further flag might free, so it comes last, where
/// it delays no removal and fails no run.
fn steps_after(
    study: &mut Judged,
    actions: &[Action],
    options: &CleanOptions,
) -> Option<NextSteps> {
    let mut is_settled = vec![false; study.judgements.len()];
    for action in actions.iter().filter(|_| options.delete) {
        match action.operation {
            Operation::Delete => is_settled[study.inventory.subtree(action.entry)].fill(true),
            Operation::Trim => is_settled[action.entry] = true,
        }
    }
    let supervisor = study.round.supervisor.clone();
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
    Some(steps::find(study, &options.scope, |index| {
        is_settled[index]
    }))
}

/// Fails `--delete` if an `--exclude` cannot be relied on. A dry run only warns, so that the operator can see
/// what the pattern was meant for.
fn refuse_faulty_exclusions(study: &mut Judged, options: &CleanOptions) -> Result<()> {
    match study.faulty_exclusion() {
        // A run that is over removes nothing, and has not looked everywhere.
        Some(_) if study.round.supervisor.is_over() => {}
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
