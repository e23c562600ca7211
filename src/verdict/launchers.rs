//! Which Worker launched each application, by the stamps. An executor's stamp names its application, and that
//! of the `executor-*` around it names the Worker's Masters and work directory.

use super::trust::trusts_account;
use crate::model::{Entry, FileId};
use crate::spark::ids::AppId;
use crate::spark::kinds::Kind;
use std::collections::{BTreeSet, HashMap};

pub struct Launchers(HashMap<AppId, BTreeSet<Launcher>>);

/// A Worker, as the stamp of one of its `executor-*` describes it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Launcher {
    /// The account whose processes say so.
    uid: u32,
    pub masters: Vec<String>,
    pub work_dir: Option<FileId>,
}

impl Launchers {
    pub fn of(entries: &[Entry]) -> Self {
        let launch_of = |entry: &Entry| {
            let holder = &entries[entry.parent?];
            let job = &holder.stamp.as_ref()?.job;
            let is_a_workers =
                holder.kind == Kind::Executor && holder.uid == entry.uid && !job.masters.is_empty();
            let launcher = is_a_workers.then(|| Launcher {
                uid: holder.uid,
                masters: job.masters.clone(),
                work_dir: job.work_dir,
            });
            entry.stamped_app_id().zip(launcher)
        };
        let mut by_application: HashMap<_, BTreeSet<_>> = HashMap::new();
        for (app_id, launcher) in entries.iter().filter_map(launch_of) {
            by_application.entry(app_id).or_default().insert(launcher);
        }
        Self(by_application)
    }

    /// The Workers that launched `app_id`, from those stamps that are trusted for `entry`.
    pub fn that_launched(&self, app_id: &AppId, entry: &Entry) -> Vec<&Launcher> {
        let launchers = self.0.get(app_id).into_iter().flatten();
        launchers
            .filter(|launcher| trusts_account(entry, launcher.uid))
            .collect()
    }
}
