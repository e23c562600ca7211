//! Which application a directory belongs to, by anyone's word.

use crate::model::{Author, Entry, Facts, FileId, ProcessId, Processes, Source};
use crate::spark::ids::{AppId, DirName};
use crate::spark::kinds::Kind;
use crate::spark::layout::Layout;
use crate::verdict::input::JudgeInput;
use crate::verdict::trust::{trusts, trusts_account};
use std::collections::{HashMap, HashSet};

/// One source's word that a directory belongs to an application.
#[derive(Clone)]
pub struct AppClaim {
    pub app_id: AppId,
    /// The log, database or stamp that says so. `None` for the directory's own path, and for a live JVM's
    /// environment.
    pub source: Option<Source>,
    /// The account of the live JVM whose environment says so.
    jvm_uid: Option<u32>,
}

impl AppClaim {
    pub fn is_trusted(&self, entry: &Entry) -> bool {
        match &self.source {
            Some(source) => trusts(entry, source),
            None => self.jvm_uid.is_none_or(|uid| trusts_account(entry, uid)),
        }
    }
}

pub struct AppClaims {
    /// The claims on each `executor-*` and on what lies in it. A Worker makes one for each application, so a
    /// claim on one child holds for them all.
    by_executor_dir: HashMap<DirName, Vec<AppClaim>>,
    /// The index of each listed `executor-*`.
    executor_dirs: HashMap<DirName, usize>,
    worker_main_dirs: HashSet<FileId>,
}

/// The `executor-*` that an entry is or lies in.
fn executor_dir_name(entry: &Entry) -> Option<&str> {
    if entry.kind == Kind::Executor {
        Some(entry.name())
    } else {
        entry.place.executor_dir.as_deref()
    }
}

/// The claim in a directory's stamp. The maker's arguments are the word of the directory's owner, as a log of
/// theirs would be.
fn stamped(entry: &Entry) -> Option<AppClaim> {
    let app_id = entry.stamped_app_id()?;
    let author = Author::File {
        owner: entry.uid,
        folder_owner: entry.uid,
        is_world_writable: false,
        has_other_names: false,
    };
    let source = Source {
        path: entry.path.as_path().into(),
        line: None,
        author,
    };
    Some(AppClaim {
        app_id,
        source: Some(source),
        jvm_uid: None,
    })
}

/// What the databases, the stamp and the logs say, the service's own word first.
fn recorded(facts: &Facts, entry: &Entry) -> Vec<AppClaim> {
    let registrations = facts.records.registrations_of(entry.name()).iter();
    let registered = registrations.map(|known| AppClaim {
        app_id: known.app_id.clone(),
        source: Some(known.source.clone()),
        jvm_uid: None,
    });
    let logged = facts
        .records
        .origins_of(entry.name())
        .iter()
        .filter_map(|origin| {
            let app_id = origin
                .start
                .app_id
                .clone()
                .filter(|app_id| counts(facts, entry, origin.start.layout, app_id))?;
            Some(AppClaim {
                app_id,
                source: Some(origin.source.clone()),
                jvm_uid: None,
            })
        });
    registered.chain(stamped(entry)).chain(logged).collect()
}

/// Whether an id that was read from a path counts as a claim. A Mesos path names a framework, which need not be
/// the id that Spark registered under. Beside a registration it counts only while that framework is known to
/// run.
fn counts(facts: &Facts, entry: &Entry, layout: Option<Layout>, app_id: &AppId) -> bool {
    let is_registered = !facts.records.registrations_of(entry.name()).is_empty();
    let is_running = facts
        .rosters
        .mesos_masters
        .iter()
        .any(|master| master.running.contains(app_id))
        || facts.rosters.command.lists(app_id);
    layout != Some(Layout::Mesos) || !is_registered || is_running
}

impl AppClaims {
    pub fn new(entries: &[Entry], facts: &Facts, processes: &Processes) -> Self {
        let mut by_executor_dir: HashMap<DirName, Vec<AppClaim>> = HashMap::new();
        let mut add = |dir: &str, claim: AppClaim| {
            let known = by_executor_dir.entry(dir.into()).or_default();
            let author = |claim: &AppClaim| {
                (
                    claim.source.as_ref().map(|source| source.author),
                    claim.jvm_uid,
                )
            };
            if !known
                .iter()
                .any(|other| other.app_id == claim.app_id && author(other) == author(&claim))
            {
                known.push(claim);
            }
        };
        for jvm in &processes.jvms {
            let dirs = jvm
                .ties
                .names
                .iter()
                .filter(|name| Kind::of_name(name.as_bytes()) == Some(Kind::Executor));
            for (dir, app_id) in dirs.filter_map(|dir| Some((dir, jvm.app_id.clone()?))) {
                add(
                    dir,
                    AppClaim {
                        app_id,
                        source: None,
                        jvm_uid: jvm.uids.first().copied(),
                    },
                );
            }
        }
        for (entry, dir) in entries
            .iter()
            .filter_map(|entry| Some((entry, executor_dir_name(entry)?)))
        {
            recorded(facts, entry)
                .into_iter()
                .for_each(|claim| add(dir, claim));
        }
        let executor_dirs = entries
            .iter()
            .enumerate()
            .filter(|(_, entry)| entry.kind == Kind::Executor);
        Self {
            by_executor_dir,
            executor_dirs: executor_dirs
                .clone()
                .map(|(index, dir)| (dir.name().into(), index))
                .collect(),
            worker_main_dirs: executor_dirs.map(|(_, dir)| dir.within).collect(),
        }
    }

    /// Every claim on `entry`, the most telling first.
    pub fn on(&self, facts: &Facts, entry: &Entry) -> Vec<AppClaim> {
        let mut claims = recorded(facts, entry);
        let by_path = entry
            .place
            .app_id
            .clone()
            .filter(|app_id| counts(facts, entry, entry.place.manager, app_id));
        claims.extend(by_path.map(|app_id| AppClaim {
            app_id,
            source: None,
            jvm_uid: None,
        }));
        claims.extend(
            executor_dir_name(entry)
                .and_then(|dir| self.by_executor_dir.get(dir))
                .into_iter()
                .flatten()
                .cloned(),
        );
        claims
    }

    /// The `executor-*` that it is or lies in. If that one was not listed, the entry stands for it: it was
    /// born later, so it is never taken to be older than it is.
    pub fn executor_dir_of<'a>(
        &self,
        input: &'a JudgeInput,
        entry: &'a Entry,
    ) -> Option<&'a Entry> {
        let listed = self.executor_dirs.get(executor_dir_name(entry)?);
        Some(listed.map_or(entry, |index| input.entry(*index)))
    }

    /// The application and the executor to show for `entry`. `user` is the process that it belongs to.
    pub fn identify(
        &self,
        input: &JudgeInput,
        entry: &Entry,
        user: Option<ProcessId>,
    ) -> (Option<AppId>, Option<String>) {
        let records = &input.facts.records;
        // Many applications share a Worker's main directory, and many executors an `executor-*`.
        let jvm = user.and_then(|user| input.processes.jvms.iter().find(|jvm| jvm.id == user));
        let jvm = jvm.filter(|jvm| {
            jvm.uids.contains(&entry.uid) && !self.worker_main_dirs.contains(&entry.id)
        });
        let is_one_executors = entry.kind != Kind::Executor && !entry.kind.is_leftover();
        let claimed = self
            .on(input.facts, entry)
            .into_iter()
            .next()
            .map(|claim| claim.app_id);
        let registered = records
            .registrations_of(entry.name())
            .first()
            .map(|known| known.executor_id.clone());
        let stamped = entry
            .stamp
            .as_ref()
            .and_then(|stamp| stamp.job.executor_id.clone());
        let logged = records
            .origins_of(entry.name())
            .iter()
            .find_map(|origin| origin.start.executor_id.clone());
        let of_jvm = if is_one_executors {
            jvm.and_then(|jvm| jvm.executor_id.clone())
        } else {
            None
        };
        (
            claimed.or_else(|| jvm?.app_id.clone()),
            registered
                .or(stamped)
                .or(logged)
                .or(entry.place.executor_id.clone())
                .or(of_jvm),
        )
    }
}
