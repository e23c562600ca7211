//! What became of a directory: whether it is there, and if not, who removed it.

use super::history::{Extent, History, Removal};
use super::troubles::Troubles;
use crate::fs::{Links, Space, cause, user_name};
use crate::host::is_gone;
use crate::model::size_text;
use crate::spark::block::Block;
use crate::spark::kinds::{Kind, kind_of_dir};
use crate::study::Settings;
use rustix::fs::StatVfsMountFlags;
use schemars::JsonSchema;
use serde::Serialize;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

#[derive(Serialize, JsonSchema)]
pub struct Fate {
    /// In words.
    pub message: String,
    /// The journal's record, if sparkdirs removed it.
    pub removal: Option<Removal>,
}

/// The names by which a journal may know `directory`, or what held it.
pub fn names_to_look_for(directory: &Path) -> impl Iterator<Item = &str> {
    let known = directory
        .ancestors()
        .filter(move |dir| *dir == directory || kind_of_dir(dir).is_some());
    known.filter_map(|dir| dir.file_name()?.to_str())
}

/// A generated name is the same directory under any path, such as a container's.
pub fn is_same_dir(one: &Path, other: &Path) -> bool {
    let is_unique = || kind_of_dir(one).and_then(Kind::prefix).is_some();
    one == other || one.file_name() == other.file_name() && is_unique()
}

pub struct Witnesses<'a> {
    pub history: &'a History,
    pub troubles: &'a Troubles,
    pub settings: &'a Settings,
}

impl Witnesses<'_> {
    /// `path` is `directory` or lies in it.
    pub fn fate_of(&self, directory: &Path, path: &Path) -> Fate {
        let host = self.settings.host();
        let (message, removal) = match host.stat(directory, Links::Follow) {
            Ok(stat) if !stat.is_dir() => ("it is no directory".into(), None),
            Ok(stat) => {
                let removal = self
                    .partial_removal(directory, path)
                    .filter(|_| host.type_of(path).is_none());
                let mut message = format!(
                    "it is there, {}'s with mode {:o}, {}",
                    user_name(stat.uid),
                    stat.mode & 0o7777,
                    self.room_in(directory)
                );
                if host.type_of(path).is_none() {
                    let by_whom = removal.map_or("is missing from it".into(), removed_by_us);
                    message += &format!(
                        "; {} {by_whom}",
                        path.strip_prefix(directory).unwrap_or(path).display()
                    );
                }
                if host.type_of(path).is_none()
                    && removal.is_none()
                    && self.history.covers_the_past()
                {
                    message += ", and was not removed by sparkdirs";
                }
                (message, removal)
            }
            Err(error) if !is_gone(&error) => {
                (format!("it cannot be looked at: {}", cause(error)), None)
            }
            Err(_) => self.gone(directory),
        };
        Fate {
            message,
            removal: removal.cloned(),
        }
    }

    fn gone(&self, directory: &Path) -> (String, Option<&Removal>) {
        if let Some(removal) = self.removal_of(directory) {
            let message = if is_same_dir(directory, &removal.path) {
                format!("it {}", removed_by_us(removal))
            } else {
                format!(
                    "it is gone, and {}, which held it, {}",
                    removal.path.display(),
                    removed_by_us(removal)
                )
            };
            return (message, Some(removal));
        }
        if let Some((log, line)) =
            names_to_look_for(directory).find_map(|name| self.troubles.deletion_of(name))
        {
            return (
                format!("it was removed by Spark itself ({log}:{line}), not by sparkdirs"),
                None,
            );
        }
        if kind_of_dir(directory).is_none()
            && !self
                .settings
                .host()
                .exists(directory.parent().unwrap_or(directory))
        {
            return (
                "it does not exist on this host, nor does the folder above it".into(),
                None,
            );
        }
        (self.history.silence(), None)
    }

    fn removal_of(&self, directory: &Path) -> Option<&Removal> {
        let latest_first = || {
            self.history
                .removals
                .iter()
                .rev()
                .filter(|removal| removal.extent != Extent::Spills)
        };
        // A line that lists what was nested, and leaves this out, shows that this had gone before.
        let would_be_listed =
            kind_of_dir(directory).is_some_and(|kind| !kind.counts_as_its_holders());
        let held_it = |removal: &&Removal| {
            !(removal.lists_nested && would_be_listed)
                && directory
                    .ancestors()
                    .any(|dir| is_same_dir(dir, &removal.path))
        };
        let own = latest_first().find(|removal| is_same_dir(directory, &removal.path));
        own.or_else(|| latest_first().find(held_it))
    }

    /// The last action that left `directory` standing and can have taken `path`.
    fn partial_removal(&self, directory: &Path, path: &Path) -> Option<&Removal> {
        let is_a_spill = Block::parse(path.file_name().unwrap_or_default().as_bytes()).private;
        self.history
            .removals
            .iter()
            .rev()
            .find(|removal| match removal.extent {
                Extent::Spills => is_a_spill && is_same_dir(directory, &removal.path),
                Extent::Part | Extent::Whole => directory
                    .ancestors()
                    .any(|dir| is_same_dir(dir, &removal.path)),
            })
    }

    fn room_in(&self, directory: &Path) -> String {
        let asked = self.settings.supervisor.call_on(directory, |dir| {
            let is_read_only = rustix::fs::statvfs(dir)?
                .f_flag
                .contains(StatVfsMountFlags::RDONLY);
            Ok((Space::of(dir)?, is_read_only))
        });
        match asked {
            Ok((_, true)) => "on a read-only filesystem".into(),
            Ok((space, _)) if space.inodes > 0 && space.free_inodes == 0 => {
                "on a filesystem with no free inode".into()
            }
            Ok((space, _)) => format!("on a filesystem with {} free", size_text(space.free)),
            Err(error) => format!("on a filesystem that gives an error: {}", cause(error)),
        }
    }
}

fn removed_by_us(removal: &Removal) -> String {
    let grounds =
        Vec::from_iter(removal.proof.iter().map(|ground| ground.message.as_str())).join(", and ");
    let time = &removal.time;
    match removal.extent {
        Extent::Whole => format!("was removed by sparkdirs at {time}, because {grounds}"),
        Extent::Part => format!("was removed by sparkdirs at {time}, in part, because {grounds}"),
        Extent::Spills => format!(
            "may have been removed by sparkdirs at {time}, when --trim took the dead executor's spills"
        ),
    }
}
