//! Whether all of the job's executors were in sight. A budget says nothing of those on other hosts.
//!
//! Each executor keeps a connection to its driver. So if every connection to the driver comes from a process
//! that we can see, and the directories of each such executor were counted, then none was missed.

use super::attributions::Attributions;
use crate::host::{Host, Linux, Process};
use crate::model::{Jvm, ProcessId};
use crate::spark::command_line::submit_options;
use crate::spark::jvm::UI_PORTS;
use crate::spark::jvm::{Role, ThreadKind};
use std::collections::{HashMap, HashSet};

/// How many surveys must find a connection with no owner. One that is just being made or closed has none for a
/// moment.
const SURVEYS_TO_BE_SURE: u32 = 2;

#[derive(Default)]
pub struct Executors {
    submits_in_cluster_mode: bool,
    /// A driver of the job's has asked a cluster manager for executors.
    uses_a_cluster: bool,
    /// The executors here that were connected to such a driver, and had made their directories.
    connected: HashSet<ProcessId>,
    /// For each of a driver's sockets, how many surveys found no process here at its other end.
    unknown_peers: HashMap<u64, u32>,
}

fn has_option(jvm: &Process, name: &str, is_wanted: fn(&str) -> bool) -> bool {
    submit_options(&jvm.args)
        .windows(2)
        .any(|pair| pair[0] == name && is_wanted(&pair[1]))
}

fn is_in_cluster_mode(jvm: &Process) -> bool {
    has_option(jvm, "--deploy-mode", |mode| mode == "cluster")
}

/// True if this JVM is a driver that uses a cluster manager: its `--master` is not local, or it has the thread
/// that revives offers, which only a cluster's scheduler has.
fn drives_a_cluster(jvm: &Process) -> bool {
    let is_revive = |name: &str| name.starts_with("driver-revive") || name == "driver-..thread";
    Linux
        .threads(jvm)
        .threads
        .iter()
        .any(|thread| is_revive(&thread.name))
        || has_option(jvm, "--master", |master| !master.starts_with("local"))
}

impl Executors {
    /// Notes who is connected to the job's drivers. `members` are the job's processes, and `jvms` all of this
    /// host's.
    pub fn survey(
        &mut self,
        members: &[Process],
        jvms: &[Jvm],
        read: impl Fn(Vec<u32>) -> Vec<Process>,
    ) {
        let own_jvms = || members.iter().filter(|member| member.is_jvm);
        self.submits_in_cluster_mode |= own_jvms().any(is_in_cluster_mode);
        for driver in own_jvms().filter(|jvm| drives_a_cluster(jvm)) {
            self.uses_a_cluster = true;
            let (Some(described), Ok(connections)) = (
                jvms.iter().find(|jvm| jvm.id == driver.id),
                Linux.connections(driver),
            ) else {
                continue;
            };
            let others = read(jvms.iter().map(|jvm| jvm.id.pid).collect());
            let owners: HashMap<_, _> = (members.iter().chain(&others))
                .flat_map(|process| process.sockets.iter().map(|socket| (*socket, process.id)))
                .collect();
            let sockets: HashMap<_, _> = connections
                .iter()
                .map(|end| ((end.address.port(), end.peer.port()), end.socket))
                .collect();
            // Connections to its web UI are not from executors.
            let incoming = connections.iter().filter(|end| {
                described.ports.contains(&end.address.port())
                    && !UI_PORTS.contains(&end.address.port())
                    && driver.sockets.contains(&end.socket)
            });
            for end in incoming {
                let peer = sockets
                    .get(&(end.peer.port(), end.address.port()))
                    .and_then(|socket| owners.get(socket));
                match peer {
                    Some(peer) => self.connected.extend(
                        jvms.iter()
                            .find(|jvm| jvm.id == *peer && has_blocks(jvm))
                            .map(|jvm| jvm.id),
                    ),
                    None => *self.unknown_peers.entry(end.socket).or_default() += 1,
                }
            }
        }
    }

    /// Why some of the job's scratch may not have been counted.
    pub fn out_of_sight(&self, attributions: &Attributions) -> Option<&'static str> {
        let has_unknown_peers = self
            .unknown_peers
            .values()
            .any(|surveys| *surveys >= SURVEYS_TO_BE_SURE);
        if self.submits_in_cluster_mode {
            Some("in cluster mode the driver and its executors run out of sight")
        } else if has_unknown_peers || self.uses_a_cluster && self.connected.is_empty() {
            Some(
                "executors of the job ran on another host, or as processes that cannot be seen from here",
            )
        } else if !self
            .connected
            .iter()
            .all(|executor| attributions.counts_blocks_of(*executor))
        {
            Some(
                "the directories of an executor on this host were not counted; give the Worker's local directories as PATHs",
            )
        } else {
            None
        }
    }
}

fn has_blocks(jvm: &Jvm) -> bool {
    jvm.role == Role::Executor
        && jvm
            .threads
            .known
            .iter()
            .any(|(kind, _)| *kind == ThreadKind::Marker)
}
