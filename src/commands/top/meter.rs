//! Measures a node again and again, as cheaply as it can.
//!
//! A *survey* is a whole scan: it lists the roots and gathers the evidence. A *refresh* only takes the
//! sizes again. Both remember the folders that they have read.

use crate::inventory::Memory;
use crate::model::Contents;
use crate::monitor::growth::{Growth, Moment, Rates};
use crate::study::parts::{Part, parts_of};
use crate::study::{Detail, Judged, Listed, Settings};
use anyhow::Result;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// Rates are means over this long, or else over one interval.
pub const WINDOW: Duration = Duration::from_secs(10);

pub struct Meter {
    paths: Vec<PathBuf>,
    settings: Settings,
    pub memory: Arc<Memory>,
    growth: Growth<Part>,
    /// What the last survey took before its walk.
    pub survey_cost: Duration,
}

impl Meter {
    pub fn new(paths: &[PathBuf], settings: &Settings) -> Self {
        Self {
            paths: paths.into(),
            settings: settings.clone(),
            memory: Arc::default(),
            growth: Growth::new(WINDOW),
            survey_cost: Duration::ZERO,
        }
    }

    /// `--timeout` starts anew with each measurement.
    fn restart(&mut self) {
        self.settings.supervisor = self.settings.supervisor.restarted();
    }

    /// The first half of a survey, which walks nothing. `on_listing` hears of the roots before the evidence is in.
    pub fn survey(&mut self, on_listing: impl FnOnce(&Listed)) -> Result<Judged> {
        self.restart();
        let start = Instant::now();
        let listed = self.settings.list(&self.paths);
        on_listing(&listed);
        // A job that is killed no longer names its root, just as its scratch becomes of interest.
        self.settings
            .once_discovered
            .clone_from(&listed.worth_remembering);
        let detail = Detail {
            by_dataset: true,
            memory: Some(self.memory.clone()),
            ..Detail::default()
        };
        let study = listed.triage(&detail)?.walk(|_| false);
        self.survey_cost = start.elapsed();
        Ok(study)
    }

    /// The first walk may take minutes on a cold disk, so nobody knows when each size was true.
    pub fn warm_up(&mut self, study: &mut Judged) {
        study.walk_more(|_| true);
    }

    pub fn refresh(&mut self, study: &mut Judged) {
        self.restart();
        self.walk(study);
    }

    /// The second half of a survey.
    pub fn walk(&mut self, study: &mut Judged) {
        let disks = study.inventory.filesystems.len();
        study.settings.supervisor = self.settings.supervisor.for_cached_trees(disks);
        let start = Instant::now();
        study.walk_anew(|_| true);
        let moment = Moment {
            at: start + start.elapsed() / 2,
            began: study.walker.now,
        };
        let sizes = |contents: &Contents| {
            let parts = parts_of(contents).into_iter();
            parts.map(|(part, tally)| (part, tally.bytes)).collect()
        };
        let reserves = self.memory.reserves.of_last_walk();
        let reserves =
            (reserves.iter()).map(|it| (it.entry, Part::of(it.kind, it.dataset), it.bytes));
        self.growth
            .record(moment, &study.inventory.entries, sizes, reserves);
    }

    pub fn discovered_roots(&self) -> &[PathBuf] {
        &self.settings.once_discovered
    }

    pub fn rates(&self) -> Option<Rates<Part>> {
        self.growth.rates()
    }
}
