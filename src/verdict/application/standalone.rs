//! When absence from a standalone Master's lists proves an end.
//!
//! Every cluster's ids look the same, and two clusters can share a host. So the Master must be shown to
//! be the one that launched the application.

use super::list_checks::{is_a_day_old, omitted_though_it_runs};
use super::outcome::NotEnded;
use super::this_host::{HOW_TO_NAME_IT, is_this_host};
use crate::model::{Entry, Jvm, MasterRoster, Member, Rosters};
use crate::spark::ids::{AppId, Issuer};
use crate::spark::jvm::Role;
use crate::spark::kinds::Kind;
use crate::verdict::input::JudgeInput;
use crate::verdict::launchers::Launcher;
use crate::verdict::premise::Premise;

const ADD_THE_OTHER: &str = "give the address of every Master that has had a Worker on this host";

/// Whether absence from the Masters' lists proves the end of `app_id`. `None` if no Master answered, or if its
/// reply has no list that such an id would be in.
pub fn omits(
    input: &JudgeInput,
    app_id: &AppId,
    entry: &Entry,
) -> Option<Result<String, NotEnded>> {
    let masters = &input.facts.rosters.masters;
    let lists_drivers = masters
        .iter()
        .all(|master| master.running_drivers.is_some());
    if masters.is_empty() || app_id.is_driver() && !Premise::ListCoversDrivers.holds(lists_drivers)
    {
        return None;
    }
    Some(master_of_this_host(input).and_then(|master| {
        if !Premise::TiedToThisManager.holds(is_tied(input, app_id, entry)) {
            return Err(NotEnded::new(
                format!(
                    "nothing ties it to the Master at {}",
                    master.manager_address.url
                ),
                ADD_THE_OTHER,
            ));
        }
        Ok(format!(
            "the Master at {} is active, lists this host and no longer knows it",
            master.manager_address.url
        ))
    }))
}

/// A Master that has a Worker here, provided that the Masters which answered explain everything that is
/// running here: every Worker, every Master and every application.
pub fn master_of_this_host<'a>(input: &JudgeInput<'a>) -> Result<&'a MasterRoster, NotEnded> {
    let rosters = &*input.facts.rosters;
    let alive_here = |master| {
        workers_here(rosters, master)
            .filter(|worker| worker.state == "ALIVE")
            .count()
    };
    let listed: usize = rosters.masters.iter().map(alive_here).sum();
    let ours = rosters
        .masters
        .iter()
        .find(|master| Premise::ManagerListsThisHost.holds(alive_here(master) > 0));
    let Some(ours) = ours else {
        return Err(NotEnded::new(
            "the Master lists no live Worker on this host",
            format!("start the Worker, or {HOW_TO_NAME_IT}"),
        ));
    };
    if !Premise::ManagerListsThisHost.holds(listed >= with_role(input, Role::Worker).count()) {
        return Err(NotEnded::new(
            "a Worker runs here that the Master does not list",
            ADD_THE_OTHER,
        ));
    }
    let not_given = with_role(input, Role::Master).find(|master| !is_given(rosters, master));
    if let Some(not_given) = Premise::NoOtherMasterRunsHere.objection(not_given) {
        return Err(NotEnded::new(
            format!("another Master (pid {}) runs here", not_given.id),
            ADD_THE_OTHER,
        ));
    }
    let is_known = |app_id: &AppId| {
        rosters.masters.iter().any(|master| {
            master.running_apps.contains_key(app_id) || master.completed.contains(app_id)
        })
    };
    match omitted_though_it_runs(input, |app_id| {
        is_a_masters(input, app_id) && !is_known(app_id)
    }) {
        Some(omitted) => Err(NotEnded::new(
            format!("the Master {omitted}"),
            ADD_THE_OTHER,
        )),
        None => Ok(ours),
    }
}

/// Whether a standalone Master gave out `app_id`. One of no known shape counts if its executor here was given
/// an `executor-*` by a Worker.
fn is_a_masters(input: &JudgeInput, app_id: &AppId) -> bool {
    let is_launched_by_a_worker = |jvm: &Jvm| {
        let mut names = jvm.ties.names.iter();
        jvm.app_id.as_ref() == Some(app_id)
            && names.any(|name| Kind::of_name(name.as_bytes()) == Some(Kind::Executor))
    };
    match app_id.issuer() {
        Some(issuer) => issuer == Issuer::Master,
        None => input.processes.jvms.iter().any(is_launched_by_a_worker),
    }
}

fn workers_here<'a>(
    rosters: &'a Rosters,
    master: &'a MasterRoster,
) -> impl Iterator<Item = &'a Member> {
    master
        .workers
        .iter()
        .filter(|worker| is_this_host(&rosters.this_host, &worker.host, &master.manager_address))
}

fn with_role<'a>(input: &JudgeInput<'a>, role: Role) -> impl Iterator<Item = &'a Jvm> + use<'a> {
    input
        .processes
        .jvms
        .iter()
        .filter(move |jvm| jvm.role == role)
}

/// Whether this local Master is one of those that the operator gave, by listening on one of their ports.
fn is_given(rosters: &Rosters, master: &Jvm) -> bool {
    let rpc_ports = rosters
        .masters
        .iter()
        .filter_map(|answered| answered.rpc_port);
    rosters
        .master_ports
        .iter()
        .copied()
        .chain(rpc_ports)
        .any(|port| master.ports.contains(&port))
}

/// Whether the application was launched by a Worker of the Masters that answered.
fn is_tied(input: &JudgeInput, app_id: &AppId, entry: &Entry) -> bool {
    let rosters = &*input.facts.rosters;
    // An executor's log begins with the address of its Worker.
    let launchers = input
        .facts
        .records
        .workers
        .get(app_id)
        .map_or(&[][..], Vec::as_slice);
    let listed = rosters
        .masters
        .iter()
        .flat_map(|master| workers_here(rosters, master));
    if listed
        .filter_map(|worker| Some(format!("{}:{}", worker.host, worker.port?)))
        .any(|address| launchers.contains(&address))
    {
        return true;
    }
    let stamped = input.launchers.that_launched(app_id, entry);
    if !stamped
        .iter()
        .all(|worker| had_an_answering_master(input, worker))
    {
        return false;
    }
    // A Worker gets a new port when it restarts, but it keeps its work directory.
    let its_work_dirs = input
        .facts
        .launches
        .work_dirs
        .get(app_id)
        .map_or(&[][..], Vec::as_slice);
    let running: Vec<_> = with_role(input, Role::Worker).collect();
    if !running.is_empty() && !its_work_dirs.is_empty() {
        return its_work_dirs.iter().all(|dir| {
            running
                .iter()
                .any(|worker| worker.daemon_dirs.contains(dir))
        });
    }
    // Two clusters may spell their Masters alike, so a stamp stands in for the sandbox and for no more.
    let runs_again = |former: &&Launcher| {
        let mut workers = running.iter();
        workers.any(|worker| worker.daemon_dirs == former.work_dir.as_slice())
    };
    let is_tied_by_stamps =
        !stamped.is_empty() && (running.is_empty() || stamped.iter().all(runs_again));
    launchers.is_empty() && (is_tied_by_stamps || is_a_day_old(input, entry))
}

/// Whether one of this Worker's Masters is among those that answered. A Worker may call its Master by another
/// name than the Master's own, so the spellings of the Workers that run here count too: those Workers are all
/// listed.
fn had_an_answering_master(input: &JudgeInput, launcher: &Launcher) -> bool {
    launcher.masters.iter().any(|address| {
        let mut masters = input.facts.rosters.masters.iter();
        masters.any(|master| master.rpc_address == *address)
            || with_role(input, Role::Worker).any(|worker| worker.masters.contains(address))
    })
}
