//! Whose word counts. A reason to keep counts from anyone, so this is asked only of reasons to delete.

use super::premise::Premise;
use crate::model::{Author, Entry, Source};

/// Whether `uid` is root, the directory's owner, or the account of the manager whose tree it is in. Each of
/// them could delete the directory without our help.
pub fn trusts_account(entry: &Entry, uid: u32) -> bool {
    uid == 0 || uid == entry.uid || entry.daemon_dir.is_some_and(|(daemon, _)| daemon == uid)
}

/// Whether the operator named `source`, or only accounts that are trusted for `entry` can have written it.
pub fn trusts(entry: &Entry, source: &Source) -> bool {
    Premise::SourceIsTrusted.holds(match source.author {
        Author::Operator => true,
        // A file with another name may have been linked here from a place where a stranger wrote it.
        Author::File {
            is_world_writable: true,
            ..
        }
        | Author::File {
            has_other_names: true,
            ..
        } => false,
        Author::File {
            owner,
            folder_owner,
            ..
        } => trusts_account(entry, owner) && trusts_account(entry, folder_owner),
        // A pod can print anything, also about a disk that it has never been given.
        Author::Container { .. } | Author::Unknown => false,
    })
}

/// Like [`trusts`], for what a live JVM's log says about that JVM itself. For that, its container's output is
/// good enough.
pub fn trusts_on_its_writer(entry: &Entry, source: &Source) -> bool {
    match source.author {
        Author::Container { owner } => trusts_account(entry, owner),
        Author::Operator | Author::File { .. } | Author::Unknown => trusts(entry, source),
    }
}
