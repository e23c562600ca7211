//! `sparkdirs top`

use crate::cli::cleaning::CleaningArgs;
use crate::cli::config::ConfigFile;
use crate::cli::flags::groups::JournalFile;
use crate::cli::flags::shared::SharedArgs;
use crate::commands::top::USUAL_INTERVAL;
use crate::commands::top::options::Options;
use crate::model::Span;
use crate::reclaim::options::CleanOptions;
use crate::study::Round;
use std::path::PathBuf;

/// Show live which applications are growing, and how long each disk has left
///
/// Enter opens a row, e explains it, and ? lists the keys. Orphans can be marked and deleted after a
/// confirmation, by the same rules as in `clean --delete`; --dry-run turns that off. With no PATH, it
/// shows the config's roots, or else those that are discovered.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  sparkdirs top
  sparkdirs top /data/1 /data/2 --spark-master http://master:8080
  sparkdirs top --once --json --interval 10s     One measurement, for a script")]
#[command(mut_arg("journal", |flag| flag.help("Append one JSON line for each deletion to this file [default: the config's]")))]
pub struct Args {
    /// Directories to search
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The time from one measurement to the next, from 100ms to 1h [default: 2s]
    #[arg(long, value_name = "DURATION")]
    interval: Option<Span>,
    /// Measure over one interval, print the result and exit; needs no terminal
    #[arg(long)]
    once: bool,
    #[command(flatten)]
    journal: JournalFile,
}

impl Args {
    pub fn options(self, shared: &SharedArgs, config: &ConfigFile, round: &Round) -> Options {
        Options {
            clean: CleanOptions {
                delete: !shared.dry_run,
                ..CleaningArgs::from(self.journal).options(&self.paths, shared, config, round)
            },
            interval: self.interval.map_or(USUAL_INTERVAL, |span| span.0),
            once: self.once,
            events: config.events.events.clone(),
        }
    }
}
