//! Whose each directory is, and so what each application holds at one moment.

use crate::inventory::Inventory;
use crate::model::{CodeClass, Entry, FileId, Judgement, ProcessId, Tally, Verdict, printable};
use crate::monitor::division::Resource;
use crate::output::words::short_name;
use crate::records::events::history::PeakContents;
use crate::spark::block::FileKind;
use crate::spark::ids::DirName;
use crate::study::Study;
use crate::study::goal::SpaceAmount;
use std::collections::{BTreeMap, BTreeSet, HashMap};

/// An inode is soon used again, and some names are not unique, but the two together are.
pub type DirKey = (FileId, DirName);

/// An application, or one account's scratch that nothing ties to one.
#[derive(Clone, Debug, Default)]
pub struct Tenant {
    pub app_id: Option<String>,
    pub app_name: Option<String>,
    pub submitter: Option<String>,
    pub account: String,
    pub is_an_application: bool,
    pub has_a_process: bool,
    /// Whether a process or a shuffle service may still use its scratch.
    pub is_needed: bool,
}

/// What tells one executor's directories from another's.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Writer {
    Stamped(ProcessId),
    Executor(String),
    User(u32),
    Unknown(FileId),
}

/// Whose each directory was at the last survey.
#[derive(Default)]
pub struct Tenants {
    all: Vec<Tenant>,
    /// Each directory's position in `all`, and its JVM.
    dirs: HashMap<DirKey, (usize, Writer)>,
}

/// What one walk found.
#[derive(Clone, Debug, Default)]
pub struct Sample {
    pub holdings: Vec<Holding>,
    /// The scratch on the node, whether or not its tenant is known.
    pub scratch_bytes: u64,
    /// By device, what was in use besides scratch and leftovers.
    pub other_bytes: BTreeMap<u64, u64>,
}

#[derive(Clone, Debug, Default)]
pub struct Holding {
    pub tenant: Tenant,
    /// Its scratch. Leftovers are in none of these figures but `by_device`.
    pub contents: PeakContents,
    pub largest_executor_bytes: u64,
    pub dirs: Vec<DirKey>,
    /// The short name of its oldest directory.
    pub oldest: String,
    pub mount_points: BTreeSet<String>,
    pub has_grown: bool,
    pub by_device: BTreeMap<u64, SpaceAmount>,
}

fn writer_of(entry: &Entry, judgement: &Judgement) -> Writer {
    let stamp = entry.stamp.as_ref().filter(|stamp| stamp.is_sparks_own);
    // An executor's id comes first, since only some of its directories may have stamps.
    let executor = (judgement.executor_id.clone()).or_else(|| stamp?.job.executor_id.clone());
    (executor.map(Writer::Executor))
        .or(stamp.map(|stamp| Writer::Stamped(stamp.maker)))
        .or(judgement.pid.map(Writer::User))
        .unwrap_or(Writer::Unknown(entry.id))
}

fn may_be_needed(judgement: &Judgement) -> bool {
    judgement.verdict <= Verdict::Served
        || judgement.reasons[0].code.class() == CodeClass::EndsWithApplication
}

fn add(contents: &mut PeakContents, (kind, tally): &(FileKind, Tally)) {
    *match kind {
        FileKind::Rdd => &mut contents.cached,
        _ if kind.is_servable() => &mut contents.shuffle,
        _ if kind.is_a_spill() => &mut contents.spills,
        _ => &mut contents.other,
    } += tally.bytes;
}

impl Tenants {
    pub fn of(study: &Study) -> Self {
        let mut all = Vec::from_iter(study.owners.all.iter().map(|owner| Tenant {
            app_id: owner.app_id.as_deref().map(Into::into),
            app_name: owner.label.name.as_deref().map(Into::into),
            submitter: owner.label.submitter.as_deref().map(Into::into),
            account: owner.account.clone(),
            is_an_application: owner.is_an_application(),
            has_a_process: owner.pid.is_some(),
            is_needed: false,
        }));
        let mut dirs = HashMap::new();
        for ((entry, judgement), position) in study.rows().zip(&study.owners.positions) {
            all[*position].is_needed |= !entry.kind.is_leftover() && may_be_needed(judgement);
            let key = (entry.id, entry.name.clone());
            dirs.insert(key, (*position, writer_of(entry, judgement)));
        }
        Self { all, dirs }
    }

    /// Adds up `inventory`, which has been walked. `has_grown` is about the time since the walk before.
    pub fn sample(&self, inventory: &Inventory, has_grown: impl Fn(&Entry) -> bool) -> Sample {
        let mut sample = Sample::default();
        let used = inventory.filesystems.iter();
        sample.other_bytes = used.map(|(device, it)| (*device, it.space.used)).collect();
        let (mut holdings, mut by_writer) = (BTreeMap::<usize, Holding>::new(), HashMap::new());
        let mut entries = Vec::from_iter(inventory.entries.iter().filter(|it| !it.has_vanished()));
        entries.sort_by_key(|entry| entry.born_by());
        for entry in entries {
            let Some(contents) = entry.contents.as_deref() else {
                continue;
            };
            let (size, key) = (
                Resource::amounts_in(contents),
                (entry.id, entry.name.clone()),
            );
            let other = sample.other_bytes.entry(entry.id.dev).or_default();
            *other = other.saturating_sub(size.bytes);
            sample.scratch_bytes += if entry.kind.is_leftover() {
                0
            } else {
                size.bytes
            };
            let Some((position, writer)) = self.dirs.get(&key) else {
                continue;
            };
            let holding = holdings.entry(*position).or_insert_with(|| Holding {
                tenant: self.all[*position].clone(),
                ..Holding::default()
            });
            let on_its_disk = holding.by_device.entry(entry.id.dev).or_default();
            on_its_disk.bytes += size.bytes;
            on_its_disk.inodes += size.inodes;
            if entry.kind.is_leftover() {
                continue;
            }
            if holding.dirs.is_empty() {
                holding.oldest = short_name(entry.name(), entry.kind);
            }
            holding.dirs.push(key);
            holding.has_grown |= has_grown(entry);
            let disk = inventory.filesystems.get(&entry.id.dev);
            (holding.mount_points).extend(disk.map(|disk| printable(&disk.mount_point)));
            for kind in &contents.by_kind {
                add(&mut holding.contents, kind);
            }
            let of_its_jvm: &mut u64 = by_writer.entry((position, writer)).or_default();
            *of_its_jvm += size.bytes;
            holding.largest_executor_bytes = holding.largest_executor_bytes.max(*of_its_jvm);
        }
        sample.holdings = holdings.into_values().collect();
        sample
    }
}
