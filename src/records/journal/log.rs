//! Reads the journal, and the files that it was rotated into, for what sparkdirs removed.

use super::reader::{Record, Removal};
use crate::fs::cause;
use crate::host::{Host, is_gone};
use crate::model::{Problem, to_json};
use crate::records::lines::{each_line, with_rotations};
use aho_corasick::AhoCorasick;
use std::io;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub struct History {
    pub journal: Option<PathBuf>,
    /// The time of its oldest line.
    pub since: Option<String>,
    /// It has lines of the first release, which name only the outermost directory that went.
    pub has_old_lines: bool,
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
        // A line is searched before it is parsed, and so as JSON spells it.
        let spellings = words
            .into_iter()
            .flat_map(|word| [word.into(), as_in_json(word)]);
        let (Some(journal), Ok(words)) = (journal, AhoCorasick::new(spellings)) else {
            return Self::default();
        };
        let journal = std::path::absolute(journal).unwrap_or(journal.into());
        let files = with_rotations(&journal, host);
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

    /// What follows from having no record of something that is missing.
    pub fn silence(&self) -> String {
        let Some(journal) = self.journal.as_ref().map(|path| path.display()) else {
            return "with --journal, this says whether sparkdirs removed it".into();
        };
        if let Some(Problem { path, message }) = self.problems.first() {
            return format!(
                "whether sparkdirs removed it is not known ({}: {message})",
                path.display()
            );
        }
        match &self.since {
            Some(since) => format!(
                "not by sparkdirs, if every run wrote to {journal}, which begins at {since}"
            ),
            None => format!(
                "not by sparkdirs, if every run wrote to {journal}, which is empty or missing"
            ),
        }
    }

    fn add(&mut self, file: &Path, words: &AhoCorasick, host: &dyn Host) -> io::Result<()> {
        let (mut has_date, mut is_torn) = (false, false);
        let size = each_line(file, host, |line| {
            let is_of_interest = words.is_match(line);
            if is_of_interest || !has_date {
                match serde_json::from_str::<Record>(&encoding_rs::UTF_8.decode(line).0) {
                    Ok(record) if !record.time.is_empty() => {
                        has_date = true;
                        self.keep(record, words);
                    }
                    // A full disk can tear a line, and the next one starts afresh.
                    _ => is_torn |= is_of_interest,
                }
            }
        })?;
        if is_torn {
            Err(io::Error::other(
                "a line that names it is cut short or damaged",
            ))
        } else if !has_date && size > 0 {
            Err(io::Error::other("it has no line that sparkdirs wrote"))
        } else {
            Ok(())
        }
    }

    fn keep(&mut self, record: Record, words: &AhoCorasick) {
        if self.since.as_ref().is_none_or(|since| record.time < *since) {
            self.since = Some(record.time.clone());
        }
        self.has_old_lines |= record.nested.is_none();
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
}

fn as_in_json(word: &str) -> String {
    let mut quoted = Vec::new();
    to_json(&mut quoted, &word).ok();
    let quoted = String::from_utf8_lossy(&quoted);
    quoted[1..quoted.len() - 1].into()
}
