//! When absence from a list proves that an application has ended.

use super::list_checks::omitted_though_it_runs;
use super::outcome::{BY_HAND, Ended, NotEnded, manager_of, missing_flags};
use super::{mesos, standalone, yarn};
use crate::model::{ALL_USERS, Asked, Entry, NO_APPLICATIONS};
use crate::spark::ids::{AppId, Issuer};
use crate::spark::kinds::Kind;
use crate::verdict::input::JudgeInput;
use crate::verdict::premise::Premise;
use crate::verdict::rule::Rule;

/// Proves the end of an application by its absence from a manager's or the command's list. It is asked when
/// nobody says that the application runs, and nobody names its end.
pub fn proves_end(input: &JudgeInput, app_id: &AppId, entry: &Entry) -> Result<Ended, NotEnded> {
    let doubt = |cause: &str, remedy: &str| {
        NotEnded::new(
            format!("{app_id} is not known to have ended{cause}"),
            remedy,
        )
    };
    if let Some(flags) = missing_flags(input, app_id, entry) {
        return Err(doubt("", &format!("pass {flags}, which can prove its end")));
    }
    let by = |rule, answer: Option<Result<String, NotEnded>>| {
        Some(
            answer
                .filter(|_| input.uses(rule))?
                .map(|why| Ended { rule, why }),
        )
    };
    // Spark 4 lets a Master's ids take any shape, but only a Worker makes an `executor-*`.
    let is_a_workers = entry.place.executor_dir.is_some() || entry.kind == Kind::Executor;
    let by_manager = match app_id.issuer().or(is_a_workers.then_some(Issuer::Master)) {
        Some(Issuer::Master) => by(Rule::MasterOmitsIt, standalone::omits(input, app_id, entry)),
        Some(Issuer::ResourceManager) => by(
            Rule::ResourceManagerOmitsIt,
            yarn::omits(input, app_id, entry),
        ),
        Some(Issuer::MesosMaster) => by(Rule::MesosOmitsIt, mesos::omits(input, app_id, entry)),
        None => None,
    };
    match (
        by_manager,
        by(Rule::CommandOmitsIt, command_omits(input, app_id, entry)),
    ) {
        (Some(Ok(proof)), _) | (_, Some(Ok(proof))) => Ok(proof),
        (Some(Err(flaw)), _) | (_, Some(Err(flaw))) => {
            Err(doubt(&format!(": {}", flaw.why), &flaw.remedy))
        }
        (None, None) => Err(doubt(
            ": no source that is given speaks of such an id",
            BY_HAND,
        )),
    }
}

/// Whether absence from the output of `--active-apps-command` proves the end. `None` if that output does not
/// leave out this id, or the id is a driver's. The operator vouches that the command lists every live
/// application of each manager that it lists any of.
fn command_omits(
    input: &JudgeInput,
    app_id: &AppId,
    entry: &Entry,
) -> Option<Result<String, NotEnded>> {
    let output = &input.facts.rosters.command;
    if !output.omits(app_id) || !Premise::ListCoversDrivers.holds(!app_id.is_driver()) {
        return None;
    }
    let flag = Asked::Command.flag();
    let doubt =
        |what: &str, remedy: String| Some(Err(NotEnded::new(format!("{flag} {what}"), remedy)));
    if !app_id.has_one_spelling() {
        return doubt(
            "may print such an id escaped",
            format!("pass --spark-master, or {BY_HAND}"),
        );
    }
    let manager = manager_of(app_id, entry);
    if !Premise::OutputIsAList.holds(output.speaks_of(app_id, manager)) {
        let remedy =
            format!("make it print the line {NO_APPLICATIONS} when it knows that nothing runs");
        return doubt("printed no id of this kind", remedy);
    }
    let config = &input.facts.host_config;
    let may_be_filtered = config.yarn_filters_by_user || config.unread_yarn_file.is_some();
    if manager == Some(Issuer::ResourceManager) && may_be_filtered && !output.says_all_users {
        let remedy =
            format!("run it as a YARN admin, and then make it print the line {ALL_USERS} too");
        return doubt(
            "may see only its own user's applications, by yarn-site.xml",
            remedy,
        );
    }
    match omitted_though_it_runs(input, |running| output.omits(running)) {
        Some(omitted) => doubt(
            &omitted,
            "make that command list the applications of all users, in all live states".into(),
        ),
        None => Some(Ok(format!("{flag} does not list it"))),
    }
}
