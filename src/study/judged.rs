//! The last stage of a study: verdicts that a removal may start from.

use super::protection;
use super::verdicts::Study;
use crate::evidence::Gatherer;
use crate::model::Problem;
use std::ops::Deref;
use std::sync::Arc;

/// A study in which every walk came after the evidence, and read every file itself.
pub struct Judged {
    pub(super) study: Study,
    /// Gathers the evidence again before each removal.
    pub gatherer: Arc<Gatherer>,
    /// The folders that lack a mark which later runs need, because it could not be written.
    pub unmarked: Vec<Problem>,
}

impl Deref for Judged {
    type Target = Study;

    fn deref(&self) -> &Study {
        &self.study
    }
}

impl Judged {
    /// Walks the chosen entries that have not been walked, and gives the verdicts again.
    pub fn walk_more(&mut self, chosen: impl Fn(usize) -> bool) {
        self.study.walk_more(chosen);
    }

    /// What is wrong with an `--exclude`, if one cannot be relied on.
    pub fn faulty_exclusion(&mut self) -> Option<String> {
        let exclusion_fault = |study: &Study| {
            let settings = &study.round.settings;
            protection::exclusion_fault(
                &settings.protection,
                &settings.exclude,
                &study.inventory,
                &study.owners,
            )
        };
        exclusion_fault(self)?;
        // It may match a file in a directory that nobody had cause to walk.
        self.walk_more(|_| true);
        exclusion_fault(self)
    }
}
