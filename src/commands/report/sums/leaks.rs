//! Who leaks most: what is dead on disk now, and what sparkdirs has deleted.

use crate::commands::report::answers::fleet::LeakTotals;
use std::cmp::Reverse;

/// What leaks are grouped by: an application or a user.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LeakLabel {
    Name(Box<str>),
    /// The id of an application whose name is not known.
    Id(Box<str>),
    Nothing,
}

impl LeakLabel {
    pub fn of_application(name: Option<&str>, id: Option<&str>) -> Self {
        match (name, id) {
            (Some(name), _) => Self::Name(name.into()),
            (None, Some(id)) => Self::Id(id.into()),
            (None, None) => Self::Nothing,
        }
    }

    pub fn name(&self) -> Option<String> {
        match self {
            Self::Name(name) => Some(name.to_string()),
            _ => None,
        }
    }

    pub fn id(&self) -> Option<String> {
        match self {
            Self::Id(id) => Some(id.to_string()),
            _ => None,
        }
    }
}

/// The bytes and directories that count towards one label's leak.
#[derive(Clone, Copy, Default)]
pub struct LeakShare {
    pub on_disk: u64,
    pub deleted: u64,
    pub directories: u64,
}

impl LeakShare {
    pub fn add(&mut self, other: Self) {
        self.on_disk = self.on_disk.saturating_add(other.on_disk);
        self.deleted = self.deleted.saturating_add(other.deleted);
        self.directories += other.directories;
    }

    fn bytes(self) -> u64 {
        self.on_disk.saturating_add(self.deleted)
    }
}

/// Adds up the shares by label, and returns the sums, the largest first. It sorts in place, which takes half the memory of
/// a map when every run of a job has a name of its own.
pub fn rank(
    mut shares: Vec<(&LeakLabel, LeakShare)>,
) -> impl ExactSizeIterator<Item = (&LeakLabel, LeakTotals)> {
    shares.sort_unstable_by_key(|(label, _)| *label);
    shares.dedup_by(|(label, share), (kept_label, kept)| {
        let is_the_same = label == kept_label;
        if is_the_same {
            kept.add(*share);
        }
        is_the_same
    });
    shares.retain(|(_, share)| share.bytes() > 0);
    shares.sort_unstable_by_key(|(label, share)| (Reverse(share.bytes()), *label));
    shares.into_iter().map(|(label, share)| {
        let leak = LeakTotals {
            bytes: share.bytes(),
            on_disk_bytes: share.on_disk,
            deleted_bytes: share.deleted,
            directories: share.directories,
        };
        (label, leak)
    })
}
