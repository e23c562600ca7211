//! What a `clean` does to one directory.

use crate::model::{Reason, Tally};
use crate::records::journal::line::{Operation, Outcome};
use crate::study::goal::SpaceAmount;

/// One deletion or trim: first as it is planned, and then as it turned out.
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

    /// The bytes and the inodes that it frees.
    pub fn freed_space(&self) -> SpaceAmount {
        SpaceAmount {
            bytes: self.freed.bytes,
            inodes: self.freed.files + self.directories,
        }
    }
}
