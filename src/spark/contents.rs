//! What belongs in a directory of each kind. Anything else keeps it from being deleted.

use super::block::FileKind;
use super::ids::is_stamped;
use super::kinds::Kind;
use super::names::{digits, is_precious, is_shuffle_db, is_uuid, sub_dir_number};

/// What its maker writes in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contains {
    /// Numbered sub-directories with blocks in them.
    HashedBlocks,
    /// One folder for each session.
    Sessions,
    /// Fetched and temporary files of any name, but no job's output.
    TemporaryFiles,
    /// An executor's or a driver's output streams, and whatever the job wrote beside them.
    StandaloneSandboxes,
    /// A streaming query's offsets, commits and state.
    Checkpoint,
    Anything,
}

/// One name inside a directory of some kind.
pub struct Inside<'a> {
    pub name: &'a [u8],
    pub is_dir: bool,
    /// 0 for a name directly in the directory.
    pub depth: usize,
    /// It lies in a folder of files that a job shipped, which are copies whatever they look like.
    pub is_shipped: bool,
}

impl Contains {
    /// Whether the maker of the directory called `top` would have written `item`.
    pub fn expects(self, top: &[u8], item: &Inside) -> bool {
        let Inside {
            name,
            is_dir,
            depth,
            is_shipped,
        } = *item;
        let is_someones_work = !is_shipped && is_precious(name);
        match self {
            // Python workers and Comet spill into folders of their own in a block manager's directories.
            Self::HashedBlocks if depth == 0 => {
                let is_comets = FileKind::of_folder(name) == Some(FileKind::Engine);
                is_dir && (sub_dir_number(name).is_some() || name == b"python" || is_comets)
            }
            Self::Checkpoint if depth == 0 => is_part_of_a_checkpoint(name),
            Self::Sessions if depth == 0 => {
                is_dir && (is_uuid(name) || Kind::of_name(name).is_some())
            }
            Self::HashedBlocks | Self::Sessions | Self::TemporaryFiles | Self::Checkpoint => {
                !is_someones_work
            }
            Self::StandaloneSandboxes if depth == 0 && is_stamped(top, "app-") => {
                is_dir && digits(name)
            }
            Self::StandaloneSandboxes | Self::Anything => !is_shuffle_db(name),
        }
    }

    /// Whether `item` is an output stream where a Worker puts it, or a jar where an executor fetches it
    /// to. A directory that has files, but none of these, only has a work directory's name.
    pub fn is_workers_mark(self, top: &[u8], item: &Inside) -> bool {
        if self != Self::StandaloneSandboxes {
            return false;
        }
        let is_a_stream = item.name.starts_with(b"stdout") || item.name.starts_with(b"stderr");
        if is_stamped(top, "app-") {
            item.depth == 1 && (is_a_stream || item.name.ends_with(b".jar"))
        } else {
            item.depth == 0 && is_a_stream
        }
    }
}

/// Hadoop's local filesystem puts a hidden checksum, and at times a hidden draft, beside `metadata`.
fn is_part_of_a_checkpoint(name: &[u8]) -> bool {
    matches!(
        name,
        b"metadata" | b"offsets" | b"commits" | b"state" | b"sources"
    ) || name.starts_with(b".metadata.")
        || name.starts_with(b"..metadata.")
}
