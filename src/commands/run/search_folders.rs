//! Where the job's scratch is looked for: all through its roots, and at the top of every other folder that
//! its JVMs, Spark's settings or convention name. That needs no log.

use crate::evidence::discovery::{Purpose, discover};
use crate::fs::Links;
use crate::host::{Host, Process};
use crate::inventory::Inventory;
use crate::model::{Entry, ProcessId, Time};
use crate::spark::kinds::{Kind, enclosing_scratch};
use crate::study::Round;
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

pub struct SearchFolders {
    roots: Vec<PathBuf>,
    /// The folders outside the roots whose top level is searched, as their real paths.
    elsewhere: BTreeSet<PathBuf>,
    /// The scratch that was there before the job.
    old: HashSet<PathBuf>,
    start: Time,
    jvms_asked: HashSet<ProcessId>,
    /// The roots that were there at some time, as they were given. Spark makes one that is missing.
    pub roots_seen: HashSet<PathBuf>,
}

fn scratch_in(folder: &Path, host: &dyn Host) -> Vec<PathBuf> {
    let is_scratch = |name: &[u8], _| Kind::of_name(name).is_some_and(|kind| !kind.is_leftover());
    host.children(folder, is_scratch).unwrap_or_default()
}

impl SearchFolders {
    pub fn before_the_job(roots: &[PathBuf], round: &Round) -> Self {
        let mut places = Self {
            roots: roots.into(),
            elsewhere: BTreeSet::new(),
            old: HashSet::new(),
            start: Time::MAX,
            jvms_asked: HashSet::new(),
            roots_seen: HashSet::new(),
        };
        places.add(discovered(Vec::new(), round), &*round.host());
        let listed = places.list(round).entries.into_iter();
        places.old.extend(listed.map(|entry| entry.path));
        places.start = round.host().now();
        places
    }

    /// True for scratch that was not there before the job.
    pub fn is_new(&self, entry: &Entry) -> bool {
        !entry.kind.is_leftover() && !self.old.contains(&entry.path)
    }

    /// True if `dir` was found in one of the folders outside the roots.
    pub fn is_elsewhere(&self, dir: &Path) -> bool {
        let folder = enclosing_scratch(dir).last().and_then(Path::parent);
        folder.is_some_and(|folder| self.elsewhere.contains(folder))
    }

    pub fn list(&mut self, round: &Round) -> Inventory {
        let host = round.host();
        for root in &self.roots {
            if !self.roots_seen.contains(root) && host.list(root, &mut |_, _| {}).is_ok() {
                self.roots_seen.insert(root.clone());
            }
        }
        let strays = self
            .elsewhere
            .iter()
            .flat_map(|folder| scratch_in(folder, &*host));
        let strays = strays.filter(|dir| !self.old.contains(dir));
        let roots = Vec::from_iter(self.roots.iter().cloned().chain(strays));
        // A neighbour's folder that is closed to us is no error, and nor is one that has just gone.
        Inventory::list_guesses(&roots, &round.settings.exclude, None, &round.supervisor)
    }

    /// Adds the folders that the job's processes use or name. One that is chosen in code is named nowhere, and
    /// shows only in the files that are open.
    pub fn learn_from(&mut self, members: &[Process], round: &Round) {
        let mut folders = BTreeSet::new();
        for member in members {
            let open = member.files.iter().chain(&member.cwd);
            let named = member.variable("SPARK_LOCAL_DIRS").unwrap_or_default();
            let paths = open
                .map(|handle| &*handle.path)
                .chain(named.split(',').map(Path::new));
            for path in paths.filter(|path| path.is_absolute()) {
                folders.extend(
                    enclosing_scratch(path)
                        .last()
                        .and_then(Path::parent)
                        .map(Into::into),
                );
            }
            let named = named.split(',').map(PathBuf::from);
            folders.extend(
                named.filter(|dir| dir.is_absolute() && enclosing_scratch(dir).next().is_none()),
            );
        }
        let is_unasked = |member: &&Process| member.is_jvm && self.jvms_asked.insert(member.id);
        let jvms = Vec::from_iter(members.iter().filter(is_unasked).cloned());
        if !jvms.is_empty() {
            folders.extend(discovered(jvms, round));
        }
        self.add(folders, &*round.host());
    }

    fn add(&mut self, folders: impl IntoIterator<Item = PathBuf>, host: &dyn Host) {
        for folder in folders {
            if self.elsewhere.contains(&folder) {
                continue;
            }
            let folder = host.real_path(&folder).unwrap_or(folder);
            let is_in_a_root = |root: &PathBuf| {
                host.real_path(root)
                    .is_ok_and(|root| folder.starts_with(root))
            };
            if self.roots.iter().any(is_in_a_root) || !self.elsewhere.insert(folder.clone()) {
                continue;
            }
            let is_old = |dir: &PathBuf| {
                let stat = host.stat(dir, Links::Refuse);
                stat.is_ok_and(|stat| {
                    stat.birth
                        .unwrap_or(stat.ctime)
                        .is_a_tick_before(self.start)
                })
            };
            let old = Vec::from_iter(scratch_in(&folder, host).into_iter().filter(is_old));
            self.old.extend(old);
        }
    }
}

/// The local directories that exist and that settings or convention name, and those that `jvms` name.
fn discovered(jvms: Vec<Process>, round: &Round) -> Vec<PathBuf> {
    let host = round.settings.sources.host.clone();
    let found = round.supervisor.run_one(move |_| {
        let places = discover(&*host, &jvms).into_iter();
        // Keep one that a JVM names even if it is missing: the JVM makes it only some seconds after its start.
        let roots = places.filter(|place| {
            place.purpose == Purpose::Root && (place.process.is_some() || host.is_dir(&place.path))
        });
        Vec::from_iter(roots.map(|place| place.path))
    });
    found.unwrap_or_default()
}
