//! What `top` is asked to do.

use crate::reclaim::options::CleanOptions;
use std::path::PathBuf;
use std::time::Duration;

#[derive(Clone)]
pub struct Options {
    /// Its paths are the roots, and the rest is for the deletions that the user confirms.
    pub clean: CleanOptions,
    pub interval: Duration,
    pub once: bool,
    /// The events file that `explain` reads.
    pub events: Option<PathBuf>,
}

/// Rates are means over this long, or else over one interval.
pub const WINDOW: Duration = Duration::from_secs(10);
