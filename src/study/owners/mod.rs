//! Whose each directory is, in words for people: its application's name, submitter and driver.
//!
//! [`Owners`] groups the entries by the best of the `hints` on each, which may come from their `pods`. It
//! comes after the verdicts, so it may use hints that would be too weak to delete by.

mod pods;

use crate::fs::user_name;
use crate::model::{
    Code, Entry, Facts, HostNames, Judgement, Jvm, Label, LoggedStart, Pod, ProcessId, Stamp, Time,
    is_loopback,
};
use crate::spark::ids::AppId;
use crate::spark::jvm::Role;
use crate::spark::kubernetes::SparkPod;
use pods::PodGroup;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::sync::Arc;

/// An application, or all of one account's directories that nothing ties to one.
#[derive(Clone, Debug, Default)]
pub struct Owner {
    pub app_id: Option<AppId>,
    pub label: Label,
    pub driver: Option<Driver>,
    /// The JVM that a stamp names, if that was this application's driver and is not known to run.
    pub former_driver: Option<Driver>,
    /// The pid of its driver, or else of a live process that one of its directories belongs to.
    pub pid: Option<u32>,
    /// The account of its first directory, for when the submitter is not known.
    pub account: String,
    /// The pods that its directories belong to.
    pub pods: BTreeSet<Arc<Pod>>,
}

/// A driver on this host.
#[derive(Clone, Debug)]
pub struct Driver {
    pub pid: u32,
    /// Its script, notebook, jar or main class.
    pub command: Arc<str>,
    /// The pids of its Python processes, which are what `ps` shows under the script's name.
    pub helpers: Vec<u32>,
}

#[derive(Debug, Default)]
pub struct Owners {
    pub all: Vec<Owner>,
    /// For each entry, its owner's position in `all`.
    pub positions: Vec<usize>,
    /// For each entry, its pod.
    pods: Vec<Option<Arc<Pod>>>,
}

/// What entries are grouped into owners by: the most telling thing that is known about a directory.
#[derive(PartialEq, Eq, Hash)]
enum OwnerKey {
    Application(AppId),
    LiveDriver(u32),
    /// A stamp names the JVM, and nothing names its application.
    Maker(ProcessId),
    /// A driver in local mode logs its name, and no id.
    Named(Arc<str>, u32),
    Pods(PodGroup),
    Account(String),
}

impl Owner {
    /// The submitter, or else the account.
    pub fn user(&self) -> &str {
        self.label.submitter.as_deref().unwrap_or(&self.account)
    }

    pub fn is_an_application(&self) -> bool {
        self.app_id.is_some()
            || self.any_driver().is_some()
            || self.label.name.is_some()
            || !self.pods.is_empty()
    }

    /// Names one of its pods, and says how many more there are. It prefers the one that is called
    /// `asked_for`.
    pub fn pods_in_words(&self, asked_for: Option<&str>) -> Option<String> {
        let asked_for = asked_for.and_then(|word| self.pods.iter().find(|pod| pod.is_called(word)));
        let first = asked_for.or(self.pods.first())?;
        Some(match self.pods.len() - 1 {
            0 => format!("pod {first}"),
            more => format!("pod {first} and {more} more"),
        })
    }

    /// Takes the application's name from its pods' names, if nothing else gave one. This is the last resort,
    /// because a pod's name has lost the capitals and the punctuation.
    fn add_name_of_pods(&mut self) {
        let named = self.pods.iter().find_map(|pod| SparkPod::named(&pod.name));
        self.label
            .fill_from(&Label::new(named.map(|pod| pod.app_name), None));
    }

    /// Its live driver, or else its former one.
    pub fn any_driver(&self) -> Option<&Driver> {
        self.driver.as_ref().or(self.former_driver.as_ref())
    }

    /// Its driver's pid, and what that runs or ran.
    pub fn driver_in_words(&self) -> Option<String> {
        let Driver { pid, command, .. } = self.any_driver()?;
        let runs = if self.driver.is_some() { "runs" } else { "ran" };
        Some(format!("driver pid {pid} {runs} {command}"))
    }

    /// Fills in the name, the submitter and the former driver from a stamp. Call it after the logs are read,
    /// because a job's code can replace the name in its arguments.
    fn add_stamp(&mut self, stamp: &Stamp) {
        let job = &stamp.job;
        let label = Label::new(job.app_name.as_deref(), job.submitter.as_deref());
        self.label.fill_from(&label);
        if let (None, Some(command)) = (self.any_driver(), &job.command) {
            self.former_driver = Some(Driver {
                pid: stamp.maker.pid,
                command: command.as_str().into(),
                helpers: Vec::new(),
            });
        }
    }

    /// Its id and its name, or as much as is known.
    pub fn title(&self) -> Option<String> {
        let by_pid = self
            .any_driver()
            .map(|driver| format!("pid {}", driver.pid));
        match (
            self.app_id.as_deref().or(by_pid.as_deref()),
            &self.label.name,
        ) {
            (Some(id), Some(name)) => Some(format!("{id} ({name})")),
            (id, name) => id
                .or(name.as_deref())
                .map(Into::into)
                .or_else(|| self.pods_in_words(None)),
        }
    }
}

impl Owners {
    pub fn new(
        entries: &[Entry],
        judgements: &[Judgement],
        facts: &Facts,
        host: &HostNames,
    ) -> Self {
        let mut hints = Hints::new(facts, host);
        for (entry, judgement) in entries.iter().zip(judgements) {
            if let Some(app_id) = &judgement.app_id
                && let Some(address) = facts.records.drivers.get(app_id)
            {
                hints.tie_driver(app_id, address, entry.born_by());
            }
            if let Some(stamp) = jobs_stamp(entry)
                && let Some(app_id) = judgement.app_id.as_ref().or(hints.announced_id(entry))
            {
                hints.application_of_maker.insert(stamp.maker, app_id);
            }
        }
        let pod_of = |(entry, judgement): (_, &Judgement)| {
            let user = judgement.pid.and_then(|pid| hints.by_pid.get(&pid));
            pods::of_entry(entry, user.copied(), facts)
        };
        let pods = Vec::from_iter(entries.iter().zip(judgements).map(pod_of));
        let jvms = facts.processes.as_ref().map_or(&[][..], |seen| &seen.jvms);
        let of_pods = pods::applications(jvms, pods.iter().zip(judgements), facts);
        hints.application_of_pods.extend(of_pods);
        let (mut owners, mut by_key) = (Self::default(), HashMap::new());
        for ((entry, judgement), pod) in entries.iter().zip(judgements).zip(&pods) {
            let driver = hints.driver_using(entry, judgement);
            let key = hints.key(entry, judgement, driver, pod.as_deref());
            let is_anonymous = matches!(key, OwnerKey::Account(_));
            let position = *by_key.entry(key).or_insert_with_key(|key| {
                owners.all.push(hints.owner(key, entry));
                owners.all.len() - 1
            });
            owners.positions.push(position);
            let owner = &mut owners.all[position];
            if is_anonymous {
                continue;
            }
            owner.pods.extend(pod.clone());
            // YARN's path names the submitter, whichever account runs the containers.
            owner
                .label
                .fill_from(&Label::new(None, entry.place.user.as_deref()));
            hints
                .starts_of(entry)
                .for_each(|start| owner.label.fill_from(&start.label));
            // A Worker has made the `executor-*` of every application, and is none of theirs.
            let is_held_by_a_worker =
                judgement.reasons[0].code == Code::Witnessed && jobs_stamp(entry).is_none();
            owner.pid = owner.pid.or(judgement.pid.filter(|_| !is_held_by_a_worker));
            owner.driver = owner.driver.take().or_else(|| as_driver(driver?));
        }
        for (entry, position) in entries.iter().zip(&owners.positions) {
            if let Some(stamp) = jobs_stamp(entry) {
                owners.all[*position].add_stamp(stamp);
            }
        }
        for owner in &mut owners.all {
            hints.add_live_jvms(owner);
            owner.add_name_of_pods();
        }
        Self { pods, ..owners }
    }

    pub fn pod_of(&self, entry: usize) -> Option<&Pod> {
        self.pods[entry].as_deref()
    }

    pub fn of(&self, entry: usize) -> &Owner {
        &self.all[self.positions[entry]]
    }

    /// The owner of an entry with those nested in it: the only application among them, or else the first
    /// entry's owner. A Worker's own `spark-*` has no application, but all that it holds may have one.
    pub fn of_tree(&self, entries: Range<usize>) -> &Owner {
        let top = self.of(entries.start);
        let mut applications = self.positions[entries]
            .iter()
            .filter(|position| self.all[**position].is_an_application());
        match applications.next() {
            Some(first) if applications.all(|other| other == first) => &self.all[*first],
            _ => top,
        }
    }
}

/// Its stamp, if a driver or an executor made it.
fn jobs_stamp(entry: &Entry) -> Option<&Stamp> {
    let stamp = entry.stamp.as_deref();
    stamp.filter(|stamp| stamp.job.is_an_applications())
}

fn as_driver(jvm: &Jvm) -> Option<Driver> {
    let command = jvm.job.command.clone()?;
    Some(Driver {
        pid: jvm.id.pid,
        command,
        helpers: jvm.job.helpers.clone(),
    })
}

/// What the live processes, the stamps and the pods say about which application a directory belongs to.
struct Hints<'a> {
    facts: &'a Facts,
    host: &'a HostNames,
    /// Each live JVM by its own pid, and by those of its helpers.
    by_pid: HashMap<u32, &'a Jvm>,
    /// The live JVMs of each application. Where an executor leads to a driver, that is among them.
    by_application: HashMap<&'a AppId, Vec<&'a Jvm>>,
    application_of_driver: HashMap<u32, &'a AppId>,
    /// The application of each stamped JVM. What names one of a JVM's directories names them all.
    application_of_maker: HashMap<ProcessId, &'a AppId>,
    application_of_pods: HashMap<PodGroup, &'a AppId>,
}

impl<'a> Hints<'a> {
    fn new(facts: &'a Facts, host: &'a HostNames) -> Self {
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
    fn tie_driver(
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

    fn starts_of(&self, entry: &Entry) -> impl Iterator<Item = &'a LoggedStart> {
        let origins = self.facts.records.origins_of(entry.name());
        origins.iter().map(|origin| &*origin.start)
    }

    /// The live driver that uses the entry, if it may be its maker. A stranger's JVM that only has something
    /// in it open is not.
    fn driver_using(&self, entry: &Entry, judgement: &Judgement) -> Option<&'a Jvm> {
        let jvm = *self.by_pid.get(&judgement.pid?)?;
        let may_be_its_maker = match jobs_stamp(entry) {
            Some(stamp) => stamp.maker == jvm.id,
            None => jvm.uids.contains(&entry.uid),
        };
        (jvm.job.command.is_some() && may_be_its_maker).then_some(jvm)
    }

    fn announced_id(&self, entry: &Entry) -> Option<&'a AppId> {
        self.starts_of(entry)
            .find_map(|start| start.announced_id.as_ref())
    }

    fn key(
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
    fn owner(&self, key: &OwnerKey, first: &Entry) -> Owner {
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
    fn add_live_jvms(&self, owner: &mut Owner) {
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
