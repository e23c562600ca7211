//! The orphans that the user has marked. A mark permits nothing: `clean`'s judge decides again.

use super::measurement::{MeasuredDir, Measurement};
use super::rows::{Row, RowKey};
use crate::model::FileId;
use std::collections::HashMap;
use std::sync::Arc;

#[derive(Default)]
pub struct MarkedOrphans(HashMap<FileId, Arc<MeasuredDir>>);

/// The orphans in a row, or else why there is nothing in it to delete.
pub fn orphans_in(row: &Row) -> Result<Vec<Arc<MeasuredDir>>, String> {
    let orphans = row
        .directories
        .iter()
        .filter(|directory| directory.is_deletable());
    let orphans = Vec::from_iter(orphans.cloned());
    if !orphans.is_empty() {
        return Ok(orphans);
    }
    let largest = row
        .directories
        .iter()
        .max_by_key(|directory| directory.bytes());
    Err(match (largest, &row.key) {
        (Some(_), _) if row.verdicts.is_empty() => "It has not been judged yet.".into(),
        (Some(largest), _) => largest.refusal().unwrap_or_default(),
        (None, RowKey::Part(_)) => {
            "A directory goes whole or not at all. Go back, and choose the directory.".into()
        }
        (None, _) => {
            "This is not Spark's, so sparkdirs cannot prove it dead, and will not delete it.".into()
        }
    })
}

/// Drops the directories that lie in another of them, and sorts the rest, largest first.
pub fn outermost(mut directories: Vec<Arc<MeasuredDir>>) -> Vec<Arc<MeasuredDir>> {
    directories.sort_by(|a, b| a.path.cmp(&b.path));
    directories.dedup_by(|later, earlier| later.path.starts_with(&earlier.path));
    directories.sort_by_key(|directory| std::cmp::Reverse(directory.nested_bytes));
    directories
}

impl MarkedOrphans {
    /// Marks them all, or unmarks them if they are all marked.
    pub fn toggle(&mut self, orphans: Vec<Arc<MeasuredDir>>) {
        let are_marked = orphans.iter().all(|orphan| self.0.contains_key(&orphan.id));
        for orphan in orphans {
            if are_marked {
                self.0.remove(&orphan.id);
            } else {
                self.0.insert(orphan.id, orphan);
            }
        }
    }

    pub fn has_any_of(&self, row: &Row) -> bool {
        let mut directories = row.directories.iter();
        !self.0.is_empty() && directories.any(|directory| self.0.contains_key(&directory.id))
    }

    /// Drops the mark of what is gone, and of what is an orphan no longer.
    pub fn follow(&mut self, measurement: &Measurement) {
        let earlier = std::mem::take(&mut self.0);
        for directory in measurement
            .directories()
            .filter(|directory| directory.is_deletable())
        {
            if (earlier.get(&directory.id)).is_some_and(|marked| marked.path == directory.path) {
                self.0.insert(directory.id, directory.clone());
            }
        }
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn all(&self) -> Vec<Arc<MeasuredDir>> {
        self.0.values().cloned().collect()
    }
}
