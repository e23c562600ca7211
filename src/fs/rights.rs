//! Whether this process may remove a name, asked before it tries.

use super::Stat;
use rustix::fd::AsFd;
use rustix::fs::{Access, AtFlags, CWD};
use rustix::io::Errno;
use rustix::path::Arg;
use rustix::thread::CapabilitySet;
use std::path::Path;
use std::sync::LazyLock;

const STICKY: u32 = 0o1000;

/// Our uid, or `None` if file modes do not restrict us.
static BOUND_UID: LazyLock<Option<u32>> = LazyLock::new(|| {
    let uid = rustix::process::geteuid();
    let overrides_modes = rustix::thread::capabilities(None)
        .is_ok_and(|held| held.effective.contains(CapabilitySet::DAC_OVERRIDE));
    (!uid.is_root() && !overrides_modes).then_some(uid.as_raw())
});

/// Whether `owner` is another user whose modes restrict us. It is then no fault if a file is closed to us.
pub fn is_anothers(owner: u32) -> bool {
    BOUND_UID.is_some_and(|uid| uid != owner)
}

/// Whether we may remove all the names in the directory `name`. We can make our own writable.
pub fn may_empty(within: impl AsFd, name: impl Arg, stat: &Stat) -> bool {
    !is_anothers(stat.uid) || stat.mode & STICKY == 0 && may_write(within, name)
}

/// Whether we may take `path` out of its folder, and the names that are directly in it out of it.
pub fn may_remove(path: &Path) -> bool {
    let Some(folder) = path.parent().filter(|_| BOUND_UID.is_some()) else {
        return true;
    };
    let (Ok(own), Ok(above)) = (Stat::quick(CWD, path), Stat::of_target(folder)) else {
        return true;
    };
    // If a folder of our own stops the removal, that is an error worth reporting.
    if is_anothers(above.uid) {
        let is_protected = above.mode & STICKY != 0 && is_anothers(own.uid);
        if is_protected || !may_write(CWD, folder) {
            return false;
        }
    }
    !own.is_dir() || may_empty(CWD, path, &own)
}

fn may_write(dir: impl AsFd, name: impl Arg) -> bool {
    let access = Access::WRITE_OK | Access::EXEC_OK;
    rustix::fs::accessat(dir, name, access, AtFlags::empty()) != Err(Errno::ACCESS)
}
