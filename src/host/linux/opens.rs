//! Learns from fanotify that a file in one of some chosen folders was opened.
//!
//! A file's access time would not do. Data disks are often mounted `noatime`, and `relatime` hides a second read
//! within a day.

use crate::fs::Dir;
use fanotify_fid::Fanotify;
use fanotify_fid::consts::*;
use fanotify_fid::handle::handle_from_fd;
use std::io;
use std::path::Path;
use xxhash_rust::xxh3::xxh3_64;

/// Spark makes 64 folders in a block directory, unless it is set to make more.
const MOST_FOLDERS: usize = 1024;
const MOST_OPENS: usize = 1 << 16;

/// A queue of opens. The kernel keeps each chosen folder in memory until it is removed, or this is dropped.
pub struct Opens(Fanotify);

/// Stands for one folder, also once it is gone.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FolderKey(u64);

impl Opens {
    pub fn start() -> io::Result<Self> {
        // The marks must not use up the limit that root's other programs share.
        let flags = FAN_CLASS_NOTIF | FAN_CLOEXEC | FAN_NONBLOCK | FAN_UNLIMITED_MARKS;
        let group = Fanotify::new(flags | FAN_REPORT_DFID_NAME);
        group.map(Self).map_err(io::Error::other)
    }

    /// Asks for the opens of the files in each folder of `block_dir`. Listing or removing them opens none.
    pub fn follow_folders_in(&self, block_dir: &Path) -> io::Result<Vec<FolderKey>> {
        let follow = |path: &Path| {
            let folder = Dir::open(path).ok()?;
            self.0
                .mark_fd(&folder, FAN_MARK_ADD, FAN_OPEN | FAN_EVENT_ON_CHILD)
                .ok()?;
            Some(FolderKey(xxh3_64(&handle_from_fd(&folder).ok()?)))
        };
        let names = std::fs::read_dir(block_dir)?.flatten().take(MOST_FOLDERS);
        let folders = names.filter(|name| name.file_type().is_ok_and(|kind| kind.is_dir()));
        Ok(folders
            .filter_map(|folder| follow(&folder.path()))
            .collect())
    }

    /// Empties the queue. Gives the folder and the pid of each open by another process.
    pub fn take(&self) -> Vec<(FolderKey, u32)> {
        let (mut opens, mut buffer) = (Vec::new(), Vec::with_capacity(64 << 10));
        // A reader that goes on and on must not keep us here.
        while opens.len() < MOST_OPENS
            && let Ok(events) = self.0.read_events(&mut buffer)
        {
            opens.extend(events.iter().filter_map(|event| {
                let folder = FolderKey(xxh3_64(event.dfid_name_handle()?));
                Some((folder, u32::try_from(event.pid()).ok()?))
            }));
        }
        opens.retain(|(_, pid)| *pid != std::process::id());
        opens
    }
}
