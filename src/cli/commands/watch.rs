//! `sparkdirs watch`

use crate::cli::cleaning::CleaningArgs;
use crate::cli::config::ConfigFile;
use crate::cli::flags::declare::FlagGroup;
use crate::cli::flags::groups::{Destinations, EventsFile, Listen};
use crate::cli::flags::shared::SharedArgs;
use crate::commands::watch::Options;
use crate::model::Span;
use crate::reclaim::options::CleanOptions;
use crate::study::Round;
use anyhow::{Result, ensure};
use std::net::SocketAddr;
use std::path::PathBuf;

/// Stamp each new directory with the process that made it, and record who removes it
///
/// The kernel names the maker, so every other command can show it and need infer nothing. It runs until
/// a signal comes, and needs root and Linux 5.17. With no PATH, it watches the config's roots, or else
/// those that are discovered, also as they appear. --timeout, --min-age and clean's flags count only
/// with --delete or --listen, and apply to each of their turns.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  sparkdirs watch -v                                 Stamp, say what happens, and delete nothing
  sparkdirs watch --events /var/log/sparkdirs-events.jsonl
  sparkdirs watch /data/1 /data/2 --delete --min-age 0 --spark-master http://master:8080")]
pub struct Args {
    /// Directories to watch, which need not exist yet
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    events: EventsFile,
    /// Run `clean --delete` whenever a maker ends, and otherwise at an interval
    #[arg(long, conflicts_with = "dry_run")]
    delete: bool,
    /// Let --delete use the discovered roots, when no PATH and no config gives any
    #[arg(long, conflicts_with = "paths")]
    discover: bool,
    /// How often --delete runs if no maker ends, or else how often --listen gets new figures [default: 10m]
    #[arg(long, value_name = "DURATION")]
    every: Option<Span>,
    #[command(flatten)]
    cleaning: CleaningArgs,
    #[command(flatten)]
    pub destinations: Destinations,
    #[command(flatten)]
    listen: Listen,
}

impl Args {
    pub fn address(&self, config: &ConfigFile) -> Result<Option<SocketAddr>> {
        let address = self
            .listen
            .over(&config.listen)
            .listen
            .map(|address| address.0);
        let runs_turns = self.delete || address.is_some();
        ensure!(
            runs_turns || self.every.is_none(),
            "--every needs --delete or --listen"
        );
        Ok(address)
    }

    pub fn options(&self, shared: &SharedArgs, config: &ConfigFile, round: &Round) -> Options {
        let events = self.events.events.as_ref().map(|file| match file.to_str() {
            Some("-") => "/dev/stdout".into(),
            _ => file.clone(),
        });
        Options {
            clean: CleanOptions {
                delete: self.delete,
                discover: self.discover,
                every: self.every.map(|span| span.0),
                reports_only_actions: !shared.verbose,
                ..self.cleaning.options(&self.paths, shared, config, round)
            },
            events: events.or(config.events.events.clone()),
        }
    }
}
