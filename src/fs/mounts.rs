//! The mount table, and free space.

use crate::model::Volume;
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug)]
pub struct Mount {
    pub point: PathBuf,
    /// `major:minor`.
    pub device: String,
    /// The directory of its filesystem that it shows.
    pub root: PathBuf,
    pub fs_type: String,
    /// The options of the filesystem, and not those of this one mount.
    pub options: String,
    /// It shows its files under other owners than they have on disk.
    pub is_idmapped: bool,
}

/// The mount table of one namespace.
#[derive(Clone, Debug, Default)]
pub struct Mounts {
    on_top: HashMap<PathBuf, Mount>,
    covered: Vec<Mount>,
    /// The last name of each mount point.
    names: HashSet<OsString>,
}

impl Mount {
    /// The kind of storage that it is, by its filesystem type.
    pub fn volume(&self) -> Volume {
        match self.fs_type.as_str() {
            "overlay" | "aufs" | "fuse.fuse-overlayfs" if self.point == Path::new("/") => {
                Volume::ContainerLayer
            }
            "nfs" | "nfs4" | "cifs" | "smb3" | "smbfs" | "ceph" | "lustre" | "gpfs" | "beegfs"
            | "wekafs" | "panfs" | "9p" | "afs" | "gfs2" | "ocfs2" | "virtiofs" | "vboxsf"
            | "orangefs" | "fuse" => Volume::Network,
            other if other.starts_with("fuse.") => Volume::Network,
            _ => Volume::Disk,
        }
    }

    /// Whether a removal shows as free space by the time that it returns.
    pub fn frees_at_once(&self) -> bool {
        matches!(self.fs_type.as_str(), "ext2" | "ext3" | "ext4" | "tmpfs")
    }

    /// The directories that an overlay is made of, as they were spelled when it was mounted.
    pub fn layers(&self) -> impl Iterator<Item = PathBuf> {
        let options = self
            .options
            .split(',')
            .filter_map(|option| option.split_once('='));
        let lists = options.filter(|(key, _)| {
            matches!(
                key.trim_end_matches('+'),
                "lowerdir" | "upperdir" | "workdir"
            )
        });
        lists
            .flat_map(|(_, list)| list.split(':'))
            .map(|dir| unescape(dir.as_bytes()))
            .filter(|dir| dir.is_absolute())
    }

    /// The directory that takes an overlay's writes.
    pub fn writable_layer(&self) -> Option<PathBuf> {
        let mut options = self.options.split(',');
        let dir = options.find_map(|option| option.strip_prefix("upperdir="))?;
        Some(unescape(dir.as_bytes()))
    }

    /// Whether a search that comes upon this mount should go in.
    pub fn is_searchable(&self) -> bool {
        let kernels = [
            "proc", "sysfs", "devtmpfs", "devpts", "cgroup", "cgroup2", "autofs", "debugfs",
            "tracefs", "nsfs", "mqueue", "squashfs",
        ];
        self.volume() != Volume::Network && !kernels.contains(&self.fs_type.as_str())
    }
}

impl FromIterator<Mount> for Mounts {
    /// Builds the table. A later mount covers an earlier one at the same point.
    fn from_iter<I: IntoIterator<Item = Mount>>(mounts: I) -> Self {
        let mut table = Self::default();
        for mount in mounts {
            table.names.extend(mount.point.file_name().map(Into::into));
            let earlier = table.on_top.insert(mount.point.clone(), mount);
            table.covered.extend(earlier);
        }
        table
    }
}

impl Mounts {
    /// Reads the table of the process whose directory in `/proc` is `process_dir`.
    pub fn read(process_dir: &Path) -> std::io::Result<Self> {
        let table = std::fs::read(process_dir.join("mountinfo"))?;
        let lines = table.split(|b| *b == b'\n');
        Ok(lines.filter_map(parse_line).collect())
    }

    /// The topmost mount whose mount point is exactly `point`.
    pub fn at(&self, point: &Path) -> Option<&Mount> {
        // Hashing one name costs much less than hashing a whole path.
        let may_be_a_point = point
            .file_name()
            .is_none_or(|name| self.has_point_named(name));
        may_be_a_point.then(|| self.on_top.get(point))?
    }

    /// Whether any mount point has this last name. It is quicker than [`Self::at`], and needs no path.
    pub fn has_point_named(&self, name: &OsStr) -> bool {
        self.names.contains(name)
    }

    /// The mount that `path` lies on.
    pub fn holding(&self, path: &Path) -> Option<&Mount> {
        path.ancestors().find_map(|dir| self.at(dir))
    }

    pub fn volume_of(&self, path: &Path) -> Volume {
        self.holding(path)
            .map_or(Volume::Unrecognised, Mount::volume)
    }

    pub fn is_searchable(&self, path: &Path) -> bool {
        self.holding(path).is_none_or(Mount::is_searchable)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Mount> {
        self.on_top.values()
    }

    /// All mounts, also those that another covers. Such a one is in view again once the other is unmounted.
    pub fn with_covered(&self) -> impl Iterator<Item = &Mount> {
        self.iter().chain(&self.covered)
    }

    /// The paths at which this table shows what the table `theirs` shows at `path`, by the narrowest mount first.
    pub fn translate(&self, path: &Path, theirs: &Self) -> impl Iterator<Item = PathBuf> + use<> {
        let below = |base: &Path, rest: &Path| PathBuf::from_iter(base.iter().chain(rest));
        let through = |mount: &Mount| {
            let source = theirs
                .holding(path)
                .filter(|source| source.device == mount.device)?;
            let on_disk = below(&source.root, path.strip_prefix(&source.point).ok()?);
            let ours = below(&mount.point, on_disk.strip_prefix(&mount.root).ok()?);
            let is_uncovered = self.holding(&ours)?.point == mount.point;
            is_uncovered.then(|| (Reverse(mount.root.iter().count()), ours))
        };
        let paths = BTreeSet::from_iter(self.iter().filter_map(through));
        paths.into_iter().map(|(_, path)| path)
    }

    /// The paths at which this table shows the files of `other`, a mount of any namespace.
    pub fn showing<'a>(&'a self, other: &'a Mount) -> impl Iterator<Item = PathBuf> + 'a {
        self.iter()
            .filter(|mount| mount.device == other.device)
            .filter_map(|mount| match other.root.strip_prefix(&mount.root) {
                Ok(rest) => Some(mount.point.join(rest)),
                Err(_) => mount
                    .root
                    .starts_with(&other.root)
                    .then(|| mount.point.clone()),
            })
    }
}

fn parse_line(line: &[u8]) -> Option<Mount> {
    let fields: Vec<_> = line.split(|b| *b == b' ').collect();
    let dash = fields.iter().position(|field| *field == b"-")?;
    let text = |index: usize| {
        fields
            .get(index)
            .map(|field| String::from_utf8_lossy(field).into_owned())
    };
    Some(Mount {
        device: text(2)?,
        root: unescape(fields.get(3)?),
        point: unescape(fields.get(4)?),
        fs_type: text(dash + 1)?,
        options: text(dash + 3)?,
        is_idmapped: text(5)?.split(',').any(|option| option == "idmapped"),
    })
}

/// Decodes a path in the mount table, where the kernel writes blanks and backslashes as three octal digits.
pub fn unescape(field: &[u8]) -> PathBuf {
    let mut pieces = field.split(|b| *b == b'\\');
    let mut bytes = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        let (octal, rest) = piece.split_at(piece.len().min(3));
        bytes.push(octal.iter().fold(0u8, |byte, digit| byte << 3 | digit & 7));
        bytes.extend(rest);
    }
    OsString::from_vec(bytes).into()
}

/// A filesystem as `df` sees it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Space {
    pub size: u64,
    pub used: u64,
    /// The bytes that are free to unprivileged users, such as jobs.
    pub free: u64,
    pub inodes: u64,
    pub free_inodes: u64,
}

impl Space {
    pub fn of(path: &Path) -> rustix::io::Result<Self> {
        let fs = rustix::fs::statvfs(path)?;
        let bytes = |blocks: u64| blocks.saturating_mul(fs.f_frsize);
        Ok(Self {
            size: bytes(fs.f_blocks),
            used: bytes(fs.f_blocks.saturating_sub(fs.f_bfree)),
            free: bytes(fs.f_bavail),
            inodes: fs.f_files,
            free_inodes: fs.f_favail,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_containers_path_is_ours_through_any_mount_that_is_not_covered() {
        let table = |mounts: &[&str]| -> Mounts {
            let line = |mount| parse_line(format!("1 1 {mount} rw - ext4 disk rw").as_bytes());
            mounts.iter().filter_map(line).collect()
        };
        let theirs = table(&["0:9 / /", "8:1 /spark/a /scratch"]);
        let ours = table(&["8:0 / /", "8:1 / /mnt", "8:1 /spark /fast"]);
        let found = |ours: &Mounts, path| Vec::from_iter(ours.translate(Path::new(path), &theirs));
        assert_eq!(
            found(&ours, "/scratch/x"),
            ["/fast/a/x", "/mnt/spark/a/x"].map(Path::new)
        );
        assert!(found(&ours, "/tmp").is_empty());
        let covered = table(&["8:1 / /mnt", "8:2 / /mnt/spark"]);
        assert!(found(&covered, "/scratch").is_empty());
    }

    #[test]
    fn escaped_mount_points_are_read_whole() {
        let mount =
            parse_line(br"36 35 0:40 /a /mnt/fast\040disk rw shared:1 - nfs4 host:/x rw,vers=4")
                .unwrap();
        assert_eq!(
            (mount.point.to_str(), mount.volume()),
            (Some("/mnt/fast disk"), Volume::Network)
        );
    }
}
