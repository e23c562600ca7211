//! Which shuffle services run on this host. A service is known by what it does, whatever its main class.

use super::premise::Premise;
use super::trust::trusts_account;
use crate::model::{Entry, Jvm, ProcessId, Processes};
use crate::spark::jvm::{Role, ThreadKind};
use std::fmt;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct RunningService {
    process: Option<ProcessId>,
    role: Role,
    /// The account that it runs as. `None` if its process is not known.
    uid: Option<u32>,
    /// The command of a process that is no JVM, and only listens on the service's port.
    non_jvm_command: Option<Arc<str>>,
    /// It has a recovery database open, which was therefore read, or else is a gap.
    keeps_a_database: bool,
    /// It may only look like one for a moment. A job has a service's threads as its context stops, and the
    /// socket of a Worker that is starting or dying has no process.
    may_be_transient: bool,
}

/// Every JVM that acts as a shuffle service, and whatever else listens on the service's usual port.
pub fn all(processes: &Processes) -> Vec<RunningService> {
    let is_on_the_usual_port = |jvm: &Jvm| {
        let mut listeners = processes.on_shuffle_port.iter().flatten();
        listeners.any(|listener| listener.process == jvm.id)
    };
    let serving = processes.jvms.iter().filter(|jvm| serves(jvm));
    let mut services: Vec<_> = serving
        .map(|jvm| RunningService {
            process: Some(jvm.id),
            role: jvm.role,
            uid: jvm.uids.first().copied(),
            non_jvm_command: None,
            keeps_a_database: jvm.has_shuffle_database_open,
            may_be_transient: jvm.role.runs_jobs()
                && !declares_itself(jvm)
                && !is_on_the_usual_port(jvm),
        })
        .collect();
    let visibility = &processes.visibility;
    let may_hide_a_jvm = visibility.has_hidepid
        || visibility.is_in_pid_namespace
        || visibility.uninspected.iter().any(|process| process.is_jvm);
    for listener in &processes.on_shuffle_port {
        let process = listener.as_ref().map(|listener| listener.process);
        let is_known = services.iter().any(|service| service.process == process);
        if !Premise::ServiceIsKnownByPort.holds(is_known) {
            let jvm = processes.jvms.iter().find(|jvm| Some(jvm.id) == process);
            services.push(RunningService {
                process,
                role: jvm.map_or(Role::Other, |jvm| jvm.role),
                uid: listener.as_ref().and_then(|listener| listener.uid),
                non_jvm_command: listener
                    .as_ref()
                    .filter(|_| jvm.is_none())
                    .map(|listener| listener.command.clone()),
                keeps_a_database: false,
                may_be_transient: process.is_none() && !may_hide_a_jvm,
            });
        }
    }
    services
}

fn serves(jvm: &Jvm) -> bool {
    declares_itself(jvm) || !Premise::ServiceIsKnownByThreads.holds(!serves_blocks_of_others(jvm))
}

/// Whether its main class, an open database or its configured port shows it to be a service.
fn declares_itself(jvm: &Jvm) -> bool {
    let listens_on_its_port = jvm
        .shuffle_port
        .is_some_and(|port| jvm.ports.contains(&port));
    jvm.role == Role::ShuffleService || jvm.has_shuffle_database_open || listens_on_its_port
}

/// Whether it has a block server's threads and no block manager. A block manager has the same threads, but
/// hands out only its own blocks.
fn serves_blocks_of_others(jvm: &Jvm) -> bool {
    let has = |wanted| jvm.threads.known.iter().any(|(kind, _)| *kind == wanted);
    let has_block_manager =
        jvm.role == Role::Executor || has(ThreadKind::Marker) || has(ThreadKind::Scheduler);
    has(ThreadKind::ShuffleServer) && !has_block_manager
}

impl RunningService {
    /// Whether it counts as a service even against the operator's word. A listener that is no JVM counts only
    /// if it is root's: any user can listen on the port, while root's may be a container runtime's proxy, in
    /// front of a service that we cannot see.
    pub fn is_certain(&self) -> bool {
        self.non_jvm_command.is_none() || self.uid == Some(0)
    }

    /// Whether later runs should expect it back once it has gone.
    pub fn is_worth_remembering(&self) -> bool {
        self.is_certain() && !self.may_be_transient
    }

    /// What to tell the operator, if this is not the daemon that `entry`'s jobs are expected to use.
    pub fn as_a_blocker(&self, entry: &Entry) -> Option<String> {
        let is_expected = match self.role {
            // It runs its containers as other users.
            Role::NodeManager => true,
            Role::Worker | Role::ShuffleService => {
                self.uid.is_none_or(|uid| trusts_account(entry, uid))
            }
            Role::Master
            | Role::ResourceManager
            | Role::HistoryServer
            | Role::Executor
            | Role::ExecutorLauncher
            | Role::DriverWrapper
            | Role::Other => false,
        };
        if !self.is_certain() {
            Some(format!(
                "{self} may be a shuffle service; end it, or pass --no-shuffle-service"
            ))
        } else if !is_expected {
            Some(format!(
                "nothing says what {self} holds; give its --shuffle-db or --log, and the cluster manager's address"
            ))
        } else {
            None
        }
    }

    /// Whether `entry` lies where this service's executors work. A Worker's and a NodeManager's services are
    /// there for the executors that those daemons launch.
    pub fn is_meant_for(&self, entry: &Entry) -> bool {
        if self.role == Role::Worker {
            entry.place.executor_dir.is_some()
        } else {
            self.role != Role::NodeManager || entry.place.in_appcache
        }
    }

    /// Whether it may hold `entry` with no record of that. Any executor can register with any service on its
    /// host, and only a database would have a record.
    pub fn can_hold(&self, entry: &Entry) -> bool {
        self.is_meant_for(entry) || !self.keeps_a_database
    }
}

impl fmt::Display for RunningService {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let (Some(command), Some(process)) = (&self.non_jvm_command, self.process) {
            return write!(
                f,
                "the listener on the shuffle service's port (pid {process}, {command})"
            );
        }
        f.write_str(if self.role == Role::Worker {
            "the Worker's shuffle service"
        } else if self.role == Role::NodeManager {
            "the NodeManager's shuffle service"
        } else {
            "the shuffle service"
        })?;
        self.process
            .map_or(Ok(()), |process| write!(f, " (pid {process})"))
    }
}
