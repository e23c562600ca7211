//! Has the application that a directory belongs to ended?
//!
//! Any word that it lives outweighs all others. A manager that names its end is believed. Absence from
//! a list is a proof only if that list is whole, and the directory is tied to the manager that gave it.
//! Where nothing shows a tie, the manager must list this host, and the directory must be a day old.

mod absence;
mod claims;
mod list_checks;
mod mesos;
mod outcome;
mod removal;
mod standalone;
mod this_host;
mod unnamed;
mod yarn;

pub use outcome::{Ended, NotEnded, manager_of};

use super::input::JudgeInput;
use super::premise::Premise;
use super::rule::Rule;
use crate::model::{Asked, Entry, Facts, ProcessId, Processes, Rosters, YarnAnswer};
use crate::spark::ids::{AppId, Issuer};
use claims::AppClaims;

pub struct Applications {
    claims: AppClaims,
}

impl Applications {
    pub fn new(entries: &[Entry], facts: &Facts, processes: &Processes) -> Self {
        Self {
            claims: AppClaims::new(entries, facts, processes),
        }
    }

    /// The application and the executor to show for `entry`. `user` is the process that it belongs to.
    pub fn identify(
        &self,
        input: &JudgeInput,
        entry: &Entry,
        user: Option<ProcessId>,
    ) -> (Option<AppId>, Option<String>) {
        self.claims.identify(input, entry, user)
    }

    /// Says why every application that the directory may belong to has ended.
    pub fn owner_has_ended(&self, input: &JudgeInput, entry: &Entry) -> Result<Ended, NotEnded> {
        let claims = self.claims.on(input.facts, entry);
        let mut proof = None;
        for claim in &claims {
            let Ended { rule, why } = self.has_ended(input, &claim.app_id, entry)?;
            if claim.is_trusted(entry) {
                proof.get_or_insert_with(|| Ended {
                    rule,
                    why: format!("{} has ended: {why}", claim.app_id),
                });
            }
        }
        if let Some(proof) = proof {
            return Ok(proof);
        }
        if let Some(executor_dir) = self.claims.executor_dir_of(input, entry) {
            return unnamed::belongs_to_no_running_app(input, entry, executor_dir, |app_id| {
                self.has_ended(input, app_id, entry)
            });
        }
        Err(
            match claims
                .first()
                .and_then(|claim| Some((&claim.app_id, claim.source.as_ref()?)))
            {
                Some((app_id, source)) => NotEnded::new(
                    format!("only {source}, which others can write, says that it is {app_id}'s"),
                    "if that is true, name that source on the command line, which makes it trusted",
                ),
                None => outcome::no_application(input),
            },
        )
    }

    /// Says why `app_id` has ended, on evidence that holds for `entry`.
    pub fn has_ended(
        &self,
        input: &JudgeInput,
        app_id: &AppId,
        entry: &Entry,
    ) -> Result<Ended, NotEnded> {
        let process = input
            .processes
            .uses
            .applications
            .get(app_id)
            .map(|(process, _)| format!("pid {process} runs it"));
        let sign_of_life = Premise::NoProcessRunsIt.objection(process);
        let sign_of_life = sign_of_life.or_else(|| {
            Premise::NobodyListsItAsRunning
                .objection(listed_as_running(&input.facts.rosters, app_id))
        });
        if let Some(word) = sign_of_life {
            return Err(outcome::alive(input, app_id, entry, &word));
        }
        let ended = |rule, why: Option<String>| {
            Some(Ended {
                rule,
                why: why.filter(|_| input.uses(rule))?,
            })
        };
        if let Some(ended) = ended(
            Rule::ListedAsEnded,
            listed_as_ended(&input.facts.rosters, app_id),
        ) {
            return Ok(ended);
        }
        // The source that failed might have said that it runs.
        if let Some(failed) = Premise::EverySourceAnswered.objection(failed_source(
            &input.facts.rosters,
            app_id,
            entry,
        )) {
            let why = format!(
                "{app_id} is not known to have ended: {} gave no answer",
                failed.flag()
            );
            return Err(NotEnded::new(
                why,
                "mend what the errors name, and run again",
            ));
        }
        // A list may have it under its true spelling, and a logged removal may be another application's.
        if app_id.may_be_garbled() {
            let why = format!("{app_id} is not known to have ended: its id may have lost letters");
            return Err(NotEnded::new(why, outcome::BY_HAND));
        }
        match ended(
            Rule::ServiceRemovedIt,
            removal::logged(input, app_id, entry),
        ) {
            Some(ended) => Ok(ended),
            None => absence::proves_end(input, app_id, entry),
        }
    }
}

/// A source that was asked about this application, and gave no answer.
fn failed_source(rosters: &Rosters, app_id: &AppId, entry: &Entry) -> Option<Asked> {
    let is_on_yarn = app_id.issuer() == Some(Issuer::ResourceManager);
    if is_on_yarn
        && rosters
            .resource_managers
            .iter()
            .any(|roster| !roster.answers.contains_key(app_id))
    {
        return Some(Asked::Manager(Issuer::ResourceManager));
    }
    let manager = outcome::manager_of(app_id, entry);
    let could_speak = |source: &&Asked| match source {
        Asked::Command => true,
        Asked::Manager(issuer) => manager.is_none_or(|manager| manager == *issuer),
    };
    rosters.failed.iter().find(could_speak).copied()
}

/// A manager's word that `app_id` has ended, unless any source lists it as running.
pub fn word_of_its_end(rosters: &Rosters, app_id: &AppId) -> Option<String> {
    listed_as_ended(rosters, app_id).filter(|_| listed_as_running(rosters, app_id).is_none())
}

fn is_final(state: &str) -> bool {
    matches!(state, "FINISHED" | "FAILED" | "KILLED")
}

/// Who says that the application runs, if a manager does.
pub fn listed_as_running(rosters: &Rosters, app_id: &AppId) -> Option<String> {
    for master in &rosters.masters {
        if master.running_apps.contains_key(app_id)
            || master
                .running_drivers
                .iter()
                .any(|drivers| drivers.contains(app_id))
        {
            return Some(format!(
                "the Master at {} lists it as running",
                master.manager_address.url
            ));
        }
    }
    for manager in &rosters.resource_managers {
        match manager.answers.get(app_id) {
            Some(YarnAnswer::State(state)) if !is_final(state) => {
                return Some(format!(
                    "the ResourceManager at {} says {state}",
                    manager.manager_address.url
                ));
            }
            _ => {}
        }
    }
    if let Some(master) = rosters
        .mesos_masters
        .iter()
        .find(|master| master.running.contains(app_id))
    {
        return Some(format!(
            "the Mesos master at {} lists it as registered",
            master.manager_address.url
        ));
    }
    if rosters.command.lists(app_id) {
        return Some("--active-apps-command lists it".into());
    }
    None
}

fn listed_as_ended(rosters: &Rosters, app_id: &AppId) -> Option<String> {
    if let Some(master) = rosters
        .masters
        .iter()
        .find(|master| master.completed.contains(app_id))
    {
        return Some(format!(
            "the Master at {} lists it as completed",
            master.manager_address.url
        ));
    }
    for manager in &rosters.resource_managers {
        match manager.answers.get(app_id) {
            Some(YarnAnswer::State(state)) if is_final(state) => {
                return Some(format!(
                    "the ResourceManager at {} says {state}",
                    manager.manager_address.url
                ));
            }
            _ => {}
        }
    }
    let master = rosters
        .mesos_masters
        .iter()
        .find(|master| master.completed.contains(app_id))?;
    Some(format!(
        "the Mesos master at {} lists it as completed",
        master.manager_address.url
    ))
}
