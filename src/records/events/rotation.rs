//! Keeps the events to a size, without losing the few lines that are worth keeping for a month.
//!
//! A full file becomes `FILE.1`. The lasting lines of the `FILE.1` that this replaces go to `FILE.history`.

use super::event::{EventKind, WatchEvent};
use super::reader::StoredEvent;
use crate::fs::output::{Appender, RECORDS_MODE, rotate};
use crate::fs::{Links, cause};
use crate::host::{FileReader, Host, Linux, is_gone};
use crate::model::json_line;
use crate::output::console::warn;
use crate::records::files::{history_of, with_ending};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::time::{Duration, Instant};

/// A file that would grow past its limit is renamed to its name and `.1`, which replaces the one before.
const LARGEST_FILE: u64 = 32 << 20;
/// So the two files of history always have the last 64 MiB, which is a month of 2 MB a day.
const LARGEST_HISTORY: u64 = 64 << 20;
/// The most bytes of losses and gaps that one file passes on. A job's user can cause any number of them.
const MOST_LOSSES: usize = 256 << 10;
const BETWEEN_TRIES: Duration = Duration::from_secs(60);
const BATCH: usize = 256 << 10;

/// Rotates the events file. Only one thread at a time may use it, or two rotations would lose all that was in it.
pub struct Rotation {
    /// When it last had no room for the history.
    last_failure: Option<Instant>,
}

impl Rotation {
    pub const fn new() -> Self {
        Self { last_failure: None }
    }

    /// Opens `path` for `length` more bytes, and rotates it first if they would not fit.
    pub fn open_with_room(&mut self, path: &Path, length: usize) -> io::Result<Appender> {
        open_within(path, length, LARGEST_FILE, || self.save_the_history(path))
    }

    /// Returns false if the disk is too full for that. The file then grows past its limit, into the room that is
    /// set aside for it.
    fn save_the_history(&mut self, path: &Path) -> bool {
        if self
            .last_failure
            .is_some_and(|at| at.elapsed() < BETWEEN_TRIES)
        {
            return false;
        }
        self.last_failure = None;
        match pass_on_history(&with_ending(path, ".1"), &history_of(path)) {
            Err(error) if error.kind() == io::ErrorKind::StorageFull => {
                self.last_failure = Some(Instant::now())
            }
            Err(error) if !is_gone(&error) => {
                let (path, why) = (path.display(), cause(error));
                warn(format!("{path}: the oldest history is lost: {why}"));
            }
            _ => {}
        }
        self.last_failure.is_none()
    }
}

fn open_within(
    path: &Path,
    length: usize,
    limit: u64,
    may_rotate: impl FnOnce() -> bool,
) -> io::Result<Appender> {
    let mut file = Appender::open(path, RECORDS_MODE)?;
    if file.length + length as u64 > limit && file.length > 0 && may_rotate() {
        rotate(path)?;
        file = Appender::open(path, RECORDS_MODE)?;
    }
    if file.ends_within_a_line {
        file.write_all(b"\n")?;
    }
    Ok(file)
}

fn pass_on_history(old: &Path, history: &Path) -> io::Result<()> {
    let append = |lines: &[u8]| match lines {
        [] => Ok(()),
        _ => open_within(history, lines.len(), LARGEST_HISTORY, || true)?.write_all(lines),
    };
    let (file, stat) = Linux.open(old, Links::Refuse)?;
    let (mut kept, mut loss_bytes, mut gap) = (Vec::new(), 0, None);
    for line in BufReader::new(FileReader::new(&*file).take(stat.size)).split(b'\n') {
        let line = line?;
        match StoredEvent::parse(&String::from_utf8_lossy(&line)) {
            Err(_) => continue,
            Ok(StoredEvent::Known(event)) if event.guard.is_none() => {
                if !is_a_loss_or_a_gap(&event) {
                    continue;
                }
                loss_bytes += line.len();
                if loss_bytes > MOST_LOSSES {
                    gap = Some(gap_up_to(*event, gap));
                    continue;
                }
            }
            Ok(_) => {}
        }
        kept.extend(line.into_iter().chain([b'\n']));
        if kept.len() > BATCH {
            append(&std::mem::take(&mut kept))?;
        }
    }
    kept.extend(gap.iter().flat_map(json_line));
    append(&kept)
}

fn is_a_loss_or_a_gap(event: &WatchEvent) -> bool {
    event.is_a_gap() || event.removal.as_ref().is_some_and(|removal| removal.live)
}

/// The `dropped` line that stands for `event` and for the lines of `earlier`.
fn gap_up_to(event: WatchEvent, earlier: Option<WatchEvent>) -> WatchEvent {
    WatchEvent {
        time: event.time,
        host: event.host,
        lines: Some(earlier.and_then(|gap| gap.lines).unwrap_or(0) + event.lines.unwrap_or(1)),
        ..WatchEvent::now(EventKind::Dropped)
    }
}
