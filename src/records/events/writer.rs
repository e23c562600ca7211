//! Appends events to their file, which is kept to a size.

use super::event::{EventKind, WatchEvent};
use crate::fs::output::{Appender, RECORDS_MODE, rotate};
use crate::fs::{cause, lock};
use crate::model::to_json;
use crate::output::console::warn;
use std::collections::VecDeque;
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Mutex, mpsc};
use std::time::Duration;

/// A file that would grow past this is renamed to `FILE.1`, which replaces the one before.
const LARGEST_FILE: u64 = 32 << 20;

/// The most lines that may be queued while the disk is slow.
pub const MOST_WAITING_LINES: usize = 1024;

const BETWEEN_TRIES: Duration = Duration::from_millis(500);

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

/// Like [`write_all`], for the few lines that must not be lost. They are written when disks are full, so each waits
/// until there is room.
pub fn write_without_loss(path: &Path, queue: &mpsc::Receiver<Vec<u8>>) -> io::Result<()> {
    let mut waiting = VecDeque::new();
    loop {
        let pause = if waiting.is_empty() {
            Duration::MAX
        } else {
            BETWEEN_TRIES
        };
        let received = queue.recv_timeout(pause);
        let has_ended = received == Err(mpsc::RecvTimeoutError::Disconnected);
        waiting.extend(received.ok().filter(|_| waiting.len() < MOST_WAITING_LINES));
        while waiting
            .front()
            .is_some_and(|line| append(path, line).is_ok())
        {
            waiting.pop_front();
        }
        if has_ended {
            return Ok(());
        }
    }
}

fn append(path: &Path, lines: &[u8]) -> io::Result<()> {
    // Two threads that both rotated the file would lose all that was in it.
    static WRITING: Mutex<()> = Mutex::new(());
    let _writing = lock(&WRITING);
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
