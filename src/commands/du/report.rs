//! The JSON output of `du`.

use crate::model::PathText;
use crate::output::rows::whose::AppIdentity;
use serde::Serialize;

/// The output of `du`.
#[derive(Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Du<'a> {
    /// One for each line that GNU du would print. Empty with `--by`.
    pub entries: Vec<DuLine>,
    /// With `--by`, biggest first.
    pub groups: Vec<Group<'a>>,
    pub totals: DuSize,
}

/// Holds `inodes` with `--inodes`, and else `bytes`, which are apparent bytes with `--apparent-size`.
#[derive(Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct DuSize {
    pub bytes: Option<u64>,
    pub inodes: Option<u64>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct DuLine {
    #[serde(flatten)]
    pub path: PathText,
    #[serde(flatten)]
    pub size: DuSize,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Group<'a> {
    /// The kind of file or leftover, user, submitter, application, executor, `rdd_N` or `shuffle_N`. Null if it is not known.
    pub name: Option<String>,
    /// For an executor, RDD or shuffle, whose it is: an application id, or else a pid or a directory.
    pub of: Option<String>,
    pub bytes: u64,
    pub files: u64,
    /// Null unless the group lies within one application.
    #[serde(flatten)]
    pub whose: AppIdentity<'a>,
    /// The newest change of anything in it. Null if some of it could not be read.
    pub modified: Option<String>,
}
