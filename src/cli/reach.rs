//! What a `clean` would take, and how to type it, for the commands that suggest one.

use super::args::Shared;
use super::config::Config;
use crate::evidence::logs::is_pipe;
use crate::model::Span;
use crate::output::clean_command::CleanCommand;
use crate::reclaim::scope::Reach;
use crate::study::Round;
use crate::study::filter::Filter;
use std::path::PathBuf;

#[derive(clap::Args, Clone, Default)]
#[group(skip)]
pub struct FilterArgs {
    /// Only these users' directories, by name or uid: as their owner, or as the job's submitter
    #[arg(long, value_delimiter = ',')]
    user: Vec<String>,
    /// Only these applications' directories: by id, by the end of an id, or by name
    #[arg(long, value_delimiter = ',', value_name = "ID")]
    app: Vec<String>,
}

/// With the config's `trim` and `also`.
pub fn reach(
    paths: &[PathBuf],
    filter: &FilterArgs,
    shared: &Shared,
    config: &Config,
    round: &Round,
) -> Reach {
    let mut command = clean_command(shared, round.uses_discovery(paths));
    command.flag("user", &filter.user);
    command.flag("app", &filter.app);
    command.paths = paths.into();
    Reach {
        trim: config.trim,
        also: config.also.clone(),
        filter: Filter {
            users: filter.user.clone(),
            apps: filter.app.clone(),
            chosen: None,
        },
        command,
    }
}

/// The `clean` that reaches the same verdicts as this run.
pub fn clean_command(shared: &Shared, discover: bool) -> CleanCommand {
    let mut command = CleanCommand::default();
    let span = |span: Span| humantime::format_duration(span.0).to_string();
    command.switch("discover", discover.then_some(true));
    command.flag("config", &shared.config);
    command.flag("min-age", shared.min_age.map(span));
    command.flag("keep-logs", shared.keep_logs.map(span));
    command.flag("keep-app", &shared.keep_app);
    command.flag("exclude", &shared.exclude);
    // A pipe cannot be read again, and without its evidence more would go. The stand-in is a gap until it is replaced.
    let again = |log: &PathBuf| {
        if is_pipe(log) {
            "THE_PIPED_LOG".into()
        } else {
            log.clone()
        }
    };
    command.flag("log", shared.log.iter().map(again));
    command.flag("shuffle-db", &shared.shuffle_db);
    command.flag("spark-master", &shared.spark_master);
    command.flag("yarn-rm", &shared.yarn_rm);
    command.flag("mesos-master", &shared.mesos_master);
    // Its text may hold a password.
    let stand_in = |_| "false # put your command here";
    command.flag(
        "active-apps-command",
        shared.active_apps_command.iter().map(stand_in),
    );
    command.flag("credentials-file", &shared.credentials_file);
    command.flag("ca-file", &shared.ca_file);
    command.flag("manager-timeout", shared.manager_timeout.map(span));
    command.flag("hostname", &shared.hostname);
    command.switch("no-shuffle-service", shared.no_shuffle_service);
    command.switch("assume-unshared", shared.assume_unshared);
    command.switch("assume-visible", shared.assume_visible);
    command
}
