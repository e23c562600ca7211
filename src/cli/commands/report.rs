//! `sparkdirs report`

use crate::cli::cleaning::CleaningArgs;
use crate::cli::config::ConfigFile;
use crate::cli::flags::groups::{EventsFile, JournalFile};
use crate::cli::flags::shared::SharedArgs;
use crate::commands::report::Options;
use crate::commands::report::selection::Filters;
use crate::model::Span;
use crate::study::Round;
use std::path::PathBuf;

/// Sum up the scans, journals and events of one node or a whole fleet
///
/// It says which disks are closest to full and when they ran low, how much each application needs, what a trial
/// would have deleted, what was deleted and why, who leaks most, what is stuck, who removed live directories, and
/// which nodes gave no data.
///
/// It reads the output of `scan --json`, the journal of `clean` and the events of `watch`, gzipped or not. With no
/// FILE, it scans this node, and reads the config's journal and events.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  sparkdirs report --since 12h                   This node, and what it deleted last night
  sparkdirs report --app nightly-join            Its peaks, its trend, and a size for it
  sparkdirs report sparkdirs-reports --html fleet.html
  ssh worker1 sudo sparkdirs scan --json | sparkdirs report -")]
#[command(mut_arg("journal", |flag| flag.help("This node's journal, with its rotated files [default: the config's, if there is no FILE]")))]
#[command(mut_arg("events", |flag| flag.help("This node's events, with their rotated files [default: the config's, if there is no FILE]")))]
pub struct Args {
    /// Scans, journals and event files, or folders of them; - is standard input
    #[arg(value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// Count only what happened in this long a time; scans count however old they are [default: all that was read]
    #[arg(long, value_name = "DURATION")]
    since: Option<Span>,
    /// Only these applications: by id, by the end of an id, or by name
    #[arg(long, value_delimiter = ',', value_name = "ID")]
    app: Vec<String>,
    /// Only these users, by name: as a job's submitter, or as its account
    #[arg(long, value_delimiter = ',')]
    user: Vec<String>,
    /// Only these nodes, by their whole name or its first part
    #[arg(long, value_delimiter = ',')]
    host: Vec<String>,
    /// The most rows in each list, or 0 for all
    #[arg(long, value_name = "N", default_value = "1000")]
    rows: usize,
    /// A node whose latest scan is older is stale
    #[arg(long, value_name = "DURATION", default_value = "24h")]
    stale_after: Span,
    /// Also write one page with charts, and tables to sort and filter, which needs no other file
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    #[command(flatten)]
    journal: JournalFile,
    #[command(flatten)]
    events: EventsFile,
}

impl Args {
    pub fn options(self, shared: &SharedArgs, config: &ConfigFile, round: &Round) -> Options {
        let (mut named, mut configured) = (Vec::new(), Vec::new());
        for (flag, key) in [
            (self.journal.journal, &config.journal.journal),
            (self.events.events, &config.events.events),
        ] {
            match flag {
                Some(file) => named.push(file),
                None => configured.extend(key.clone().filter(|_| self.paths.is_empty())),
            }
        }
        Options {
            paths: self.paths,
            named,
            configured,
            scope: CleaningArgs::default().scope(&[], shared, config, round),
            since: self.since.map(|span| span.0),
            filters: Filters {
                apps: self.app,
                users: self.user,
                hosts: self.host,
            },
            most_rows: if self.rows == 0 {
                usize::MAX
            } else {
                self.rows
            },
            stale_after: self.stale_after.0,
            html: self.html,
        }
    }
}
