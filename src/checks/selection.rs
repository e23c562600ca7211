//! The directories that a check is about: all of them, or under `run` only one job's.

use crate::model::{Entry, Judgement};
use crate::study::Study;

pub struct Selection<'a> {
    pub study: &'a Study,
    /// Indices into the study's entries, in order.
    pub indices: Vec<usize>,
}

impl<'a> Selection<'a> {
    pub fn all(study: &'a Study) -> Self {
        Self {
            study,
            indices: (0..study.judgements.len()).collect(),
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = (usize, &'a Entry)> {
        let entries = &self.study.inventory.entries;
        self.indices.iter().map(|index| (*index, &entries[*index]))
    }

    /// The selected entries that are not leftovers, with their judgements.
    pub fn scratch(&self) -> impl Iterator<Item = (&'a Entry, &'a Judgement)> {
        let judgements = &self.study.judgements;
        self.entries()
            .filter(|(_, entry)| !entry.kind.is_leftover())
            .map(|(index, entry)| (entry, &judgements[index]))
    }
}
