//! What a check is asked to look at and to assert.

use super::files::ReportFiles;
use super::rules::Rules;
use std::path::PathBuf;

pub struct CheckOptions {
    pub paths: Vec<PathBuf>,
    pub rules: Rules,
    pub files: ReportFiles,
}
