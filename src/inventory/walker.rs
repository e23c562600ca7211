//! What every walk of one run looks out for.

use super::exclude::Exclude;
use super::memory::Memory;
use crate::model::{FileId, Time};
use std::collections::HashSet;
use std::sync::Arc;

/// Walks entries. Its fields are what every walk of one run looks out for.
#[derive(Clone, Debug, Default)]
pub struct Walker {
    pub now: Time,
    /// Private files that changed later are too young to trim.
    pub trim_before: Time,
    pub exclude: Exclude,
    pub by_dataset: bool,
    /// Entries, which are walked each on its own.
    pub listed: Arc<HashSet<FileId>>,
    /// Inodes that processes hold, sorted.
    pub held: Vec<FileId>,
    pub memory: Option<Arc<Memory>>,
}
