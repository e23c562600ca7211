//! `--journal`: one JSON line for each action. On a full disk, lines wait until a removal makes room.

use super::action::{Action, Operation, Outcome};
use crate::fs::output::{Appender, RECORDS_MODE};
use crate::fs::{Errand, Supervisor, cause, host_name, now, user_name};
use crate::inventory::Inventory;
use crate::model::{PathText, Pod, Problem, Reason, to_json};
use crate::output::rows::whose::Whose;
use crate::spark::kinds::Kind;
use crate::study::owners::Owners;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc;

/// One line of the journal.
#[derive(serde::Serialize, schemars::JsonSchema)]
pub struct Line<'a> {
    /// Always 1.
    schema_version: u32,
    time: String,
    host: String,
    #[serde(flatten)]
    path: PathText,
    kind: Kind,
    action: Operation,
    result: Outcome,
    uid: u32,
    owner: String,
    /// Its own application, or else the only one among the nested directories.
    #[serde(flatten)]
    whose: Whose<'a>,
    pod: Option<&'a Pod>,
    /// Bytes freed.
    bytes: u64,
    files: u64,
    proof: &'a [Reason],
    /// The scratch directories and leftovers in it that went, at any depth.
    nested: Vec<Nested<'a>>,
    /// Why it was skipped or failed.
    message: Option<&'a str>,
}

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Nested<'a> {
    #[serde(flatten)]
    path: PathText,
    kind: Kind,
    #[serde(flatten)]
    whose: Whose<'a>,
    /// As it was judged, without the directories that are nested in it in turn.
    own_bytes: u64,
    own_files: u64,
    proof: &'a [Reason],
}

/// A thread of its own writes the lines, so that a journal that hangs stops no removal.
pub struct Journal {
    path: PathBuf,
    lines: mpsc::Sender<Vec<u8>>,
    writer: io::Result<Errand<()>>,
}

struct Writer {
    file: Option<Appender>,
    unwritten: Vec<u8>,
}

impl Journal {
    pub fn new(path: PathBuf) -> Self {
        let path = std::path::absolute(&path).unwrap_or(path);
        let (lines, queue) = mpsc::channel::<Vec<u8>>();
        let own_path = path.clone();
        let writer = Errand::start(move || {
            let mut writer = Writer {
                file: None,
                unwritten: Vec::new(),
            };
            for line in queue {
                writer.unwritten.extend(line);
                // What cannot be written now is tried again, and the last try is the one reported.
                writer.flush(&own_path).ok();
            }
            writer.flush(&own_path)
        });
        Self {
            path,
            lines,
            writer,
        }
    }

    pub fn record(&self, action: &Action, inventory: &Inventory, owners: &Owners) {
        let entry = &inventory.entries[action.entry];
        let nested = action.nested.iter().map(|(index, proof)| {
            let entry = &inventory.entries[*index];
            Nested {
                path: entry.path.as_path().into(),
                kind: entry.kind,
                whose: owners.of(*index).into(),
                own_bytes: entry.own().bytes,
                own_files: entry.own().files,
                proof,
            }
        });
        let line = Line {
            schema_version: 1,
            time: now().rfc3339(),
            host: host_name(),
            path: entry.path.as_path().into(),
            kind: entry.kind,
            action: action.operation,
            result: action.outcome,
            uid: entry.uid,
            owner: user_name(entry.uid),
            whose: owners.of_tree(inventory.subtree(action.entry)).into(),
            pod: owners.pod_of(action.entry),
            bytes: action.freed.bytes,
            files: action.freed.files,
            proof: &action.reasons,
            nested: nested.collect(),
            message: action.message.as_deref(),
        };
        let mut text = Vec::new();
        if to_json(&mut text, &line).is_ok() {
            text.push(b'\n');
            self.lines.send(text).ok();
        }
    }

    pub fn finish(self, supervisor: &Supervisor) -> Option<Problem> {
        drop(self.lines);
        let error = self
            .writer
            .and_then(|writer| supervisor.wait_for(writer))
            .err()?;
        Some(Problem::new(
            self.path,
            format!("cannot write the journal: {}", cause(error)),
        ))
    }
}

impl Writer {
    fn flush(&mut self, path: &Path) -> io::Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            None => {
                let file = Appender::open(path, RECORDS_MODE)?;
                if file.ends_within_a_line {
                    self.unwritten.insert(0, b'\n');
                }
                self.file.insert(file)
            }
        };
        while !self.unwritten.is_empty() {
            let written = file.write(&self.unwritten)?;
            if written == 0 {
                return Err(io::ErrorKind::WriteZero.into());
            }
            self.unwritten.drain(..written);
        }
        Ok(())
    }
}
