//! What the guard blames and acts on: the JVMs on this host that are known to be one application's.

use crate::fs::account;
use crate::model::{Jvm, Label, ProcessId};
use crate::spark::ids::AppId;
use crate::spark::jvm::Role;
use crate::study::owners::Owner;

/// What ties JVMs into one job. A JVM can claim any id, so an id alone never does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum JobKey {
    /// A Worker or a NodeManager started them for this application, under this account.
    Launched(ProcessId, AppId, u32),
    /// Executors in the pods of one namespace, which call the same driver.
    InPods(String, AppId, Option<(String, u16)>),
    Alone(ProcessId),
    /// Scratch that no live JVM is known to use, by its owner's title.
    Unused(String),
}

#[derive(Clone, Debug)]
pub struct Job {
    pub key: JobKey,
    /// Its id, unless that is only a claim which another job has the better right to.
    pub app_id: Option<AppId>,
    pub label: Label,
    /// The account that it runs under, by uid and by name.
    pub account: (u32, String),
    /// The application that a scan would show it under.
    pub owner: Owner,
    pub jvms: Vec<Jvm>,
    /// The Worker or the NodeManager that started it.
    pub launcher: Option<Jvm>,
    /// The user under whose name the NodeManager keeps its scratch.
    pub yarn_user: Option<String>,
    /// The JVMs on this host that listen on the port which its executors call.
    pub drivers: Vec<Jvm>,
}

impl Job {
    /// Its submitter, or else its account.
    pub fn user(&self) -> &str {
        self.label.submitter.as_deref().unwrap_or(&self.account.1)
    }

    /// Whether its user's name is known. A manager's account runs everyone's jobs, and one from a directory service
    /// has no name in `/etc/passwd`.
    pub fn has_a_named_user(&self) -> bool {
        let is_its_own_account = matches!(self.key, JobKey::Alone(_));
        self.label.submitter.is_some() || is_its_own_account && account(self.account.0).is_some()
    }

    pub fn may_have_its_driver_here(&self) -> bool {
        !self.drivers.is_empty() || self.jvms.iter().any(|jvm| jvm.role != Role::Executor)
    }

    pub fn pids(&self) -> Vec<u32> {
        self.jvms.iter().map(|jvm| jvm.id.pid).collect()
    }

    /// Its name and every spelling of its user.
    pub fn own_words(&self) -> impl Iterator<Item = String> {
        let (uid, account) = self.account.clone();
        let users = [self.user(), self.owner.user()].map(String::from);
        let name = self.label.name.as_deref().map(String::from);
        name.into_iter()
            .chain(users)
            .chain([account, uid.to_string()])
    }
}
