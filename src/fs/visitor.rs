//! The callbacks through which a walk's caller decides what is done with each name.

use super::{Dir, Pulse};
use rustix::io::Errno;
use std::ffi::{CStr, OsStr};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub trait Visitor: Sync {
    /// What a directory passes down to its entries.
    type Context: Sync;
    /// What a directory passes up.
    type Sum: Default + Send;
    /// Whether a child may add straight to its parent's sum. [`Self::leave`] must then only merge.
    const ADDS_IN_PLACE: bool = false;

    /// Called for every name. Returns whether to go into it.
    fn entry(&self, at: &At<Self::Context>, item: Item, sum: &mut Self::Sum) -> bool;

    /// Called before a child is opened. Returns whether it has been added to `sum` from an earlier walk.
    fn recall(&self, _at: &At<Self::Context>, _item: Item, _sum: &mut Self::Sum) -> bool {
        false
    }

    /// Called before a directory is listed. If the visitor adds it up by itself, the walk does not.
    fn read_alone(&self, _at: &At<Self::Context>, _pulse: &Pulse) -> Option<Self::Sum> {
        None
    }

    /// Opens a child. By default a mount point is refused.
    fn open(&self, parent: &Dir, name: &CStr) -> Result<Dir, Errno> {
        parent.child(name)
    }

    /// Called with an opened child. `None` skips it.
    fn enter(
        &self,
        at: &At<Self::Context>,
        item: Item,
        child: &Dir,
        sum: &mut Self::Sum,
    ) -> Option<Self::Context>;

    /// Called once a child is finished, with what it added up to.
    fn leave(&self, _at: &At<Self::Context>, _item: Item, inner: Self::Sum, sum: &mut Self::Sum) {
        self.merge(sum, inner);
    }

    /// A child could not be opened.
    fn refused(&self, at: &At<Self::Context>, item: Item, error: io::Error, sum: &mut Self::Sum);

    /// A directory could not be read to its end.
    fn unreadable(&self, trail: &Trail, error: io::Error, sum: &mut Self::Sum);

    fn merge(&self, sum: &mut Self::Sum, other: Self::Sum);
}

/// The directory being read.
pub struct At<'a, Context> {
    pub dir: &'a Dir,
    pub trail: &'a Trail<'a>,
    pub context: &'a Context,
}

/// One name in the directory that is being read.
#[derive(Clone, Copy)]
pub struct Item<'a> {
    pub name: &'a CStr,
    pub is_dir: bool,
    /// It is a regular file.
    pub is_file: bool,
    pub ino: u64,
    /// Its position in the listing.
    pub index: usize,
}

/// The names from the top of a walk down to a directory. Paths are for display, so one is built only when asked
/// for.
pub struct Trail<'a> {
    pub(super) above: Option<&'a Trail<'a>>,
    pub(super) name: &'a OsStr,
    pub depth: usize,
}

impl<'a> Trail<'a> {
    pub(super) fn top(path: &'a Path) -> Self {
        Self {
            above: None,
            name: path.as_os_str(),
            depth: 0,
        }
    }

    pub fn path(&self) -> PathBuf {
        let names: Vec<_> = std::iter::successors(Some(self), |trail| trail.above)
            .map(|trail| trail.name)
            .collect();
        names.into_iter().rev().collect()
    }

    /// Its own last name, and that of the folder above. The top of the walk has none above it.
    #[inline]
    pub fn last_names(&self) -> [&[u8]; 2] {
        [Some(self), self.above].map(|trail| match trail {
            Some(trail) if trail.depth > 0 => trail.name.as_bytes(),
            Some(top) => top
                .name
                .as_bytes()
                .rsplit(|byte| *byte == b'/')
                .next()
                .unwrap_or_default(),
            None => &[],
        })
    }

    pub fn join(&self, name: &CStr) -> PathBuf {
        self.path().join(OsStr::from_bytes(name.to_bytes()))
    }
}
