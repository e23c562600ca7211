//! What people call an application. No verdict rests on any of it.

use std::sync::Arc;

/// The longest label that is stored. Job users choose these texts, and thousands of them are kept.
const MOST_CHARACTERS: usize = 200;

/// An application's name and submitter, as far as one source gives them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Label {
    pub name: Option<Arc<str>>,
    pub submitter: Option<Arc<str>>,
}

impl Label {
    pub fn new(name: Option<&str>, submitter: Option<&str>) -> Self {
        Self {
            name: name.and_then(label_text),
            submitter: submitter.and_then(label_text),
        }
    }

    /// Takes from `other` what is not known yet.
    pub fn fill_from(&mut self, other: &Self) {
        self.name = self.name.take().or_else(|| other.name.clone());
        self.submitter = self.submitter.take().or_else(|| other.submitter.clone());
    }
}

/// `text` cut to a length that is safe to keep, or `None` if it is blank.
pub fn label_text(text: &str) -> Option<Arc<str>> {
    let kept: String = text.trim().chars().take(MOST_CHARACTERS).collect();
    if kept.is_empty() {
        None
    } else {
        Some(kept.into())
    }
}

/// What a live JVM's arguments, variables and settings say about its job.
#[derive(Clone, Debug, Default)]
pub struct JobDetails {
    pub label: Label,
    /// A driver's script, notebook, jar or main class.
    pub command: Option<Arc<str>>,
    /// The pids of a driver's Python processes: the script that started it, and those that it started.
    pub helpers: Vec<u32>,
    /// The host and port of an executor's driver.
    pub driver_address: Option<(String, u16)>,
}
