//! What one walk of the roots found: who holds what, and what has changed since the walk before.

use super::job::{Job, JobKey};
use crate::model::FileId;
use crate::monitor::division::Resource;
use crate::monitor::history::Sample;
use crate::spark::ids::DirName;
use crate::study::goal::SpaceAmount;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Instant;

/// A gain or a loss of each [`Resource`].
pub type Change = [i64; 2];

#[derive(Clone)]
pub struct Measurement {
    pub began: Instant,
    pub ended: Instant,
    /// Empty unless a disk is near its floor, or an application may be over its limit.
    pub holders: Vec<Holder>,
    pub has_holders: bool,
    /// How each directory that is still there has changed.
    pub changes: HashMap<FileId, Change>,
    /// By device, the change in use that no scratch directory accounts for.
    pub other_changes: BTreeMap<u64, Change>,
    pub vanished: Vec<FileId>,
    /// By device, how fast scratch has grown over the last minute. `None` until there have been two walks.
    pub scratch_rates: Option<BTreeMap<u64, f64>>,
    /// By device, the free bytes below which YARN or kubelet acts.
    pub managers_limits: BTreeMap<u64, u64>,
    /// What each application holds, if that is recorded.
    pub sample: Option<Sample>,
}

#[derive(Clone)]
pub struct Holder {
    pub job: Arc<Job>,
    pub dirs: Vec<HeldDir>,
}

#[derive(Clone, Debug)]
pub struct HeldDir {
    pub id: FileId,
    /// With the id, which is soon used again, it tells this directory from any other.
    pub name: DirName,
    pub size: SpaceAmount,
    /// The bytes of the map outputs that have been committed.
    pub shuffle_bytes: u64,
    /// A JVM of the job was seen to make it or to write it. Only such a directory counts against the job.
    pub is_proven: bool,
}

impl Measurement {
    pub fn empty(at: Instant) -> Self {
        Self {
            began: at,
            ended: at,
            holders: Vec::new(),
            has_holders: false,
            changes: HashMap::new(),
            other_changes: BTreeMap::new(),
            vanished: Vec::new(),
            scratch_rates: None,
            managers_limits: BTreeMap::new(),
            sample: None,
        }
    }

    pub fn has_grown(&self, dir: FileId) -> bool {
        (self.changes.get(&dir)).is_some_and(|change| change.iter().any(|by| *by > 0))
    }

    pub fn holder(&self, key: &JobKey) -> Option<&Holder> {
        self.holders.iter().find(|holder| holder.job.key == *key)
    }
}

impl Holder {
    pub fn is_live(&self) -> bool {
        !self.job.jvms.is_empty()
    }

    pub fn dirs_on(&self, device: u64) -> impl Iterator<Item = &HeldDir> {
        self.dirs.iter().filter(move |dir| dir.id.dev == device)
    }

    pub fn held_on(&self, device: u64, resource: Resource) -> u64 {
        self.dirs_on(device).map(|dir| resource.of(dir.size)).sum()
    }

    /// The bytes on all disks that count against it.
    pub fn proven_bytes(&self) -> u64 {
        let proven = self.dirs.iter().filter(|dir| dir.is_proven);
        proven.map(|dir| dir.size.bytes).sum()
    }
}
