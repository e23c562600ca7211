//! What the planner orders.

use super::attempts::Target;
use super::charge::Charge;
use super::disk::DiskState;
use super::measurement::Holder;
use super::settings::Step;

pub enum Order {
    /// With the culprit, if there is one.
    Warn(Option<Charge>),
    Take(Assignment),
}

/// One step to take.
#[derive(Clone)]
pub struct Assignment {
    pub step: Step,
    pub disk: DiskState,
    /// The job. `None` for [`Step::Reclaim`].
    pub holder: Option<Holder>,
    pub reason: String,
    /// For a harsh step.
    pub charge: Option<Charge>,
}

impl Assignment {
    pub fn target(&self) -> Target {
        self.holder
            .as_ref()
            .map_or(Target::Disk(self.disk.device), target_of)
    }
}

pub fn target_of(holder: &Holder) -> Target {
    Target::Job(holder.job.key.clone())
}
