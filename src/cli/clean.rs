//! `sparkdirs clean`

use super::args::Shared;
use super::choices;
use super::config::Config;
use super::listen::Listen;
use super::metrics::Destinations;
use super::reach::{FilterArgs, reach};
use super::settings::merge_again;
use crate::model::Span;
use crate::named::Named;
use crate::reclaim::options::{CleanOptions, Reread};
use crate::reclaim::steps::wording::also_list;
use crate::spark::kinds::{Goes, Kind};
use crate::study::Round;
use crate::study::goal::Goal;
use anyhow::{Result, ensure};
use std::net::SocketAddr;
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;

/// Print what can be deleted, and with --delete, delete it
///
/// Only orphans are deleted, oldest first, and the evidence is gathered again before each one's turn.
/// With no PATH, the config's roots are cleaned. PATH may be a scratch directory, but no path in one.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  sparkdirs clean /data/1 /data/2                The plan
  sparkdirs clean /data/1 /data/2 --delete
  sparkdirs clean --discover --delete --min-age 0 --spark-master http://master:8080
  sparkdirs clean -q --delete --until-free 20% --timeout 30m --journal /var/log/sparkdirs.jsonl")]
pub struct Args {
    /// Directories to clean
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Carry out the plan
    #[arg(long, conflicts_with = "dry_run")]
    delete: bool,
    /// Let --delete use the discovered roots, when no PATH and no config gives any
    #[arg(long, conflicts_with = "paths")]
    discover: bool,
    #[command(flatten)]
    removals: Removals,
    /// Run again and again, this long from one start to the next, until a signal comes
    #[arg(long, value_name = "DURATION")]
    every: Option<Span>,
    #[command(flatten)]
    pub destinations: Destinations,
    #[command(flatten)]
    listen: Listen,
}

// What goes, how fast, and where that is written down. `watch --delete` takes the same.
#[derive(clap::Args, Clone, Default)]
#[group(skip)]
pub struct Removals {
    #[command(flatten)]
    filter: FilterArgs,
    /// Also remove dead executors' spills and uncommitted output from served directories
    #[arg(long, value_name = "BOOL")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    trim: Option<bool>,
    /// Also delete leftovers that are proved dead: work-dir, mesos-run, yarn-appcache, yarn-deleted and native-lib, or with --also=KIND,... only those
    #[arg(long, value_name = "KIND", num_args = 0.., require_equals = true, value_delimiter = ',', ignore_case = true)]
    #[arg(value_parser = choices::among(kinds_that_go(&[Goes::WithAlso, Goes::IfNamed])))]
    also: Option<Vec<Kind>>,
    /// Stop on each filesystem once this much is free, such as 200G or 20%, inodes included; exit 1 if it cannot be
    #[arg(long, value_name = "SIZE|PERCENT")]
    until_free: Option<Goal>,
    /// Remove at most this many names a second
    #[arg(long, value_name = "N")]
    rate: Option<NonZeroU32>,
    /// Append one JSON line for each action to this file
    #[arg(long, value_name = "FILE")]
    journal: Option<PathBuf>,
}

fn kinds_that_go(how: &[Goes]) -> impl Iterator<Item = Kind> {
    Kind::ALL
        .iter()
        .copied()
        .filter(|kind| how.contains(&kind.goes()))
}

impl Args {
    /// A single run leaves the config's address to the service that it is meant for.
    pub fn address(&self, config: &Config) -> Result<Option<SocketAddr>> {
        let repeats = self.every.is_some();
        ensure!(
            repeats || !self.listen.is_given(),
            "--listen needs --every, since one run ends before anything can ask it"
        );
        Ok(self.listen.address(config).filter(|_| repeats))
    }

    pub fn options(&self, shared: &Shared, config: &Config, round: &Round) -> CleanOptions {
        CleanOptions {
            delete: self.delete,
            discover: self.discover,
            every: self.every.map(|span| span.0),
            ..self.removals.options(&self.paths, shared, config, round)
        }
    }
}

impl Removals {
    /// For a command that takes no other flag of these.
    pub fn with_journal(journal: Option<PathBuf>) -> Self {
        Self {
            journal,
            ..Self::default()
        }
    }

    fn reread(&self, paths: &[PathBuf], shared: &Shared, first: &Config) -> Reread {
        let (removals, paths, shared, first) =
            (self.clone(), paths.to_vec(), shared.clone(), first.clone());
        Arc::new(move |old| {
            let config = first.reloaded(shared.config.as_deref(), &old.supervisor)?;
            let round = merge_again(&shared, &config, &first, old)?;
            let options = removals.options(&paths, &shared, &config, &round);
            Ok((round, options))
        })
    }

    /// Those of one dry run.
    pub fn options(
        &self,
        paths: &[PathBuf],
        shared: &Shared,
        config: &Config,
        round: &Round,
    ) -> CleanOptions {
        let mut reach = reach(paths, &self.filter, shared, config, round);
        reach.trim = self.trim.unwrap_or(config.trim);
        reach.command.switch("trim", self.trim);
        match self.also.as_deref() {
            None => {}
            Some([]) => {
                reach.also = kinds_that_go(&[Goes::WithAlso]).collect();
                reach.command.switch("also", Some(true));
            }
            Some(kinds) => {
                reach.also = kinds.to_vec();
                reach.command.word("also", also_list(kinds));
            }
        }
        reach.command.flag("journal", &self.journal);
        reach
            .command
            .flag("rate", self.rate.map(|rate| rate.to_string()));
        CleanOptions {
            reach,
            reread: Some(self.reread(paths, shared, config)),
            until_free: self.until_free.or(config.until_free),
            rate: self.rate.or(config.rate),
            journal: self.journal.clone().or(config.journal.clone()),
            ..CleanOptions::default()
        }
    }
}
