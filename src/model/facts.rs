//! Everything that the sources saw, and everything that they could not see. None of it is a conclusion.

use super::{Gap, HostConfig, Launches, Neighbours, Pods, Processes, Records, Rosters};
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Facts {
    /// The error says why the processes were not read. Without them nothing is proved dead.
    pub processes: Result<Processes, String>,
    pub records: Records,
    // These five stay the same when the evidence is gathered again, so they are shared.
    pub host_config: Arc<HostConfig>,
    pub neighbours: Arc<Neighbours>,
    pub launches: Arc<Launches>,
    pub pods: Arc<Pods>,
    pub rosters: Arc<Rosters>,
    pub gaps: Vec<Gap>,
    pub given: Given,
}

/// Which kinds of source the operator has already named, so that no remedy asks for them again.
#[derive(Clone, Copy, Debug, Default)]
pub struct Given {
    pub logs: bool,
    pub databases: bool,
}

impl Default for Facts {
    /// Facts in which the processes count as unread, so that they free nothing.
    fn default() -> Self {
        Self {
            processes: Err("they were not read".into()),
            records: Records::default(),
            host_config: Arc::default(),
            neighbours: Arc::default(),
            launches: Arc::default(),
            pods: Arc::default(),
            rosters: Arc::default(),
            gaps: Vec::new(),
            given: Given::default(),
        }
    }
}
