//! The names, folders and applications that evidence is gathered on.

use crate::inventory::Inventory;
use crate::model::Facts;
use crate::spark::ids::{AppId, DirName};
use crate::spark::kinds::{Kind, enclosing_scratch, scratch_names_in};
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

/// What the sources need to know of the inventory.
pub struct InventorySummary {
    pub names: Vec<DirName>,
    /// The folders that hold a listed scratch directory, one of its parents, or a link in place of one.
    pub folders: BTreeSet<PathBuf>,
    applications: BTreeSet<AppId>,
    with_scratch: BTreeSet<AppId>,
}

impl InventorySummary {
    /// The scratch names in the path `also` count as listed.
    pub fn of(inventory: &Inventory, also: Option<&Path>) -> Self {
        let scratch = || {
            inventory
                .entries
                .iter()
                .filter(|entry| !entry.kind.is_leftover())
        };
        let listed = scratch()
            .filter(|entry| entry.kind != Kind::MergeManager)
            .map(|entry| entry.name.clone());
        let extra = also
            .into_iter()
            .flat_map(|path| scratch_names_in(path.as_os_str().as_encoded_bytes()));
        let mut in_new_folders: Vec<_> = scratch().collect();
        in_new_folders.dedup_by_key(|entry| entry.within);
        let parents = in_new_folders
            .iter()
            .filter_map(|entry| entry.path.parent());
        let above_roots = inventory
            .roots
            .iter()
            .flat_map(|root| enclosing_scratch(&root.path))
            .filter_map(Path::parent);
        Self {
            names: listed.chain(extra.map(Into::into)).collect(),
            folders: parents
                .chain(above_roots)
                .map(PathBuf::from)
                .chain(inventory.folders_with_links.iter().cloned())
                .collect(),
            with_scratch: scratch()
                .flat_map(|entry| [entry.place.app_id.clone(), entry.stamped_app_id()])
                .flatten()
                .collect(),
            applications: inventory
                .entries
                .iter()
                .filter_map(|entry| entry.place.app_id.clone())
                .collect(),
        }
    }

    /// Lists every application that a verdict may depend on. In case there is no time to ask about all, those
    /// that run here come first, since they test whether a manager's answer is whole. Then come those with
    /// scratch, and then the rest.
    pub fn applications(&self, facts: &Facts) -> Vec<AppId> {
        let logged = facts
            .records
            .origins
            .values()
            .flatten()
            .filter_map(|origin| origin.start.app_id.as_ref());
        let registered = facts
            .records
            .registrations
            .values()
            .flatten()
            .map(|registration| &registration.app_id);
        let unread = facts.gaps.iter().filter_map(|gap| gap.app_id.as_ref());
        let launched = facts.launches.work_dirs.keys();
        let running = facts
            .processes
            .iter()
            .flat_map(|processes| processes.uses.applications.keys());
        let with_scratch = logged
            .chain(registered)
            .chain(unread)
            .chain(&self.with_scratch);
        let classes: [Vec<_>; 3] = [
            running.collect(),
            with_scratch.collect(),
            launched.chain(&self.applications).collect(),
        ];
        let (mut ordered, mut seen) = (Vec::new(), HashSet::new());
        for mut class in classes {
            class.retain(|app_id| seen.insert(*app_id));
            // In a fixed order, the same ones would be left out of every run.
            fastrand::shuffle(&mut class);
            ordered.extend(class.into_iter().cloned());
        }
        ordered
    }
}
