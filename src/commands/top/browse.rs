//! Measures one folder of what is not Spark's.

use crate::fs::du::{self, Measure};
use crate::fs::stuck::watched;
use crate::fs::{Links, Stat, Supervisor, cause};
use crate::host::{Host, Linux};
use crate::model::printable;
use rustix::fs::CWD;
use std::cmp::Reverse;
use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// How many items are listed, largest first.
const MOST_ITEMS: usize = 2000;

#[derive(Debug, Default)]
pub struct FolderListing {
    pub items: Vec<FolderItem>,
    /// Why the list is incomplete, if it is.
    pub note: Option<String>,
}

#[derive(Debug)]
pub struct FolderItem {
    pub path: PathBuf,
    pub is_dir: bool,
    pub bytes: u64,
}

/// Lists what is in `folder`, with sizes. It leaves out the directories in `sparks`, and other filesystems.
pub fn measure(folder: &Path, sparks: Vec<PathBuf>, supervisor: &Supervisor) -> FolderListing {
    // Recognise a mount point by its path, since a `stat` of a dead one would hang.
    let mounts = Linux.mounts(None);
    let points = mounts.iter().map(|mount| mount.point.clone());
    let left_out = points.filter(|point| point != folder).chain(sparks);
    let left_out: HashSet<OsString> = left_out.map(Into::into).collect();
    let options = du::CountOptions {
        measure: Measure::Allocated,
        max_depth: 1,
        list_files: true,
        one_file_system: true,
        excluded: Some(Box::new(move |path| left_out.contains(path.as_os_str()))),
    };
    let folder = folder.to_owned();
    let measured = supervisor.run_one_in_pool(move |pulse| {
        watched(&folder, Links::Refuse, || {
            let (top, problems) = du::count(&folder, &options, &[], pulse);
            let mut listing = top.map(|top| list(&top, &folder)).unwrap_or_default();
            if let Some(first) = problems.first() {
                let (path, count) = (first.path.display(), problems.len());
                let note = format!(
                    "{count} could not be read, such as {path}: {}",
                    first.message
                );
                listing.note = Some(printable(note));
            }
            Ok(listing)
        })
    });
    let failure = match measured {
        Some(Ok(listing)) => return listing,
        Some(Err(error)) => cause(error),
        None => supervisor.gave_up(),
    };
    FolderListing {
        items: Vec::new(),
        note: Some(format!("It could not be measured: {failure}")),
    }
}

fn list(top: &du::UsageNode, folder: &Path) -> FolderListing {
    let mut sizes = Vec::new();
    top.add_up(Path::new(""), &mut HashSet::new(), &mut |path, size| {
        if path != folder {
            sizes.push((path.to_owned(), size.whole));
        }
    });
    sizes.sort_by_key(|(_, bytes)| Reverse(*bytes));
    let count = sizes.len();
    let items = sizes
        .into_iter()
        .take(MOST_ITEMS)
        .map(|(path, bytes)| FolderItem {
            is_dir: Stat::quick(CWD, &path).is_ok_and(|stat| stat.is_dir()),
            path,
            bytes,
        });
    FolderListing {
        items: items.collect(),
        note: (count > MOST_ITEMS)
            .then(|| format!("The largest {MOST_ITEMS} of {count} are listed.")),
    }
}
