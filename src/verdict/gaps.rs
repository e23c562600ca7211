//! Which directories an unread log, database or folder could have held a record of.

use super::trust::trusts_account;
use crate::model::{Entry, Gap, Unread};

/// Whether `gap` may hide a record that a shuffle service holds `entry`.
pub fn may_hide_a_record_of(gap: &Gap, entry: &Entry) -> bool {
    match gap.unread {
        // A service records the directories of every user, on every disk.
        Unread::Named | Unread::Database | Unread::Daemons | Unread::Failed | Unread::Hung => true,
        // A sandbox belongs to the job's user or to the manager. A stranger's cannot have made this.
        Unread::Managers => gap.owner.is_none_or(|owner| trusts_account(entry, owner)),
        // The owner may have put sandboxes in there. Root's private folders in `/tmp`, a stranger's, and
        // a failed disk say nothing about other directories.
        Unread::OtherFolder => {
            gap.device == Some(entry.id.dev) && gap.owner.is_none_or(|owner| owner == entry.uid)
        }
        // That JVM is alive, so its log matters to the maker's question. See `Candidate::is_observable`.
        Unread::JvmFile(_) => false,
        // Nothing says that it is Spark's.
        Unread::OtherLog => false,
    }
}
