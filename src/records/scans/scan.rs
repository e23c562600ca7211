//! What `scan` found, as data.

use crate::model::{Entry, Judgement, PathText, Verdict};
use crate::output::next_steps::NextSteps;
use crate::output::rows::amount::{DirTally, zero_by_verdict};
use crate::output::rows::applications::{ApplicationRow, applications};
use crate::output::rows::directories::DirectoryRow;
use crate::output::rows::filesystems::{FilesystemRow, filesystems};
use crate::output::rows::pods::{PodStorage, pods};
use crate::output::rows::selection::{Order, RowSelection};
use crate::study::Study;
use serde::{Serialize, Serializer};
use std::collections::{BTreeMap, BTreeSet};

/// The rows of a scan.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Scan<'a, App = ApplicationRow<'a>, Disk = FilesystemRow> {
    roots: Vec<PathText>,
    /// The applications, biggest first, with their leftovers included. Each byte counts once.
    pub applications: Vec<App>,
    #[cfg_attr(test, schemars(with = "Vec<DirectoryRow>"))]
    pub directories: DirectoryRows<'a>,
    /// What is not Spark's own scratch. Only `clean --also` deletes any of it.
    #[cfg_attr(test, schemars(with = "Vec<DirectoryRow>"))]
    pub leftovers: DirectoryRows<'a>,
    pub filesystems: Vec<Disk>,
    /// The running pods that those rows belong to, the nearest to an eviction first.
    pub pods: Vec<PodStorage<'a>>,
    pub totals: ScanTotals,
    /// What `clean --delete` would free, as it is and with more flags.
    pub next_steps: NextSteps,
    /// The entry indices of the directories and the leftovers together, in the order shown.
    #[serde(skip)]
    pub shown: Vec<usize>,
    #[serde(skip)]
    pub order: Order,
}

/// Entries, each turned into a [`DirectoryRow`] only as it is written.
pub struct DirectoryRows<'a> {
    pub study: &'a Study,
    pub indices: Vec<usize>,
}

/// An amount in all, and by verdict.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Breakdown {
    #[serde(flatten)]
    pub all: DirTally,
    pub reclaimable_bytes: u64,
    pub by_verdict: BTreeMap<Verdict, DirTally>,
}

/// The sums of the rows that pass the filters.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ScanTotals {
    #[serde(flatten)]
    pub scratch: Breakdown,
    /// What a shuffle service holds, biggest first.
    pub served_by_app: Vec<ServedAmount>,
    /// The leftovers, without the scratch inside them.
    pub leftovers: Breakdown,
}

/// What a shuffle service holds for one application.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ServedAmount {
    pub app_id: Option<String>,
    #[serde(flatten)]
    pub amount: DirTally,
}

impl<'a> DirectoryRows<'a> {
    pub fn iter(&self) -> impl Iterator<Item = (&'a Entry, &'a Judgement)> {
        self.indices.iter().map(|index| {
            (
                &self.study.inventory.entries[*index],
                &self.study.judgements[*index],
            )
        })
    }

    fn breakdown(&self) -> Breakdown {
        let mut by_verdict = zero_by_verdict();
        let mut total = DirTally::default();
        for (entry, judgement) in self.iter() {
            total.add(entry);
            by_verdict.entry(judgement.verdict).or_default().add(entry);
        }
        Breakdown {
            all: total,
            reclaimable_bytes: by_verdict[&Verdict::Orphan].bytes,
            by_verdict,
        }
    }
}

impl Serialize for DirectoryRows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(
            self.indices
                .iter()
                .map(|index| DirectoryRow::of(self.study, *index)),
        )
    }
}

impl<'a> Scan<'a> {
    /// Converts each application and each filesystem, for a caller that has more to say about them.
    pub fn with<App, Disk>(
        self,
        application: impl Fn(ApplicationRow<'a>) -> App,
        filesystem: impl Fn(FilesystemRow) -> Disk,
    ) -> Scan<'a, App, Disk> {
        Scan {
            applications: self.applications.into_iter().map(application).collect(),
            filesystems: self.filesystems.into_iter().map(filesystem).collect(),
            roots: self.roots,
            directories: self.directories,
            leftovers: self.leftovers,
            pods: self.pods,
            totals: self.totals,
            next_steps: self.next_steps,
            shown: self.shown,
            order: self.order,
        }
    }

    pub fn new(study: &'a Study, selection: &RowSelection, next_steps: NextSteps) -> Self {
        let shown = selection.rows(study);
        let (leftovers, directories) = shown
            .iter()
            .copied()
            .partition(|index| study.inventory.entries[*index].kind.is_leftover());
        let (directories, leftovers) = (
            DirectoryRows {
                study,
                indices: directories,
            },
            DirectoryRows {
                study,
                indices: leftovers,
            },
        );
        let mut served: BTreeMap<_, DirTally> = BTreeMap::new();
        for (entry, judgement) in directories
            .iter()
            .filter(|(_, judgement)| judgement.is_served_itself())
        {
            served
                .entry(judgement.app_id.as_deref().map(String::from))
                .or_default()
                .add(entry);
        }
        let mut served_by_app: Vec<_> = served
            .into_iter()
            .map(|(app_id, amount)| ServedAmount { app_id, amount })
            .collect();
        served_by_app.sort_by_key(|served| std::cmp::Reverse(served.amount.bytes));
        Self {
            roots: study
                .inventory
                .roots
                .iter()
                .map(|root| root.path.as_path().into())
                .collect(),
            totals: ScanTotals {
                scratch: directories.breakdown(),
                served_by_app,
                leftovers: leftovers.breakdown(),
            },
            applications: applications(study, &shown),
            filesystems: with_commands(filesystems(study), study, &next_steps),
            pods: pods(study, &shown),
            next_steps,
            shown,
            order: selection.sort.unwrap_or(Order::Size),
            directories,
            leftovers,
        }
    }
}

/// Gives each filesystem that has orphans the `clean` that takes them.
fn with_commands(
    mut rows: Vec<FilesystemRow>,
    study: &Study,
    steps: &NextSteps,
) -> Vec<FilesystemRow> {
    let inventory = &study.inventory;
    for row in rows
        .iter_mut()
        .filter(|row| row.orphan_bytes > 0 && steps.command.can_be_saved())
    {
        let here = inventory
            .entries
            .iter()
            .filter(|entry| entry.id.dev == row.device);
        let mut roots = BTreeSet::from_iter(here.map(|entry| &inventory.roots[entry.root].path));
        // A root that is named is trusted more than one that is discovered, so those are never named.
        if study.round.uses_discovery(&steps.paths) {
            roots.clear();
        }
        row.clean_command = Some(
            steps
                .command
                .with(&[], &Vec::from_iter(roots.into_iter().cloned())),
        );
    }
    rows
}
