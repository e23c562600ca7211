//! A summary of one node's scan, small enough that a thousand fit in memory.

use super::answers::{DirectoryTotal, DiskUsage};
use super::leaks::LeakLabel;
use crate::model::{Code, CodeClass, Time, Verdict};
use crate::named::Named;
use crate::records::first_release;
use crate::records::scans::reader::{ANY_AGE, StoredFilesystem, StoredRow, StoredScan, StoredStep};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use xxhash_rust::xxh3::xxh3_64;

pub struct ScanSummary {
    pub time: Time,
    /// The file that it was read from, or `None` for the scan that was just made.
    pub file: Option<PathBuf>,
    pub errors: usize,
    pub fullest: Option<DiskUsage>,
    /// The scratch by verdict and deciding code, without what other nodes may see too.
    pub scratch: BTreeMap<(Verdict, String), DirectoryTotal>,
    pub shared: Vec<NetworkDir>,
    /// What more could be freed, by the flags that it takes.
    pub gains: BTreeMap<Vec<String>, SettingGain>,
    pub dead: Vec<DeadDir>,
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

/// A directory or a leftover that is proved dead.
pub struct DeadDir {
    pub path_hash: u64,
    pub bytes: u64,
    /// The index in `dead` of the nearest dead directory that it lies in.
    pub parent: Option<u32>,
    pub is_shared: bool,
    /// This and `user` are indices into `labels`.
    pub application: u32,
    pub user: u32,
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

/// Whether other nodes may see it too. In the first release, only a reason says so.
fn is_shared(row: &StoredRow, scan: &StoredScan) -> bool {
    let holding = scan
        .filesystems
        .iter()
        .filter(|it| Path::new(&*row.path.0).starts_with(&it.path));
    let is_on_a_network = scan.filesystems.iter().any(|it| it.network)
        && holding
            .max_by_key(|it| it.path.len())
            .is_some_and(|it| it.network);
    is_on_a_network || codes_of(row).any(|code| code == Code::NetworkFilesystem.name())
}

impl ScanSummary {
    pub fn new(scan: &StoredScan, time: Time, file: Option<PathBuf>) -> Self {
        let disks = scan.filesystems.iter().map(disk);
        let mut summary = Self {
            time,
            file,
            errors: scan.errors.len(),
            fullest: disks.max_by(|a, b| a.fullness().total_cmp(&b.fullness())),
            scratch: BTreeMap::new(),
            shared: Vec::new(),
            gains: BTreeMap::new(),
            dead: Vec::new(),
            labels: Vec::new(),
        };
        for row in &scan.directories {
            summary.add_scratch(row, scan);
        }
        for step in scan.next_steps.iter().flatten() {
            summary.gain(flags_of(step), step.bytes, step.certain);
        }
        summary.add_dead_dirs(scan);
        summary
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

    fn add_dead_dirs(&mut self, scan: &StoredScan) {
        let all = scan.directories.iter().chain(&scan.leftovers);
        let rows = Vec::from_iter(all.filter(|row| verdict_of(row) >= Verdict::Recent));
        let positions: HashMap<&str, u32> = rows.iter().map(|row| &*row.path.0).zip(0..).collect();
        let mut labels = HashMap::new();
        let mut position_of = |label| {
            let next = labels.len() as u32;
            *labels.entry(label).or_insert(next)
        };
        let dead = rows.iter().map(|row| {
            let path = &*row.path.0;
            // Look only at parents within 4,096 bytes. No real path is longer, and a damaged one would
            // otherwise cost its length squared.
            let slashes = path.rmatch_indices('/').filter(|(at, _)| *at <= 4096);
            let mut above = slashes.map(|(at, _)| &path[..at]);
            let [name, id, submitter] = [&row.app_name, &row.app_id, &row.submitter]
                .map(|text| text.as_ref().map(|text| &*text.0));
            DeadDir {
                path_hash: hash_of(path),
                bytes: row.own_bytes,
                is_shared: is_shared(row, scan),
                parent: above.find_map(|dir| positions.get(dir).copied()),
                application: position_of(LeakLabel::of_application(name, id)),
                user: position_of(LeakLabel::Name(submitter.unwrap_or(&row.user.0).into())),
            }
        });
        self.dead = dead.collect();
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

fn disk(filesystem: &StoredFilesystem) -> DiskUsage {
    // As in `df`, the percentage is of what jobs can use. A filesystem with no fixed number of inodes reports
    // none.
    let percent = |used: u64, free: u64| {
        let whole = used as f64 + free as f64;
        if whole == 0.0 {
            0.0
        } else {
            (used as f64 / whole * 1000.0).round() / 10.0
        }
    };
    let used_inodes = filesystem.inodes.saturating_sub(filesystem.free_inodes);
    DiskUsage {
        path: filesystem.path.clone(),
        used_percent: percent(filesystem.used_bytes, filesystem.free_bytes),
        inodes_used_percent: percent(used_inodes, filesystem.free_inodes),
        free_bytes: filesystem.free_bytes,
    }
}
