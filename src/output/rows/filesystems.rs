//! How full each filesystem is, and how much of that is Spark's.

use crate::model::{Entry, Judgement, PathText, Verdict, Volume};
use crate::study::Study;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct FilesystemRow {
    /// Its mount point.
    #[serde(flatten)]
    pub path: PathText,
    pub size_bytes: u64,
    pub used_bytes: u64,
    /// Bytes that are free to unprivileged users.
    pub free_bytes: u64,
    pub inodes: u64,
    pub free_inodes: u64,
    pub scratch_bytes: u64,
    pub orphan_bytes: u64,
    pub leftover_bytes: u64,
    /// Bytes in deleted files that processes still have open: `df` counts them, and `du` cannot.
    pub deleted_open_bytes: u64,
    /// The processes that have those files open, biggest first.
    pub deleted_open: Vec<DeletedFileHolder>,
    /// What is used, and is neither scratch nor a leftover under the roots, nor deleted and open.
    pub other_bytes: u64,
    /// False if some of Spark's files could not be read, and so are counted in `other_bytes`.
    pub measured: bool,
    /// True if it has scratch, and is of a type that other machines may mount too.
    pub network: bool,
    /// The command that frees `orphan_bytes`, with the flags of this run. Null if there are none, or if a flag
    /// cannot be repeated from another folder.
    pub clean_command: Option<String>,
    #[serde(skip)]
    pub device: u64,
}

/// A process that has deleted files open.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct DeletedFileHolder {
    pub pid: u32,
    /// The name of its program.
    pub process: String,
    pub bytes: u64,
}

pub fn filesystems(study: &Study) -> Vec<FilesystemRow> {
    let rows = study.inventory.filesystems.iter().map(|(device, found)| {
        let bytes = |counts: fn(&Entry, &Judgement) -> bool| {
            let here = study
                .rows()
                .filter(|(entry, judgement)| entry.id.dev == *device && counts(entry, judgement));
            here.map(|(entry, _)| entry.own().bytes).sum()
        };
        let deleted_open = holders(study, *device);
        let deleted_open_bytes = deleted_open.iter().map(|holder| holder.bytes).sum();
        let scratch_bytes = bytes(|entry, _| !entry.kind.is_leftover());
        let leftover_bytes = bytes(|entry, _| entry.kind.is_leftover());
        FilesystemRow {
            path: found.mount_point.as_path().into(),
            device: *device,
            clean_command: None,
            size_bytes: found.space.size,
            used_bytes: found.space.used,
            free_bytes: found.space.free,
            inodes: found.space.inodes,
            free_inodes: found.space.free_inodes,
            scratch_bytes,
            orphan_bytes: bytes(|entry, judgement| {
                !entry.kind.is_leftover() && judgement.verdict == Verdict::Orphan
            }),
            leftover_bytes,
            deleted_open_bytes,
            deleted_open,
            measured: study
                .rows()
                .all(|(entry, _)| entry.id.dev != *device || entry.is_measured()),
            network: study
                .rows()
                .any(|(entry, _)| entry.id.dev == *device && entry.volume == Volume::Network),
            other_bytes: found
                .space
                .used
                .saturating_sub(scratch_bytes + leftover_bytes + deleted_open_bytes),
        }
    });
    rows.collect()
}

/// The processes that have deleted files open on `device`, biggest first.
pub fn holders(study: &Study, device: u64) -> Vec<DeletedFileHolder> {
    let mut by_pid = BTreeMap::new();
    for (_, file) in study
        .deleted_open()
        .filter(|(id, file)| id.dev == device && file.bytes > 0)
    {
        let first = || DeletedFileHolder {
            pid: file.pid,
            process: file.program.to_string(),
            bytes: 0,
        };
        by_pid.entry(file.pid).or_insert_with(first).bytes += file.bytes;
    }
    let mut holders: Vec<_> = by_pid.into_values().collect();
    holders.sort_by_key(|holder| Reverse(holder.bytes));
    holders
}

impl FilesystemRow {
    /// The share in use as `df` prints it: of the space that jobs can use, rounded up.
    pub fn use_percent(&self) -> String {
        match u128::from(self.used_bytes) + u128::from(self.free_bytes) {
            0 => "-".into(),
            usable => format!("{}%", (u128::from(self.used_bytes) * 100).div_ceil(usable)),
        }
    }
}
