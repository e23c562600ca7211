//! What `scan` found, as data.

use super::applications::{Application, applications};
use super::filesystems::{Filesystem, filesystems};
use super::pods::{PodStorage, pods};
use super::{Options, Order};
use crate::commands::steps::{self, Steps};
use crate::model::{Entry, Judgement, PathText, Pod, Reason, Tally, Time, Verdict};
use crate::named::Named;
use crate::owners::Owner;
use crate::spark::block::FileKind;
use crate::spark::kinds::Kind;
use crate::spark::layout::Layout;
use crate::study::Judged;
use crate::verdict::is_maker_alive;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};
use std::collections::BTreeMap;

/// The output of `scan` and `demo`.
#[derive(Serialize, JsonSchema)]
pub struct Scan<'a, App = Application<'a>, Disk = Filesystem> {
    roots: Vec<PathText>,
    /// Biggest first, leftovers included. Each byte counts once.
    pub applications: Vec<App>,
    #[schemars(with = "Vec<Directory>")]
    pub directories: Rows<'a>,
    /// What is not Spark's own scratch. Only `clean --also` deletes any of it.
    #[schemars(with = "Vec<Directory>")]
    pub leftovers: Rows<'a>,
    pub filesystems: Vec<Disk>,
    /// The running pods that those rows belong to, the nearest to an eviction first.
    pub pods: Vec<PodStorage<'a>>,
    pub totals: Totals,
    /// What `clean --delete` would free, as it is and with more flags.
    pub next_steps: Steps,
    /// The directories and the leftovers together, in order.
    #[serde(skip)]
    pub shown: Vec<usize>,
    #[serde(skip)]
    pub order: Order,
}

/// Entries, each turned into a [`Directory`] only as it is written.
pub struct Rows<'a> {
    pub study: &'a Judged,
    pub indices: Vec<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Directory<'a> {
    #[serde(flatten)]
    pub path: PathText,
    /// The scratch directory that holds it.
    parent: Option<String>,
    pub kind: Kind,
    pub layout: Layout,
    pub verdict: Verdict,
    /// The deciding reason first.
    pub reasons: &'a [Reason],
    /// Allocated bytes, with those of the rows nested in it.
    pub bytes: u64,
    pub own_bytes: u64,
    /// Everything but directories, with that of the rows nested in it.
    pub files: u64,
    own_files: u64,
    /// False if some of it could not be read. The counts are then too low, and `modified` is null.
    pub measured: bool,
    pub uid: u32,
    /// The user that a YARN path names, or else the owner's name.
    pub user: String,
    #[serde(flatten)]
    pub whose: Whose<'a>,
    pub executor_id: Option<&'a str>,
    /// The Mesos run, YARN container or standalone executor that made it.
    pub container_id: Option<&'a str>,
    /// The pod that made it, or else the one whose volume it lies in.
    pub pod: Option<&'a Pod>,
    /// The live process that it belongs to.
    pid: Option<u32>,
    /// The process that made it, if `watch` stamped it.
    pub maker: Option<Maker<'a>>,
    pub born: Option<String>,
    /// The newest change of anything in it.
    pub modified: Option<String>,
    /// With that of the rows nested in it.
    pub contents: BTreeMap<FileKind, Tally>,
}

/// What a directory's stamp says.
#[derive(Serialize, JsonSchema)]
pub struct Maker<'a> {
    pub pid: u32,
    /// Null if that cannot be told from here, as in another PID namespace.
    pub alive: Option<bool>,
    /// It was a Spark JVM, and chose the directory's name itself.
    pub spark: bool,
    /// The script, notebook, jar or main class, if it was a driver.
    pub command: Option<&'a str>,
}

impl<'a> Maker<'a> {
    pub fn of(study: &Judged, entry: &'a Entry) -> Option<Self> {
        let stamp = entry.stamp.as_deref()?;
        let processes = study.evidence.facts.processes.as_ref().ok();
        Some(Self {
            pid: stamp.maker.pid,
            alive: processes.and_then(|processes| is_maker_alive(processes, stamp)),
            spark: stamp.is_sparks_own,
            command: stamp.job.command.as_deref(),
        })
    }
}

/// The application that something belongs to.
#[derive(Clone, Copy, Default, Serialize, JsonSchema)]
pub struct Whose<'a> {
    pub app_id: Option<&'a str>,
    pub app_name: Option<&'a str>,
    /// Who submitted the application.
    pub submitter: Option<&'a str>,
    /// The script, notebook, jar or main class of its driver, if that is alive on this host.
    pub command: Option<&'a str>,
}

impl<'a> From<&'a Owner> for Whose<'a> {
    fn from(owner: &'a Owner) -> Self {
        Self {
            app_id: owner.app_id.as_deref(),
            app_name: owner.label.name.as_deref(),
            submitter: owner.label.submitter.as_deref(),
            command: owner.driver.as_ref().map(|driver| &*driver.command),
        }
    }
}

/// Each byte counts once.
#[derive(Clone, Copy, Default, Serialize, JsonSchema)]
pub struct Amount {
    pub directories: u64,
    pub files: u64,
    pub bytes: u64,
}

#[derive(Serialize, JsonSchema)]
pub struct Breakdown {
    #[serde(flatten)]
    pub all: Amount,
    pub reclaimable_bytes: u64,
    pub by_verdict: BTreeMap<Verdict, Amount>,
}

/// Of the rows that pass the filters.
#[derive(Serialize, JsonSchema)]
pub struct Totals {
    #[serde(flatten)]
    pub scratch: Breakdown,
    /// What a shuffle service holds, biggest first.
    pub served_by_app: Vec<Served>,
    /// Without the scratch inside them.
    pub leftovers: Breakdown,
}

#[derive(Serialize, JsonSchema)]
pub struct Served {
    pub app_id: Option<String>,
    #[serde(flatten)]
    pub amount: Amount,
}

impl Amount {
    pub fn add(&mut self, entry: &Entry) {
        let own = entry.own();
        *self = Self {
            directories: self.directories + 1,
            files: self.files + own.files,
            bytes: self.bytes + own.bytes,
        };
    }
}

pub fn nothing_by_verdict() -> BTreeMap<Verdict, Amount> {
    Verdict::ALL
        .iter()
        .map(|verdict| (*verdict, Amount::default()))
        .collect()
}

impl<'a> Rows<'a> {
    pub fn iter(&self) -> impl Iterator<Item = (&'a Entry, &'a Judgement)> {
        self.indices.iter().map(|index| {
            (
                &self.study.inventory.entries[*index],
                &self.study.judgements[*index],
            )
        })
    }

    fn breakdown(&self) -> Breakdown {
        let mut by_verdict = nothing_by_verdict();
        let mut total = Amount::default();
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

impl Serialize for Rows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(
            self.indices
                .iter()
                .map(|index| Directory::of(self.study, *index)),
        )
    }
}

impl<'a> Directory<'a> {
    pub fn of(study: &'a Judged, index: usize) -> Self {
        let (entries, judgement) = (&study.inventory.entries, &study.judgements[index]);
        let entry = &entries[index];
        let mut contents: BTreeMap<_, Tally> = BTreeMap::new();
        for (kind, tally) in study
            .inventory
            .contents_under(index)
            .flat_map(|contents| &contents.by_kind)
        {
            *contents.entry(*kind).or_default() += *tally;
        }
        let (total, own): (Tally, _) = (contents.values().copied().sum(), entry.own());
        let parent = entry
            .parent
            .map(|index| &entries[index])
            .filter(|parent| parent.kind.is_leftover() == entry.kind.is_leftover());
        let origins = study.evidence.facts.records.origins_of(entry.name());
        let sandbox = entry.place.sandbox().or(origins
            .iter()
            .find_map(|origin| origin.start.sandbox.as_ref()));
        Self {
            path: entry.path.as_path().into(),
            parent: parent.map(|parent| parent.path.to_string_lossy().into()),
            kind: entry.kind,
            layout: study.layout(index),
            verdict: judgement.verdict,
            reasons: &judgement.reasons,
            bytes: total.bytes,
            own_bytes: own.bytes,
            files: total.files,
            own_files: own.files,
            uid: entry.uid,
            measured: study.inventory.is_measured(index),
            user: study.user(index),
            whose: study.owners.of(index).into(),
            executor_id: judgement.executor_id.as_deref(),
            container_id: sandbox.map(|sandbox| &*sandbox.key),
            pod: study.owners.pod_of(index),
            pid: judgement.pid,
            maker: Maker::of(study, entry),
            born: entry.birth.map(Time::rfc3339),
            modified: study.inventory.newest_under(index).map(Time::rfc3339),
            contents,
        }
    }
}

impl<'a> Scan<'a> {
    /// The same, with more said of each application and each filesystem.
    pub fn with<App, Disk>(
        self,
        application: impl Fn(Application<'a>) -> App,
        filesystem: impl Fn(Filesystem) -> Disk,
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

    pub fn new(study: &'a Judged, options: &Options) -> Self {
        let shown = options.rows(study);
        let (leftovers, directories) = shown
            .iter()
            .copied()
            .partition(|index| study.inventory.entries[*index].kind.is_leftover());
        let (directories, leftovers) = (
            Rows {
                study,
                indices: directories,
            },
            Rows {
                study,
                indices: leftovers,
            },
        );
        let mut served: BTreeMap<_, Amount> = BTreeMap::new();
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
            .map(|(app_id, amount)| Served { app_id, amount })
            .collect();
        served_by_app.sort_by_key(|served| std::cmp::Reverse(served.amount.bytes));
        Self {
            roots: study
                .inventory
                .roots
                .iter()
                .map(|root| root.path.as_path().into())
                .collect(),
            totals: Totals {
                scratch: directories.breakdown(),
                served_by_app,
                leftovers: leftovers.breakdown(),
            },
            applications: applications(study, &shown),
            filesystems: filesystems(study),
            pods: pods(study, &shown),
            next_steps: steps::find(study, &options.reach, |_| false),
            shown,
            order: options.sort.unwrap_or(Order::Size),
            directories,
            leftovers,
        }
    }
}
