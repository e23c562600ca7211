//! When a ResourceManager's "not found" proves an end. It forgets finished applications, but it does not
//! know another cluster's either.

use super::list_checks::{is_a_day_old, omitted_though_it_runs};
use super::outcome::NotEnded;
use super::this_host::{HOW_TO_NAME_IT, is_this_host};
use crate::model::{Entry, Member, YarnAnswer, YarnRoster};
use crate::spark::ids::AppId;
use crate::spark::jvm::Role;
use crate::verdict::input::JudgeInput;
use crate::verdict::premise::Premise;

const ADD_THE_OTHER: &str =
    "give the address of every ResourceManager that has had a NodeManager on this host";

/// Whether a ResourceManager's "not found" proves the end of `app_id`. `None` if none answered.
pub fn omits(
    input: &JudgeInput,
    app_id: &AppId,
    entry: &Entry,
) -> Option<Result<String, NotEnded>> {
    let answers = input
        .facts
        .rosters
        .resource_managers
        .iter()
        .map(|roster| has_forgotten(input, roster, app_id, entry));
    answers.reduce(Result::or)
}

fn has_forgotten(
    input: &JudgeInput,
    roster: &YarnRoster,
    app_id: &AppId,
    entry: &Entry,
) -> Result<String, NotEnded> {
    let (rosters, url) = (&input.facts.rosters, &roster.manager_address.url);
    let is_member =
        |node: &&Member| matches!(&*node.state, "RUNNING" | "UNHEALTHY" | "DECOMMISSIONING");
    let listed = roster
        .nodes
        .iter()
        .filter(is_member)
        .filter(|node| is_this_host(&rosters.this_host, &node.host, &roster.manager_address))
        .count();
    if !Premise::ManagerListsThisHost.holds(listed > 0) {
        return Err(NotEnded::new(
            format!("the ResourceManager at {url} does not list this host"),
            HOW_TO_NAME_IT,
        ));
    }
    let is_unknown_to_all = |running: &AppId| {
        rosters
            .resource_managers
            .iter()
            .all(|other| other.answers.get(running) == Some(&YarnAnswer::NotFound))
    };
    if let Some(omitted) = omitted_though_it_runs(input, is_unknown_to_all) {
        return Err(NotEnded::new(
            format!("the ResourceManager at {url} {omitted}"),
            ADD_THE_OTHER,
        ));
    }
    let is_not_found = roster.answers.get(app_id) == Some(&YarnAnswer::NotFound);
    if !is_not_found
        || !Premise::TiedToThisManager.holds(is_tied(input, roster, listed, app_id, entry))
    {
        return Err(NotEnded::new(
            format!("nothing ties it to the ResourceManager at {url}"),
            ADD_THE_OTHER,
        ));
    }
    Ok(format!(
        "the ResourceManager at {url} is active, lists this host and no longer knows it"
    ))
}

/// Whether `app_id` is of this ResourceManager's cluster. An id holds the start time of the ResourceManager
/// that gave it out. `listed` is how many NodeManagers it has on this host.
fn is_tied(
    input: &JudgeInput,
    roster: &YarnRoster,
    listed: usize,
    app_id: &AppId,
    entry: &Entry,
) -> bool {
    let (Some(of_app), Some(of_manager)) = (app_id.cluster_timestamp(), roster.cluster_timestamp)
    else {
        return false;
    };
    if of_app >= of_manager {
        return of_app == of_manager;
    }
    // An older id is from before this one's restart, or another cluster's. Each cluster has its own `usercache`.
    let running: Vec<_> = input
        .processes
        .jvms
        .iter()
        .filter(|jvm| jvm.role == Role::NodeManager)
        .collect();
    let is_in_their_dirs = entry.daemon_dir.is_some_and(|(_, dir)| {
        running
            .iter()
            .any(|daemon| daemon.daemon_dirs.contains(&dir))
    });
    running.is_empty() && is_a_day_old(input, entry) || is_in_their_dirs && running.len() <= listed
}
