//! What one run has learned of a folder, and has left on it for later runs. `docs/safety.md` has the format.

use std::collections::BTreeSet;

/// How the name of each mark begins. Each is an extended attribute of its own, so that two runs never undo each
/// other's.
const PREFIX: &str = "user.sparkdirs.keep.";
/// The value of every mark, which is the version of its format.
pub const MARK_VERSION: &[u8] = b"1";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FolderMark {
    /// A later executor pod adopts the shuffle files here.
    Recovery,
    /// A shuffle service has run that could hold the block directories here.
    Service,
    /// Someone has copied scratch here.
    Copies,
    /// A JVM of this account that works here could be checkpointed.
    Checkpoint(u32),
    /// A mark of a later release. Every mark is a reason to keep.
    Unknown(String),
}

impl FolderMark {
    /// The name of the extended attribute that holds this mark.
    pub fn attribute(&self) -> String {
        match self {
            Self::Recovery => format!("{PREFIX}recovery"),
            Self::Service => format!("{PREFIX}service"),
            Self::Copies => format!("{PREFIX}copies"),
            Self::Checkpoint(uid) => format!("{PREFIX}checkpoint-{uid}"),
            Self::Unknown(name) => format!("{PREFIX}{name}"),
        }
    }

    /// The marks among `names`, which are those of a folder's attributes, each ended by a NUL.
    pub fn all_in(names: &[u8]) -> BTreeSet<Self> {
        let names = String::from_utf8_lossy(names);
        let ours = names
            .split('\0')
            .filter_map(|name| name.strip_prefix(PREFIX));
        ours.map(Self::named).collect()
    }

    fn named(name: &str) -> Self {
        let uid = name
            .strip_prefix("checkpoint-")
            .and_then(|uid| uid.parse().ok());
        match name {
            "recovery" => Self::Recovery,
            "service" => Self::Service,
            "copies" => Self::Copies,
            _ => uid.map_or_else(|| Self::Unknown(name.into()), Self::Checkpoint),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Marks stay on disk across an upgrade, so these names must always be read.
    #[test]
    fn version_1_is_read() {
        let names = [
            "user.sparkdirs.keep.recovery",
            "user.sparkdirs.keep.service",
            "user.sparkdirs.keep.copies",
            "user.sparkdirs.keep.checkpoint-185",
            "user.sparkdirs.keep.later",
        ];
        let listed = format!("security.selinux\0{}\0", names.join("\0"));
        let marks = FolderMark::all_in(listed.as_bytes());
        assert!(marks.contains(&FolderMark::Checkpoint(185)));
        assert_eq!(
            Vec::from_iter(marks.iter().map(FolderMark::attribute)),
            names
        );
    }
}
