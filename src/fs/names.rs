//! The names in one open directory.

use rustix::fd::AsFd;
use rustix::fs::{RawDir, RawDirEntry};
use rustix::io::{Errno, Result};
use std::cell::Cell;
use std::mem::MaybeUninit;

/// The position that ext4 gives to the end of a directory. No other can follow it.
const END: u64 = i64::MAX as u64;

/// Calls `each` with every name but `.` and `..`, until it fails. A directory that was removed has none.
#[inline]
pub fn read_names(dir: impl AsFd, mut each: impl FnMut(&RawDirEntry) -> Result<()>) -> Result<()> {
    thread_local!(static SPARE: Cell<Option<Box<[MaybeUninit<u8>]>>> = const { Cell::new(None) });
    let mut buffer = SPARE
        .take()
        .unwrap_or_else(|| Box::new_uninit_slice(64 << 10));
    let mut listing = RawDir::new(dir, &mut buffer);
    while let Some(entry) = listing.next() {
        let entry = match entry {
            Err(Errno::NOENT) => break,
            other => other?,
        };
        if !matches!(entry.file_name().to_bytes(), b"." | b"..") {
            each(&entry)?;
        }
        // For a small directory, asking again only to hear that it has ended would be half of the calls.
        if entry.next_entry_cookie() == END {
            break;
        }
    }
    SPARE.set(Some(buffer));
    Ok(())
}
