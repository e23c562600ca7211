//! What a check is asked to look at and to assert.

use super::files::Files;
use super::rules::Rules;
use std::path::PathBuf;

pub struct Options {
    pub paths: Vec<PathBuf>,
    pub rules: Rules,
    pub files: Files,
}
