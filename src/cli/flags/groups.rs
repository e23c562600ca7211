//! The flags that some commands take. A command flattens the groups that it needs into its arguments.

use super::address::ListenAddress;
use super::declare::flags;
use crate::cli::choices;
use crate::guard::Step;
use crate::named::Named;
use crate::spark::kinds::{DeletionGate, Kind};
use crate::study::goal::{Goal, GoalOrOff};
use std::num::NonZeroU32;
use std::path::PathBuf;

const GUARD: &str = "Guard";

// The flags for what is deleted, and how fast.
flags! {
    Removals {
        /// Also remove dead executors' spills and uncommitted output from served directories
        #[arg(long, value_name = "BOOL")]
        #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
        trim: Option<bool> => as_a_switch,
        /// Also delete leftovers that are proved dead: work-dir, mesos-run, yarn-appcache, yarn-deleted and native-lib, or with --also=KIND,... only those
        #[arg(long, value_name = "KIND", num_args = 0.., require_equals = true, value_delimiter = ',', ignore_case = true)]
        #[arg(value_parser = choices::among(kinds_with_gate(&[DeletionGate::WithAlso, DeletionGate::IfNamed])))]
        also: Option<Vec<Kind>> => as_kinds,
        /// Stop on each filesystem once this much is free, such as 200G or 20%, inodes included; exit 1 if it cannot be; `off` overrules the config
        #[arg(long, value_name = "SIZE|PERCENT")]
        until_free: Option<GoalOrOff> => left_out,
        /// Remove at most this many names a second
        #[arg(long, value_name = "N")]
        rate: Option<NonZeroU32> => as_a_number,
    }
}

impl Removals {
    pub fn goal(&self) -> Option<Goal> {
        self.until_free?.0
    }
}

// A command that only reads the file gives the flag a help text of its own.
flags! {
    JournalFile {
        /// Append one JSON line for each action to this file
        #[arg(long, value_name = "FILE")]
        journal: Option<PathBuf> => as_given,
    }
}

flags! {
    EventsFile {
        /// Append JSON lines on each directory's making and removal, each application's peak, and each low disk; - is standard output
        #[arg(long, value_name = "FILE")]
        events: Option<PathBuf> => left_out,
    }
}

flags! {
    Destinations {
        /// Write the metrics to this file atomically, for node_exporter
        #[arg(long, value_name = "FILE")]
        textfile: Option<PathBuf> => left_out,
        /// Send the metrics to the sinks that Spark's metrics.properties gives `sparkdirs` or `*`
        #[arg(long, value_name = "FILE")]
        metrics_conf: Option<PathBuf> => left_out,
    }
}

flags! {
    Listen {
        /// Serve /metrics and /healthz over HTTP, with no authentication, at an address such as 127.0.0.1:9847
        #[arg(long, value_name = "ADDRESS")]
        listen: Option<ListenAddress> => left_out,
    }
}

flags! {
    Guarding {
        /// Guard this much of each disk, such as 15% or 200G, inodes included: below it, warn and take the steps that are allowed
        #[arg(long, value_name = "SIZE|PERCENT", help_heading = GUARD)]
        keep_free: Option<GoalOrOff> => left_out,
        /// The steps that may be taken against live jobs; any other is only reported
        #[arg(long, value_name = "STEP", value_delimiter = ',', ignore_case = true, help_heading = GUARD)]
        #[arg(value_parser = choices::among(Step::AGAINST_LIVE_JOBS.into_iter()))]
        may: Option<Vec<Step>> => left_out,
        /// Take those steps against an application that holds more than this on the node, however full the disks are
        #[arg(long, value_name = "SIZE", help_heading = GUARD)]
        app_limit: Option<GoalOrOff> => left_out,
        /// Never cancel or stop what is, or could be, this application or this user's: by id or by name, with wildcards if you like
        #[arg(long, value_name = "PATTERN", help_heading = GUARD)]
        spare: Vec<String> => left_out,
        /// A shell command to run with each warning, for at most 15 s; SPARKDIRS_* variables name the disk and the culprit
        #[arg(long, value_name = "CMD", help_heading = GUARD)]
        on_low_space: Option<String> => left_out,
    }
}

/// The kinds whose deletion gate is one of `how`.
pub fn kinds_with_gate(how: &[DeletionGate]) -> impl Iterator<Item = Kind> {
    let all = Kind::ALL.iter().copied();
    all.filter(|kind| how.contains(&kind.deletion_gate()))
}
