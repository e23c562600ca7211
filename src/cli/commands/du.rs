//! `sparkdirs du`

use crate::cli::choices;
use crate::commands::du::{Grouping, Options, Unit};
use crate::fs::du::Measure;
use anyhow::{Result, ensure};
use std::path::PathBuf;

const NOT_FOR_GROUPS: [&str; 7] = [
    "all",
    "max_depth",
    "summarize",
    "bytes",
    "apparent_size",
    "one_file_system",
    "separate_dirs",
];

/// Disk usage, in GNU du's lines or grouped by what Spark keeps
///
/// With --by, a terminal or -v adds each application's name, submitter and driver.
/// With no PATH, the working directory. Exits 1 on any failure, as GNU du does.
#[derive(clap::Args)]
#[command(
    disable_help_flag = true,
    after_help = "\
Examples:
  sparkdirs du -h -d 1                The lines that GNU du prints
  sparkdirs du -h --by app /data/1    Which application is so big
  sparkdirs du -h --by shuffle --age  And which of its shuffles, and how old"
)]
pub struct Args {
    /// Files and directories to measure
    #[arg(value_name = "PATH", default_value = ".", hide_default_value = true)]
    paths: Vec<PathBuf>,
    /// Group the scratch and the leftovers instead; takes -h, -k, -c and --inodes
    #[arg(long, value_name = "KEY", ignore_case = true, value_parser = choices::any::<Grouping>())]
    #[arg(conflicts_with_all = NOT_FOR_GROUPS)]
    pub by: Option<Grouping>,
    /// With --by, print how long ago each group last changed, after its size
    #[arg(long, requires = "by", conflicts_with_all = NOT_FOR_GROUPS)]
    age: bool,
    /// Sizes such as 1.5G, rounded up
    #[arg(short = 'h', long)]
    human_readable: bool,
    /// Print only this many levels
    #[arg(short = 'd', long, value_name = "N")]
    max_depth: Option<usize>,
    /// Print only a total for each PATH
    #[arg(short, long, conflicts_with = "all")]
    summarize: bool,
    /// Leave subdirectories out of each directory's size
    #[arg(short = 'S', long)]
    separate_dirs: bool,
    /// Print files too
    #[arg(short, long)]
    all: bool,
    /// End with a grand total
    #[arg(short = 'c', long)]
    total: bool,
    /// Skip other filesystems
    #[arg(short = 'x', long)]
    one_file_system: bool,
    /// Sizes in units of 1,024 bytes, which is the default
    #[arg(short)]
    kibibytes: bool,
    /// Apparent sizes, in bytes
    #[arg(short, long)]
    bytes: bool,
    /// Count inodes instead of bytes
    #[arg(long)]
    inodes: bool,
    /// Lengths of files and links, instead of allocated bytes
    #[arg(long)]
    apparent_size: bool,
    /// Print help
    #[arg(long, action = clap::ArgAction::Help)]
    help: Option<bool>,
}

impl Args {
    pub fn options(self, matches: &clap::ArgMatches) -> Result<Options> {
        ensure!(
            !self.summarize || self.max_depth.unwrap_or(0) == 0,
            "--summarize conflicts with --max-depth"
        );
        Ok(Options {
            unit: self.unit(matches),
            measure: match (self.inodes, self.bytes || self.apparent_size) {
                (true, _) => Measure::Inodes,
                (_, true) => Measure::Apparent,
                _ => Measure::Allocated,
            },
            max_depth: if self.summarize {
                0
            } else {
                self.max_depth.unwrap_or(usize::MAX)
            },
            list_files: self.all,
            one_file_system: self.one_file_system,
            separate_dirs: self.separate_dirs,
            age: self.age,
            total: self.total,
            by: self.by,
            paths: self.paths,
        })
    }

    /// As in GNU du, the last of `-h`, `-k` and `-b` sets the unit.
    fn unit(&self, matches: &clap::ArgMatches) -> Unit {
        let units = [
            ("human_readable", self.human_readable, Unit::Human),
            ("kibibytes", self.kibibytes, Unit::Kibibytes),
            ("bytes", self.bytes, Unit::One),
        ];
        let last = units
            .into_iter()
            .filter(|(_, given, _)| *given)
            .max_by_key(|(id, _, _)| matches.index_of(id));
        match last.map_or(Unit::Kibibytes, |(_, _, unit)| unit) {
            Unit::Kibibytes if self.inodes => Unit::One,
            unit => unit,
        }
    }
}
