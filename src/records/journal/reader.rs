//! Reads a journal's line of any release, and says what was removed.

use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// A journal's line of any release, or one of the directories nested in it. Later releases may add
/// kinds and codes, so those stay text.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct StoredLine {
    pub time: String,
    /// `None` in the lines of the first release.
    pub host: Option<String>,
    pub path: PathBuf,
    pub action: String,
    pub result: String,
    pub owner: String,
    pub app_id: Option<String>,
    pub app_name: Option<String>,
    pub submitter: Option<String>,
    pub bytes: u64,
    files: u64,
    own_bytes: u64,
    pub proof: Vec<ProofReason>,
    pub message: Option<String>,
    /// `None` in the lines of the first release.
    pub nested: Option<Vec<StoredLine>>,
}

/// One reason in the proof that a directory was dead.
#[derive(Clone, Debug, Deserialize, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ProofReason {
    pub code: String,
    pub message: String,
}

/// What the journal says that sparkdirs did to one directory.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Removal {
    pub time: String,
    pub path: PathBuf,
    pub extent: Extent,
    pub app_id: Option<String>,
    pub app_name: Option<String>,
    pub submitter: Option<String>,
    /// Bytes removed, without the nested directories that have records of their own.
    pub bytes: u64,
    pub proof: Vec<ProofReason>,
    /// Whether the nested directories that went with it have records of their own.
    #[serde(skip)]
    pub lists_nested: bool,
}

/// How much of a directory was removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Extent {
    Whole,
    /// The removal failed or was stopped.
    Part,
    Spills,
}

impl StoredLine {
    pub fn parse(text: &str) -> serde_json::Result<Self> {
        serde_json::from_str(text)
    }

    /// The removals that this line records: its own directory first, and then those nested in it. It is empty
    /// if the action removed nothing.
    pub fn removals(mut self) -> Vec<Removal> {
        let took_something = self.bytes > 0 || self.files > 0;
        let extent = match (self.action.as_str(), self.result.as_str()) {
            ("delete", "done") => Extent::Whole,
            ("delete", "failed") if took_something => Extent::Part,
            ("trim", _) if took_something => Extent::Spills,
            _ => return Vec::new(),
        };
        let (time, nested) = (self.time.clone(), self.nested.take());
        let lists_nested = nested.is_some();
        let nested = nested.unwrap_or_default();
        self.own_bytes = nested.iter().fold(self.bytes, |rest, inner| {
            rest.saturating_sub(inner.own_bytes)
        });
        let all = [(self, extent)]
            .into_iter()
            .chain(nested.into_iter().map(|inner| (inner, Extent::Whole)));
        let removal = |(record, extent): (StoredLine, Extent)| Removal {
            time: time.clone(),
            path: record.path,
            extent,
            app_id: record.app_id,
            app_name: record.app_name,
            submitter: record.submitter,
            bytes: record.own_bytes,
            proof: record.proof,
            lists_nested,
        };
        all.map(removal).collect()
    }
}
