//! Reads what a report needs of a scan of any release.
//!
//! Later releases may add verdicts and codes, so those stay text.

use serde::Deserialize;
use serde::de::IgnoredAny;
use std::borrow::Cow;

/// A scan, with the few fields that show an object to be a journal line or an event instead. Most of the
/// input is scans, so this lets one pass both read a scan and tell the formats apart.
#[derive(Deserialize)]
pub struct StoredScan<'a> {
    pub schema_version: Option<u32>,
    pub host: Option<String>,
    pub time: Option<String>,
    #[serde(borrow, default)]
    pub directories: Vec<StoredRow<'a>>,
    #[serde(borrow, default)]
    pub leftovers: Vec<StoredRow<'a>>,
    #[serde(default)]
    pub roots: Vec<StoredRoot>,
    #[serde(default)]
    pub filesystems: Vec<StoredFilesystem>,
    /// `None` in the first release.
    pub next_steps: Option<Vec<StoredStep>>,
    #[serde(default)]
    pub errors: Vec<IgnoredAny>,
    pub action: Option<IgnoredAny>,
    #[serde(borrow)]
    pub event: Option<Text<'a>>,
    pub totals: Option<StoredTotals>,
}

#[derive(Deserialize)]
pub struct StoredTotals {
    /// Only a scan has this.
    pub served_by_app: Option<IgnoredAny>,
}

/// Text that is copied only if it has an escape.
#[derive(Deserialize)]
pub struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

#[derive(Deserialize)]
pub struct StoredRow<'a> {
    #[serde(borrow)]
    pub path: Text<'a>,
    pub verdict: Text<'a>,
    pub layout: Text<'a>,
    pub reasons: Vec<StoredReason<'a>>,
    pub own_bytes: u64,
    pub user: Text<'a>,
    pub app_id: Option<Text<'a>>,
    pub app_name: Option<Text<'a>>,
    pub submitter: Option<Text<'a>>,
}

#[derive(Deserialize)]
pub struct StoredReason<'a> {
    #[serde(borrow)]
    pub code: Text<'a>,
}

#[derive(Deserialize)]
pub struct StoredRoot {
    pub path: String,
}

#[derive(Deserialize)]
pub struct StoredFilesystem {
    pub path: String,
    pub used_bytes: u64,
    pub free_bytes: u64,
    pub inodes: u64,
    pub free_inodes: u64,
    #[serde(default)]
    pub network: bool,
    pub orphan_bytes: Option<u64>,
    pub clean_command: Option<String>,
}

#[derive(Deserialize)]
pub struct StoredStep {
    pub flags: Vec<String>,
    pub bytes: u64,
    #[serde(default)]
    pub certain: bool,
}

/// The flags of the step that frees `recent` directories.
pub const ANY_AGE: &str = "--min-age 0";
