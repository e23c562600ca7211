//! The event for a time that a disk ran low, and how its lines are put together and into words.

use super::event::EventKind;
use super::guard::job_in_words;
use crate::model::{HOUR, Time, size_text};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A `shortage` line: one time that a disk ran low, as far as it had gone at `time`. A later line with the same
/// `filesystem` and `began` replaces it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ShortageLine {
    pub schema_version: u32,
    pub time: Time,
    pub host: String,
    pub event: EventKind,
    /// The disk's mount point.
    pub filesystem: String,
    pub began: Time,
    /// False if it was still low at `time`.
    pub ended: bool,
    /// When it was fullest. The next three are as they were then.
    pub worst_time: Time,
    pub used_percent: f64,
    pub inodes_used_percent: f64,
    pub free_bytes: u64,
    /// When it was first and last seen full. Null if it never was.
    pub full_from: Option<Time>,
    pub full_until: Option<Time>,
    /// Up to three that held most of what ran out, the largest first.
    pub holders: Vec<ShortageHolder>,
    /// What was in use then, and was neither scratch nor a leftover. Null if the disk was not walked in time.
    pub other_bytes: Option<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ShortageHolder {
    pub app_id: Option<String>,
    pub app_name: Option<String>,
    pub user: String,
    pub bytes: u64,
    pub inodes: u64,
}

impl ShortageLine {
    pub fn lacks_inodes(&self) -> bool {
        self.inodes_used_percent > self.used_percent
    }

    /// How far it went, as in `full` or `93% full of inodes`.
    pub fn worst_in_words(&self) -> String {
        let percent = self.used_percent.max(self.inodes_used_percent).ceil();
        match (self.full_until.is_some(), self.lacks_inodes()) {
            (true, true) => "out of inodes".into(),
            (true, false) => "full".into(),
            (false, true) => format!("at {percent}% of its inodes"),
            (false, false) => format!("{percent}% full"),
        }
    }

    /// Who held the disk, as in `sql-server (hive) held 2.3 GiB, and 1 GiB was not Spark's`.
    pub fn holders_in_words(&self) -> String {
        let amount = |holder: &ShortageHolder| match self.lacks_inodes() {
            true => holder.inodes,
            false => holder.bytes,
        };
        let least = self.holders.first().map_or(0, |first| amount(first) / 20);
        let large = self.holders.iter().filter(|it| amount(it) >= least);
        let mut parts = Vec::from_iter(large.map(|holder| {
            let who = job_in_words(&holder.app_name, &holder.app_id, &[], &holder.user);
            match self.lacks_inodes() {
                true => format!("{who} held {} inodes", holder.inodes),
                false => format!("{who} held {}", size_text(holder.bytes)),
            }
        }));
        let other = self
            .other_bytes
            .filter(|bytes| *bytes > least && !self.lacks_inodes());
        parts.extend(other.map(|bytes| format!("{} was not scratch", size_text(bytes))));
        if parts.is_empty() {
            return "who held it is not on record".into();
        }
        parts.join("; ")
    }

    /// Takes in a later part of the same shortage.
    fn absorb(&mut self, mut other: Self) {
        let percent = |line: &Self| line.used_percent.max(line.inodes_used_percent);
        let (began, full_until) = (self.began, self.full_until.max(other.full_until));
        let full_from = self.full_from.or(other.full_from);
        let (time, ended) = (self.time, self.ended).max((other.time, other.ended));
        if percent(&other) > percent(self) {
            std::mem::swap(self, &mut other);
        }
        (self.began, self.time, self.ended) = (began, time, ended);
        (self.full_from, self.full_until) = (full_from, full_until);
    }
}

/// Keeps the last line of each shortage, as lines are read in any order.
#[derive(Default)]
pub struct ShortageLog(BTreeMap<(String, String, Time), ShortageLine>);

impl ShortageLog {
    pub fn add(&mut self, line: ShortageLine) {
        let progress =
            |line: &ShortageLine| (line.time, line.ended, line.full_until, line.worst_time);
        let key = (line.host.clone(), line.filesystem.clone(), line.began);
        if self
            .0
            .get(&key)
            .is_none_or(|known| progress(&line) > progress(known))
        {
            self.0.insert(key, line);
        }
    }

    /// The shortages, oldest first. One that lasted over a restart of `watch`, or that two of them saw, is one.
    pub fn finish(self) -> Vec<ShortageLine> {
        let mut all: Vec<ShortageLine> = Vec::new();
        for line in self.0.into_values() {
            let goes_on = |last: &&mut ShortageLine| {
                // A `watch` that was killed may have seen it for up to an hour after its last line.
                let end = if last.ended {
                    last.time
                } else {
                    last.time.plus(2 * HOUR)
                };
                (&last.host, &last.filesystem) == (&line.host, &line.filesystem) && line.began < end
            };
            match all.last_mut().filter(goes_on) {
                Some(last) => last.absorb(line),
                None => all.push(line),
            }
        }
        all.sort_by_key(|line| line.began);
        all
    }
}
