//! `sparkdirs clean`

use crate::cli::cleaning::CleaningArgs;
use crate::cli::config::ConfigFile;
use crate::cli::flags::declare::FlagGroup;
use crate::cli::flags::groups::{Destinations, Listen};
use crate::cli::flags::shared::SharedArgs;
use crate::model::Span;
use crate::reclaim::options::CleanOptions;
use crate::study::Round;
use anyhow::{Result, ensure};
use std::net::SocketAddr;
use std::path::PathBuf;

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
    cleaning: CleaningArgs,
    /// Run again and again, this long from one start to the next, until a signal comes
    #[arg(long, value_name = "DURATION")]
    every: Option<Span>,
    #[command(flatten)]
    pub destinations: Destinations,
    #[command(flatten)]
    listen: Listen,
}

impl Args {
    /// The address to serve at, if there is `--every`. A single run ignores the config's, which is meant for
    /// the service.
    pub fn address(&self, config: &ConfigFile) -> Result<Option<SocketAddr>> {
        let repeats = self.every.is_some();
        ensure!(
            repeats || self.listen.listen.is_none(),
            "--listen needs --every, since one run ends before anything can ask it"
        );
        Ok(self
            .listen
            .over(&config.listen)
            .listen
            .map(|address| address.0)
            .filter(|_| repeats))
    }

    pub fn options(&self, shared: &SharedArgs, config: &ConfigFile, round: &Round) -> CleanOptions {
        CleanOptions {
            delete: self.delete,
            discover: self.discover,
            every: self.every.map(|span| span.0),
            ..self.cleaning.options(&self.paths, shared, config, round)
        }
    }
}
