//! Appends events to their file, which is kept to a size.

use super::event::{EventKind, WatchEvent};
use super::rotation::Rotation;
use crate::fs::output::Appender;
use crate::fs::{HelperTask, cause, lock};
use crate::model::json_line;
use crate::output::console::warn;
use serde::Serialize;
use std::collections::VecDeque;
use std::io::{self, Write};
use std::path::Path;
use std::sync::{Mutex, mpsc};
use std::time::Duration;

/// The room that is set aside past the end of the file, so that a disk which fills still takes the lines about it.
const RESERVE: u64 = 256 << 10;
/// The most that waits in memory for room. It is several days of history.
const MOST_WAITING_BYTES: usize = 8 << 20;

/// The most lines that may be queued while the disk is slow.
pub const MOST_WAITING_LINES: usize = 1024;

const BETWEEN_TRIES: Duration = Duration::from_millis(500);

/// The line of a `dropped` event, which says that `lines` events were not written.
pub fn dropped_line(uid: Option<u32>, lines: u64) -> Vec<u8> {
    json_line(&WatchEvent {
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
            Ok(_) => unwritten = 0,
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

/// Writes the few lines that must not be lost. They come when disks are full, so each waits until there is room.
/// Without a file, it writes nothing.
#[derive(Clone)]
pub struct LastingLines(Option<mpsc::Sender<Vec<u8>>>);

/// The thread of a [`LastingLines`]. It ends once every clone of that is dropped.
pub type LastingWriter = HelperTask<io::Result<()>>;

impl LastingLines {
    pub fn start(events: Option<&Path>) -> io::Result<(Self, Option<LastingWriter>)> {
        let Some(path) = events.map(std::path::absolute).transpose()? else {
            return Ok((Self(None), None));
        };
        let (lines, queue) = mpsc::channel();
        let writer = HelperTask::start(move || write_without_loss(&path, &queue))?;
        Ok((Self(Some(lines)), Some(writer)))
    }

    pub fn write(&self, event: &impl Serialize) {
        if let Some(lines) = &self.0 {
            lines.send(json_line(event)).ok();
        }
    }

    pub fn write_each(&self, events: impl IntoIterator<Item = impl Serialize>) {
        events.into_iter().for_each(|event| self.write(&event));
    }
}

/// The error is that of the last try, if lines were still waiting at the end.
fn write_without_loss(path: &Path, queue: &mpsc::Receiver<Vec<u8>>) -> io::Result<()> {
    let (mut waiting, mut waiting_bytes, mut dropped) = (VecDeque::new(), 0, 0);
    loop {
        let pause = if waiting.is_empty() {
            Duration::MAX
        } else {
            BETWEEN_TRIES
        };
        let received = queue.recv_timeout(pause);
        let has_ended = received == Err(mpsc::RecvTimeoutError::Disconnected);
        match received {
            Ok(_) if waiting_bytes > MOST_WAITING_BYTES => dropped += 1,
            Ok(line) => {
                waiting_bytes += line.len();
                waiting.push_back(line);
            }
            Err(_) => {}
        }
        let mut written = Ok(());
        while let Some(line) = waiting.front().filter(|_| written.is_ok()) {
            written = append(path, line).map(|file| file.reserve(RESERVE));
            if written.is_ok() {
                waiting_bytes -= line.len();
                waiting.pop_front();
            }
        }
        if dropped > 0 && written.is_ok() && append(path, &dropped_line(None, dropped)).is_ok() {
            dropped = 0;
        }
        if has_ended {
            return written;
        }
    }
}

fn append(path: &Path, lines: &[u8]) -> io::Result<Appender> {
    static ROTATION: Mutex<Rotation> = Mutex::new(Rotation::new());
    let mut rotation = lock(&ROTATION);
    let mut file = rotation.open_with_room(path, lines.len())?;
    file.write_all(lines)?;
    Ok(file)
}
