//! The mounts and the listeners of every namespace that has a process in it, each read once.

use crate::fs::{Mounts, Observed};
use crate::host::{Host, Listener, Process};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::path::PathBuf;

pub struct Namespaces<'a> {
    pub our_mounts: &'a Mounts,
    /// The mount table of each other namespace, with the process that it was read through.
    other_mounts: BTreeMap<&'a PathBuf, (&'a Process, Mounts)>,
    our_listeners: Vec<Listener>,
    other_listeners: BTreeMap<&'a PathBuf, Vec<Listener>>,
}

fn members_by(
    live: &[Process],
    namespace: fn(&Process) -> &Option<PathBuf>,
) -> BTreeMap<&PathBuf, Vec<&Process>> {
    let mut members: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for process in live {
        if let Some(namespace) = namespace(process) {
            members.entry(namespace).or_default().push(process);
        }
    }
    members
}

/// Reads a namespace through the first of its members that has not ended meanwhile.
fn through_any<'a, T>(
    members: &[&'a Process],
    read: impl Fn(&Process) -> Observed<T>,
) -> Option<(&'a Process, T)> {
    members.iter().find_map(|member| match read(member) {
        Observed::Seen(seen) => Some((*member, seen)),
        Observed::Absent | Observed::Failed(_) => None,
    })
}

impl<'a> Namespaces<'a> {
    /// Reads the namespaces of `live`. What fails is left out, so `host` must be [`crate::host::Audited`],
    /// which keeps the failures.
    pub fn read(host: &dyn Host, live: &'a [Process], our_mounts: &'a Mounts) -> Self {
        let mount_namespaces = members_by(live, |process| &process.mount_namespace);
        let network_namespaces = members_by(live, |process| &process.network_namespace);
        Self {
            our_mounts,
            other_mounts: (mount_namespaces.into_par_iter())
                .filter_map(|(namespace, members)| {
                    let mounts = through_any(&members, |member| host.read_mounts(Some(member)));
                    Some((namespace, mounts?))
                })
                .collect(),
            our_listeners: match host.listeners(None) {
                Observed::Seen(listeners) => listeners,
                Observed::Absent | Observed::Failed(_) => Vec::new(),
            },
            other_listeners: (network_namespaces.into_par_iter())
                .filter_map(|(namespace, members)| {
                    let listeners = through_any(&members, |member| host.listeners(Some(member)));
                    Some((namespace, listeners?.1))
                })
                .collect(),
        }
    }

    /// The mounts of a process that has a namespace of its own. `None` if it shares ours, or they were not
    /// read.
    pub fn own_mounts_of(&self, process: &Process) -> Option<&Mounts> {
        self.other_mounts
            .get(process.mount_namespace.as_ref()?)
            .map(|(_, mounts)| mounts)
    }

    pub fn other_mounts(&self) -> impl Iterator<Item = &(&'a Process, Mounts)> {
        self.other_mounts.values()
    }

    pub fn ports_of(&self, process: &Process) -> Vec<u16> {
        let own = self
            .all_listeners()
            .filter(|listener| process.sockets.contains(&listener.socket));
        own.map(|listener| listener.port).collect()
    }

    pub fn all_listeners(&self) -> impl Iterator<Item = &Listener> {
        self.our_listeners
            .iter()
            .chain(self.other_listeners.values().flatten())
    }
}
