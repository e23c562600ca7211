//! `sparkdirs logs`

use crate::cli::flags::groups::JournalFile;
use std::path::PathBuf;

/// Compare what logs say with what is on disk
///
/// Prints each directory and fetch that a log reports, as present or missing, and then the block
/// directories that no log announces. For a tree, the logs are those in it and those of live processes.
/// The events are created, deleted, httpd, fetching, copying, ess_registered, ess_removed and failed.
/// It is normal for the path of `deleted` or `fetching`, a temporary file, to be missing. For each
/// directory that Spark failed to create, write or find, it says what became of it.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  sparkdirs logs /var/lib/mesos/slaves
  sparkdirs logs stderr stderr.1.gz
  yarn logs -applicationId application_1700000000000_0042 | sparkdirs logs -")]
#[command(mut_arg("journal", |flag| flag.help("The journal that says what sparkdirs removed [default: the config's]")))]
pub struct Args {
    /// A tree, a log (plain or gzipped), or - for standard input
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[command(flatten)]
    pub journal: JournalFile,
}
