//! Reads as much of each log as the verdicts need, and no log twice while it stays the same.

use super::digest::{Digester, HEAD, LogReading, MOST_APPLICATIONS, WHOLE};
use super::files::{Found, LogFile};
use super::records::{Logged, collect};
use super::scanner::{scan_file, scan_large_file};
use super::shares::Shares;
use crate::fs::{Links, Pulse, Stat, cause};
use crate::host::{Host, OpenFile};
use crate::model::{Author, FileId, Uses};
use crate::spark::ids::DirName;
use crate::spark::kinds::Kind;
use crate::spark::log_file::is_named_for_a_service;
use rayon::prelude::*;
use std::collections::{HashMap, HashSet};
use std::io::ErrorKind;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

/// How far a sandbox's or a live JVM's logs are searched for a directory that no head explains.
const DEEP: u64 = 64 << 20;

/// Reads logs, and keeps each reading for later gatherings.
pub struct LogCache {
    wanted: HashSet<DirName>,
    /// The block directories that are being judged, and so are worth a deep search.
    judged: Vec<DirName>,
    whole_logs: bool,
    read_before: Mutex<HashMap<FileId, Arc<LogReading>>>,
}

/// The host and the time limits with which one gathering reads its logs.
pub struct ReadContext<'a> {
    host: &'a dyn Host,
    /// How long one log may take.
    allowance: Duration,
    shares: Shares,
    pulse: &'a Pulse,
}

impl<'a> ReadContext<'a> {
    pub fn new(host: &'a dyn Host, allowance: Duration, pulse: &'a Pulse) -> Self {
        Self {
            host,
            allowance,
            shares: Shares::of(allowance.saturating_mul(2)),
            pulse,
        }
    }
}

/// The result of reading one log. `Ok(None)` is a log that is empty, gone, or no regular file.
type Outcome = Result<Option<Arc<LogReading>>, String>;

impl LogCache {
    pub fn new(
        listed: &[DirName],
        nearby: impl Iterator<Item = DirName>,
        whole_logs: bool,
    ) -> Self {
        let is_block_dir =
            |name: &&DirName| Kind::of_name(name.as_bytes()).is_some_and(Kind::holds_blocks);
        Self {
            wanted: listed.iter().cloned().chain(nearby).collect(),
            judged: listed.iter().filter(is_block_dir).cloned().collect(),
            whole_logs,
            read_before: Mutex::default(),
        }
    }

    /// The names of the directories that are looked for: those listed, and their neighbours.
    pub fn wanted(&self) -> &HashSet<DirName> {
        &self.wanted
    }

    /// Reads the head of each log, or all of a service's, and then more of those that may explain a directory.
    /// One that is in `uses` needs no log to explain it.
    pub fn read(&self, context: &ReadContext, logs: &[LogFile], uses: Option<&Uses>) -> Logged {
        let mut outcomes: Vec<Outcome> = logs
            .par_iter()
            .map(|log| self.reading(context, log, self.first_limit(log)))
            .collect();
        let further = self.further_limits(logs, &outcomes, uses);
        outcomes
            .par_iter_mut()
            .zip(logs)
            .zip(further)
            .for_each(|((outcome, log), limit)| {
                if let Some(limit) = limit {
                    *outcome = self.reading(context, log, limit);
                }
            });
        collect(context.host, logs.iter().zip(outcomes))
    }

    fn first_limit(&self, log: &LogFile) -> u64 {
        let may_be_a_services =
            matches!(log.found, Found::Named | Found::Daemon) || is_named_for_a_service(&log.path);
        if self.whole_logs || may_be_a_services {
            WHOLE
        } else {
            HEAD
        }
    }

    /// For each log, how far to read it again, if its head was not enough.
    fn further_limits(
        &self,
        logs: &[LogFile],
        outcomes: &[Outcome],
        uses: Option<&Uses>,
    ) -> Vec<Option<u64>> {
        let readings = || {
            logs.iter()
                .zip(outcomes)
                .map(|(log, outcome)| (log, outcome.as_ref().ok().and_then(Option::as_ref)))
        };
        let starts = readings()
            .flat_map(|(_, reading)| reading)
            .flat_map(|reading| &reading.digest.starts);
        let mentioned: HashSet<_> = starts
            .flat_map(|start| &start.mentions)
            .map(|mention| &mention.name)
            .collect();
        let is_explained = |name: &DirName| {
            mentioned.contains(name) || uses.is_some_and(|uses| uses.named.contains_key(name))
        };
        let is_all_explained = self.judged.iter().all(is_explained);
        let with_creation = readings()
            .filter(|(_, reading)| reading.is_some_and(|reading| reading.digest.saw_creation));
        let folders_with_creation: HashSet<_> =
            with_creation.map(|(log, _)| log.path.parent()).collect();
        let limits = readings().map(|(log, reading)| {
            let reading = reading.filter(|reading| reading.limit != WHOLE)?;
            if reading.digest.saw_service {
                return Some(WHOLE);
            }
            let (size, _) = reading.version;
            if is_all_explained || size <= HEAD {
                return None;
            }
            let may_hide_a_creation = match log.found {
                Found::Writer(_) => !reading.digest.saw_creation,
                _ => !folders_with_creation.contains(&log.path.parent()) && log.sandbox().is_some(),
            };
            may_hide_a_creation.then_some(DEEP)
        });
        limits.collect()
    }

    fn reading(&self, context: &ReadContext, log: &LogFile, limit: u64) -> Outcome {
        let ReadContext {
            host,
            allowance,
            pulse,
            ..
        } = *context;
        let (file, stat) = match log.open(host) {
            Ok(opened) => opened,
            Err(error)
                if log.found != Found::Named
                    && matches!(error.kind(), ErrorKind::NotFound | ErrorKind::InvalidInput) =>
            {
                return Ok(None);
            }
            Err(error) => return Err(cause(error)),
        };
        if stat.size == 0 {
            return Ok(None);
        }
        let version = (stat.size, stat.ctime);
        let read_before = || {
            self.read_before
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        if let Some(known) = read_before().get(&stat.id).filter(|known| {
            known.version == version && known.limit >= limit && known.size_limit >= log.size_limit()
        }) {
            return Ok(Some(known.clone()));
        }
        let scan = |left: Duration| {
            let mut digester = Digester::new(&self.wanted, limit, left.min(allowance), pulse);
            let scanned = if limit == WHOLE {
                scan_large_file(&*file, stat.size, log.size_limit(), &mut digester)
            } else {
                scan_file(&*file, stat.size, &mut digester)
            };
            (scanned, digester.finish(), left < allowance)
        };
        // These are not charged to the owner's share: a head costs little, and no job's user chooses how many
        // logs the operator names.
        let (scanned, digest, had_less_time) = if limit == HEAD || log.found == Found::Named {
            scan(allowance)
        } else {
            context.shares.spend(stat.uid, scan)
        };
        let says_something = !digest.starts.is_empty() || digest.saw_service;
        let folder = if says_something {
            real_folder(host, log, &*file)
        } else {
            None
        };
        let failure = match scanned {
            Err(error) => Some(cause(error)),
            Ok(_) if digest.is_late && had_less_time => {
                Some("reading its owner's logs takes more than half of --timeout".into())
            }
            Ok(_) if digest.is_late => {
                Some("reading it takes more than a quarter of --timeout".into())
            }
            Ok(_) if digest.overflowed => Some(format!(
                "it names more than the limit of {MOST_APPLICATIONS} applications"
            )),
            Ok(_) => None,
        };
        let reading = Arc::new(LogReading {
            id: stat.id,
            folder: folder.map(|folder| folder.id),
            author: folder.map_or(Author::Unknown, |folder| Author::File {
                owner: stat.uid,
                folder_owner: folder.uid,
                is_world_writable: stat.mode & 0o002 != 0,
                has_other_names: stat.links > 1,
            }),
            version,
            limit,
            digest,
            size_limit: log.size_limit(),
            failure,
        });
        // A reading that was stopped is cut short, and must not be taken for the whole by the next try.
        if !pulse.stopped() {
            read_before().insert(stat.id, reading.clone());
        }
        Ok(Some(reading))
    }
}

/// The folder that the open file is in, unless a link was slipped into its path.
fn real_folder(host: &dyn Host, log: &LogFile, file: &dyn OpenFile) -> Option<Stat> {
    if file.real_path().ok()? != log.path {
        return None;
    }
    host.stat(log.path.parent()?, Links::Follow).ok()
}
