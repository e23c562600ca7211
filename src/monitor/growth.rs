//! How fast each directory grows. A rate is the mean over a window.

use crate::model::{Contents, Entry, FileId, Time};
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::time::{Duration, Instant};

/// The recent changes in size of each directory's parts. The caller chooses what a part is.
pub struct Growth<Part> {
    window: Duration,
    sizes: HashMap<FileId, Vec<(Part, u64)>>,
    last: Option<WalkTime>,
    /// The intervals between walks, oldest first. Each holds only what changed.
    intervals: VecDeque<Interval<Part>>,
    /// What went with the directories that the last walk no longer found.
    vanished: Vec<PartChange<Part>>,
}

/// When a walk took place.
#[derive(Clone, Copy)]
pub struct WalkTime {
    /// Its middle.
    pub at: Instant,
    /// Its start, to compare with the births of directories.
    pub began: Time,
}

struct Interval<Part> {
    from: WalkTime,
    changes: Vec<PartChange<Part>>,
}

/// A gain or a loss of one part of one directory.
pub type PartChange<Part> = (FileId, Part, f64);

/// Bytes a second, for the directories that have changed.
pub type Rates<Part> = HashMap<FileId, BTreeMap<Part, f64>>;

impl<Part: Copy + Ord> Growth<Part> {
    pub fn new(window: Duration) -> Self {
        Self {
            window,
            sizes: HashMap::new(),
            last: None,
            intervals: VecDeque::new(),
            vanished: Vec::new(),
        }
    }

    /// Records the sizes that one walk found. `reserves` are the bytes that are allocated but not written
    /// yet, which are subtracted. A directory that has gone, or could not be read, has no rate.
    pub fn record(
        &mut self,
        now: WalkTime,
        entries: &[Entry],
        parts_of: impl Fn(&Contents) -> Vec<(Part, u64)>,
        reserves: impl IntoIterator<Item = (FileId, Part, u64)>,
    ) {
        let mut reserved = BTreeMap::<_, u64>::new();
        for (entry, part, bytes) in reserves {
            *reserved.entry((entry, part)).or_default() += bytes;
        }
        while (self.intervals.get(1)).is_some_and(|next| now.at - next.from.at >= self.window) {
            self.intervals.pop_front();
        }
        let start = self
            .intervals
            .front()
            .map(|interval| interval.from)
            .or(self.last);
        let (mut earlier, mut changes) = (std::mem::take(&mut self.sizes), Vec::new());
        for entry in entries
            .iter()
            .filter(|entry| entry.is_measured() && !entry.has_vanished())
        {
            let mut parts = entry.contents.as_deref().map(&parts_of).unwrap_or_default();
            for (part, bytes) in &mut parts {
                *bytes = bytes.saturating_sub(*reserved.get(&(entry.id, *part)).unwrap_or(&0));
            }
            // Only a new directory grew from nothing. An older one was out of sight, and did not gain its
            // bytes just now.
            let is_newborn = start.is_some_and(|start| entry.born_by() >= start.began);
            let before = earlier.remove(&entry.id).or(is_newborn.then(Vec::new));
            if let Some(before) = before.filter(|before| *before != parts) {
                let gains = parts.iter().map(|(part, bytes)| (*part, *bytes as f64));
                let losses = before.iter().map(|(part, bytes)| (*part, -(*bytes as f64)));
                changes.extend(gains.chain(losses).map(|(part, by)| (entry.id, part, by)));
            }
            self.sizes.insert(entry.id, parts);
        }
        for unread in entries.iter().filter(|entry| !entry.has_vanished()) {
            earlier.remove(&unread.id);
        }
        let lost = |(id, parts): (_, Vec<(Part, u64)>)| {
            parts
                .into_iter()
                .map(move |(part, size)| (id, part, -(size as f64)))
        };
        self.vanished = earlier.into_iter().flat_map(lost).collect();
        if let Some(from) = self.last.replace(now) {
            self.intervals.push_back(Interval { from, changes });
        }
    }

    /// What the last walk found changed in the directories that are there, and what has gone with the others.
    pub fn last_changes(&self) -> (&[PartChange<Part>], &[PartChange<Part>]) {
        let changed = self.intervals.back().map(|interval| &interval.changes[..]);
        (changed.unwrap_or_default(), &self.vanished)
    }

    /// The mean rates over the window. `None` until two walks have been recorded.
    pub fn rates(&self) -> Option<Rates<Part>> {
        let seconds = (self.last?.at - self.intervals.front()?.from.at).as_secs_f64();
        let mut rates = Rates::new();
        let changes = self.intervals.iter().flat_map(|interval| &interval.changes);
        for (id, part, change) in changes.filter(|(id, ..)| self.sizes.contains_key(id)) {
            *rates.entry(*id).or_default().entry(*part).or_default() += change;
        }
        for bytes in rates.values_mut().flat_map(BTreeMap::values_mut) {
            *bytes /= seconds.max(f64::EPSILON);
        }
        Some(rates)
    }
}
