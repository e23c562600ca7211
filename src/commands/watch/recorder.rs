//! Writes `--events` and the warnings. Job users decide how many there are, so each user has an
//! allowance and the file has a size.

use crate::fs::{HelperTask, Supervisor};
use crate::model::json_line;
use crate::monitor::pace::Allowance;
use crate::output::console::warn;
use crate::output::words::counted;
use crate::records::events::event::WatchEvent;
use crate::records::events::writer::{MOST_WAITING_LINES, dropped_line, write_all};
use std::collections::HashMap;
use std::io;
use std::path::Path;
use std::sync::mpsc;
use std::time::Instant;

/// What one user may write at once, and from then on in each second.
const BURST_BYTES: f64 = (2 << 20) as f64;
const BYTES_A_SECOND: f64 = (4 << 10) as f64;
/// A warning counts as this many bytes, so that a user gets 64 at once and then one in 8 seconds.
const WARNING_BYTES: usize = 32 << 10;
/// The most allowances that are kept apart, since a user with subordinate ids has thousands of uids. Any more
/// share one.
const MOST_ALLOWANCES: usize = 64;

/// Which allowance something is charged to, by kind and uid. Losses have their own, so that a user's flood of
/// directories cannot hide a loss from that same user's job.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum AllowanceKey {
    Lines(Option<u32>),
    Losses(Option<u32>),
    Warnings(Option<u32>),
    WarningsOfLoss(Option<u32>),
    Shared,
}

struct Account {
    bytes: Allowance,
    counted_at: Instant,
    /// The lines that were refused since the last `dropped` line.
    dropped: u64,
}

/// The queue of lines for the events file, and the thread that writes them.
type EventsWriter = (mpsc::SyncSender<Vec<u8>>, HelperTask<io::Result<()>>);

pub struct Recorder {
    file: Option<EventsWriter>,
    /// Each event is told on standard error too.
    pub is_verbose: bool,
    allowances: HashMap<AllowanceKey, Account>,
    /// The warnings that were refused since that was last said.
    dropped_warnings: u64,
}

impl Account {
    fn refill(&mut self) {
        self.bytes.earn(self.counted_at.elapsed());
        self.counted_at = Instant::now();
    }

    fn spend(&mut self, bytes: usize) -> bool {
        self.refill();
        self.bytes.spend(bytes as f64)
    }
}

impl Recorder {
    pub fn new(file: Option<&Path>) -> io::Result<Self> {
        let start = |path: &Path| {
            let (lines, queue) = mpsc::sync_channel(MOST_WAITING_LINES);
            let path = std::path::absolute(path)?;
            let writer = HelperTask::start(move || {
                write_all(&path, &queue);
                Ok(())
            });
            io::Result::Ok((lines, writer?))
        };
        Ok(Self {
            file: file.map(start).transpose()?,
            is_verbose: false,
            allowances: HashMap::new(),
            dropped_warnings: 0,
        })
    }

    fn allowance(&mut self, mut key: AllowanceKey) -> &mut Account {
        if self.allowances.len() >= MOST_ALLOWANCES && !self.allowances.contains_key(&key) {
            key = AllowanceKey::Shared;
        }
        self.allowances.entry(key).or_insert_with(|| Account {
            bytes: Allowance::new(BURST_BYTES, BYTES_A_SECOND),
            counted_at: Instant::now(),
            dropped: 0,
        })
    }

    /// Warns, within the allowance of `uid`, who is the user who can cause it again and again.
    pub fn warn(&mut self, uid: Option<u32>, message: String) {
        self.warn_from(AllowanceKey::Warnings(uid), message);
    }

    fn warn_from(&mut self, key: AllowanceKey, message: String) {
        if self.allowance(key).spend(WARNING_BYTES) {
            warn(message);
        } else {
            self.dropped_warnings += 1;
        }
    }

    /// Writes an event within its user's allowance, and warns if it is a live JVM's loss.
    pub fn record(&mut self, event: &WatchEvent) {
        let removal = event.removal.as_ref();
        let uid = event.uid.or_else(|| removal?.remover.as_ref()?.uid);
        let is_a_loss = removal.is_some_and(|removal| removal.live);
        let key = if is_a_loss {
            AllowanceKey::Losses(uid)
        } else {
            AllowanceKey::Lines(uid)
        };
        let line = json_line(event);
        let is_allowed = self.allowance(key).spend(line.len());
        if self.file.is_some() && !(is_allowed && self.send(line)) {
            self.allowance(key).dropped += 1;
        }
        let Some(dir) = event.dir() else { return };
        let sentence = || format!("{} {}", dir.display(), event.in_words());
        if is_a_loss {
            self.warn_from(AllowanceKey::WarningsOfLoss(uid), sentence());
        } else if self.is_verbose && is_allowed {
            warn(sentence());
        }
    }

    fn send(&self, line: Vec<u8>) -> bool {
        let file = self.file.as_ref();
        file.is_some_and(|(lines, _)| lines.try_send(line).is_ok())
    }

    /// Says what was left out, and forgets the users who have gone quiet.
    pub fn report_dropped(&mut self) {
        if self.dropped_warnings > 0 {
            let dropped_warnings =
                counted(std::mem::take(&mut self.dropped_warnings), "more warning");
            warn(format!("{dropped_warnings} came too fast to be shown"));
        }
        let mut allowances = std::mem::take(&mut self.allowances);
        for (key, allowance) in &mut allowances {
            let uid = match key {
                AllowanceKey::Lines(uid) | AllowanceKey::Losses(uid) => *uid,
                _ => None,
            };
            if allowance.dropped > 0 && self.send(dropped_line(uid, allowance.dropped)) {
                allowance.dropped = 0;
            }
            allowance.refill();
        }
        allowances.retain(|_, allowance| !allowance.bytes.is_full() || allowance.dropped > 0);
        self.allowances = allowances;
    }

    pub fn finish(mut self, supervisor: &Supervisor) {
        self.report_dropped();
        if let Some((lines, writer)) = self.file {
            drop(lines);
            supervisor.wait_for(writer).ok();
        }
    }
}
