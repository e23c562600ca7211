//! What the operator's flags and config come to.

use super::protection::Protection;
use crate::evidence::Sources;
use crate::inventory::Exclude;
use crate::model::Policy;
use std::path::PathBuf;
use std::sync::Arc;

/// A [`super::Round`] shares these and never changes them.
#[derive(Clone)]
pub struct Settings {
    /// The config's, for a command that is given no path.
    pub roots: Vec<PathBuf>,
    pub sources: Sources,
    pub policy: Policy,
    pub exclude: Exclude,
    pub protection: Arc<Protection>,
}
