//! Reads the journal, and the files that it was rotated into, for what sparkdirs removed.

use crate::evidence::logs::scanner::unpacked;
use crate::fs::{Links, cause};
use crate::host::{FileReader, Host, is_gone};
use crate::model::Problem;
use crate::spark::log_file::is_rotation_of;
use aho_corasick::AhoCorasick;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

/// A line lists each directory that went, in a few hundred bytes.
const LONGEST_LINE: u64 = 64 << 20;

/// A journal's line of any release, or one of the directories nested in it. Later releases may add
/// kinds and codes, so those stay text.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct Record {
    time: String,
    path: PathBuf,
    action: String,
    result: String,
    app_id: Option<String>,
    app_name: Option<String>,
    submitter: Option<String>,
    bytes: u64,
    own_bytes: u64,
    proof: Vec<Ground>,
    /// `None` in the lines of the first release.
    nested: Option<Vec<Record>>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct Ground {
    pub code: String,
    pub message: String,
}

/// What the journal says that sparkdirs did to one directory.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Removal {
    pub time: String,
    pub path: PathBuf,
    pub extent: Extent,
    pub app_id: Option<String>,
    pub app_name: Option<String>,
    pub submitter: Option<String>,
    /// Without the nested directories that have records of their own.
    pub bytes: u64,
    pub proof: Vec<Ground>,
    /// Whether those that went with it have records of their own.
    #[serde(skip)]
    pub lists_nested: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Extent {
    Whole,
    /// The removal failed or was stopped.
    Part,
    Spills,
}

#[derive(Default)]
pub struct History {
    pub journal: Option<PathBuf>,
    /// The time of its oldest line.
    pub since: Option<String>,
    /// Oldest first.
    pub removals: Vec<Removal>,
    pub problems: Vec<Problem>,
}

impl History {
    /// Keeps the removals whose path or application holds one of `words`.
    pub fn read<'a>(
        journal: Option<&Path>,
        words: impl IntoIterator<Item = &'a str>,
        host: &dyn Host,
    ) -> Self {
        let (Some(journal), Ok(words)) = (journal, AhoCorasick::new(words)) else {
            return Self::default();
        };
        let journal = std::path::absolute(journal).unwrap_or(journal.into());
        let mut files = host
            .children(journal.parent().unwrap_or(&journal), |_, _| true)
            .unwrap_or_default();
        files.retain(|file| is_rotation_of(file, &journal));
        files.push(journal.clone());
        let mut history = Self {
            journal: Some(journal),
            ..Self::default()
        };
        for file in files {
            if let Some(error) = history
                .add(&file, &words, host)
                .err()
                .filter(|error| !is_gone(error))
            {
                history.problems.push(Problem::new(
                    file,
                    format!("cannot read the journal: {}", cause(error)),
                ));
            }
        }
        history.removals.sort_by(|a, b| a.time.cmp(&b.time));
        history
    }

    /// Whether there is a journal, and all of it was read.
    pub fn covers_the_past(&self) -> bool {
        self.since.is_some() && self.problems.is_empty()
    }

    /// What it means that the journal has no record of something that is gone.
    pub fn silence(&self) -> String {
        let Some(journal) = self.journal.as_ref().map(|path| path.display()) else {
            return "it is gone, or was never on this host; with --journal, this says whether sparkdirs removed it".into();
        };
        match &self.since {
            _ if !self.problems.is_empty() => {
                format!("it is gone, and not all of {journal} could be read")
            }
            Some(since) => format!(
                "it is gone, but not by sparkdirs: {journal}, which begins at {since}, has no record of it"
            ),
            None => format!(
                "it is gone, but not by sparkdirs, unless by a run without a journal: {journal} is empty or missing"
            ),
        }
    }

    fn add(&mut self, file: &Path, words: &AhoCorasick, host: &dyn Host) -> io::Result<()> {
        let (file, stat) = host.open(file, Links::Follow)?;
        let mut text = unpacked(BufReader::with_capacity(
            256 << 10,
            FileReader::new(&*file).take(stat.size),
        ))?;
        let (mut line, mut has_date) = (Vec::new(), false);
        while text
            .by_ref()
            .take(LONGEST_LINE)
            .read_until(b'\n', &mut line)?
            > 0
        {
            if line.len() as u64 == LONGEST_LINE {
                return Err(io::Error::other(
                    "a line is longer than the limit of 64 MiB",
                ));
            }
            // A full disk can tear a line, and the next one starts afresh.
            if (!has_date || words.is_match(&line))
                && let Ok(record) =
                    serde_json::from_str::<Record>(&encoding_rs::UTF_8.decode(&line).0)
                && !record.time.is_empty()
            {
                has_date = true;
                self.since = self
                    .since
                    .take()
                    .into_iter()
                    .chain([record.time.clone()])
                    .min();
                let is_wanted = |removal: &Removal| {
                    let labels = [
                        removal.path.to_str(),
                        removal.app_id.as_deref(),
                        removal.app_name.as_deref(),
                    ];
                    labels
                        .into_iter()
                        .flatten()
                        .any(|label| words.is_match(label))
                };
                self.removals
                    .extend(record.removals().into_iter().filter(is_wanted));
            }
            line.clear();
        }
        if !has_date && stat.size > 0 {
            return Err(io::Error::other("it has no line that sparkdirs wrote"));
        }
        Ok(())
    }
}

impl Record {
    fn removals(mut self) -> Vec<Removal> {
        let extent = match (self.action.as_str(), self.result.as_str()) {
            ("delete", "done") => Extent::Whole,
            ("delete", "failed") if self.bytes > 0 => Extent::Part,
            ("trim", _) if self.bytes > 0 => Extent::Spills,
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
        let removal = |(record, extent): (Record, Extent)| Removal {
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
