//! One disk as the guard sees it: its floor, how far below that it is, and how long it has left.

use crate::fs::Space;
use crate::monitor::division::Resource;
use crate::study::goal::{Goal, SpaceAmount};
use std::path::PathBuf;

/// How many strides lie between a floor and its bottom.
const STRIDES: u64 = 5;

#[derive(Clone, Copy, Debug, Default)]
pub struct Floor {
    pub wanted: SpaceAmount,
    /// The free bytes at which the node fails: its manager's limit, or else none.
    bottom: u64,
}

#[derive(Clone, Debug)]
pub struct DiskState {
    pub device: u64,
    pub mount_point: PathBuf,
    pub space: Space,
    /// Nothing is wanted if there is no `--keep-free`.
    pub floor: Floor,
    /// How fast each [`Resource`] has been used up over the last few seconds.
    pub rates: [f64; 2],
    pub seconds_to_full: Option<u64>,
}

impl Floor {
    /// `managers_limit` is the free space below which YARN or kubelet acts. It counts for no more than two thirds
    /// of the floor, so that a floor just above it still leaves room to tell a runaway from a burst.
    pub fn new(goal: Option<Goal>, space: Space, managers_limit: u64) -> Self {
        let goal = goal.filter(|goal| Self::fits(*goal, space));
        let wanted = goal.map(|goal| goal.wanted_of(space)).unwrap_or_default();
        let bottom = managers_limit.min(wanted.bytes / 3 * 2);
        Self { wanted, bottom }
    }

    /// Whether the disk could meet it. One that could not has no floor, or any job that wrote to it would be a culprit.
    pub fn fits(goal: Goal, space: Space) -> bool {
        goal.wanted_of(space).bytes < space.used.saturating_add(space.free)
    }

    fn bottom_of(self, resource: Resource) -> u64 {
        match resource {
            Resource::Bytes => self.bottom,
            Resource::Inodes => 0,
        }
    }

    fn room(self, resource: Resource) -> u64 {
        resource.of(self.wanted) - self.bottom_of(resource)
    }

    /// The growth that matters on this disk. All thresholds are measured in it, so that they fit any size.
    pub fn stride(self, resource: Resource) -> u64 {
        (self.room(resource) / STRIDES).max(2)
    }
}

impl DiskState {
    pub fn free(&self, resource: Resource) -> u64 {
        resource.of(SpaceAmount::free_in(self.space))
    }

    /// How much is left above the bottom.
    pub fn left(&self, resource: Resource) -> u64 {
        self.free(resource)
            .saturating_sub(self.floor.bottom_of(resource))
    }

    /// How far below the floor it is: 0 at the floor, 1 at the bottom, and negative while it has room.
    pub fn depth_of(&self, resource: Resource) -> f64 {
        let missing = resource.of(self.floor.wanted) as f64 - self.free(resource) as f64;
        match self.floor.room(resource) {
            0 => f64::NEG_INFINITY,
            room => missing / room as f64,
        }
    }

    pub fn scarcest(&self) -> Resource {
        if self.depth_of(Resource::Inodes) > self.depth_of(Resource::Bytes) {
            Resource::Inodes
        } else {
            Resource::Bytes
        }
    }

    pub fn depth(&self) -> f64 {
        self.depth_of(self.scarcest())
    }

    pub fn is_below_floor(&self) -> bool {
        self.depth() > 0.0
    }

    /// Whether it is a little above the floor.
    pub fn has_recovered(&self) -> bool {
        self.depth() < -0.1
    }

    /// The seconds until it reaches the bottom. `None` if it is not filling.
    pub fn seconds_left(&self) -> Option<f64> {
        self.seconds_until(|resource| self.floor.bottom_of(resource))
    }

    /// The seconds until it crosses the floor. `None` if it is not filling.
    pub fn seconds_to_floor(&self) -> Option<f64> {
        self.seconds_until(|resource| resource.of(self.floor.wanted))
    }

    fn seconds_until(&self, level: impl Fn(Resource) -> u64) -> Option<f64> {
        let of_resource = |resource: Resource| {
            let rate = self.rates[resource as usize];
            let left = self.free(resource).saturating_sub(level(resource));
            (rate > 0.0 && self.floor.room(resource) > 0).then(|| left as f64 / rate)
        };
        let both = Resource::BOTH.into_iter().filter_map(of_resource);
        both.min_by(f64::total_cmp)
    }
}
