//! `sparkdirs report`

use crate::cli::cleaning::CleaningArgs;
use crate::cli::config::ConfigFile;
use crate::cli::flags::groups::{EventsFile, JournalFile};
use crate::cli::flags::shared::SharedArgs;
use crate::commands::report::Options;
use crate::model::Span;
use crate::study::Round;
use std::path::PathBuf;

/// Sum up the scans, journals and events of one node or a whole fleet
///
/// It says which nodes are closest to full, what was deleted and why, who leaks most, what is stuck and which
/// setting would free it, who removed live directories, and which nodes are stale.
///
/// It reads the output of `scan --json`, the journal of `clean` and the events of `watch`, gzipped or not. With no
/// FILE, it scans this node, and reads the config's journal and events.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  sparkdirs report --since 12h                   This node, and what it deleted last night
  sparkdirs report sparkdirs-reports --html fleet.html
  ssh worker1 sudo sparkdirs scan --json | sparkdirs report -")]
#[command(mut_arg("journal", |flag| flag.help("This node's journal, with its rotated files [default: the config's, if there is no FILE]")))]
#[command(mut_arg("events", |flag| flag.help("This node's events, with their rotated files [default: the config's, if there is no FILE]")))]
pub struct Args {
    /// Scans, journals and event files, or folders of them; - is standard input
    #[arg(value_name = "FILE")]
    paths: Vec<PathBuf>,
    /// Count only the deletions and removals of this long a time [default: all that were read]
    #[arg(long, value_name = "DURATION")]
    since: Option<Span>,
    /// A node whose latest scan is older is stale
    #[arg(long, value_name = "DURATION", default_value = "24h")]
    stale_after: Span,
    /// Also write one page with charts and sortable tables, which needs no other file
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
            stale_after: self.stale_after.0,
            html: self.html,
        }
    }
}
