//! One row for each directory.

use super::whose::AppIdentity;
use crate::model::{Entry, PathText, Pod, Reason, Tally, Time, Verdict};
use crate::spark::block::FileKind;
use crate::spark::kinds::Kind;
use crate::spark::layout::Layout;
use crate::study::Study;
use crate::verdict::is_maker_alive;
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct DirectoryRow<'a> {
    #[serde(flatten)]
    pub path: PathText,
    /// The scratch directory that holds it.
    parent: Option<String>,
    pub kind: Kind,
    pub layout: Layout,
    pub verdict: Verdict,
    /// The reasons for the verdict, the deciding one first.
    pub reasons: &'a [Reason],
    /// Allocated bytes, with those of the rows nested in it.
    pub bytes: u64,
    pub own_bytes: u64,
    /// How many files of any type but directory it holds, with those of the rows nested in it.
    pub files: u64,
    own_files: u64,
    /// False if some of it could not be read. The counts are then too low, and `modified` is null.
    pub measured: bool,
    pub uid: u32,
    /// The user that a YARN path names, or else the owner's name.
    pub user: String,
    #[serde(flatten)]
    pub whose: AppIdentity<'a>,
    pub executor_id: Option<&'a str>,
    /// The Mesos run, YARN container or standalone executor that made it.
    pub container_id: Option<&'a str>,
    /// The pod that made it, or else the one whose volume it lies in.
    pub pod: Option<&'a Pod>,
    /// The live process that it belongs to.
    pid: Option<u32>,
    /// The process that made it, if `watch` stamped it.
    pub maker: Option<StampedMaker<'a>>,
    pub born: Option<String>,
    /// The newest change of anything in it.
    pub modified: Option<String>,
    /// Its files and bytes by kind of file, with those of the rows nested in it.
    pub contents: BTreeMap<FileKind, Tally>,
}

/// What a directory's stamp says.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct StampedMaker<'a> {
    pub pid: u32,
    /// Whether it still runs. Null if that cannot be told from here, as in another PID namespace.
    pub alive: Option<bool>,
    /// True if it was a Spark JVM, and chose the directory's name itself.
    pub spark: bool,
    /// The script, notebook, jar or main class, if it was a driver.
    pub command: Option<&'a str>,
}

impl<'a> StampedMaker<'a> {
    /// `None` if the entry has no stamp.
    pub fn of(study: &Study, entry: &'a Entry) -> Option<Self> {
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

impl<'a> DirectoryRow<'a> {
    pub fn of(study: &'a Study, index: usize) -> Self {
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
            maker: StampedMaker::of(study, entry),
            born: entry.birth.map(Time::rfc3339),
            modified: study.inventory.newest_under(index).map(Time::rfc3339),
            contents,
        }
    }
}
