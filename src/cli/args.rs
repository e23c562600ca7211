//! The command line's definition, from which the manual and the completions are generated.

use super::{
    check, clean, demo, doctor, du, explain, logs, metrics, report, run, scan, top, watch,
};
use crate::model::Span;
use clap::{ColorChoice, CommandFactory, Parser, Subcommand};
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::PathBuf;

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
    pub command: Command,
    #[command(flatten)]
    pub shared: Shared,
}

#[derive(Subcommand)]
pub enum Command {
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

const OUTPUT: &str = "Output";
const POLICY: &str = "Policy";
const EVIDENCE: &str = "Evidence";

#[derive(clap::Args, Clone, Debug, Default)]
#[group(skip)]
pub struct Shared {
    /// Print one JSON object
    #[arg(long, global = true, help_heading = OUTPUT)]
    pub json: bool,
    /// Print less; `clean`, `check` and `run` print nothing when all is well
    #[arg(short, long, global = true, help_heading = OUTPUT, overrides_with = "verbose")]
    pub quiet: bool,
    /// Print more: full paths and reasons
    #[arg(short, long, global = true, help_heading = OUTPUT)]
    pub verbose: bool,
    /// When to use colour
    #[arg(long, global = true, help_heading = OUTPUT, value_name = "WHEN", default_value = "auto", ignore_case = true)]
    pub color: ColorChoice,

    /// Settings file, which flags override [default: /etc/sparkdirs.toml]
    #[arg(long, global = true, help_heading = POLICY, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// How long a dead directory must have been unchanged to be an orphan; 0 is allowed [default: 1h]
    #[arg(long, global = true, help_heading = POLICY, value_name = "DURATION")]
    pub min_age: Option<Span>,
    /// How long a dead directory stays after its last log or heap dump was written; 0 is allowed [default: 7d]
    #[arg(long, global = true, help_heading = POLICY, value_name = "DURATION")]
    pub keep_logs: Option<Span>,
    /// Never delete what is, or could be, this application's: by id or by name, with wildcards if you like
    #[arg(long, global = true, help_heading = POLICY, value_name = "PATTERN")]
    pub keep_app: Vec<String>,
    /// Leave out, and never delete, what matches: a pattern as in du, or a name from the tables; one with no wildcard must match
    #[arg(long, global = true, help_heading = POLICY, value_name = "GLOB")]
    pub exclude: Vec<String>,
    /// State that this host runs no external shuffle service; refused when one is seen
    #[arg(long, global = true, help_heading = POLICY, value_name = "BOOL")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    pub no_shuffle_service: Option<bool>,
    /// State that no other machine or guest uses these directories, though their filesystem can be shared
    #[arg(long, global = true, help_heading = POLICY, value_name = "BOOL")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    pub assume_unshared: Option<bool>,
    /// State that no process that is hidden from here, or refuses inspection, uses these directories
    #[arg(long, global = true, help_heading = POLICY, value_name = "BOOL")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    pub assume_visible: Option<bool>,
    /// Delete nothing: that is the default, except for a confirmation in `top` and the fresh directory of `run`
    #[arg(long, global = true, help_heading = POLICY)]
    pub dry_run: bool,
    /// Threads for each disk
    #[arg(long, global = true, help_heading = POLICY, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// End the run after this long; whatever does not answer for a quarter of it is left behind
    #[arg(long, global = true, help_heading = POLICY, value_name = "DURATION")]
    pub timeout: Option<Span>,

    /// A log, or a directory of logs, to read whole and to trust; - is standard input
    #[arg(long, global = true, help_heading = EVIDENCE, value_name = "PATH")]
    pub log: Vec<PathBuf>,
    /// A shuffle service's recovery database, or the directory that holds it
    #[arg(long, global = true, help_heading = EVIDENCE, value_name = "PATH")]
    pub shuffle_db: Vec<PathBuf>,
    /// A standalone Master's web address, such as http://master:8080; give each of an HA set
    #[arg(long, global = true, help_heading = EVIDENCE, value_name = "URL")]
    pub spark_master: Vec<String>,
    /// A YARN ResourceManager's web address, such as http://rm:8088
    #[arg(long, global = true, help_heading = EVIDENCE, value_name = "URL")]
    pub yarn_rm: Vec<String>,
    /// A Mesos master's address, such as http://master:5050
    #[arg(long, global = true, help_heading = EVIDENCE, value_name = "URL")]
    pub mesos_master: Vec<String>,
    /// A shell command that prints the id of every live application, or else the line NO-APPLICATIONS
    #[arg(long, global = true, help_heading = EVIDENCE, value_name = "CMD")]
    pub active_apps_command: Vec<String>,
    /// A file with one line for the managers: `user:password` or `Bearer TOKEN`
    #[arg(long, global = true, help_heading = EVIDENCE, value_name = "FILE")]
    pub credentials_file: Option<PathBuf>,
    /// The PEM certificates to trust for HTTPS, instead of the public ones
    #[arg(long, global = true, help_heading = EVIDENCE, value_name = "FILE")]
    pub ca_file: Option<PathBuf>,
    /// How long to wait for a manager or for --active-apps-command [default: 10s]
    #[arg(long, global = true, help_heading = EVIDENCE, value_name = "DURATION")]
    pub manager_timeout: Option<Span>,
    /// Another name by which the managers list this host
    #[arg(long, global = true, help_heading = EVIDENCE, value_name = "NAME")]
    pub hostname: Vec<String>,
}

/// Puts the command, or else `scan`, before every flag. The parser would otherwise let a repeatable
/// flag after the command replace the same flag before it, and so drop an `--exclude`.
pub fn with_command_first(mut words: Vec<OsString>) -> Vec<OsString> {
    let cli = Cli::command();
    let takes_value = |word: &str| {
        let mut flags = cli
            .get_arguments()
            .chain(cli.get_subcommands().flat_map(clap::Command::get_arguments));
        flags.any(|flag| {
            flag.get_long()
                .is_some_and(|long| word.strip_prefix("--") == Some(long))
                && flag.get_action().takes_values()
                && !flag.is_require_equals_set()
        })
    };
    let mut at = 1;
    while let Some(word) = words
        .get(at)
        .map(|word| word.to_string_lossy())
        .filter(|word| word != "--")
    {
        if word == "help" && at == 1 || matches!(&*word, "-h" | "--help" | "-V" | "--version") {
            return words;
        } else if cli.find_subcommand(&*word).is_some() || is_mistyped_command(&cli, &word) {
            words[1..=at].rotate_right(1);
            return words;
        } else if !word.starts_with('-') {
            break;
        }
        at += 1 + usize::from(takes_value(&word));
    }
    words.insert(words.len().min(1), "scan".into());
    words
}

/// The parser suggests the right one.
fn is_mistyped_command(cli: &clap::Command, word: &str) -> bool {
    let is_near = |command: &clap::Command| {
        word.len() > 3 && strsim::damerau_levenshtein(command.get_name(), &word.to_lowercase()) <= 1
    };
    word.chars().all(char::is_alphabetic)
        && cli.get_subcommands().any(is_near)
        && !std::path::Path::new(word).exists()
}

/// The parser's complaint and its suggestion, without the usage that follows.
pub fn in_one_line(error: &clap::Error, words: &[OsString]) -> String {
    let is_run = words.get(1).is_some_and(|command| command == "run");
    if is_run
        && words
            .iter()
            .skip_while(|word| *word != "--")
            .nth(1)
            .is_none()
    {
        return "the job comes after `--`: sparkdirs run [OPTIONS] [PATH]... -- COMMAND".into();
    }
    let text = error.to_string();
    if text.contains("unexpected argument '--delete'") {
        return "only `clean` and `watch` take --delete: sparkdirs clean PATH --delete".into();
    }
    let lines = text.lines().take_while(|line| {
        !line.starts_with("Usage:") && !line.starts_with("For more information")
    });
    let words: Vec<_> = lines
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect();
    format!(
        "{} (see --help)",
        words
            .join(" ")
            .trim_start_matches("error: ")
            .replace(" tip: ", "; ")
    )
}
