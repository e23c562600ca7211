//! What ties a directory to an application, and an application to its driver.

use super::owner::{Driver, Owner};
use super::pods::PodGroup;
use crate::fs::user_name;
use crate::model::{
    Entry, Facts, HostNames, Judgement, Jvm, Label, LoggedStart, Pod, ProcessId, Stamp, Time,
    is_loopback,
};
use crate::spark::ids::AppId;
use crate::spark::jvm::Role;
use std::collections::HashMap;
use std::sync::Arc;

/// What entries are grouped into owners by: the most telling thing that is known about a directory.
#[derive(PartialEq, Eq, Hash)]
pub enum OwnerKey {
    Application(AppId),
    LiveDriver(u32),
    /// A stamp names the JVM, and nothing names its application.
    Maker(ProcessId),
    /// A driver in local mode logs its name, and no id.
    Named(Arc<str>, u32),
    Pods(PodGroup),
    Account(String),
}

/// Its stamp, if a driver or an executor made it.
pub fn jobs_stamp(entry: &Entry) -> Option<&Stamp> {
    let stamp = entry.stamp.as_deref();
    stamp.filter(|stamp| stamp.job.is_an_applications())
}

pub fn as_driver(jvm: &Jvm) -> Option<Driver> {
    let command = jvm.job.command.clone()?;
    Some(Driver {
        pid: jvm.id.pid,
        command,
        helpers: jvm.job.helpers.clone(),
    })
}

/// What the live processes, the stamps and the pods say about which application a directory belongs to.
pub struct Hints<'a> {
    facts: &'a Facts,
    host: &'a HostNames,
    /// Each live JVM by its own pid, and by those of its helpers.
    pub by_pid: HashMap<u32, &'a Jvm>,
    /// The live JVMs of each application. Where an executor leads to a driver, that is among them.
    by_application: HashMap<&'a AppId, Vec<&'a Jvm>>,
    application_of_driver: HashMap<u32, &'a AppId>,
    /// The application of each stamped JVM. What names one of a JVM's directories names them all.
    pub application_of_maker: HashMap<ProcessId, &'a AppId>,
    pub application_of_pods: HashMap<PodGroup, &'a AppId>,
}

impl<'a> Hints<'a> {
    pub fn new(facts: &'a Facts, host: &'a HostNames) -> Self {
        let jvms = facts.processes.as_ref().map_or(&[][..], |seen| &seen.jvms);
        let helpers = jvms
            .iter()
            .flat_map(|jvm| jvm.job.helpers.iter().map(move |pid| (*pid, jvm)));
        let mut hints = Self {
            facts,
            host,
            by_pid: helpers
                .chain(jvms.iter().map(|jvm| (jvm.id.pid, jvm)))
                .collect(),
            by_application: HashMap::new(),
            application_of_driver: HashMap::new(),
            application_of_maker: HashMap::new(),
            application_of_pods: HashMap::new(),
        };
        for jvm in jvms {
            let Some(app_id) = &jvm.app_id else { continue };
            hints.by_application.entry(app_id).or_default().push(jvm);
            if let Some(address) = &jvm.job.driver_address {
                hints.tie_driver(app_id, address, jvm.started);
            }
        }
        hints
    }

    /// Ties an application to the live JVM on this host that listens at its driver's address. A quiet driver
    /// says its id nowhere, but its executors name both that and its port. A JVM that started after
    /// `executor_was_there` has only taken over the port.
    pub fn tie_driver(
        &mut self,
        app_id: &'a AppId,
        (host, port): &(String, u16),
        executor_was_there: Time,
    ) {
        let is_its_driver =
            |jvm: &&&Jvm| jvm.ports.contains(port) && jvm.started <= executor_was_there;
        if (is_loopback(host) || self.host.include(host))
            && let Some(&driver) = self.by_pid.values().find(is_its_driver)
            && !self.application_of_driver.contains_key(&driver.id.pid)
        {
            self.application_of_driver.insert(driver.id.pid, app_id);
            self.by_application.entry(app_id).or_default().push(driver);
        }
    }

    pub fn starts_of(&self, entry: &Entry) -> impl Iterator<Item = &'a LoggedStart> {
        let origins = self.facts.records.origins_of(entry.name());
        origins.iter().map(|origin| &*origin.start)
    }

    /// The live driver that uses the entry, if it may be its maker. A stranger's JVM that only has something
    /// in it open is not.
    pub fn driver_using(&self, entry: &Entry, judgement: &Judgement) -> Option<&'a Jvm> {
        let jvm = *self.by_pid.get(&judgement.pid?)?;
        let may_be_its_maker = match jobs_stamp(entry) {
            Some(stamp) => stamp.maker == jvm.id,
            None => jvm.uids.contains(&entry.uid),
        };
        (jvm.job.command.is_some() && may_be_its_maker).then_some(jvm)
    }

    pub fn announced_id(&self, entry: &Entry) -> Option<&'a AppId> {
        self.starts_of(entry)
            .find_map(|start| start.announced_id.as_ref())
    }

    pub fn key(
        &self,
        entry: &Entry,
        judgement: &Judgement,
        driver: Option<&Jvm>,
        pod: Option<&Pod>,
    ) -> OwnerKey {
        let pod_group = pod.map(PodGroup::of);
        let maker = jobs_stamp(entry).map(|stamp| stamp.maker);
        let of_maker = || self.application_of_maker.get(&maker?).copied();
        let of_driver = || self.application_of_driver.get(&driver?.id.pid).copied();
        if let Some(app_id) = judgement
            .app_id
            .as_ref()
            .or_else(|| self.announced_id(entry))
            .or_else(of_maker)
            .or_else(of_driver)
            .or_else(|| self.application_of_pods.get(pod_group.as_ref()?).copied())
        {
            return OwnerKey::Application(app_id.clone());
        }
        if let Some(driver) = driver {
            return OwnerKey::LiveDriver(driver.id.pid);
        }
        if let Some(maker) = maker {
            return OwnerKey::Maker(maker);
        }
        match self
            .starts_of(entry)
            .find_map(|start| start.label.name.clone())
        {
            Some(name) => OwnerKey::Named(name, entry.uid),
            None => {
                pod_group.map_or_else(|| OwnerKey::Account(entry.user(user_name)), OwnerKey::Pods)
            }
        }
    }

    /// Makes the owner for `key`, with the labels that are on record under its id. The managers' labels come
    /// first.
    pub fn owner(&self, key: &OwnerKey, first: &Entry) -> Owner {
        let mut owner = Owner {
            account: first.user(user_name),
            ..Owner::default()
        };
        if let OwnerKey::Application(app_id) = key {
            let labels = self.facts.rosters.labels_of(app_id);
            for label in labels.chain(self.facts.records.labels.get(app_id)) {
                owner.label.fill_from(label);
            }
            owner.app_id = Some(app_id.clone());
        }
        owner
    }

    /// Fills in the driver, the pid and any missing labels from the application's live JVMs. Their arguments
    /// come last, because a job's code can replace the name in them.
    pub fn add_live_jvms(&self, owner: &mut Owner) {
        let members = owner
            .app_id
            .as_ref()
            .and_then(|id| self.by_application.get(id));
        let members = members.map_or(&[][..], Vec::as_slice);
        if owner.driver.is_none() {
            let mut drivers = members.iter().filter(|jvm| jvm.role != Role::Executor);
            owner.driver = drivers.find_map(|jvm| as_driver(jvm));
        }
        let driver = owner.driver.as_ref().map(|driver| self.by_pid[&driver.pid]);
        for jvm in driver.iter().chain(members) {
            owner.label.fill_from(&jvm.job.label);
        }
        if let Some(driver) = driver {
            let account = driver.uids.first().map(|uid| user_name(*uid));
            owner.label.fill_from(&Label::new(None, account.as_deref()));
            owner.pid = Some(driver.id.pid);
            owner.former_driver = None;
        }
    }
}
