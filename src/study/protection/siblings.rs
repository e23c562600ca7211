//! An executor's directories are excluded together: a shuffle's data on one disk is of no use without its
//! index on another.

use crate::fs::Supervisor;
use crate::inventory::{Exclude, Inventory};
use crate::model::{Entry, ProcessId, Records};
use crate::spark::ids::DirName;
use crate::spark::kinds::Kind;
use crate::spark::names::last_name;
use std::collections::{HashMap, HashSet};
use std::path::Path;

fn maker_of(entry: &Entry) -> Option<ProcessId> {
    let stamp = entry.stamp.as_ref().filter(|stamp| stamp.is_sparks_own)?;
    entry.kind.holds_blocks().then_some(stamp.maker)
}

fn block_dir_name(path: &Path) -> Option<DirName> {
    let name = str::from_utf8(last_name(path)).ok()?;
    Kind::of_name(name.as_bytes())?
        .holds_blocks()
        .then(|| name.into())
}

/// Protects each entry that belongs to the same executor as an excluded directory. A log, a database or a
/// stamp says which directories are one executor's.
pub fn protect_siblings_of_excluded(
    inventory: &mut Inventory,
    records: &Records,
    supervisor: &Supervisor,
) {
    if inventory.excluded.is_empty() {
        return;
    }
    let has_stamps = inventory
        .entries
        .iter()
        .any(|entry| maker_of(entry).is_some());
    let has_siblings = |entry: &Entry| !records.siblings_of(entry.name()).is_empty();
    if !has_stamps && !inventory.entries.iter().any(has_siblings) {
        return;
    }
    // An excluded block directory is listed only for its stamp, since its name is known from its path.
    let mut to_search = inventory.excluded.clone();
    to_search.retain(|path| has_stamps || block_dir_name(path).is_none());
    let hidden = Inventory::list_guesses(&to_search, &Exclude::default(), None, supervisor);
    let mut names = HashSet::<_>::from_iter(
        inventory
            .excluded
            .iter()
            .filter_map(|path| block_dir_name(path)),
    );
    names.extend(hidden.entries.iter().map(|entry| entry.name.clone()));
    let makers: HashMap<_, _> = (hidden.entries.iter())
        .filter_map(|entry| Some((maker_of(entry)?, &entry.name)))
        .collect();
    for entry in &mut inventory.entries {
        let siblings = records.siblings_of(entry.name());
        let recorded = siblings.iter().copied().find(|name| names.contains(*name));
        let stamped = maker_of(entry).and_then(|maker| makers.get(&maker).copied());
        let may_have_siblings = !siblings.is_empty() || maker_of(entry).is_some();
        let why = match (
            recorded.or(stamped),
            hidden.unlisted.first().or(hidden.hung.first()),
        ) {
            (Some(name), _) => format!("--exclude covers {name}, of the same executor"),
            (None, Some(unread)) if may_have_siblings => format!(
                "--exclude covers {}, which could not be read and may hold more of the same executor",
                unread.path.display()
            ),
            (None, _) => continue,
        };
        entry.protected = Some(why.into());
    }
}
