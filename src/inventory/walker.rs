//! What every walk of one run looks out for.

use super::exclude::Exclude;
use super::memory::Memory;
use crate::model::{FileId, Time};
use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

/// Walks entries. Its fields are what every walk of one run looks out for.
#[derive(Clone, Debug, Default)]
pub struct Walker {
    pub now: Time,
    /// Private files that changed later are too young to trim.
    pub trim_before: Time,
    pub exclude: Exclude,
    /// Whether to tally blocks by RDD and shuffle too.
    pub by_dataset: bool,
    /// The ids of all entries. A walk skips one that is nested, because each is walked on its own.
    pub listed: Arc<HashSet<FileId>>,
    /// Inodes that processes hold, sorted.
    pub held: Vec<FileId>,
    pub memory: Option<Arc<Memory>>,
}

impl Walker {
    /// Sets the moment from which ages are counted.
    pub fn start_at(&mut self, now: Time, min_age: Duration) {
        (self.now, self.trim_before) = (now, now.minus(min_age));
    }
}
