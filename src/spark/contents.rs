//! What belongs in a directory of each kind. Anything else keeps it from being deleted.

use super::block::{Block, FileKind};
use super::ids::{is_stamped, is_yarn_app};
use super::kinds::Kind;
use super::log_file::is_log;
use super::names::{
    digits, generated, is_precious, is_set_aside, is_shuffle_db, is_uuid, sub_dir_number,
};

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
    /// The names of the folder that it is in, and of the one above that.
    pub folders: [&'a [u8]; 2],
    /// It lies in a folder of files that a job shipped, which are copies whatever they look like.
    pub is_shipped: bool,
}

impl Inside<'_> {
    /// Whether it is a batch of a streaming query's checkpoint, other than a temporary one.
    fn is_a_querys_offset(&self) -> bool {
        let [folder, checkpoint] = self.folders;
        folder == b"offsets" && digits(self.name) && !generated(checkpoint, "temporary-")
    }

    /// Whether someone may want to read it in order to learn why a job failed.
    pub fn is_a_log_or_a_dump(&self) -> bool {
        // RocksDB numbers its write-ahead logs.
        let is_a_databases = self.name.strip_suffix(b".log").is_some_and(digits);
        let is_a_dump = self.name.ends_with(b".hprof") || self.name.ends_with(b".hprof.gz");
        let is_a_crash_report = self.name.starts_with(b"hs_err_pid");
        // An archive that a job ships is full of other people's logs.
        is_a_dump || is_a_crash_report || !self.is_shipped && is_log(self.name) && !is_a_databases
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

/// An `app-*` has a sandbox for each executor, and a `driver-*` is one.
fn sandbox_depth(top: &[u8]) -> usize {
    usize::from(is_stamped(top, "app-"))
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
        let is_someones_work = is_precious(name)
            || !is_shipped
                && (is_shuffle_db(name) || is_set_aside(name) || item.is_a_querys_offset());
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
            // YARN puts what it localises in `filecache`.
            Self::Anything if depth == 0 && is_yarn_app(top) && is_an_archive(name) => false,
            Self::StandaloneSandboxes | Self::Anything => !is_someones_work && !is_shuffle_db(name),
        }
    }

    /// Whether nobody reads `item` once the directory's maker has gone, or Spark has only copied it there.
    pub fn is_disposable(self, top: &[u8], item: &Inside) -> bool {
        match self {
            Self::HashedBlocks => item.depth == 1 && Block::parse(item.name).private,
            Self::StandaloneSandboxes => {
                item.depth == sandbox_depth(top) && item.name.ends_with(b".jar")
            }
            Self::Sessions | Self::TemporaryFiles | Self::Checkpoint | Self::Anything => false,
        }
    }

    /// Whether disposable files lie directly in this folder, which is at the top of the directory.
    pub fn holds_disposables(self, top: &[u8], folder: &[u8]) -> bool {
        match self {
            Self::HashedBlocks => sub_dir_number(folder).is_some(),
            Self::StandaloneSandboxes => sandbox_depth(top) == 1 && digits(folder),
            Self::Sessions | Self::TemporaryFiles | Self::Checkpoint | Self::Anything => false,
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

fn is_an_archive(name: &[u8]) -> bool {
    let mut extensions = name.split(|byte| *byte == b'.').skip(1);
    extensions.any(|extension| matches!(extension, b"tar" | b"tgz" | b"zip"))
}

/// Hadoop's local filesystem puts a hidden checksum, and at times a hidden draft, beside `metadata`.
fn is_part_of_a_checkpoint(name: &[u8]) -> bool {
    matches!(
        name,
        b"metadata" | b"offsets" | b"commits" | b"state" | b"sources"
    ) || name.starts_with(b".metadata.")
        || name.starts_with(b"..metadata.")
}
