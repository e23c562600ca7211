//! What a clean is asked to do, and what it does to each directory.

use crate::model::{Reason, Tally};
use crate::named::named_enum;
use crate::reclaim::scope::Reach;
use crate::study::Settings;
use crate::study::goal::{Goal, Room};
use anyhow::{Context, Result};
use std::num::NonZeroU32;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

/// Reads the config again, and gives the settings and the options of one dry run that it now comes to.
pub type Reread = Arc<dyn Fn(&Settings) -> Result<(Settings, Options)> + Send + Sync>;

#[derive(Clone, Default)]
pub struct Options {
    pub reach: Reach,
    pub delete: bool,
    /// Lets `delete` work on discovered roots.
    pub discover: bool,
    pub reread: Option<Reread>,
    pub until_free: Option<Goal>,
    pub rate: Option<NonZeroU32>,
    pub journal: Option<PathBuf>,
    pub every: Option<Duration>,
    /// A turn that has nothing to do prints no report.
    pub reports_only_actions: bool,
    /// Such a turn also leaves the figures of the one before, which may be only seconds old.
    pub publishes_only_actions: bool,
}

impl Options {
    /// These options and `settings` by the config as it is now, for a command that has been running a while.
    pub fn refreshed(&self, settings: &Settings) -> Result<(Self, Settings)> {
        let settings = Settings {
            supervisor: settings.supervisor.restarted(),
            ..settings.clone()
        };
        let Some(reread) = &self.reread else {
            return Ok((self.clone(), settings));
        };
        let (settings, fresh) =
            reread(&settings).context("nothing is deleted until the config can be read")?;
        let mut options = Self {
            until_free: fresh.until_free,
            rate: fresh.rate,
            journal: fresh.journal,
            ..self.clone()
        };
        (options.reach.trim, options.reach.also) = (fresh.reach.trim, fresh.reach.also);
        Ok((options, settings))
    }

    pub fn paths(&self) -> &[PathBuf] {
        &self.reach.command.paths
    }
}

named_enum! {
    /// What is done to a directory.
    Operation {
        Delete = "delete",
        Trim = "trim",
    }
}

named_enum! {
    /// How an action ended.
    Outcome {
        Planned = "planned",
        Done = "done",
        Skipped = "skipped",
        Failed = "failed",
    }
}

#[derive(Clone, Debug)]
pub struct Action {
    /// Index of the entry.
    pub entry: usize,
    pub operation: Operation,
    pub outcome: Outcome,
    /// The names removed, and the bytes that their removal frees.
    pub freed: Tally,
    /// Bytes that stay on disk under another name, or because a process has them open.
    pub retained_bytes: u64,
    /// The directories among what goes, which `freed` does not count.
    pub directories: u64,
    pub reasons: Vec<Reason>,
    /// The entries in it that went, each with its own proof.
    pub nested: Vec<(usize, Vec<Reason>)>,
    /// Why it was skipped or failed.
    pub message: Option<String>,
}

impl Action {
    /// Ends an action that removed nothing.
    pub fn end(&mut self, outcome: Outcome, message: String) {
        self.outcome = outcome;
        self.message = Some(message);
        self.freed = Tally::default();
        self.retained_bytes = 0;
        self.directories = 0;
    }

    pub fn room(&self) -> Room {
        Room {
            bytes: self.freed.bytes,
            inodes: self.freed.files + self.directories,
        }
    }
}
