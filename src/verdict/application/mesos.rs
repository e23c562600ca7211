//! When absence from the Mesos master's frameworks proves an end.

use super::list_checks::{is_a_day_old, omitted_though_it_runs};
use super::outcome::NotEnded;
use super::this_host::{HOW_TO_NAME_IT, is_this_host};
use crate::model::{Entry, MesosFlags, MesosRoster};
use crate::spark::ids::{AppId, Issuer};
use crate::verdict::input::JudgeInput;
use crate::verdict::premise::Premise;
use std::time::Duration;

/// A new leader learns of frameworks as they and their agents come back, for which Mesos allows this long.
const RECOVERY: Duration = Duration::from_secs(600);

/// Whether absence from a Mesos master's frameworks proves the end of `app_id`. `None` if no master answered.
pub fn omits(
    input: &JudgeInput,
    app_id: &AppId,
    entry: &Entry,
) -> Option<Result<String, NotEnded>> {
    input
        .facts
        .rosters
        .mesos_masters
        .iter()
        .map(|roster| is_whole(input, roster, app_id, entry))
        .reduce(Result::or)
}

/// Checks that this master's list is complete, and is the one that would have `app_id`.
fn is_whole(
    input: &JudgeInput,
    roster: &MesosRoster,
    app_id: &AppId,
    entry: &Entry,
) -> Result<String, NotEnded> {
    let rosters = &input.facts.rosters;
    let doubt = |what: &str, remedy| {
        Err(NotEnded::new(
            format!("the Mesos master at {} {what}", roster.manager_address.url),
            remedy,
        ))
    };
    let has_recovered = roster
        .elected
        .is_some_and(|elected| rosters.asked_at.since(elected) > RECOVERY);
    if !Premise::MesosMasterHasRecovered.holds(has_recovered) {
        return doubt("has led for less than 10 minutes", "run again later");
    }
    if !Premise::MesosListIsUnfiltered
        .holds(roster.flags.as_ref().is_some_and(shows_every_framework))
    {
        return doubt(
            "may hide frameworks from us",
            "list the frameworks with an account that sees them all",
        );
    }
    let here = roster
        .agents
        .iter()
        .filter(|(host, _)| is_this_host(&rosters.this_host, host, &roster.manager_address));
    let agents = Vec::from_iter(here.map(|(_, id)| id.as_str()));
    if !Premise::ManagerListsThisHost.holds(!agents.is_empty()) {
        return doubt("does not list this host", HOW_TO_NAME_IT);
    }
    if !Premise::TiedToThisManager
        .holds(is_tied(&roster.id, &agents, app_id, entry) || is_a_day_old(input, entry))
    {
        return doubt(
            "is not known to have launched it",
            "it is judged anew once it is a day old",
        );
    }
    let is_omitted = |app_id: &AppId| {
        app_id.issuer() == Some(Issuer::MesosMaster)
            && !roster.running.contains(app_id)
            && !roster.completed.contains(app_id)
    };
    if let Some(omitted) = omitted_though_it_runs(input, is_omitted) {
        return doubt(
            &omitted,
            "give the address of every Mesos master that has an agent on this host",
        );
    }
    Ok(format!(
        "the Mesos master at {} leads, lists this host and no longer knows it",
        roster.manager_address.url
    ))
}

/// Whether `app_id` or the directory's path leads to this leader or to one of its agents here. A leader begins
/// the ids of its frameworks and agents with its own, and an agent's sandboxes lie under its id.
fn is_tied(leader: &str, agents: &[&str], app_id: &AppId, entry: &Entry) -> bool {
    let given_out_by = app_id.rsplit_once('-').map(|(leader, _)| leader);
    let is_its_agent = |agent: &&str| {
        agent.rsplit_once('-').map(|(leader, _)| leader) == given_out_by
            || entry.path.iter().any(|name| name == *agent)
    };
    given_out_by == Some(leader) || agents.iter().any(is_its_agent)
}

/// Whether the master's flags let anyone see all frameworks. Authorization leaves frameworks out silently.
fn shows_every_framework(flags: &MesosFlags) -> bool {
    let restricts = flags.acls.contains("view_frameworks")
        || flags
            .acls
            .replace([' ', '"'], "")
            .contains("permissive:false");
    !restricts && matches!(&*flags.authorizers, "" | "local")
}
