//! Reads the journal, and the files that it was rotated into, for what sparkdirs removed.

use super::reader::{Removal, StoredLine};
use crate::host::Host;
use crate::model::Problem;
use crate::records::files::{self, LineSearch, as_in_json};
use aho_corasick::AhoCorasick;
use std::path::{Path, PathBuf};

/// What the journal says about some directories or applications.
#[derive(Default)]
pub struct JournalLog {
    pub journal: Option<PathBuf>,
    /// The time of its oldest line.
    pub since: Option<String>,
    /// Whether it has lines of the first release, which name only the outermost directory that went.
    pub has_old_lines: bool,
    /// Whether a line that a full disk has torn may be about what was looked for.
    pub has_a_torn_line: bool,
    /// Oldest first.
    pub removals: Vec<Removal>,
    pub problems: Vec<Problem>,
}

impl JournalLog {
    /// Reads the journal, and keeps the removals whose path, application id or name contains one of `words`.
    pub fn read<'a>(
        journal: Option<&Path>,
        words: impl IntoIterator<Item = &'a str>,
        host: &dyn Host,
    ) -> Self {
        // A line is searched before it is parsed, so look for each word as JSON spells it too.
        let spellings = words
            .into_iter()
            .flat_map(|word| [word.into(), as_in_json(word)]);
        let (Some(journal), Ok(words)) = (journal, AhoCorasick::new(spellings)) else {
            return Self::default();
        };
        let journal = std::path::absolute(journal).unwrap_or(journal.into());
        let mut search = JournalSearch {
            words,
            log: Self::default(),
        };
        let problems = files::search(&mut search, &journal, host);
        let mut log = Self {
            journal: Some(journal),
            problems,
            ..search.log
        };
        log.removals.sort_by(|a, b| a.time.cmp(&b.time));
        log
    }

    /// Says what can be concluded about something that is missing, when the journal has no record of it.
    pub fn conclusion_without_a_record(&self) -> String {
        let Some(journal) = self.journal.as_ref().map(|path| path.display()) else {
            return "with --journal, this says whether sparkdirs removed it".into();
        };
        if let Some(Problem { path, message }) = self.problems.first() {
            return format!(
                "whether sparkdirs removed it is not known ({}: {message})",
                path.display()
            );
        }
        if self.has_a_torn_line {
            return format!(
                "probably by sparkdirs: a line of {journal} names it, but was cut short, as on a full disk"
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

    fn keep(&mut self, line: StoredLine, words: &AhoCorasick) {
        if self.since.as_ref().is_none_or(|since| line.time < *since) {
            self.since = Some(line.time.clone());
        }
        self.has_old_lines |= line.nested.is_none();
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
            .extend(line.removals().into_iter().filter(is_wanted));
    }
}

struct JournalSearch {
    words: AhoCorasick,
    log: JournalLog,
}

impl LineSearch for JournalSearch {
    const FORMAT: &'static str = "journal";
    const WRITER: &'static str = "sparkdirs";

    fn is_of_interest(&self, line: &[u8]) -> bool {
        self.words.is_match(line)
    }

    fn take(&mut self, line: &str) -> bool {
        let line = StoredLine::parse(line)
            .ok()
            .filter(|line| !line.time.is_empty());
        line.map(|line| self.log.keep(line, &self.words)).is_some()
    }

    fn note_torn_line(&mut self) {
        self.log.has_a_torn_line = true;
    }
}
