//! What one walk has added up so far.

use crate::fs::failures::Failures;
use crate::model::{Contents, Dataset, Dated, Flaw, Problem, Tally};
use crate::spark::block::FileKind;
use std::collections::BTreeMap;
use std::path::Path;

#[derive(Default)]
pub(super) struct Sum {
    pub by_kind: [Tally; FileKind::COUNT],
    pub by_dataset: BTreeMap<Dataset, Dated>,
    pub contents: Contents,
    pub failures: Failures,
}

impl Sum {
    /// What is in the directory `top`, and one error for all that went wrong there.
    pub fn finish(self, top: &Path) -> (Contents, Option<Problem>) {
        let by_kind = Contents::kinds_present(&self.by_kind);
        (
            Contents {
                by_kind,
                by_dataset: self.by_dataset.into_iter().collect(),
                ..self.contents
            },
            self.failures.in_one(top),
        )
    }

    /// Records a flaw, unless there is one already.
    pub fn flaw(&mut self, flaw: impl FnOnce() -> Flaw) {
        self.contents.flaw.get_or_insert_with(flaw);
    }

    /// Records that a part could not be read.
    pub fn unread(&mut self, why: String) {
        self.contents.is_partial = true;
        self.flaw(|| Flaw::Unreadable(why));
    }

    pub fn merge(&mut self, other: Self) {
        self.by_kind
            .iter_mut()
            .zip(other.by_kind)
            .for_each(|(tally, more)| *tally += more);
        self.failures.merge(other.failures);
        for (dataset, share) in other.by_dataset {
            *self.by_dataset.entry(dataset).or_default() += share;
        }
        let (contents, mut other) = (&mut self.contents, other.contents);
        if contents.hard_links.len() < other.hard_links.len() {
            std::mem::swap(&mut contents.hard_links, &mut other.hard_links);
        }
        for (ino, link) in other.hard_links {
            contents
                .hard_links
                .entry(ino)
                .and_modify(|known| known.seen += link.seen)
                .or_insert(link);
        }
        contents.trimmable += other.trimmable;
        contents.young_spill_bytes += other.young_spill_bytes;
        contents.is_partial |= other.is_partial;
        contents.is_beyond_our_rights |= other.is_beyond_our_rights;
        contents.directories += other.directories;
        contents.unshared_bytes += other.unshared_bytes;
        contents.newest = contents.newest.max(other.newest);
        contents.newest_file = contents.newest_file.max(other.newest_file);
        contents.last_block_read = contents.last_block_read.max(other.last_block_read);
        contents.newest_log = contents.newest_log.max(other.newest_log);
        contents.newest_spill = contents.newest_spill.max(other.newest_spill);
        if let Some(logs) = other.large_logs {
            logs.add_to(&mut contents.large_logs);
        }
        if let Some(others) = other.large_others {
            others.add_to(&mut contents.large_others);
        }
        contents.has_python_folder |= other.has_python_folder;
        contents.odd_name = contents.odd_name.take().or(other.odd_name);
        contents.has_worker_files |= other.has_worker_files;
        contents.held = contents.held.or(other.held);
        contents.flaw = contents.flaw.take().or(other.flaw);
    }
}
