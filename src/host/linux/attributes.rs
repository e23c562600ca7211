//! Reads extended attributes, by path or from an open directory.

use crate::fs::stuck::watched;
use crate::fs::{Dir, Links, Observed};
use rustix::io::Errno;
use std::io;
use std::mem::MaybeUninit;
use std::path::Path;

const LONGEST_VALUE: usize = 4096;
/// The longest list of attribute names. It is the kernel's own limit.
const LONGEST_LIST: usize = 64 << 10;

/// One attribute of the name `path` itself.
pub fn value_at(path: &Path, name: &str) -> Observed<Vec<u8>> {
    let read = || value(|buffer| Ok(rustix::fs::lgetxattr(path, name, buffer)?.0.to_vec()));
    watched(path, Links::Refuse, read).into()
}

pub fn value_of(dir: &Dir, name: &str) -> Observed<Vec<u8>> {
    value(|buffer| Ok(rustix::fs::fgetxattr(dir, name, buffer)?.0.to_vec())).into()
}

/// The names of the attributes of the name `path` itself, each ended by a NUL.
pub fn names_at(path: &Path) -> Observed<Vec<u8>> {
    let read = || names(|buffer| Ok(rustix::fs::llistxattr(path, buffer)?.0.to_vec()));
    watched(path, Links::Refuse, read).into()
}

pub fn names_of(dir: &Dir) -> Observed<Vec<u8>> {
    names(|buffer| Ok(rustix::fs::flistxattr(dir, buffer)?.0.to_vec())).into()
}

fn value(
    read: impl FnOnce(&mut [MaybeUninit<u8>]) -> Result<Vec<u8>, Errno>,
) -> io::Result<Vec<u8>> {
    match read(&mut [MaybeUninit::uninit(); LONGEST_VALUE]) {
        // A value that long is not one of ours, so it counts as absent.
        Err(Errno::RANGE) => Err(Errno::NODATA.into()),
        other => other.map_err(absent_if_unsupported),
    }
}

fn names(
    read: impl FnOnce(&mut [MaybeUninit<u8>]) -> Result<Vec<u8>, Errno>,
) -> io::Result<Vec<u8>> {
    read(&mut [MaybeUninit::uninit(); LONGEST_LIST]).map_err(absent_if_unsupported)
}

/// Turns "not supported" into "no such attribute", since such a filesystem has none.
fn absent_if_unsupported(error: Errno) -> io::Error {
    match error {
        Errno::NOTSUP | Errno::NOSYS => Errno::NODATA.into(),
        other => other.into(),
    }
}
