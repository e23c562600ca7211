//! What a `clean` would take, for the commands that run one or suggest one.

use super::config::ConfigFile;
use super::flags::declare::FlagGroup;
use super::flags::groups::{JournalFile, Removals, kinds_with_gate};
use super::flags::shared::SharedArgs;
use super::settings::merge_again;
use crate::diagnose::steps::scope::CleanScope;
use crate::reclaim::options::{CleanOptions, Reread};
use crate::spark::kinds::DeletionGate;
use crate::study::Round;
use crate::study::filter::Filter;
use std::path::PathBuf;
use std::sync::Arc;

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

// The flags for what is deleted, how fast, and where that is recorded. A command that lacks some leaves them
// empty.
#[derive(clap::Args, Clone, Default)]
#[group(skip)]
pub struct CleaningArgs {
    #[command(flatten)]
    pub filter: FilterArgs,
    #[command(flatten)]
    pub removals: Removals,
    #[command(flatten)]
    pub journal: JournalFile,
}

impl CleaningArgs {
    /// What a `clean` with these flags and this config would take, and its command line.
    pub fn scope(
        &self,
        paths: &[PathBuf],
        shared: &SharedArgs,
        config: &ConfigFile,
        round: &Round,
    ) -> CleanScope {
        let mut command = shared.clean_command(round.uses_discovery(paths));
        command.flag("user", &self.filter.user);
        command.flag("app", &self.filter.app);
        self.removals.suggest(&mut command);
        self.journal.suggest(&mut command);
        // The config's goal would stop a suggested command short of what its line says.
        command.flag("until-free", config.removals.goal().map(|_| "off"));
        let removals = self.removals.over(&config.removals);
        CleanScope {
            paths: paths.into(),
            trim: removals.trim == Some(true),
            also: match removals.also {
                Some(kinds) if kinds.is_empty() => {
                    kinds_with_gate(&[DeletionGate::WithAlso]).collect()
                }
                kinds => kinds.unwrap_or_default(),
            },
            filter: Filter {
                users: self.filter.user.clone(),
                apps: self.filter.app.clone(),
                chosen: None,
            },
            command,
        }
    }

    /// The options of one dry run. A command that deletes sets `delete` itself.
    pub fn options(
        &self,
        paths: &[PathBuf],
        shared: &SharedArgs,
        config: &ConfigFile,
        round: &Round,
    ) -> CleanOptions {
        let removals = self.removals.over(&config.removals);
        CleanOptions {
            scope: self.scope(paths, shared, config, round),
            reread: Some(self.reread(paths, shared, config)),
            delete_key: config.delete,
            until_free: removals.goal(),
            rate: removals.rate,
            journal: self.journal.over(&config.journal).journal,
            ..CleanOptions::default()
        }
    }

    /// A function that loads the config again and rebuilds the round and the options, for a later turn.
    fn reread(&self, paths: &[PathBuf], shared: &SharedArgs, first: &ConfigFile) -> Reread {
        let (args, paths, shared, first) =
            (self.clone(), paths.to_vec(), shared.clone(), first.clone());
        Arc::new(move |old| {
            let config = first.reloaded(shared.config.as_deref(), &old.supervisor)?;
            let round = merge_again(&shared.keys, &config, &first, old)?;
            let options = args.options(&paths, &shared, &config, &round);
            Ok((round, options))
        })
    }
}

impl From<JournalFile> for CleaningArgs {
    fn from(journal: JournalFile) -> Self {
        Self {
            journal,
            ..Self::default()
        }
    }
}
