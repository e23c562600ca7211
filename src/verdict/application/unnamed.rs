//! Judges an `executor-*` that no log or database ties to an application.
//!
//! A Worker makes it after its application has started, so it is nobody's if the Master runs nothing. Beside
//! running applications it takes two signs, because each can be wrong: the sandbox that was born with it is an
//! ended application's, and it is older than all that run.

use super::list_checks::is_a_day_old;
use super::outcome::{Ended, NotEnded};
use super::standalone::master_of_this_host;
use crate::model::{Asked, Entry, Launch, Launches, Rosters, Time};
use crate::spark::ids::{AppId, Issuer};
use crate::verdict::input::JudgeInput;
use crate::verdict::premise::Premise;
use crate::verdict::rule::Rule;
use crate::verdict::trust::trusts_account;
use std::time::Duration;

/// The longest time between a sandbox and the `executor-*` that the Worker makes next, even on a starved
/// machine.
const LAUNCH_MARGIN: Duration = Duration::from_secs(5);

/// Says why `entry`, which is or lies in `executor_dir`, belongs to no running application.
pub fn belongs_to_no_running_app(
    input: &JudgeInput,
    entry: &Entry,
    executor_dir: &Entry,
    has_ended: impl Fn(&AppId) -> Result<Ended, NotEnded>,
) -> Result<Ended, NotEnded> {
    let doubt = |cause: &str, remedy: &str| {
        NotEnded::new(
            format!("nothing says which application it belongs to{cause}"),
            remedy,
        )
    };
    let rosters = &*input.facts.rosters;
    let the_master = Asked::Manager(Issuer::Master);
    if !rosters.asked.contains(&the_master) {
        return Err(doubt(
            "",
            "pass --spark-master, which can show that no running application is old enough to own it",
        ));
    }
    if let Some(failed) = rosters
        .failed
        .iter()
        .find(|failed| [the_master, Asked::Command].contains(failed))
    {
        return Err(doubt(
            &format!(", and {} gave no answer", failed.flag()),
            "mend what the errors name, and run again",
        ));
    }
    let master = master_of_this_host(input)
        .map_err(|flaw| doubt(&format!(", and {}", flaw.why), &flaw.remedy))?;

    // The Worker made the application's first sandbox just before this directory.
    let launches = executor_dir
        .birth
        .map_or(&[][..], |birth| just_before(&input.facts.launches, birth));
    let doubted = launches
        .iter()
        .find_map(|launch| has_ended(&launch.app_id).err());
    if let Some(flaw) = Premise::LaunchedAppsHaveEnded.objection(doubted) {
        return Err(doubt(
            &format!(", but it dates from a launch, and {}", flaw.why),
            &flaw.remedy,
        ));
    }
    if !input.facts.launches.is_whole && executor_dir.birth.is_some() {
        return Err(doubt(
            ", and a sandbox that may be its own cannot be read",
            &input.how_to_read("that sandbox"),
        ));
    }
    let trusted_launch = launches
        .iter()
        .rfind(|launch| trusts_account(entry, launch.uid));
    if !Premise::TiedToThisManager
        .holds(trusted_launch.is_some() || is_a_day_old(input, executor_dir))
    {
        return Err(doubt(
            ", and no sandbox ties it to this Master",
            "it is judged anew once it is a day old",
        ));
    }
    let (url, oldest_start) = (&master.manager_address.url, oldest_start(rosters));
    if input.uses(Rule::MasterRunsNothing) && oldest_start.is_none() {
        return Ok(Ended {
            rule: Rule::MasterRunsNothing,
            why: format!("the Master at {url} runs no application that could own it"),
        });
    }
    let is_older =
        |start| !input.is_clock_in_doubt && executor_dir.born_by().plus(LAUNCH_MARGIN) < start;
    let is_older_than_all =
        Premise::OlderThanEveryRunningApp.holds(oldest_start.is_some_and(is_older));
    match trusted_launch.filter(|_| is_older_than_all && input.uses(Rule::LaunchHasEnded)) {
        Some(Launch { app_id, .. }) => Ok(Ended {
            rule: Rule::LaunchHasEnded,
            why: format!(
                "it dates from the launch of an executor of {app_id}, and the Master at {url} runs no application that is old enough to own it"
            ),
        }),
        None => Err(doubt(
            ", and a running one may own it",
            "it is judged anew once the applications that run now have ended",
        )),
    }
}

fn just_before(launches: &Launches, birth: Time) -> &[Launch] {
    let before = &launches.dated[..launches
        .dated
        .partition_point(|launch| launch.birth <= birth)];
    &before[before.partition_point(|launch| launch.birth < birth.minus(LAUNCH_MARGIN))..]
}

/// When the oldest running application started. It is taken by the Master's clock or by ours, whichever makes
/// it older, so that a steady difference between them frees nothing.
fn oldest_start(rosters: &Rosters) -> Option<Time> {
    let running = rosters
        .masters
        .iter()
        .flat_map(|master| master.running_apps.values());
    let starts = running.map(|app| {
        app.has_run_for.map_or(app.started, |span| {
            app.started.min(rosters.asked_at.minus(span))
        })
    });
    starts.min()
}
