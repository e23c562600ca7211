//! Appends events to their file, which is kept to a size.

use super::event::{EventKind, WatchEvent};
use crate::fs::cause;
use crate::fs::output::{Appender, RECORDS_MODE, rotate};
use crate::model::to_json;
use crate::output::console::warn;
use std::io::{self, Write};
use std::path::Path;
use std::sync::mpsc;

/// A file that would grow past this is renamed to `FILE.1`, which replaces the one before.
const LARGEST_FILE: u64 = 32 << 20;

/// The most lines that may be queued while the disk is slow.
pub const MOST_WAITING_LINES: usize = 1024;

pub fn line_of(event: &WatchEvent) -> Vec<u8> {
    let mut line = Vec::new();
    // Writing plain data to memory cannot fail.
    to_json(&mut line, event).ok();
    line.push(b'\n');
    line
}

/// The line of a `dropped` event, which says that `lines` events were not written.
pub fn dropped_line(uid: Option<u32>, lines: u64) -> Vec<u8> {
    line_of(&WatchEvent {
        uid,
        lines: Some(lines),
        ..WatchEvent::now(EventKind::Dropped)
    })
}

/// Appends the lines from `queue` until it is closed. The file is opened for each batch, so anyone may
/// rename, empty or remove it at any time.
pub fn write_all(path: &Path, queue: &mpsc::Receiver<Vec<u8>>) {
    let mut unwritten = 0;
    for first in queue {
        let mut batch = vec![first];
        batch.extend(queue.try_iter().take(MOST_WAITING_LINES));
        let dropped = (unwritten > 0).then(|| dropped_line(None, unwritten));
        match append(
            path,
            &[dropped.unwrap_or_default(), batch.concat()].concat(),
        ) {
            Ok(()) => unwritten = 0,
            Err(error) => {
                if unwritten == 0 {
                    let (path, why) = (path.display(), cause(error));
                    warn(format!("{path}: cannot write the events: {why}"));
                }
                unwritten += batch.len() as u64;
            }
        }
    }
}

fn append(path: &Path, lines: &[u8]) -> io::Result<()> {
    let mut file = Appender::open(path, RECORDS_MODE)?;
    if file.length + lines.len() as u64 > LARGEST_FILE && file.length > 0 {
        rotate(path)?;
        file = Appender::open(path, RECORDS_MODE)?;
    }
    if file.ends_within_a_line {
        file.write_all(b"\n")?;
    }
    file.write_all(lines)
}
