//! One line of the journal, as it is written.

use crate::model::{PathText, Pod, Reason};
use crate::named::named_enum;
use crate::output::rows::whose::AppIdentity;
use crate::spark::kinds::Kind;

named_enum! {
    /// What is done to a directory.
    Operation {
        Delete = "delete",
        Trim = "trim",
    }
}

named_enum! {
    /// How an action ended.
    Outcome {
        Planned = "planned",
        Done = "done",
        Skipped = "skipped",
        Failed = "failed",
    }
}

/// One line of the journal.
#[derive(serde::Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct JournalLine<'a> {
    /// Always 1.
    pub schema_version: u32,
    pub time: String,
    pub host: String,
    #[serde(flatten)]
    pub path: PathText,
    pub kind: Kind,
    pub action: Operation,
    pub result: Outcome,
    pub uid: u32,
    pub owner: String,
    /// Its own application, or else the only one among the nested directories.
    #[serde(flatten)]
    pub whose: AppIdentity<'a>,
    pub pod: Option<&'a Pod>,
    /// Bytes freed.
    pub bytes: u64,
    pub files: u64,
    pub proof: &'a [Reason],
    /// The scratch directories and leftovers in it that went, at any depth.
    pub nested: Vec<NestedDirectory<'a>>,
    /// Why it was skipped or failed.
    pub message: Option<&'a str>,
}

#[derive(serde::Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct NestedDirectory<'a> {
    #[serde(flatten)]
    pub path: PathText,
    pub kind: Kind,
    #[serde(flatten)]
    pub whose: AppIdentity<'a>,
    /// Its bytes when it was judged, without the directories that are nested in it in turn.
    pub own_bytes: u64,
    pub own_files: u64,
    pub proof: &'a [Reason],
}
