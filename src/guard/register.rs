//! Says which live JVM writes each directory, and which JVMs are one job.
//!
//! A scan's owners rest on what jobs claim, and on inference. That is enough to name a holder. To be blamed for a
//! directory, a JVM must have been seen to make it or to write it.

use super::job::{Job, JobKey};
use crate::fs::{Links, user_name};
use crate::host::{Host, Linux, ProcessSummary};
use crate::model::{Code, Entry, FileId, Judgement, Jvm, ProcessId, Verdict};
use crate::spark::ids::{DirName, Issuer};
use crate::spark::jvm::{Role, ThreadKind};
use crate::study::Study;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// How many processes may lie between a NodeManager and a container's JVM: its executor, and a few shells.
const MOST_GO_BETWEENS: usize = 6;

/// Whose each directory was at the last survey.
#[derive(Default)]
pub struct Register {
    pub jobs: Vec<Arc<Job>>,
    tenures: HashMap<(FileId, DirName), Tenure>,
}

#[derive(Clone, Copy)]
pub struct Tenure {
    /// A position in [`Register::jobs`].
    pub job: usize,
    /// The JVM that was seen to make it or to write it.
    pub writer: Option<ProcessId>,
    /// What [`stamp_state`] gave at the survey.
    stamp_state: Option<bool>,
}

/// `None` without a stamp, and else whether the stamp names an application. A directory may be listed in the
/// moment before `watch` has written either.
fn stamp_state(entry: &Entry) -> Option<bool> {
    entry
        .stamp
        .as_ref()
        .map(|stamp| stamp.job.is_an_applications())
}

impl Register {
    pub fn tenure(&self, entry: &Entry) -> Option<Tenure> {
        self.tenures.get(&(entry.id, entry.name.clone())).copied()
    }

    /// Whether the survey saw `entry`, with the stamp that it has now.
    pub fn knows(&self, entry: &Entry) -> bool {
        self.tenure(entry)
            .is_some_and(|tenure| tenure.stamp_state == stamp_state(entry))
    }

    /// Makes the register anew. A writer that `self` knows stays known for as long as it lives.
    pub fn renewed(&self, study: &Study) -> Self {
        let jvms = HashMap::<_, _>::from_iter(
            study
                .jvms()
                .iter()
                .filter(|jvm| jvm.role.runs_jobs())
                .map(|jvm| (jvm.id.pid, jvm)),
        );
        let live = |id: ProcessId| jvms.get(&id.pid).copied().filter(|jvm| jvm.id == id);
        let (mut jobs, mut positions, mut tenures) =
            (Vec::<Job>::new(), HashMap::new(), HashMap::new());
        let (mut writers, mut keys, written) =
            (Vec::new(), HashMap::new(), open_for_writing(study));
        for (index, (entry, judgement)) in study.rows().enumerate() {
            let user = judgement.pid.and_then(|pid| jvms.get(&pid).copied());
            let user = user
                .filter(|jvm| judgement.verdict == Verdict::InUse && may_be_its_maker(jvm, entry));
            let maker = entry.stamp.as_ref().and_then(|stamp| live(stamp.maker));
            let writer = if has_a_jobs_own_stamp(entry) {
                maker
            } else {
                (maker.filter(|jvm| is_one_jvms(entry) && may_be_its_maker(jvm, entry)))
                    .or_else(|| live(self.tenure(entry)?.writer?))
                    .or(user.filter(|_| has_logged_it(judgement)))
                    .or_else(|| only_writer(&written, entry))
                    .or_else(|| writers.get(entry.parent?).copied()?)
            };
            writers.push(writer);
            let jvm = writer.or(user);
            let (key, launcher) = match jvm {
                Some(jvm) => keys
                    .entry(jvm.id)
                    .or_insert_with(|| key_of(jvm, study))
                    .clone(),
                None => {
                    let owner = study.owners.of(index);
                    (
                        JobKey::Unused(owner.title().unwrap_or(owner.user().into())),
                        None,
                    )
                }
            };
            let job = *positions.entry(key.clone()).or_insert_with(|| {
                jobs.push(new_job(key, jvm, launcher, index, study));
                jobs.len() - 1
            });
            if launcher.is_some_and(|launcher| is_in_the_tree_of(launcher, entry))
                && entry.place.app_id == jobs[job].app_id
            {
                jobs[job].yarn_user.clone_from(&entry.place.user);
            }
            if let Some(jvm) =
                jvm.filter(|jvm| !jobs[job].jvms.iter().any(|known| known.id == jvm.id))
            {
                jobs[job].jvms.push(jvm.clone());
            }
            let writer = writer.map(|jvm| jvm.id);
            tenures.insert(
                (entry.id, entry.name.clone()),
                Tenure {
                    job,
                    writer,
                    stamp_state: stamp_state(entry),
                },
            );
        }
        for job in &mut jobs {
            job.drivers = drivers_of(job, study);
        }
        Self {
            jobs: jobs.into_iter().map(Arc::new).collect(),
            tenures,
        }
    }
}

fn may_be_its_maker(jvm: &Jvm, entry: &Entry) -> bool {
    let is_sparks = jvm.role == Role::Executor || jvm.job.command.is_some() || is_a_driver(jvm);
    is_sparks && jvm.uids.contains(&entry.uid) && !entry.kind.is_leftover()
}

fn has_a_jobs_own_stamp(entry: &Entry) -> bool {
    entry
        .stamp
        .as_ref()
        .is_some_and(|stamp| stamp.is_sparks_own)
}

/// Whether only one JVM ever writes to such a directory.
fn is_one_jvms(entry: &Entry) -> bool {
    entry.kind.holds_blocks() && !entry.kind.may_be_taken_over()
}

fn has_logged_it(judgement: &Judgement) -> bool {
    judgement.reasons[0].code == Code::LiveLog
}

fn is_a_driver(jvm: &Jvm) -> bool {
    let mut threads = jvm.threads.known.iter();
    threads.any(|(kind, _)| *kind == ThreadKind::Scheduler)
}

/// For each JVM, the device and the folders' names of the files that it has open for writing.
type Written<'a> = Vec<(&'a Jvm, HashSet<(u64, DirName)>)>;

fn open_for_writing(study: &Study) -> Written<'_> {
    let are_any_needed = study.rows().any(|(entry, judgement)| {
        judgement.verdict == Verdict::InUse
            && !entry.kind.is_leftover()
            && !has_a_jobs_own_stamp(entry)
    });
    let jvms = study
        .jvms()
        .iter()
        .filter(|jvm| are_any_needed && jvm.role.runs_jobs());
    let of_jvm = |id: ProcessId| {
        let process = Linux.process(id.pid).filter(|process| process.id == id)?;
        // The mode of a descriptor's link says how it was opened.
        let written = process.files.iter().filter(|file| {
            let link = Linux.stat(&process.via(file.link), Links::Refuse);
            link.is_ok_and(|link| link.mode & 0o200 != 0)
        });
        let mut folders = HashSet::new();
        for (file, id) in written.filter_map(|file| Some((file, file.id()?))) {
            folders.extend(
                file.path
                    .iter()
                    .filter_map(|name| Some((id.dev, name.to_str()?.into()))),
            );
        }
        Some(folders)
    };
    let read = |jvm: &Jvm| {
        let id = jvm.id;
        study.round.supervisor.call(move || Ok(of_jvm(id))).ok()?
    };
    jvms.filter_map(|jvm| Some((jvm, read(jvm)?))).collect()
}

fn only_writer<'a>(written: &Written<'a>, entry: &Entry) -> Option<&'a Jvm> {
    let folder = (entry.id.dev, entry.name.clone());
    let mut writers = written
        .iter()
        .filter(|(jvm, folders)| may_be_its_maker(jvm, entry) && folders.contains(&folder));
    writers
        .next()
        .filter(|_| is_one_jvms(entry) && writers.next().is_none())
        .map(|(jvm, _)| *jvm)
}

fn key_of<'a>(jvm: &Jvm, study: &'a Study) -> (JobKey, Option<&'a Jvm>) {
    let (Some(app_id), Some(uid)) = (jvm.app_id.clone(), jvm.uids.first()) else {
        return (JobKey::Alone(jvm.id), None);
    };
    if let Some(launcher) = launcher_of(jvm, study) {
        return (JobKey::Launched(launcher.id, app_id, *uid), Some(launcher));
    }
    let pods = &study.evidence.facts.pods.names;
    let pod = jvm
        .container
        .as_ref()
        .and_then(|container| pods.get(&container.pod_uid));
    let key = match pod.and_then(|pod| pod.namespace.clone()) {
        Some(namespace) if jvm.role == Role::Executor => {
            JobKey::InPods(namespace, app_id, jvm.job.driver_address.clone())
        }
        _ => JobKey::Alone(jvm.id),
    };
    (key, None)
}

/// The Worker or the NodeManager that started `jvm` for the application that it claims. What another job's JVM has
/// started has none.
fn launcher_of<'a>(jvm: &Jvm, study: &'a Study) -> Option<&'a Jvm> {
    let parent_of = |child: &ProcessSummary| {
        ProcessSummary::of_pid(child.parent).filter(|parent| parent.id.started <= child.id.started)
    };
    let ancestors = std::iter::successors(ProcessSummary::if_live(jvm.id), parent_of).skip(1);
    let (go_betweens, launcher) =
        (ancestors.take(MOST_GO_BETWEENS + 1).enumerate()).find_map(|(count, ancestor)| {
            Some((
                count,
                study.jvms().iter().find(|other| other.id == ancestor.id)?,
            ))
        })?;
    let has_its_folder = || {
        study.rows().any(|(entry, judgement)| {
            is_in_the_tree_of(launcher, entry)
                && entry.place.app_id == jvm.app_id
                && judgement.pid == Some(jvm.id.pid)
        })
    };
    let is_vouched_for = match (launcher.role, jvm.app_id.as_ref()?.issuer()?) {
        (Role::Worker, Issuer::Master) => go_betweens == 0 && jvm.role == Role::Executor,
        (Role::NodeManager, Issuer::ResourceManager) => has_its_folder(),
        _ => false,
    };
    is_vouched_for.then_some(launcher)
}

fn is_in_the_tree_of(daemon: &Jvm, entry: &Entry) -> bool {
    entry
        .daemon_dir
        .is_some_and(|(_, id)| daemon.daemon_dirs.contains(&id))
}

/// A job with its names, and no JVMs yet. `index` is that of its first entry, which `jvm` uses.
fn new_job(
    key: JobKey,
    jvm: Option<&Jvm>,
    launcher: Option<&Jvm>,
    index: usize,
    study: &Study,
) -> Job {
    let (owner, entry) = (study.owners.of(index), &study.inventory.entries[index]);
    let is_only_a_claim =
        matches!(key, JobKey::Alone(_)) && jvm.is_some_and(|jvm| is_its_id_in_doubt(jvm, study));
    let mut label = jvm.map(|jvm| jvm.job.label.clone()).unwrap_or_default();
    if !is_only_a_claim {
        // An executor's own variables name the account of its Worker, and its application's the submitter.
        label.submitter = owner.label.submitter.clone().or(label.submitter);
        label.fill_from(&owner.label);
    }
    let uid = jvm.and_then(|jvm| jvm.uids.first()).unwrap_or(&entry.uid);
    let own_id = jvm.and_then(|jvm| jvm.app_id.clone());
    Job {
        key,
        app_id: own_id.or(owner.app_id.clone()).filter(|_| !is_only_a_claim),
        label,
        account: (*uid, user_name(*uid)),
        owner: owner.clone(),
        jvms: Vec::new(),
        launcher: launcher.cloned(),
        yarn_user: None,
        drivers: Vec::new(),
    }
}

/// Whether another JVM has the id that `jvm` claims, and is no fellow executor of it.
fn is_its_id_in_doubt(jvm: &Jvm, study: &Study) -> bool {
    study.jvms().iter().any(|other| {
        let is_its_fellow = jvm.role == Role::Executor
            && other.uids == jvm.uids
            && launcher_of(other, study).is_none();
        other.id != jvm.id && other.app_id.is_some() && other.app_id == jvm.app_id && !is_its_fellow
    })
}

fn drivers_of(job: &Job, study: &Study) -> Vec<Jvm> {
    let is_called = |driver: &Jvm| {
        let mut addresses = job
            .jvms
            .iter()
            .filter_map(|jvm| jvm.job.driver_address.as_ref());
        addresses.any(|(_, port)| driver.ports.contains(port))
    };
    study
        .jvms()
        .iter()
        .filter(|jvm| jvm.role.runs_jobs() && is_called(jvm))
        .cloned()
        .collect()
}
