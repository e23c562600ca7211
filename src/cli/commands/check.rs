//! `sparkdirs check`

use crate::checks::files::ReportFiles;
use crate::checks::options::CheckOptions;
use crate::checks::rules::{Expectation, Rules};
use crate::cli::choices;
use crate::cli::files::{read_versioned, resolve_against};
use crate::fs::Supervisor;
use crate::model::Size;
use crate::spark::block::FileKind;
use crate::spark::layout::Layout;
use anyhow::Result;
use std::path::PathBuf;

/// Assert that the scratch on disk is intact, in place and in budget
///
/// Always checked: each block lies where its name hashes to, each shuffle's index agrees with its
/// data, and each fetch cache has its lock. An assertion that cannot be decided fails, and a failure exits 1. Only reads.
/// It sees what is on disk now; `run` checks a job for as long as it runs.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  sparkdirs check --deep /data/1 /data/2 /data/3
  sparkdirs check scratch --no-orphans --max-size 2G --junit sparkdirs.xml
  sparkdirs check scratch --log job.log --under scratch --expect blockmgr=1..3
  sparkdirs check scratch --rules sparkdirs-rules.toml")]
pub struct Args {
    /// Directories to check; give every disk of an executor [default: .]
    #[arg(value_name = "PATH", default_value = ".", hide_default_value = true)]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    assertions: Assertions,
}

// What is asserted, and where the result goes. `run` takes the same.
#[derive(clap::Args)]
#[group(skip)]
pub struct Assertions {
    /// Verify every shuffle partition against Spark's checksums
    #[arg(long)]
    deep: bool,
    /// No scratch directory is dead, whatever its age
    #[arg(long)]
    no_orphans: bool,
    /// All the scratch together is no larger
    #[arg(long, value_name = "SIZE")]
    max_size: Option<Size>,
    /// All the scratch together has no more files
    #[arg(long, value_name = "N")]
    max_files: Option<u64>,
    /// There are so many directories or files of a kind: blockmgr=2, rdd=1.., spark=0..3
    #[arg(long, value_name = "KIND=N")]
    expect: Vec<Expectation>,
    /// There is no file of this kind
    #[arg(long, value_name = "FILE_KIND", value_delimiter = ',', ignore_case = true, value_parser = choices::any::<FileKind>())]
    forbid: Vec<FileKind>,
    /// Every scratch directory is in this layout
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = choices::any::<Layout>())]
    layout: Option<Layout>,
    /// Every blockmgr-* has its creation line, and none that a live JVM logged is missing
    #[arg(long)]
    logged: bool,
    /// Every directory that the logs announce lies under this one, or under one of several
    #[arg(long, value_name = "DIR")]
    under: Vec<PathBuf>,
    /// The same assertions from a TOML file, with limits per application or user
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,
    /// Also write a JUnit report
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Also add the result as Markdown to this file, such as "$GITHUB_STEP_SUMMARY"
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
}

impl Args {
    pub fn options(self, supervisor: &Supervisor) -> Result<CheckOptions> {
        self.assertions.options(self.paths, supervisor)
    }
}

impl Assertions {
    pub fn options(self, paths: Vec<PathBuf>, supervisor: &Supervisor) -> Result<CheckOptions> {
        Ok(CheckOptions {
            rules: self.rules(supervisor)?,
            paths,
            files: ReportFiles {
                junit: self.junit,
                summary: self.summary,
            },
        })
    }

    fn rules(&self, supervisor: &Supervisor) -> Result<Rules> {
        let mut rules = Rules::default();
        if let Some(file) = &self.rules {
            rules = read_versioned(file, supervisor)?;
            resolve_against(file, rules.under.iter_mut())?;
        }
        Ok(Rules {
            deep: self.deep || rules.deep,
            no_orphans: self.no_orphans || rules.no_orphans,
            max_size: self.max_size.or(rules.max_size),
            max_files: self.max_files.or(rules.max_files),
            expect: [&self.expect[..], &rules.expect].concat(),
            forbid: [&self.forbid[..], &rules.forbid].concat(),
            layout: self.layout.or(rules.layout),
            logged: self.logged || rules.logged,
            under: if self.under.is_empty() {
                rules.under.clone()
            } else {
                self.under.clone()
            },
            ..rules
        })
    }
}
