//! When standalone Workers launched executors, from the births of their sandboxes.

use crate::fs::{Links, Pulse};
use crate::host::{Host, is_gone};
use crate::model::{Launch, Launches};
use crate::spark::ids::{AppId, is_standalone_id};
use crate::spark::kinds::Kind;
use crate::spark::names::digits;
use rustix::fs::FileType;
use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

/// Reads the launches in Workers' work directories. `found` are the directories that were recognised by the ids
/// in them. `of_workers` are those of the live Workers, where a folder of any name may be an application's,
/// because Spark 4 lets the Master's ids take any shape.
pub fn read(
    host: &dyn Host,
    found: &BTreeSet<PathBuf>,
    of_workers: &BTreeSet<PathBuf>,
    pulse: &Pulse,
) -> Launches {
    let mut launches = Launches {
        is_whole: true,
        ..Launches::default()
    };
    for work_dir in found.union(of_workers) {
        let is_an_id = |name: &[u8]| {
            is_standalone_id(name)
                || (of_workers.contains(work_dir)
                    && name != b"lost+found"
                    && Kind::of_name(name).is_none())
        };
        let listed = host.stat(work_dir, Links::Follow).and_then(|stat| {
            Ok((
                stat.id,
                host.children(work_dir, |name, kind| {
                    kind == FileType::Directory && is_an_id(name)
                })?,
            ))
        });
        let Some((work_dir_id, app_dirs)) = unless_lost(listed, &mut launches) else {
            continue;
        };
        for app_dir in app_dirs {
            pulse.beat(0);
            let app_id = AppId::from(&*app_dir.file_name().unwrap_or_default().to_string_lossy());
            launches
                .work_dirs
                .entry(app_id.clone())
                .or_default()
                .push(work_dir_id);
            if !app_id.is_driver() {
                add_sandboxes(host, &app_dir, &app_id, &mut launches);
            }
        }
    }
    launches.dated.sort_by_key(|launch| launch.birth);
    launches
}

fn add_sandboxes(host: &dyn Host, app_dir: &Path, app_id: &AppId, launches: &mut Launches) {
    let sandboxes = host.children(app_dir, |name, _| digits(name));
    for sandbox in unless_lost(sandboxes, launches).unwrap_or_default() {
        let Some(stat) = unless_lost(host.stat(&sandbox, Links::Refuse), launches) else {
            continue;
        };
        match stat.birth {
            Some(birth) => launches.dated.push(Launch {
                app_id: app_id.clone(),
                birth,
                uid: stat.uid,
            }),
            None => launches.is_whole = false,
        }
    }
}

/// Returns what was read. If something that is there could not be read, it marks `launches` as incomplete.
fn unless_lost<T>(result: io::Result<T>, launches: &mut Launches) -> Option<T> {
    launches.is_whole &= result.as_ref().err().is_none_or(is_gone);
    result.ok()
}
