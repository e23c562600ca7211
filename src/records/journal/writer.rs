//! Appends lines to the journal. On a full disk, they wait until a removal makes room.

use super::line::JournalLine;
use crate::fs::output::{Appender, RECORDS_MODE};
use crate::fs::{HelperTask, Supervisor, cause};
use crate::model::{Problem, json_line};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc;

/// An open journal. A thread of its own writes the lines, so that a journal that hangs stops no removal.
pub struct Journal {
    path: PathBuf,
    lines: mpsc::Sender<Vec<u8>>,
    writer: io::Result<HelperTask<io::Result<()>>>,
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
        let writer = HelperTask::start(move || {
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

    pub fn append(&self, line: &JournalLine) {
        self.lines.send(json_line(line)).ok();
    }

    /// Waits for the lines to be written. Returns a problem if they could not be.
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
