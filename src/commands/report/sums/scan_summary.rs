//! A summary of one node's scan, small enough that a thousand fit in memory.

use super::leaks::LeakLabel;
use crate::commands::report::answers::fleet::{DirectoryTotal, DiskUsage};
use crate::commands::report::selection::Filters;
use crate::model::{Code, CodeClass, Time, Verdict};
use crate::named::Named;
use crate::records::events::history::percent_used;
use crate::records::first_release;
use crate::records::scans::reader::{ANY_AGE, StoredFilesystem, StoredRow, StoredScan, StoredStep};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use xxhash_rust::xxh3::xxh3_64;

pub struct ScanSummary {
    pub time: Time,
    /// The file that it was read from, or `None` for the scan that was just made.
    pub file: Option<PathBuf>,
    pub errors: usize,
    pub disks: Vec<ScannedDisk>,
    roots: Vec<String>,
    /// The scratch by verdict and deciding code, without what other nodes may see too.
    pub scratch: BTreeMap<(Verdict, String), DirectoryTotal>,
    pub shared: Vec<NetworkDir>,
    /// What more could be freed, by the flags that it takes.
    pub gains: BTreeMap<Vec<String>, SettingGain>,
    pub dirs: Vec<ScannedDir>,
    pub labels: Vec<LeakLabel>,
}

/// Scratch on a network filesystem.
pub struct NetworkDir {
    pub path_hash: u64,
    pub state: (Verdict, String),
    pub bytes: u64,
}

#[derive(Clone, Copy, Default)]
pub struct SettingGain {
    pub bytes: u64,
    pub is_uncertain: bool,
}

pub struct ScannedDisk {
    pub usage: DiskUsage,
    pub orphan_bytes: u64,
    pub clean_command: Option<String>,
}

/// A directory or a leftover.
pub struct ScannedDir {
    pub path_hash: u64,
    pub bytes: u64,
    /// If it is dead, the index in `dirs` of the nearest directory that it lies in.
    parent: Option<u32>,
    /// Its index in `disks`.
    disk: u16,
    pub is_shared: bool,
    /// It is an orphan, and no leftover.
    pub is_reclaimable: bool,
    /// It is proved dead, and passes the filters.
    pub is_a_leak: bool,
    /// For a leak, this and `user` are indices into `labels`.
    pub application: u32,
    pub user: u32,
}

/// What has been deleted of one disk's directories.
#[derive(Clone, Default)]
pub struct DeletedSince {
    pub bytes: u64,
    pub orphan_bytes: u64,
}

pub fn hash_of(path: &str) -> u64 {
    xxh3_64(path.as_bytes())
}

/// Reads a row's verdict. A newer release's verdict is read as `unknown`, since we cannot say why it is kept.
fn verdict_of(row: &StoredRow) -> Verdict {
    Verdict::from_name(&row.verdict.0).unwrap_or(Verdict::Unknown)
}

fn codes_of<'a>(row: &'a StoredRow) -> impl Iterator<Item = &'a str> {
    row.reasons.iter().map(|reason| &*reason.code.0)
}

/// The position of the mount point that `path` lies most deeply in.
fn position_among<'a>(path: &str, mount_points: impl Iterator<Item = &'a str>) -> Option<usize> {
    let holds = |mount: &str| {
        let rest = path.strip_prefix(mount.trim_end_matches('/'));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    let holding = mount_points.enumerate().filter(|(_, mount)| holds(mount));
    holding
        .max_by_key(|(_, mount)| mount.len())
        .map(|(position, _)| position)
}

fn disk_of(row: &StoredRow, scan: &StoredScan) -> Option<usize> {
    position_among(&row.path.0, scan.filesystems.iter().map(|it| &*it.path))
}

/// Whether other nodes may see it too. In the first release, only a reason says so.
fn is_shared(row: &StoredRow, scan: &StoredScan) -> bool {
    disk_of(row, scan).is_some_and(|disk| scan.filesystems[disk].network)
        || codes_of(row).any(|code| code == Code::NetworkFilesystem.name())
}

/// A row's application id, application name and submitter.
fn labels_of<'a>(row: &'a StoredRow) -> [Option<&'a str>; 3] {
    [&row.app_id, &row.app_name, &row.submitter].map(|text| text.as_ref().map(|text| &*text.0))
}

fn passes(row: &StoredRow, filters: &Filters) -> bool {
    let [id, name, submitter] = labels_of(row);
    filters.passes(id, name, [submitter, Some(&row.user.0)])
}

impl ScanSummary {
    pub fn new(scan: &StoredScan, time: Time, file: Option<PathBuf>, filters: &Filters) -> Self {
        let mut summary = Self {
            time,
            file,
            errors: scan.errors.len(),
            disks: Vec::new(),
            roots: scan.roots.iter().map(|root| root.path.clone()).collect(),
            scratch: BTreeMap::new(),
            shared: Vec::new(),
            gains: BTreeMap::new(),
            dirs: Vec::new(),
            labels: Vec::new(),
        };
        for row in scan.directories.iter().filter(|row| passes(row, filters)) {
            summary.add_scratch(row, scan);
        }
        // A next step's figure is of everyone's directories.
        for step in scan
            .next_steps
            .iter()
            .flatten()
            .filter(|_| !filters.is_of_jobs())
        {
            summary.gain(flags_of(step), step.bytes, step.certain);
        }
        summary.add_dirs(scan, filters);
        let disks = scan
            .filesystems
            .iter()
            .enumerate()
            .map(|(position, filesystem)| {
                let here = summary
                    .dirs
                    .iter()
                    .filter(|dir| usize::from(dir.disk) == position && dir.is_reclaimable);
                let by_rows = || here.map(|dir| dir.bytes).fold(0, u64::saturating_add);
                ScannedDisk {
                    usage: usage_of(filesystem),
                    orphan_bytes: filesystem.orphan_bytes.unwrap_or_else(by_rows),
                    clean_command: filesystem.clean_command.clone(),
                }
            });
        summary.disks = disks.collect();
        summary
    }

    /// The filesystem that is closest to running out of bytes or of inodes.
    pub fn fullest(&self) -> Option<&DiskUsage> {
        let all = self.disks.iter().map(|disk| &disk.usage);
        all.max_by(|a, b| a.fullness().total_cmp(&b.fullness()))
    }

    pub fn roots_on<'a>(&'a self, disk: &'a ScannedDisk) -> impl Iterator<Item = &'a String> {
        self.roots.iter().filter(move |root| {
            let position = position_among(root, self.disks.iter().map(|it| &*it.usage.path));
            position.is_some_and(|position| self.disks[position].usage.path == disk.usage.path)
        })
    }

    /// Whether `dir` is among the hashes of deleted paths. Its parents count too, since the first release's journal
    /// names only the outermost directory.
    pub fn is_gone(&self, dir: &ScannedDir, gone: &HashSet<u64>) -> bool {
        let mut with_parents =
            std::iter::successors(Some(dir), |it| Some(&self.dirs[it.parent? as usize]));
        with_parents.any(|it| gone.contains(&it.path_hash))
    }

    /// For each of `disks`, what has gone.
    pub fn deleted_since(&self, gone: &HashSet<u64>) -> Vec<DeletedSince> {
        let mut by_disk = vec![DeletedSince::default(); self.disks.len()];
        for dir in self.dirs.iter().filter(|dir| self.is_gone(dir, gone)) {
            if let Some(sum) = by_disk.get_mut(usize::from(dir.disk)) {
                let orphan_bytes = if dir.is_reclaimable { dir.bytes } else { 0 };
                sum.bytes = sum.bytes.saturating_add(dir.bytes);
                sum.orphan_bytes = sum.orphan_bytes.saturating_add(orphan_bytes);
            }
        }
        by_disk
    }

    fn add_scratch(&mut self, row: &StoredRow, scan: &StoredScan) {
        let (verdict, code) = (verdict_of(row), codes_of(row).next().unwrap_or_default());
        let state = (verdict, code.to_owned());
        if is_shared(row, scan) {
            return self.shared.push(NetworkDir {
                path_hash: hash_of(&row.path.0),
                state,
                bytes: row.own_bytes,
            });
        }
        self.scratch.entry(state).or_default().add(row.own_bytes);
        let code = Code::from_name(code);
        if let Some(flag) = code.and_then(|code| flag_for(row, verdict, code, scan)) {
            self.gain(vec![flag.into()], row.own_bytes, verdict == Verdict::Recent);
        }
    }

    fn gain(&mut self, flags: Vec<String>, bytes: u64, is_certain: bool) {
        if !flags.is_empty() && bytes > 0 {
            let gain = self.gains.entry(flags).or_default();
            gain.bytes = gain.bytes.saturating_add(bytes);
            gain.is_uncertain |= !is_certain;
        }
    }

    fn add_dirs(&mut self, scan: &StoredScan, filters: &Filters) {
        let rows = Vec::from_iter(scan.directories.iter().chain(&scan.leftovers));
        let positions: HashMap<&str, u32> = rows.iter().map(|row| &*row.path.0).zip(0..).collect();
        let mut labels = HashMap::new();
        let mut position_of = |label| {
            let next = labels.len() as u32;
            *labels.entry(label).or_insert(next)
        };
        let dirs = rows.iter().enumerate().map(|(index, row)| {
            let (path, verdict) = (&*row.path.0, verdict_of(row));
            // Look only at parents within 4,096 bytes. No real path is longer, and a damaged one would
            // otherwise cost its length squared.
            let slashes = path.rmatch_indices('/').filter(|(at, _)| *at <= 4096);
            let mut above = slashes.map(|(at, _)| &path[..at]);
            let [id, name, submitter] = labels_of(row);
            let is_a_leak = verdict >= Verdict::Recent && passes(row, filters);
            let is_reclaimable = verdict == Verdict::Orphan && index < scan.directories.len();
            let whose = is_a_leak.then(|| {
                let user = LeakLabel::Name(submitter.unwrap_or(&row.user.0).into());
                [LeakLabel::of_application(name, id), user].map(&mut position_of)
            });
            let [application, user] = whose.unwrap_or_default();
            ScannedDir {
                path_hash: hash_of(path),
                bytes: row.own_bytes,
                parent: (verdict >= Verdict::Recent)
                    .then(|| above.find_map(|dir| positions.get(dir).copied()))
                    .flatten(),
                // Its disk may be listed under another mount of it.
                disk: disk_of(row, scan).unwrap_or(0) as u16,
                is_shared: is_shared(row, scan),
                is_reclaimable,
                is_a_leak,
                application,
                user,
            }
        });
        self.dirs = dirs.collect();
        let mut labels = Vec::from_iter(labels);
        labels.sort_unstable_by_key(|(_, position)| *position);
        self.labels = labels.into_iter().map(|(label, _)| label).collect();
        self.labels.shrink_to_fit();
    }
}

/// The flags that a next step needs, without addresses, which differ from cluster to cluster. `--min-age` is
/// listed only if it is the sole flag, since waiting does as well.
fn flags_of(step: &StoredStep) -> Vec<String> {
    let flags = step.flags.iter().filter(|word| word.starts_with("--"));
    let mut others = Vec::from_iter(flags.filter(|flag| *flag != "--min-age").cloned());
    others.dedup();
    if others.is_empty() && !step.flags.is_empty() {
        vec![ANY_AGE.into()]
    } else {
        others
    }
}

/// The flag that may free a row, where the scan's own next steps do not say.
fn flag_for(
    row: &StoredRow,
    verdict: Verdict,
    code: Code,
    scan: &StoredScan,
) -> Option<&'static str> {
    if code.class() == CodeClass::ProcessesOutOfSight {
        Some("--assume-visible")
    } else if scan.next_steps.is_none() {
        first_release::next_step_for(row, verdict, code)
    } else {
        None
    }
}

fn usage_of(filesystem: &StoredFilesystem) -> DiskUsage {
    let used_inodes = filesystem.inodes.saturating_sub(filesystem.free_inodes);
    DiskUsage {
        path: filesystem.path.clone(),
        used_percent: percent_used(filesystem.used_bytes, filesystem.free_bytes),
        inodes_used_percent: percent_used(used_inodes, filesystem.free_inodes),
        free_bytes: filesystem.free_bytes,
    }
}
