//! What the cluster managers answered, as they said it.

use super::{Label, Time};
use crate::spark::ids::{AppId, Issuer};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::net::IpAddr;
use std::time::Duration;

/// The answers of every cluster manager, and of `--active-apps-command`.
#[derive(Clone, Debug, Default)]
pub struct Rosters {
    pub asked_at: Time,
    pub this_host: HostNames,
    /// The sources that the operator gave, and those of them that gave no answer.
    pub asked: Vec<Asked>,
    pub failed: Vec<Asked>,
    /// The port of every address given to `--spark-master`, a standby's too.
    pub master_ports: Vec<u16>,
    pub masters: Vec<MasterRoster>,
    pub resource_managers: Vec<YarnRoster>,
    pub mesos_masters: Vec<MesosRoster>,
    pub command: CommandOutput,
}

/// The line by which `--active-apps-command` says that it got an answer, and that nothing runs.
pub const NO_APPLICATIONS: &str = "NO-APPLICATIONS";
/// The line by which it says that it sees every user's applications.
pub const ALL_USERS: &str = "ALL-USERS";

/// What `--active-apps-command` printed.
#[derive(Clone, Debug, Default)]
pub struct CommandOutput {
    /// For each application that we looked for, whether the output has it.
    pub is_listed: HashMap<AppId, bool>,
    /// The managers that give out ids like one in the output.
    pub issuers: BTreeSet<Issuer>,
    /// Those shapes of the ids that we looked for which some word of the output has too.
    pub shapes: HashSet<String>,
    pub says_no_applications: bool,
    pub says_all_users: bool,
}

impl CommandOutput {
    pub fn lists(&self, app_id: &AppId) -> bool {
        self.is_listed.get(app_id) == Some(&true)
    }

    /// Whether we looked for `app_id`, and the output does not have it.
    pub fn omits(&self, app_id: &AppId) -> bool {
        self.is_listed.get(app_id) == Some(&false)
    }

    /// Whether it is a list of such applications as this one of `manager`'s, and not just any text.
    pub fn speaks_of(&self, app_id: &AppId, manager: Option<Issuer>) -> bool {
        self.says_no_applications
            || manager.is_some_and(|manager| self.issuers.contains(&manager))
            || app_id
                .shape()
                .is_some_and(|shape| self.shapes.contains(&shape))
    }
}

impl Rosters {
    /// What each manager calls the application.
    pub fn labels_of<'a>(&'a self, app_id: &'a AppId) -> impl Iterator<Item = &'a Label> {
        let standalone = self.masters.iter().map(|roster| &roster.labels);
        let yarn = self.resource_managers.iter().map(|roster| &roster.labels);
        let mesos = self.mesos_masters.iter().map(|roster| &roster.labels);
        let all = standalone.chain(yarn).chain(mesos);
        all.filter_map(move |labels| labels.get(app_id))
    }
}

/// A source that can say which applications run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Asked {
    Manager(Issuer),
    Command,
}

impl Asked {
    pub fn flag(self) -> &'static str {
        match self {
            Self::Manager(Issuer::Master) => "--spark-master",
            Self::Manager(Issuer::ResourceManager) => "--yarn-rm",
            Self::Manager(Issuer::MesosMaster) => "--mesos-master",
            Self::Command => "--active-apps-command",
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct HostNames {
    pub names: Vec<String>,
    pub addresses: Vec<IpAddr>,
}

impl HostNames {
    /// Whether another machine would mean this one by `host`. No name is looked up.
    pub fn include(&self, host: &str) -> bool {
        let host = host.trim_matches(['[', ']']).to_ascii_lowercase();
        let mut names = self.names.iter().map(|name| name.to_ascii_lowercase());
        match host.parse() {
            Ok(address) => self.addresses.contains(&address) || names.any(|name| name == host),
            Err(_) => names.any(|name| {
                name == host
                    || host.split('.').next() == Some(&name)
                    || name.split('.').next() == Some(&host)
            }),
        }
    }
}

pub fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
}

/// The address of the manager that answered.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ManagerAddress {
    pub url: String,
    pub host: String,
}

/// A Worker or a NodeManager in its manager's list.
#[derive(Clone, Debug)]
pub struct Member {
    pub host: String,
    pub port: Option<u16>,
    pub state: String,
}

/// The answer of a standalone Master that is `ALIVE`.
#[derive(Clone, Debug)]
pub struct MasterRoster {
    pub manager_address: ManagerAddress,
    /// The `host:port` that its Workers call.
    pub rpc_address: String,
    /// The port of its `spark://` address.
    pub rpc_port: Option<u16>,
    pub workers: Vec<Member>,
    pub running_apps: HashMap<AppId, RunningApp>,
    /// The drivers that run. `None` if the reply has no such list.
    pub running_drivers: Option<HashSet<AppId>>,
    pub completed: HashSet<AppId>,
    pub labels: HashMap<AppId, Label>,
}

#[derive(Clone, Copy, Debug)]
pub struct RunningApp {
    /// When it started, by the Master's clock.
    pub started: Time,
    pub has_run_for: Option<Duration>,
}

/// The answers of the active ResourceManager. An application whose request failed has no answer.
#[derive(Clone, Debug)]
pub struct YarnRoster {
    pub manager_address: ManagerAddress,
    /// When it started, in milliseconds. The ids that it gives out have this number in them.
    pub cluster_timestamp: Option<u64>,
    pub nodes: Vec<Member>,
    pub answers: HashMap<AppId, YarnAnswer>,
    pub labels: HashMap<AppId, Label>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum YarnAnswer {
    State(String),
    /// The ResourceManager's own word that it does not know the id.
    NotFound,
}

/// The answer of the leading Mesos master.
#[derive(Clone, Debug)]
pub struct MesosRoster {
    pub manager_address: ManagerAddress,
    pub elected: Option<Time>,
    /// `None` if it does not show us its flags.
    pub flags: Option<MesosFlags>,
    /// The leader's own id, with which the ids that it gives out begin.
    pub id: String,
    /// The host and the id of each agent.
    pub agents: Vec<(String, String)>,
    pub running: HashSet<AppId>,
    pub completed: HashSet<AppId>,
    pub labels: HashMap<AppId, Label>,
}

#[derive(Clone, Debug)]
pub struct MesosFlags {
    pub acls: String,
    pub authorizers: String,
}
