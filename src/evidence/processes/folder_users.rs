//! Who uses a folder that has a name of its own, but not a scratch directory's.

use super::namespaces::Namespaces;
use super::uses::by;
use crate::fs::{Mounts, Pulse};
use crate::host::{Host, Process};
use crate::model::{How, Use};
use std::path::Path;

/// Returns one use of `folder` by a process or a mount, if there is any. The error is why the processes could
/// not be read.
///
/// It goes by the folder's name, because a container may know it by another path. So that must be unique on the
/// host.
pub fn user_of_folder(
    host: &dyn Host,
    folder: &Path,
    pulse: &Pulse,
) -> Result<Option<Use>, String> {
    let name = folder.file_name().unwrap_or_default();
    let is_in_it = |path: &Path| path.iter().any(|part| part == name);
    let name = name.to_string_lossy();
    let mentions = |texts: &[String]| texts.iter().any(|text| text.contains(&*name));
    let use_by = |process: &Process| {
        let ways = [
            (
                How::WorkingDir,
                process.cwd.iter().any(|cwd| is_in_it(&cwd.path)),
            ),
            (
                How::Descriptor,
                !process.is_sparkdirs && process.files.iter().any(|file| is_in_it(&file.path)),
            ),
            (
                How::Mapping,
                process.mappings.iter().any(|(_, path)| is_in_it(path)),
            ),
            (How::Argument, mentions(&process.args)),
            (How::Environment, mentions(&process.environment)),
        ];
        let (how, _) = ways.into_iter().find(|(_, applies)| *applies)?;
        Some(by(process, how))
    };
    let mount_in = |mounts: &Mounts| {
        let mount = mounts.with_covered().find(|mount| is_in_it(&mount.root));
        mount.map(|mount| mount.point.clone())
    };
    let mounts = host.mounts(None);
    let live = host.processes(&mounts, pulse)?.processes;
    let namespaces = Namespaces::read(host, &live, &mounts);
    let known = namespaces
        .other_mounts()
        .find(|(_, theirs)| mount_in(theirs).is_some());
    // Anyone may read a process's mounts, even where its namespace is closed to them.
    let mut closed = live.iter().filter(|process| !process.is_readable);
    let container = (known.map(|(first, _)| *first))
        .or_else(|| closed.find(|process| mount_in(&host.mounts(Some(process))).is_some()));
    Ok((live.iter().find_map(use_by))
        .or(mount_in(&mounts).map(Use::MountedAt))
        .or(container.map(|process| by(process, How::Mount))))
}
