//! The pods that kubelet has a folder of logs for, and those logs.

use super::containers::container_in;
use super::kubelet;
use crate::evidence::gaps::gap;
use crate::evidence::logs::{Found, LogFile};
use crate::evidence::search::Findings;
use crate::fs::{Mounts, Pulse, cause};
use crate::host::{Host, Process, is_gone};
use crate::model::{Gap, Pod, Pods, Unread};
use crate::spark::jvm::Role;
use crate::spark::kubernetes::{
    LogFolder, SparkPod, USUAL_POD_LOGS_DIR, name_in_hosts, pod_dir_above,
};
use rustix::fs::FileType;
use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The pods on this node, with their names and their folders of logs.
#[derive(Default)]
pub struct PodListing {
    pub pods: Arc<Pods>,
    /// The folders of pods' logs that could not be listed.
    unlisted: Vec<Gap>,
}

fn is_a_folder(_: &[u8], file_type: FileType) -> bool {
    file_type == FileType::Directory
}

impl PodListing {
    /// Lists the pods that have a folder of logs. `volumes` are paths whose pods need a name, even if they
    /// have no logs.
    pub fn read<'a>(
        host: &dyn Host,
        live: &[Process],
        volumes: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Self {
        let (mut pods, mut unlisted) = (Pods::default(), Vec::new());
        pods.kubelets = kubelet::running(host, live);
        let usual = host.has_conventional_places().then_some(USUAL_POD_LOGS_DIR);
        let named = pods.kubelets.iter().map(|kubelet| &*kubelet.pod_logs_dir);
        for dir in BTreeSet::from_iter(named.chain(usual.map(Path::new))) {
            let listed = host.real_path(dir);
            match listed.and_then(|real| host.children(&real, is_a_folder)) {
                Ok(folders) => {
                    for path in &folders {
                        let Some(folder) = LogFolder::at(path) else {
                            continue;
                        };
                        pods.names
                            .insert(folder.uid.into(), Arc::new(folder.into()));
                        pods.log_folders.insert(folder.uid.into(), path.clone());
                    }
                }
                Err(error) if is_gone(&error) => {}
                Err(error) => unlisted.push(unlisted_folder(host, dir, error)),
            }
        }
        for (dir, uid) in BTreeSet::from_iter(volumes.into_iter().flat_map(|v| pod_dir_above(v))) {
            if !pods.names.contains_key(uid)
                && let Some(pod) = name_in_pod_dir(host, dir)
            {
                pods.names.insert(uid.into(), pod.into());
            }
        }
        Self {
            pods: pods.into(),
            unlisted,
        }
    }

    /// The logs of the pods that have Spark's names, whether or not they still run.
    pub fn logs_of_spark_pods(&self, host: &dyn Host) -> Findings {
        let mut found = Findings {
            gaps: self.unlisted.clone(),
            ..Findings::default()
        };
        for (uid, folder) in &self.pods.log_folders {
            if SparkPod::named(&self.pods.names[uid].name).is_none() {
                continue;
            }
            let containers = host.children(folder, is_a_folder).and_then(|containers| {
                let logs = containers.iter().map(|container| logs_in(host, container));
                logs.collect::<io::Result<Vec<_>>>()
            });
            match containers {
                Ok(logs) => found.logs.extend(logs.concat()),
                Err(error) if is_gone(&error) => {}
                Err(error) => found.gaps.push(unlisted_folder(host, folder, error)),
            }
        }
        found
    }

    /// The logs of the containers that live JVMs run in. Their output is a pipe, which the runtime copies there.
    pub fn logs_of_jvms<'a>(
        &self,
        host: &dyn Host,
        jvms: impl Iterator<Item = &'a Process>,
    ) -> (Vec<LogFile>, Vec<Gap>) {
        let (mut logs, mut gaps) = (Vec::new(), Vec::new());
        if self.pods.log_folders.is_empty() && self.unlisted.is_empty() {
            return (logs, gaps);
        }
        for jvm in jvms {
            let (found, unread) = match Role::of_command_line(&jvm.args) {
                Role::Master | Role::ResourceManager | Role::HistoryServer => continue,
                Role::Worker | Role::NodeManager | Role::ShuffleService => {
                    (Found::Daemon, Unread::Daemons)
                }
                _ => (Found::Writer(jvm.id), Unread::JvmFile(jvm.id)),
            };
            let Some(container) = container_in(&host.mounts(Some(jvm)), &Mounts::default()) else {
                continue;
            };
            let Some(folder) = self.pods.log_folders.get(&container.pod_uid) else {
                let may_be_there = self.unlisted.iter().cloned();
                gaps.extend(may_be_there.map(|folder| Gap { unread, ..folder }));
                continue;
            };
            let folder = folder.join(container.name);
            match logs_in(host, &folder) {
                Ok(paths) => logs.extend(paths.into_iter().map(|path| LogFile {
                    path,
                    via: None,
                    found,
                })),
                Err(error) => gaps.push(gap(host, &folder, unread, cause(error))),
            }
        }
        (logs, gaps)
    }
}

/// The log files in a container's folder. A missing folder has none, since kubelet removes it once the
/// container has ended.
fn logs_in(host: &dyn Host, container: &Path) -> io::Result<Vec<PathBuf>> {
    match host.children(container, |_, file_type| file_type == FileType::RegularFile) {
        Ok(mut files) => {
            files.retain(|file| LogFolder::of_log(file).is_some());
            Ok(files)
        }
        Err(error) if is_gone(&error) => Ok(Vec::new()),
        Err(error) => Err(error),
    }
}

fn unlisted_folder(host: &dyn Host, folder: &Path, error: io::Error) -> Gap {
    gap(host, folder, Unread::Daemons, cause(error))
}

/// Reads a pod's name and namespace from the files that kubelet mounts into it. The token beside the
/// namespace is never read.
fn name_in_pod_dir(host: &dyn Host, dir: &Path) -> Option<Pod> {
    let hosts = host.read_text(&dir.join("etc-hosts")).ok()?;
    let projected = dir.join("volumes/kubernetes.io~projected");
    let accounts = host.children(&projected, |name, _| name.starts_with(b"kube-api-access-"));
    let namespace = accounts
        .iter()
        .flatten()
        .find_map(|account| host.read_text(&account.join("namespace")).ok());
    Pod::new(namespace.as_deref(), name_in_hosts(&hosts)?)
}

/// The pod that one process runs in.
pub fn name_of_pod(host: &dyn Host, process: &Process) -> Option<Pod> {
    let container = container_in(&host.mounts(Some(process)), &Mounts::default())?;
    let named_beside = |live: &[Process]| {
        let pods = PodListing::read(host, live, []).pods;
        Some(Pod::clone(pods.names.get(&container.pod_uid)?))
    };
    // Try the usual place of the logs first. They are nearly always there, and finding kubelet takes a look
    // at every process.
    named_beside(&[]).or_else(|| {
        let table = host.processes(&host.mounts(None), &Pulse::default());
        named_beside(&table.ok()?.processes)
    })
}
