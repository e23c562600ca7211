//! Figures for monitoring. No label holds an application, a user or a scratch directory.

use super::gauges::{Gauge, OF_WATCH};
use crate::fs::Space;
use crate::inventory::Inventory;
use crate::model::{Time, Verdict, printable};
use crate::named::Named;
use crate::output::rows::amount::DirTally;
use crate::output::rows::filesystems::filesystems;
use crate::spark::kinds::{DeletionGate, Kind};
use crate::study::Study;
use crate::study::goal::Goal;
use serde::Serialize;
use std::collections::{BTreeMap, HashSet};
use std::fmt::{self, Write};

/// The most roots or mount points that get a label, since jobs can add roots to those that are discovered.
/// Further roots share the label `other`.
const MOST_ROOTS: usize = 64;

type Labels<'a> = &'a [(&'static str, String)];

/// The output of `metrics`.
#[derive(Clone, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Metrics {
    /// The samples. Every one is of a gauge.
    pub metrics: Vec<GaugeSample>,
    totals: DirTally,
    #[serde(skip)]
    is_of_watch: bool,
}

#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct GaugeSample {
    pub name: &'static str,
    pub labels: BTreeMap<&'static str, String>,
    pub value: u64,
}

/// When the last `clean --delete` ran, whether it succeeded (1 or 0), and what it freed.
#[derive(Clone, Copy, Debug)]
pub struct LastClean {
    pub time: u64,
    pub success: u64,
    pub freed_bytes: u64,
}

/// What the figures say of cleaning, which a scan cannot see.
pub struct CleaningHistory {
    pub last_clean: Option<LastClean>,
    pub until_free: Option<Goal>,
    /// An earlier run's Prometheus text, from which the other two are carried over if they are `None`.
    pub textfile: String,
}

/// What `watch` has counted: removals from under a live JVM, the time of the last, and overflows of the
/// kernel's queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WatchCounts {
    pub live_removals: u64,
    pub last_live_removal: u64,
    pub overflows: u64,
}

/// What `watch` has measured of one filesystem.
#[derive(Clone, Debug)]
pub struct DiskFigures {
    pub mount_point: String,
    pub space: Space,
    pub bytes_per_second: Option<u64>,
    pub scratch_bytes_per_second: Option<u64>,
    pub seconds_to_full: Option<u64>,
    /// `None` without a floor.
    pub is_below_floor: Option<bool>,
}

/// For each of the guard's actions, how often it was taken, and when last.
pub type StepCounts = BTreeMap<String, (u64, u64)>;

#[derive(Clone, Debug)]
pub struct WatchFigures {
    pub counts: WatchCounts,
    pub disks: Vec<DiskFigures>,
    pub steps: StepCounts,
}

fn value_in(textfile: &str, gauge: Gauge, labels: Labels) -> Option<u64> {
    let series = GaugeSample::new(gauge, labels, 0).to_string();
    let mut lines = textfile.lines();
    lines.find_map(|line| line.strip_prefix(&series)?.trim().parse().ok())
}

impl WatchCounts {
    /// Reads the counts back from an earlier textfile, so that a restart does not end an alert.
    pub fn carried_from(textfile: &str) -> Self {
        let earlier = |gauge| value_in(textfile, gauge, &[]).unwrap_or(0);
        Self {
            live_removals: earlier(Gauge::WatchLiveRemovals),
            last_live_removal: earlier(Gauge::WatchLastLiveRemoval),
            overflows: earlier(Gauge::WatchOverflows),
        }
    }
}

impl CleaningHistory {
    fn earlier(&self, gauge: Gauge, labels: Labels) -> Option<u64> {
        value_in(&self.textfile, gauge, labels)
    }

    fn last_clean(&self) -> Option<LastClean> {
        self.last_clean.or_else(|| {
            Some(LastClean {
                time: self.earlier(Gauge::LastCleanTimestamp, &[])?,
                success: self.earlier(Gauge::LastCleanSuccess, &[])?,
                freed_bytes: self.earlier(Gauge::LastCleanFreed, &[])?,
            })
        })
    }
}

/// Seconds since the Unix epoch.
pub fn seconds(time: Time) -> u64 {
    time.since(Time(0)).as_secs()
}

fn root_label(inventory: &Inventory, root: usize) -> String {
    if root < MOST_ROOTS {
        printable(&inventory.roots[root].path)
    } else {
        "other".into()
    }
}

impl Metrics {
    pub fn new(study: &Study, history: &CleaningHistory) -> Self {
        let mut metrics = Self::default();
        metrics.add_amounts(study);
        metrics.add_oldest_orphans(study);
        metrics.add_without_walk(study, history);
        let blocked = study
            .rows()
            .filter(|(_, judgement)| judgement.blocker.is_some());
        let bytes = blocked.map(|(entry, _)| entry.own().bytes).sum();
        metrics.add(Gauge::BlockedBytes, &[], bytes);
        metrics
    }

    /// The figures that need no sizes, for a study that did not walk everything. A size that is too low would
    /// be worse than none.
    pub fn without_sizes(study: &Study, history: &CleaningHistory) -> Self {
        let mut metrics = Self::default();
        metrics.add_without_walk(study, history);
        metrics
    }

    /// The figures of `watch`. `time` is when it had counted these.
    pub fn of_watch(figures: &WatchFigures, is_healthy: bool, time: u64) -> Self {
        let mut metrics = Self {
            is_of_watch: true,
            ..Self::default()
        };
        metrics.add_watch(figures.counts, time);
        metrics.add(Gauge::WatchHealthy, &[], is_healthy.into());
        for (action, (count, last)) in &figures.steps {
            let labels = &[("action", action.clone())];
            metrics.add(Gauge::WatchGuardSteps, labels, *count);
            metrics.add(Gauge::WatchLastGuardStep, labels, *last);
        }
        // Two devices can have one mount point, as subvolumes do, and a series must not come twice.
        let by_mount =
            BTreeMap::from_iter(figures.disks.iter().map(|disk| (&disk.mount_point, disk)));
        for (mount_point, disk) in by_mount.into_iter().take(MOST_ROOTS) {
            let figures = [
                (Gauge::FilesystemSize, Some(disk.space.size)),
                (Gauge::FilesystemFree, Some(disk.space.free)),
                (Gauge::FilesystemInodes, Some(disk.space.inodes)),
                (Gauge::FilesystemFreeInodes, Some(disk.space.free_inodes)),
                (Gauge::WatchBelowFloor, disk.is_below_floor.map(u64::from)),
                (Gauge::WatchFilesystemGrowth, disk.bytes_per_second),
                (Gauge::WatchScratchGrowth, disk.scratch_bytes_per_second),
                (Gauge::WatchSecondsToFull, disk.seconds_to_full),
            ];
            for (gauge, value) in figures {
                if let Some(value) = value {
                    metrics.add(gauge, &[("mountpoint", mount_point.clone())], value);
                }
            }
        }
        metrics
    }

    fn add_watch(&mut self, counts: WatchCounts, time: u64) {
        self.add(Gauge::WatchTimestamp, &[], time);
        self.add(Gauge::WatchLiveRemovals, &[], counts.live_removals);
        self.add(Gauge::WatchLastLiveRemoval, &[], counts.last_live_removal);
        self.add(Gauge::WatchOverflows, &[], counts.overflows);
    }

    fn add(&mut self, gauge: Gauge, labels: Labels, value: u64) {
        self.metrics.push(GaugeSample::new(gauge, labels, value));
    }

    fn add_amounts(&mut self, study: &Study) {
        let label = |root| root_label(&study.inventory, root);
        let (mut amounts, mut of_yarn) = (BTreeMap::new(), BTreeMap::new());
        // A series that drops to zero must not vanish.
        for root in 0..study.inventory.roots.len() {
            for verdict in Verdict::ALL {
                amounts.insert((label(root), *verdict, Kind::Blockmgr), DirTally::default());
            }
        }
        for (entry, judgement) in study.rows() {
            // YARN's own files are always `unknown`, so they get a gauge apart. They would otherwise set off
            // an alert on unknown bytes for good.
            if entry.kind.deletion_gate() == DeletionGate::Never {
                *of_yarn.entry((label(entry.root), entry.kind)).or_default() += entry.own().bytes;
                continue;
            }
            self.totals.add(entry);
            let key = (label(entry.root), judgement.verdict, entry.kind);
            amounts.entry(key).or_default().add(entry);
        }
        for ((root, verdict, kind), amount) in amounts {
            let labels = &[
                ("root", root),
                ("verdict", verdict.to_string()),
                ("kind", kind.to_string()),
            ];
            self.add(Gauge::Bytes, labels, amount.bytes);
            self.add(Gauge::Files, labels, amount.files);
            self.add(Gauge::Directories, labels, amount.directories);
        }
        for ((root, kind), bytes) in of_yarn {
            self.add(
                Gauge::YarnBytes,
                &[("root", root), ("kind", kind.to_string())],
                bytes,
            );
        }
    }

    fn add_oldest_orphans(&mut self, study: &Study) {
        let inventory = &study.inventory;
        let roots = 0..inventory.roots.len();
        let mut oldest: BTreeMap<_, u64> =
            roots.map(|root| (root_label(inventory, root), 0)).collect();
        for (index, (entry, judgement)) in study.rows().enumerate() {
            if judgement.verdict == Verdict::Orphan && !entry.kind.is_leftover() {
                let idle = inventory
                    .newest_under(index)
                    .filter(|newest| *newest != Time(0))
                    .map_or(0, |newest| study.walker.now.since(newest).as_secs());
                let age = oldest.entry(root_label(inventory, entry.root)).or_default();
                *age = idle.max(*age);
            }
        }
        for (root, age) in oldest {
            self.add(Gauge::OldestOrphanAge, &[("root", root)], age);
        }
    }

    fn add_goals(&mut self, inventory: &Inventory, history: &CleaningHistory) {
        let mut met = BTreeMap::new();
        for (index, root) in inventory.roots.iter().enumerate() {
            let labels = [("root", root_label(inventory, index))];
            let disk = inventory.filesystems.get(&root.anchor.1.dev);
            let value = match history.until_free.zip(disk) {
                Some((goal, disk)) => Some(goal.is_met_in(disk.space).into()),
                None => history.earlier(Gauge::UntilFreeMet, &labels),
            };
            if let Some(value) = value {
                let known: &mut u64 = met.entry(labels).or_insert(value);
                *known = value.min(*known);
            }
        }
        for (labels, value) in met {
            self.add(Gauge::UntilFreeMet, &labels, value);
        }
    }

    /// Adds the figures that need no walk.
    fn add_without_walk(&mut self, study: &Study, history: &CleaningHistory) {
        self.add_goals(&study.inventory, history);
        let by_mount: BTreeMap<_, _> = filesystems(study)
            .into_iter()
            .map(|fs| (printable(&fs.path.path), fs))
            .collect();
        for (mount_point, fs) in by_mount.into_iter().take(MOST_ROOTS) {
            let labels = &[("mountpoint", mount_point)];
            self.add(Gauge::FilesystemSize, labels, fs.size_bytes);
            self.add(Gauge::FilesystemFree, labels, fs.free_bytes);
            self.add(Gauge::FilesystemInodes, labels, fs.inodes);
            self.add(Gauge::FilesystemFreeInodes, labels, fs.free_inodes);
            self.add(Gauge::FilesystemDeletedOpen, labels, fs.deleted_open_bytes);
        }
        let blocked = study
            .judgements
            .iter()
            .filter(|judgement| judgement.blocker.is_some());
        self.add(Gauge::BlockedDirectories, &[], blocked.count() as u64);
        self.add(Gauge::ScanTimestamp, &[], seconds(study.walker.now));
        self.add(Gauge::ScanErrors, &[], study.problems().len() as u64);
        if let Some(clean) = history.last_clean() {
            self.add(Gauge::LastCleanTimestamp, &[], clean.time);
            self.add(Gauge::LastCleanSuccess, &[], clean.success);
            self.add(Gauge::LastCleanFreed, &[], clean.freed_bytes);
        }
        if let Some(time) = history.earlier(Gauge::WatchTimestamp, &[]) {
            self.add_watch(WatchCounts::carried_from(&history.textfile), time);
        }
    }

    /// Returns these figures as Prometheus text, merged with `old_textfile`. `watch` and the scans share one
    /// textfile, so each replaces its own gauges and keeps the other's. Both give the free space, and the later
    /// wins.
    pub fn over(&self, old_textfile: &str) -> String {
        let new = self.prometheus();
        let is_ours = |name: &str| name.starts_with(OF_WATCH) == self.is_of_watch;
        let mut lines =
            Vec::from_iter(gauge_lines(&new).filter(|(name, _)| self.is_of_watch || is_ours(name)));
        let renewed = HashSet::<_>::from_iter(lines.iter().map(|(_, line)| subject_of(line)));
        lines.extend(
            gauge_lines(old_textfile)
                .filter(|(name, line)| !is_ours(name) && !renewed.contains(subject_of(line))),
        );
        // A gauge's lines must stand together, with its comments first.
        lines.sort_by_cached_key(|(name, line)| {
            (Gauge::from_name(name), *name, !line.starts_with('#'))
        });
        lines
            .into_iter()
            .map(|(_, line)| format!("{line}\n"))
            .collect()
    }

    pub fn prometheus(&self) -> String {
        let mut text = String::new();
        for gauge in Gauge::ALL {
            let samples = self
                .metrics
                .iter()
                .filter(|sample| sample.name == gauge.name());
            for (position, sample) in samples.enumerate() {
                if position == 0 {
                    let help = gauge.help();
                    write!(text, "# HELP {gauge} {help}\n# TYPE {gauge} gauge\n").ok();
                }
                writeln!(text, "{sample} {}", sample.value).ok();
            }
        }
        text
    }
}

/// The lines of Prometheus text that are about one of our gauges, each with that gauge's name.
fn gauge_lines(text: &str) -> impl Iterator<Item = (&str, &str)> {
    text.lines().filter_map(|line| {
        let comment = ["# HELP ", "# TYPE "]
            .iter()
            .find_map(|lead| line.strip_prefix(lead));
        let (name, _) = comment.unwrap_or(line).split_once([' ', '{'])?;
        name.starts_with("sparkdirs_").then_some((name, line))
    })
}

/// What a line of Prometheus text is about: its series, or a comment's kind and gauge.
fn subject_of(line: &str) -> &str {
    let mut blanks = line.match_indices(' ').map(|(at, _)| at);
    let end = if line.starts_with('#') {
        blanks.nth(2)
    } else {
        blanks.next_back()
    };
    &line[..end.unwrap_or(line.len())]
}

impl GaugeSample {
    fn new(gauge: Gauge, labels: Labels, value: u64) -> Self {
        Self {
            name: gauge.name(),
            labels: labels.iter().cloned().collect(),
            value,
        }
    }
}

/// Its series in Prometheus text, without the value.
impl fmt::Display for GaugeSample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted = |(key, value): (_, &String)| {
            let value = value.replace('\\', r"\\").replace('"', "\\\"");
            format!("{key}=\"{value}\"")
        };
        let labels: Vec<_> = self.labels.iter().map(quoted).collect();
        if labels.is_empty() {
            f.write_str(self.name)
        } else {
            write!(f, "{}{{{}}}", self.name, labels.join(","))
        }
    }
}
