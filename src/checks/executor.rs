//! The block directories of one executor.

use super::blocks::BlockDir;
use super::shape::Shape;

/// The directories of one executor that are in view.
pub struct ExecutorDirs<'a> {
    pub dirs: Vec<&'a BlockDir<'a>>,
    /// The shapes that fit best, likeliest first.
    pub shapes: Vec<Shape>,
}
