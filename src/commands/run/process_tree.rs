//! Tells the job's processes from all others. As their subreaper we stay the ancestor of each, even of a
//! daemon.

use crate::host::ProcessSummary;
use crate::model::ProcessId;
use std::collections::{HashMap, HashSet};

#[derive(Clone)]
pub struct ProcessTree {
    /// Our children from before the job, such as the `tee` of a shell's `2> >(tee log)`.
    inherited: HashSet<ProcessId>,
}

/// The live processes at one moment, split into the job's and all others.
pub struct ProcessSplit {
    pub members: Vec<ProcessSummary>,
    pub outsiders: HashSet<ProcessId>,
}

impl ProcessTree {
    pub fn before_the_job() -> Self {
        let none_yet = Self {
            inherited: HashSet::new(),
        };
        let descendants = none_yet.split().members;
        Self {
            inherited: descendants.iter().map(|it| it.id).collect(),
        }
    }

    pub fn has_inherited_any(&self) -> bool {
        !self.inherited.is_empty()
    }

    /// Our own children that are the job's. While any of the job lives, one of these exists, and it stays
    /// listed until we collect it.
    pub fn children(&self) -> Vec<ProcessSummary> {
        let mut all = ProcessSummary::all();
        all.retain(|it| it.parent == std::process::id() && !self.inherited.contains(&it.id));
        all
    }

    pub fn split(&self) -> ProcessSplit {
        let (all, us) = (ProcessSummary::all(), std::process::id());
        let (inherited, rest): (Vec<_>, Vec<_>) =
            (all.into_iter()).partition(|it| self.inherited.contains(&it.id));
        let parents = HashMap::from_iter(rest.iter().map(|it| (it.id.pid, it.parent)));
        let (members, others): (Vec<_>, Vec<_>) =
            (rest.into_iter()).partition(|it| ancestors(it, &parents).any(|pid| pid == us));
        ProcessSplit {
            members,
            outsiders: others.iter().chain(&inherited).map(|it| it.id).collect(),
        }
    }
}

/// The pids of a process's ancestors, nearest first. Their number is bounded, since a pid that was used again
/// during the listing could close a circle.
fn ancestors(process: &ProcessSummary, parents: &HashMap<u32, u32>) -> impl Iterator<Item = u32> {
    std::iter::successors(Some(process.parent), |pid| parents.get(pid).copied()).take(parents.len())
}
