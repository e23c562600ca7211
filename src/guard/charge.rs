//! The two things that make a job a culprit, and how each is told.

use super::culprit::Filler;
use super::disk::DiskState;
use super::measurement::Holder;
use crate::model::{short_duration, size_text};
use crate::monitor::division::Resource;
use crate::output::words::counted;

/// Why a job is a culprit.
#[derive(Clone)]
pub struct Charge {
    pub holder: Holder,
    pub reason: String,
    pub offence: Offence,
    /// Whether it has gone far enough for a harsh step.
    pub is_pressing: bool,
    /// Whether it has gone so far that a second cancellation is not worth the time.
    pub is_critical: bool,
    /// What runs out, and how much more of it the job may take after a cancellation.
    pub leeway: (Resource, u64),
}

/// What a culprit does. A query that is cancelled for it must be the one that does it.
#[derive(Clone, Copy, Debug)]
pub enum Offence {
    /// It fills a disk, at this many bytes a second.
    Writes(f64),
    UsesUpInodes,
    /// It holds this many bytes, which is over `--app-limit`.
    Holds(u64),
}

/// How deep below its floor a disk must be for a harsh step. A job that only just crosses it may be about to end.
const PRESSING_DEPTH: f64 = 0.1;
pub const CRITICAL_DEPTH: f64 = 0.5;

impl Charge {
    pub fn of_filling(filler: &Filler, disk: &DiskState, resource: Resource) -> Self {
        let [own, all] =
            [filler.gain, filler.all_gains].map(|gain| amount_in_words(resource, gain));
        let (span, depth) = (short_duration(filler.span), disk.depth_of(resource));
        Self {
            holder: filler.holder.clone(),
            reason: format!(
                "{}, and it added {own} of the {all} that came in the last {span}",
                shortage(disk)
            ),
            offence: match resource {
                Resource::Bytes => Offence::Writes(disk.rates[resource as usize]),
                Resource::Inodes => Offence::UsesUpInodes,
            },
            is_pressing: depth >= PRESSING_DEPTH,
            is_critical: depth >= CRITICAL_DEPTH,
            leeway: (
                resource,
                disk.floor.stride(resource).min(disk.left(resource) / 2),
            ),
        }
    }

    pub fn is_over_limit(&self) -> bool {
        matches!(self.offence, Offence::Holds(_))
    }

    pub fn of_size(holder: &Holder, limit: u64) -> Self {
        let held = holder.proven_bytes();
        let [held_text, limit_text] = [held, limit].map(size_text);
        Self {
            holder: holder.clone(),
            reason: format!("it held {held_text} on this node, over the limit of {limit_text}"),
            offence: Offence::Holds(held),
            is_pressing: true,
            is_critical: held / 2 > limit,
            leeway: (Resource::Bytes, limit / 5),
        }
    }
}

fn amount_in_words(resource: Resource, amount: u64) -> String {
    match resource {
        Resource::Bytes => size_text(amount),
        Resource::Inodes => counted(amount, "inode"),
    }
}

/// What a disk that is below its floor lacks.
pub fn shortage(disk: &DiskState) -> String {
    let resource = disk.scarcest();
    let [free, wanted] = [disk.free(resource), resource.of(disk.floor.wanted)]
        .map(|amount| amount_in_words(resource, amount));
    format!(
        "{} had {free} free, under its floor of {wanted}",
        disk.mount_point.display()
    )
}
