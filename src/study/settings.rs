//! What the operator's flags and config come to.

use super::protection::Protection;
use crate::evidence::Sources;
use crate::inventory::Exclude;
use crate::model::Policy;
use std::path::PathBuf;
use std::sync::Arc;

/// The settings of a run. A [`super::Round`] shares them and never changes them.
#[derive(Clone)]
pub struct Settings {
    /// The roots in the config, for a command that is given no path.
    pub roots: Vec<PathBuf>,
    pub sources: Sources,
    pub policy: Policy,
    pub exclude: Exclude,
    pub protection: Arc<Protection>,
}
