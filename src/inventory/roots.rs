//! Resolves a root, and describes the filesystems that a search meets.

use super::describe::kind_on_disk;
use super::entries::{Filesystem, Root};
use super::exclude::Alias;
use crate::fs::stuck::watched;
use crate::fs::{Links, Mount, Mounts, Space, Stat, real_path};
use crate::host::Linux;
use crate::spark::kinds::kind_of_dir;
use std::io;
use std::path::{Path, PathBuf};

/// Returns the root that `given` leads to, and the device that it is on.
pub fn resolve_root(given: &Path, mounts: &Mounts) -> io::Result<(Root, u64)> {
    let path = canonical(given)?;
    let stat = Stat::of_target(&path)?;
    if !stat.is_dir() {
        return Err(rustix::io::Errno::NOTDIR.into());
    }
    let anchor = path
        .parent()
        .filter(|_| kind_on_disk(&Linux, &path).is_some() && mounts.at(&path).is_none())
        .unwrap_or(&path);
    let anchor = (anchor.to_owned(), Stat::of_target(anchor)?.id);
    let spellings = [std::path::absolute(given)?, given.into()];
    // A pattern may also reach the root through another mount of the same directory.
    let elsewhere = mounts.translate(&path, mounts);
    let aliases = Vec::from_iter(spellings.into_iter().chain(elsewhere).map(|spelled| Alias {
        real: path.clone(),
        spelled,
    }));
    let root = Root {
        path,
        anchor,
        aliases,
    };
    Ok((root, stat.id.dev))
}

/// Describes the filesystem that `path` is on.
pub fn filesystem_of(path: &Path, mounts: &Mounts) -> Filesystem {
    // The path itself may be about to be deleted.
    let outermost = path
        .ancestors()
        .filter(|dir| mounts.at(dir).is_none() && kind_of_dir(dir).is_some())
        .last();
    let probe = outermost.and_then(Path::parent).unwrap_or(path);
    let mount = mounts.holding(path);
    Filesystem {
        mount_point: mount.map_or(probe, |mount| &mount.point).into(),
        probe: probe.into(),
        frees_at_once: mount.is_some_and(Mount::frees_at_once),
        space: watched(probe, Links::Follow, || Ok(Space::of(probe)?)).unwrap_or_default(),
    }
}

/// Resolves the links in `given`. The operator's are followed, but not one with a scratch directory's name,
/// which a job may have planted.
fn canonical(given: &Path) -> io::Result<PathBuf> {
    let absolute = std::path::absolute(given)?;
    for dir in absolute
        .ancestors()
        .filter(|dir| kind_of_dir(dir).is_some())
    {
        if dir
            .components()
            .collect::<PathBuf>()
            .symlink_metadata()?
            .is_symlink()
        {
            return Err(io::Error::other(
                "a symbolic link with a scratch directory's name is not followed",
            ));
        }
    }
    real_path(&absolute)
}
