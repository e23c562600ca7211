//! `sparkdirs run`

use super::check::Assertions;
use crate::cli::cleaning::CleaningArgs;
use crate::cli::config::ConfigFile;
use crate::cli::flags::groups::JournalFile;
use crate::cli::flags::shared::SharedArgs;
use crate::commands::run::{Options, USUAL_INTERVAL};
use crate::model::{Size, Span};
use crate::output::style::TextStyle;
use crate::reclaim::options::CleanOptions;
use crate::study::Round;
use anyhow::Result;
use std::ffi::OsString;
use std::path::PathBuf;

/// Run a job, report its peak scratch, and check it for leaks however it ends
///
/// With a PATH, the job's own settings must put its scratch there, and what it leaves behind is a violation.
/// With no PATH, the job gets a fresh local directory on each disk that Spark would have used.
/// Once the job's last process has ended, the dead scratch there is deleted as by `clean`; --dry-run keeps it.
/// Anything else in it stays, and is named.
///
/// The limits and counts apply to the job's peak, and only to the job's own scratch. Its streams and signals
/// pass through, and the report goes to standard error. If the job fails, its status is the exit status.
/// --timeout is for each measurement, and never ends the job.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  sparkdirs run --max-peak 2G -- spark-submit job.py
  sparkdirs run scratch --deep --junit sparkdirs.xml -- spark-submit --conf spark.local.dir=scratch job.py
  sparkdirs run -q -- ./nightly.sh               From cron: no scratch outlives the job")]
#[command(mut_arg("journal", |flag| flag.help("Append one JSON line for each deletion in the fresh directory to this file [default: the config's]")))]
pub struct Args {
    /// Where the job keeps its scratch [default: a fresh directory]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The job, with its arguments
    #[arg(value_name = "COMMAND", last = true, required = true)]
    command: Vec<OsString>,
    /// The job's scratch is never larger; beside it, --max-size limits only what is left at the end
    #[arg(long, value_name = "SIZE")]
    max_peak: Option<Size>,
    /// The time from one sample to the next, from 10ms to 1h [default: 100ms]
    #[arg(long, value_name = "DURATION")]
    interval: Option<Span>,
    #[command(flatten)]
    journal: JournalFile,
    #[command(flatten)]
    assertions: Assertions,
}

impl Args {
    pub fn options(
        self,
        shared: &SharedArgs,
        config: &ConfigFile,
        round: &Round,
        style: TextStyle,
    ) -> Result<Options> {
        let mut check = self.assertions.options(self.paths, &round.supervisor)?;
        check.rules.max_peak = self.max_peak.or(check.rules.max_peak);
        Ok(Options {
            check,
            command: self.command,
            interval: self.interval.map_or(USUAL_INTERVAL, |span| span.0),
            clean: CleanOptions {
                // Only the flag's `--min-age` stops the deletion, since nothing in a fresh directory is old
                // yet. The config's age is meant for `clean`.
                delete: !shared.dry_run && shared.keys.min_age.is_none_or(|age| age.0.is_zero()),
                ..CleaningArgs::from(self.journal).options(&[], shared, config, round)
            },
            style,
        })
    }
}
