//! Adds up records as they are read, each once, so that no file stays in memory.

use super::answers::{Deleted, Deletion, LiveRemoval, LiveRemovals, MOST_LISTED};
use super::leaks::{LeakLabel, LeakShare};
use super::scan_summary::{ScanSummary, hash_of};
use crate::model::Time;
use crate::records::events::event::EventKind;
use crate::records::events::reader::StoredEvent;
use crate::records::journal::reader::{Extent, Removal, StoredLine};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

const DAY: Duration = Duration::from_secs(86400);

/// True if `time` is over a day ahead, which no time-zone mistake explains.
pub fn is_in_the_future(time: Time, now: Time) -> bool {
    time.since(now) > DAY
}

/// What was read about one node. It is kept under the host's name, or under the file's if the records name
/// none.
#[derive(Default)]
pub struct NodeRecords {
    pub latest: Option<ScanSummary>,
    pub deleted_bytes: u64,
    /// The hashes of the paths that were deleted, also before `--since`.
    pub gone: HashSet<u64>,
}

/// A program's name, its parent's, and its uid.
pub type RemoverKey = (Option<String>, Option<String>, Option<u32>);

/// What one kind of remover has taken from running jobs.
#[derive(Default)]
pub struct RemoverTally {
    pub directories: u64,
    pub nodes: BTreeSet<String>,
    pub last: Time,
}

/// The running sums of all the records that have been read.
#[derive(Default)]
pub struct Collection {
    pub now: Time,
    pub since: Option<Time>,
    pub nodes: BTreeMap<String, NodeRecords>,
    /// For each name that a file gives, the hosts that the records in such files name.
    pub hosts_by_file_name: BTreeMap<String, BTreeSet<String>>,
    pub superseded_scans: u64,
    pub journal_lines: u64,
    pub event_lines: u64,
    pub deleted: Deleted,
    pub deleted_by_application: HashMap<LeakLabel, LeakShare>,
    pub deleted_by_user: HashMap<LeakLabel, LeakShare>,
    pub live_removals: LiveRemovals,
    pub removers: BTreeMap<RemoverKey, RemoverTally>,
    /// The hashes of the records counted so far, since a rotated file is often gathered under two names.
    counted: HashSet<u64>,
}

impl Collection {
    pub fn new(now: Time, since: Option<Time>) -> Self {
        Self {
            now,
            since,
            ..Self::default()
        }
    }

    /// Registers and returns the node that a record counts under: its host, or else its file's name.
    pub fn node_for(&mut self, host: Option<&str>, file_name: &str) -> String {
        let host = host.filter(|host| !host.is_empty());
        if let Some(host) = host {
            let hosts = self.hosts_by_file_name.entry(file_name.into()).or_default();
            hosts.insert(host.into());
        }
        let node = host.unwrap_or(file_name);
        self.nodes.entry(node.into()).or_default();
        node.into()
    }

    /// Keeps `scan` if it is the node's latest. One that is dated in the future loses to any that is not.
    pub fn add_scan(&mut self, node: String, scan: ScanSummary) {
        let latest = &mut self.nodes.entry(node).or_default().latest;
        self.superseded_scans += u64::from(latest.is_some());
        let rank = |scan: &ScanSummary| {
            (
                !is_in_the_future(scan.time, self.now),
                scan.time,
                scan.file.clone(),
            )
        };
        if latest
            .as_ref()
            .is_none_or(|known| rank(known) <= rank(&scan))
        {
            *latest = Some(scan);
        }
    }

    /// True if a record is within `--since` and has not been counted yet. It then counts as seen.
    fn is_to_count(&mut self, time: Time, identity: impl Hash) -> bool {
        let mut hasher = DefaultHasher::new();
        (time, identity).hash(&mut hasher);
        self.since.is_none_or(|since| time >= since) && self.counted.insert(hasher.finish())
    }

    pub fn add_journal_line(&mut self, node: String, time: Time, line: StoredLine) {
        self.journal_lines += 1;
        let identity = (&node, &line.path, &line.action, &line.result, line.bytes);
        let is_to_count = self.is_to_count(time, identity);
        self.deleted.failures += u64::from(is_to_count && line.result == "failed");
        let (action, result, owner, bytes) = (
            line.action.clone(),
            line.result.clone(),
            line.owner.clone(),
            line.bytes,
        );
        let removals = line.removals();
        let known = self.nodes.entry(node.clone()).or_default();
        let gone = removals
            .iter()
            .filter(|removal| removal.extent == Extent::Whole);
        known
            .gone
            .extend(gone.map(|removal| hash_of(&removal.path.to_string_lossy())));
        let Some(outermost) = removals.first().filter(|_| is_to_count) else {
            return;
        };
        known.deleted_bytes = known.deleted_bytes.saturating_add(bytes);
        // Cap the parts at what was freed, since hard links and open files can make them add up to more.
        let mut rest = bytes;
        for removal in &removals {
            let share = LeakShare {
                on_disk: 0,
                deleted: removal.bytes.min(rest),
                directories: 1,
            };
            rest -= share.deleted;
            self.count_deleted(time, removal, share.deleted);
            // A partial removal is no leak of its own: a later scan has what is left, and an earlier one has
            // all of it.
            if removal.extent == Extent::Part {
                continue;
            }
            let application =
                LeakLabel::of_application(removal.app_name.as_deref(), removal.app_id.as_deref());
            let user = LeakLabel::Name(removal.submitter.as_deref().unwrap_or(&owner).into());
            self.deleted_by_application
                .entry(application)
                .or_default()
                .add(share);
            self.deleted_by_user.entry(user).or_default().add(share);
        }
        // Show the proof of the largest part. A Worker's `spark-*` goes for a trivial reason, and the shuffle
        // in it for the one that matters.
        let largest = removals
            .iter()
            .max_by_key(|removal| removal.bytes)
            .unwrap_or(outermost);
        let deletion = Deletion {
            time: time.rfc3339(),
            host: node,
            path: outermost.path.to_string_lossy().into(),
            action,
            result,
            app_id: outermost.app_id.clone(),
            app_name: outermost.app_name.clone(),
            user: outermost.submitter.clone().unwrap_or(owner),
            bytes,
            proof: largest.proof.clone(),
        };
        self.deleted.latest.push(deletion);
        if self.deleted.latest.len() > 2 * MOST_LISTED {
            self.keep_the_newest();
        }
    }

    fn count_deleted(&mut self, time: Time, removal: &Removal, bytes: u64) {
        let deleted = &mut self.deleted;
        deleted.all.add(bytes);
        if self.now.since(time) < DAY && !is_in_the_future(time, self.now) {
            deleted.last_24_hours.add(bytes);
        }
        let code = removal.proof.first().map(|ground| ground.code.clone());
        deleted
            .by_reason
            .entry(code.unwrap_or_default())
            .or_default()
            .add(bytes);
        let day = &time.rfc3339()[.."2026-01-31".len()];
        deleted.by_day.entry(day.into()).or_default().add(bytes);
    }

    pub fn add_event(&mut self, node: String, time: Time, event: StoredEvent) {
        self.event_lines += 1;
        let StoredEvent::Known(event) = event else {
            return;
        };
        let is_a_gap = matches!(event.event, EventKind::Overflow | EventKind::Dropped);
        let path = event.path.map(|text| text.path);
        let removal = event.removal.filter(|removal| removal.live);
        if !(is_a_gap || removal.is_some()) || !self.is_to_count(time, (&node, &path, &event.event))
        {
            return;
        }
        let Some(removal) = removal else {
            self.live_removals.gaps += 1;
            return;
        };
        let [command, parent] =
            [&removal.remover, &removal.parent].map(|it| it.as_ref()?.command.clone());
        let uid = removal.remover.as_ref().and_then(|remover| remover.uid);
        let removals = self.removers.entry((command, parent, uid)).or_default();
        removals.directories += 1;
        removals.nodes.insert(node.clone());
        removals.last = removals.last.max(time);
        self.live_removals.directories += 1;
        self.live_removals.latest.push(LiveRemoval {
            time: time.rfc3339(),
            host: node,
            path: path.unwrap_or_default(),
            app_id: event.app_id,
            app_name: event.app_name,
            taken_from: removal.taken_from,
            remover: removal.remover,
            parent: removal.parent,
        });
        if self.live_removals.latest.len() > 2 * MOST_LISTED {
            self.keep_the_newest();
        }
    }

    /// Sorts the deletions and the removals, newest first, and cuts each list to `MOST_LISTED`.
    pub fn keep_the_newest(&mut self) {
        let (deletions, removals) = (&mut self.deleted.latest, &mut self.live_removals.latest);
        deletions.sort_by(|a, b| {
            (Reverse(&a.time), &a.host, &a.path).cmp(&(Reverse(&b.time), &b.host, &b.path))
        });
        removals.sort_by(|a, b| {
            (Reverse(&a.time), &a.host, &a.path).cmp(&(Reverse(&b.time), &b.host, &b.path))
        });
        deletions.truncate(MOST_LISTED);
        removals.truncate(MOST_LISTED);
    }
}
