//! What the operator's flags and config come to.

use super::protection::Protection;
use crate::evidence::Sources;
use crate::fs::Supervisor;
use crate::inventory::Exclude;
use crate::model::Policy;
use std::path::PathBuf;
use std::sync::Arc;

/// What the operator's flags and config come to.
#[derive(Clone)]
pub struct Settings {
    /// The config's, for a command that is given no path.
    pub roots: Vec<PathBuf>,
    /// Roots that were discovered earlier, and that nothing may name any longer.
    pub once_discovered: Vec<PathBuf>,
    pub sources: Sources,
    pub policy: Policy,
    pub exclude: Exclude,
    pub protection: Arc<Protection>,
    pub supervisor: Supervisor,
}
