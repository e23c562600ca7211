//! The directories that Spark's errors are about, each once however often it is named.

use crate::evidence::logs::scanner::Line;
use crate::spark::log_line::{Message, last_name};
use serde::Serialize;
use std::collections::HashMap;

/// The most directories whose errors are summed up. Errors about further ones are still shown as events.
const MOST_DIRECTORIES: usize = 1000;
/// Past this many, the older deletions are forgotten.
const MOST_DELETIONS: usize = 10_000;

/// The errors about one directory.
#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SparkError {
    /// As logged: the scratch directory, or the local directory in which Spark could make none.
    pub directory: String,
    /// How many lines report an error about it. The fields below describe the first.
    pub count: u64,
    pub path: String,
    pub log: String,
    pub line: u64,
    /// The line's time, as the log has it.
    pub time: Option<String>,
}

/// The errors and the deletions that Spark's logs report, by directory.
#[derive(Default)]
pub struct SparkErrors {
    /// In the order in which they were met.
    pub all: Vec<SparkError>,
    positions: HashMap<String, usize>,
    /// By name, the log and the line in which Spark says that it deleted a directory.
    deletions: HashMap<String, (String, u64)>,
}

impl SparkErrors {
    /// Takes in one log line, if it reports an error or a deletion.
    pub fn note(&mut self, log: &str, line: &Line) {
        match &line.message {
            Message::Failed(failure) => match self.positions.get(&failure.directory) {
                Some(position) => self.all[*position].count += 1,
                None if self.all.len() == MOST_DIRECTORIES => {}
                None => {
                    self.positions
                        .insert(failure.directory.clone(), self.all.len());
                    self.all.push(SparkError {
                        directory: failure.directory.clone(),
                        count: 1,
                        path: failure.path.clone(),
                        log: log.into(),
                        line: line.number,
                        time: line.time.clone(),
                    });
                }
            },
            Message::Deleted(path) => {
                if self.deletions.len() == MOST_DELETIONS {
                    self.deletions.clear();
                }
                self.deletions
                    .insert(last_name(path).into(), (log.into(), line.number));
            }
            _ => {}
        }
    }

    /// The log and the line in which Spark says that it deleted the directory of this name.
    pub fn deletion_of(&self, name: &str) -> Option<&(String, u64)> {
        self.deletions.get(name)
    }
}
