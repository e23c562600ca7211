//! The command line's definition, from which the manual and the completions are generated.

use super::commands::{
    check, clean, demo, doctor, du, explain, logs, metrics, report, run, scan, top, watch,
};
use super::flags::shared::SharedArgs;
use clap::{Parser, Subcommand};

const EXAMPLES: &str = "\
Exit status: 0 done; 1 an assertion failed or --until-free was not reached; 2 bad usage or config,
nothing done; 3 done, but something could not be read or removed; 128+N stopped by signal N.

Examples:
  sparkdirs demo                         A sample node, scanned
  sparkdirs                              Scan this host's Spark directories
  sparkdirs /data/1 /data/2              Scan these
  sparkdirs clean /data/1 --delete       Delete what is proved dead
  sparkdirs run -- spark-submit job.py   Run a job, and leave none of its scratch behind";

/// Explains Apache Spark's scratch directories, and deletes the ones that it can prove are dead
///
/// Each directory gets a verdict: in-use, served (by an external shuffle service), unknown, recent or
/// orphan. Only --delete, or a confirmation in `top`, deletes, and only orphans. `run` deletes the
/// orphans in a directory that it has made itself. With no command, `scan` runs.
#[derive(Parser)]
#[command(name = "sparkdirs", version, after_help = EXAMPLES, max_term_width = 100, args_override_self = true)]
#[command(override_usage = "sparkdirs [COMMAND] [OPTIONS] [PATH]...")]
pub struct Cli {
    #[command(subcommand)]
    pub command: CliCommand,
    #[command(flatten)]
    pub shared: SharedArgs,
}

#[derive(Subcommand)]
pub enum CliCommand {
    Scan(scan::Args),
    Top(top::Args),
    Du(du::Args),
    Explain(explain::Args),
    Logs(logs::Args),
    Clean(clean::Args),
    Watch(watch::Args),
    Run(run::Args),
    Check(check::Args),
    Report(report::Args),
    Metrics(metrics::Args),
    Doctor(doctor::Args),
    Demo(demo::Args),
}
