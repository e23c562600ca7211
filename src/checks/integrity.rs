//! The checks that follow from Spark's own rules, and so are always made.

use super::listing::BlockDirListing;
use super::outcome::{CheckOutcome, CheckRule, Violation};
use super::selection::Selection;
use crate::host::Host;
use crate::spark::block::{Block, FileKind};
use crate::spark::kinds::Kind;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The wait before a second look. It is long enough for a live job to finish the commit or removal that a
/// listing caught halfway.
const SECOND_LOOK: Duration = Duration::from_millis(300);

/// The rules that [`examine`] checks.
pub fn rules(deep: bool) -> Vec<CheckRule> {
    let always = [
        CheckRule::Placement,
        CheckRule::ShuffleIndex,
        CheckRule::CacheLock,
    ];
    Vec::from_iter(
        always
            .into_iter()
            .chain(deep.then_some(CheckRule::Checksum)),
    )
}

/// Checks the selected directories' blocks, shuffle indexes and fetch caches, and with `deep` their
/// checksums.
pub fn examine(selection: &Selection, deep: bool) -> CheckOutcome {
    let (round, roots) = (&selection.study.round, &selection.study.inventory.roots);
    let supervisor = &round.supervisor;
    let listing = BlockDirListing::of(selection);
    let examined = supervisor.run_one_in_pool(move |pulse| listing.examine(deep, pulse));
    let mut checked = examined
        .filter(|_| !supervisor.is_over())
        .unwrap_or_else(|| {
            let root = roots.first().map_or(Path::new(""), |root| &root.path);
            let why = supervisor.gave_up();
            CheckOutcome {
                violations: vec![Violation::undecided(
                    CheckRule::Placement,
                    root,
                    why,
                    "an answer",
                )],
                ..CheckOutcome::default()
            }
        });
    for (_, entry) in selection.entries() {
        if entry.kind == Kind::Spark {
            let lockless = caches_without_lock(&*round.host(), &entry.path);
            checked.violations.extend(lockless);
        }
    }
    checked
}

/// Drops the violations that a second look, a moment later, does not find. Returns how many blocks that look saw.
pub fn examine_again(selection: &Selection, deep: bool, checked: &mut CheckOutcome) -> u64 {
    std::thread::sleep(SECOND_LOOK);
    let mut again = examine(selection, deep);
    again.violations.sort();
    checked
        .violations
        .retain(|violation| again.violations.binary_search(violation).is_ok());
    again.blocks
}

fn caches_without_lock(host: &dyn Host, dir: &Path) -> Vec<Violation> {
    let is_cache = |name: &[u8], _| Block::parse(name).kind == FileKind::FetchCache;
    let caches = host.children(dir, is_cache).unwrap_or_default();
    let violation = |cache: &PathBuf| {
        let lock = format!(
            "{}_lock",
            cache.file_name()?.to_str()?.strip_suffix("_cache")?
        );
        if host.type_of(&dir.join(&lock)).is_some() {
            return None;
        }
        Some(Violation::new(
            CheckRule::CacheLock,
            cache,
            "a fetch cache has no lock file",
            lock,
            "none",
        ))
    };
    caches.iter().filter_map(violation).collect()
}
