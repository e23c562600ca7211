//! One step of the search: a name, the folders above it, and what is directly in it.

use super::describe::parent_folder;
use crate::fs::stuck::watched;
use crate::fs::{Dir, Links, Permit, Pulse, Stat, during};
use crate::host::{Host, Linux, attributes};
use crate::model::ParentFolder;
use crate::spark::log_file::is_log;
use crate::spark::names::last_name;
use rustix::fd::AsFd;
use rustix::io::Errno;
use std::cell::RefCell;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use walkdir::cursor::{self, ReadDirBuffer};

/// A folder or a file that the search has reached, with what it has learned of it.
pub struct SearchNode<'a> {
    pub path: &'a Path,
    /// How many levels it is below the root.
    pub depth: usize,
    above: Option<&'a SearchNode<'a>>,
    /// Its stat, which is kept because every entry below it may ask for it.
    stat: OnceLock<Stat>,
    as_a_parent: OnceLock<Arc<ParentFolder>>,
    /// Its descriptor, which is kept while its children are opened, so that their paths need not be looked up.
    held_open: OnceLock<(Dir, Permit)>,
}

/// What the search wants to know of the names in one folder.
#[derive(Default)]
pub struct Names {
    pub dirs: Vec<PathBuf>,
    pub files: Vec<PathBuf>,
    pub links: Vec<PathBuf>,
    /// The files that are named like logs.
    pub logs: Vec<OsString>,
    /// It was read to its end.
    pub is_whole: bool,
    /// It was read to its end, and has no name of any type.
    pub is_known_to_be_empty: bool,
}

impl<'a> SearchNode<'a> {
    pub fn root(path: &'a Path) -> Self {
        Self {
            path,
            depth: 0,
            above: None,
            stat: OnceLock::new(),
            as_a_parent: OnceLock::new(),
            held_open: OnceLock::new(),
        }
    }

    pub fn child(&'a self, path: &'a Path) -> Self {
        Self {
            depth: self.depth + 1,
            above: Some(self),
            ..Self::root(path)
        }
    }

    /// Itself, and then each folder above it as far as the root.
    fn way_up(&self) -> impl Iterator<Item = &SearchNode<'a>> {
        std::iter::successors(Some(self), |folder| folder.above)
    }

    /// Stats `path`, which is its own or one above it. The disk is asked once for each folder of the search.
    pub fn stat_of(&self, path: &Path) -> io::Result<Stat> {
        let Some(folder) = self.way_up().find(|folder| folder.path.as_os_str() == path) else {
            return Linux.stat(path, Links::Refuse);
        };
        if let Some(known) = folder.stat.get() {
            return Ok(*known);
        }
        let stat = Linux.stat(path, Links::Refuse)?;
        Ok(*folder.stat.get_or_init(|| stat))
    }

    /// Opens it, and never a link. From then on [`Self::stat_of`] describes the open directory.
    pub fn open(&self) -> Result<Dir, Errno> {
        let dir = match self.above.and_then(|above| above.held_open.get()) {
            Some((above, _)) => above.child_anywhere(last_name(self.path))?,
            None => Dir::open(self.path)?,
        };
        // A folder that was described before must still be the same one.
        if self.stat.get_or_init(|| dir.stat).id == dir.stat.id {
            Ok(dir)
        } else {
            Err(Errno::STALE)
        }
    }

    /// Keeps `dir`, which is this folder, for [`Self::open`] of its children, if a descriptor can be spared.
    pub fn hold_open(&self, dir: Dir) {
        if let Some(permit) = Permit::take() {
            self.held_open.set((dir, permit)).ok();
        }
    }

    /// Describes the folder that it is in. The disk is asked once for all the entries there.
    pub fn parent(&self, fs_type: &str) -> io::Result<Arc<ParentFolder>> {
        let remembered = self.above.map(|above| &above.as_a_parent);
        if let Some(known) = remembered.and_then(OnceLock::get) {
            return Ok(known.clone());
        }
        let path = self
            .above
            .map_or(self.path.parent().unwrap_or(self.path), |above| above.path);
        let attribute_names = match self.above.and_then(|above| above.held_open.get()) {
            Some((above, _)) => during(path, Links::Refuse, || attributes::names_of(above)),
            None => Linux.attribute_names(path),
        };
        let way_up = self.way_up().skip(1).map(|folder| folder.path);
        let parent = parent_folder(
            path,
            attribute_names,
            way_up,
            |path| self.stat_of(path),
            fs_type,
        )?;
        Ok(remembered
            .map_or(&parent, |known| known.get_or_init(|| parent.clone()))
            .clone())
    }

    /// The outermost folder of the search, down to this one, that is on another device than the one above
    /// it. A btrfs subvolume is, though it is no mount.
    pub fn device_boundary(&self) -> io::Result<Option<&Path>> {
        let mut boundary = None;
        for folder in self.way_up() {
            let Some(above) = folder.above else { break };
            let own = folder.stat_of(folder.path)?;
            // An overlay gives a file the device of its layer.
            if own.is_dir() && own.id.dev != above.stat_of(above.path)?.id.dev {
                boundary = Some(folder.path);
            }
        }
        Ok(boundary)
    }

    /// Lists the folder. After an error, it returns the names that were read before it too.
    pub fn list(
        &self,
        is_wanted_file: impl Fn(&[u8]) -> bool,
        pulse: &Pulse,
    ) -> (Names, Option<io::Error>) {
        thread_local!(static BUFFER: RefCell<ReadDirBuffer> = RefCell::default());
        let mut names = Names::default();
        let read = |buffer: &mut ReadDirBuffer| {
            let dir = self.open()?;
            let mut listing =
                cursor::Dir::from(dir.as_fd().try_clone_to_owned()?).read_dir(buffer)?;
            let mut count = 0;
            while let Some(entry) = listing.next() {
                let entry = entry?;
                let (name, file_type) = (entry.file_name(), entry.file_type());
                if file_type.is_dir() {
                    names.dirs.push(self.path_of(name.as_ref()));
                } else if file_type.is_symlink() {
                    names.links.push(self.path_of(name.as_ref()));
                } else if file_type.is_file() && is_wanted_file(name.as_encoded_bytes()) {
                    names.files.push(self.path_of(name.as_ref()));
                }
                if file_type.is_file() && is_log(name.as_encoded_bytes()) {
                    names.logs.push(name.into());
                }
                count += 1;
                if count % 256 == 0 {
                    pulse.beat(0);
                }
                if pulse.stopped() {
                    return Ok(());
                }
            }
            names.is_known_to_be_empty = count == 0;
            names.is_whole = true;
            if !names.dirs.is_empty() {
                self.hold_open(dir);
            }
            Ok(())
        };
        let result = watched(self.path, Links::Refuse, || BUFFER.with_borrow_mut(read));
        (names, result.err())
    }

    /// The path of `name` in this folder. `join` would allocate twice.
    fn path_of(&self, name: &Path) -> PathBuf {
        let length = self.path.as_os_str().len() + 1 + name.as_os_str().len();
        let mut path = PathBuf::with_capacity(length);
        path.extend([self.path, name]);
        path
    }
}
