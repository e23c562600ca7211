//! Asks for the kernel's notices of one filesystem, for `watch` and for `doctor`.

use crate::fs::stuck::watched;
use crate::fs::{Links, Mount, cause};
use crate::host::{Notices, WatchedMount};
use crate::model::{Problem, Volume};
use crate::verdict::is_local_filesystem;
use std::io;

pub fn is_a_local_disk(mount: &Mount) -> bool {
    mount.volume() == Volume::Disk && is_local_filesystem(&mount.fs_type)
}

/// Starts to watch `mount`, or fails if it is not a local disk. On a shared one, other machines' processes
/// send no notices, and would read our stamps as those of a dead maker.
pub fn watch_mount(mount: &Mount, notices: &Notices) -> io::Result<WatchedMount> {
    if !is_a_local_disk(mount) {
        return Err(io::Error::other("it is not a local disk of this host"));
    }
    watched(&mount.point, Links::Follow, || notices.watch(&mount.point))
}

/// The problem to report when [`watch_mount`] fails.
pub fn refusal(mount: &Mount, error: io::Error) -> Problem {
    let (fs_type, why) = (&mount.fs_type, cause(error));
    let message = format!("this filesystem ({fs_type}) cannot be watched: {why}");
    Problem::new(&mount.point, message)
}
