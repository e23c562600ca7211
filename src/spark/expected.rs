//! Which names belong in a directory of each kind. Any other name keeps it from being deleted.

use super::block::{Block, FileKind};
use super::contents::{Contains, Inside};
use super::ids::{is_timestamped_id, is_yarn_app};
use super::kinds::Kind;
use super::names::{
    digits, generated, is_job_output, is_renamed_scratch, is_shuffle_db, is_uuid, sub_dir_number,
};

impl Inside<'_> {
    /// Whether it is a batch of a streaming query's checkpoint, other than a temporary one.
    fn is_a_querys_offset(&self) -> bool {
        let [folder, checkpoint] = self.folders;
        folder == b"offsets" && digits(self.name) && !generated(checkpoint, "temporary-")
    }

    /// Whether Spark puts such a name at the top of a `spark-*`. It downloads jars under their own names.
    pub fn is_generated(&self) -> bool {
        if self.is_dir {
            FileKind::of_folder(self.name).is_some() || Kind::of_name(self.name).is_some()
        } else {
            Block::parse(self.name).kind != FileKind::Other
                || self.name.starts_with(b"__spark_")
                || self.name.ends_with(b".jar")
        }
    }
}

impl Contains {
    /// Whether the maker of the directory called `top` would have written `item`.
    pub fn expects(self, top: &[u8], item: &Inside) -> bool {
        let Inside {
            name,
            is_dir,
            depth,
            is_shipped,
            ..
        } = *item;
        let is_someones_work = is_job_output(name)
            || !is_shipped
                && (is_shuffle_db(name) || is_renamed_scratch(name) || item.is_a_querys_offset());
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
            Self::StandaloneSandboxes if depth == 0 && is_timestamped_id(top, "app-") => {
                is_dir && digits(name)
            }
            // YARN puts what it localises in `filecache`.
            Self::Anything if depth == 0 && is_yarn_app(top) && is_an_archive(name) => false,
            Self::StandaloneSandboxes | Self::Anything => !is_someones_work && !is_shuffle_db(name),
        }
    }
}

fn is_an_archive(name: &[u8]) -> bool {
    let mut extensions = name.split(|byte| *byte == b'.').skip(1);
    extensions.any(|extension| matches!(extension, b"tar" | b"tgz" | b"zip"))
}

/// Whether a streaming checkpoint has this name at its top. Hadoop's local filesystem puts a hidden checksum,
/// and at times a hidden draft, beside `metadata`.
fn is_part_of_a_checkpoint(name: &[u8]) -> bool {
    matches!(
        name,
        b"metadata" | b"offsets" | b"commits" | b"state" | b"sources"
    ) || name.starts_with(b".metadata.")
        || name.starts_with(b"..metadata.")
}
