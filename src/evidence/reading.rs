//! One reading of the live processes, which every gathering starts from.

use super::processes::{self, Classpaths, ProcessFindings};
use crate::fs::{Mounts, Pulse, Supervisor};
use crate::host::{Audited, FailedRead, Host, Process, ProcessTable};
use crate::model::{Entry, ProcessId, Processes, Time};
use std::sync::Arc;
use std::time::Duration;

/// Two readings of the moment of boot differ by less than this, unless the clock was set between them.
const CLOCK_JITTER: Duration = Duration::from_millis(10);

/// The live processes and our mounts, as they were read once.
pub struct ProcessReading {
    /// When the reading began. It has every process that lived from before then until it was read.
    pub began: Time,
    boot: Time,
    /// Only [`Self::before_listing`] fills it.
    named_java: Vec<ProcessId>,
    pub(super) mounts: Mounts,
    table: Result<ProcessTable, String>,
    pub(super) seen: Result<ProcessFindings, String>,
    /// The reads that failed, whatever was made of them.
    pub(super) failures: Vec<FailedRead>,
}

impl ProcessReading {
    /// Reads the processes before anything is listed. Returns `None` if that hung or was stopped.
    pub fn before_listing(host: Arc<dyn Host>, supervisor: &Supervisor) -> Option<Arc<Self>> {
        let reading = supervisor.run_one_in_pool(move |pulse| {
            // First, so that each of them is in the reading, or has ended.
            let named_java = host.named_java().unwrap_or_default();
            let reading = Self::take(&*host, &Classpaths::default(), pulse);
            Self {
                named_java,
                ..reading
            }
        });
        reading.filter(|_| !supervisor.is_over()).map(Arc::new)
    }

    pub(super) fn take(host: &dyn Host, classpaths: &Classpaths, pulse: &Pulse) -> Self {
        let (host, began) = (Audited::new(host), host.now());
        let mounts = host.mounts(None);
        let table = host.processes(&mounts, pulse);
        let seen = table.as_ref().map_err(String::clone);
        Self {
            began,
            boot: host.boot_time(),
            named_java: Vec::new(),
            seen: seen.map(|table| processes::read(&host, table, &mounts, classpaths)),
            failures: host.take_failures(),
            mounts,
            table,
        }
    }

    /// The live processes. Empty if they could not be listed.
    pub(super) fn live(&self) -> &[Process] {
        self.table.as_ref().map_or(&[], |table| &table.processes)
    }

    pub fn processes(&self) -> Option<&Processes> {
        self.seen.as_ref().ok().map(|seen| &seen.processes)
    }

    /// Whether it can replace a reading that is taken now, after `entries` were listed.
    pub fn is_still_valid(&self, entries: &[Entry], host: &dyn Host) -> bool {
        // Then each entry's maker is in the reading, or was gone already.
        let is_older = |entry: &Entry| entry.born_by().is_a_tick_before(self.began);
        // A clock that was set back makes a new directory look old.
        let boot = host.boot_time();
        let clock_was_set = boot.since(self.boot).max(self.boot.since(boot)) > CLOCK_JITTER;
        // A JVM that has ended can no longer be asked where its logs are.
        let mut jvms = self.live().iter().filter(|process| process.is_jvm);
        // A daemon that has started changes what a manager's answer covers.
        let is_new = |id: &ProcessId| !self.named_java.contains(id);
        entries.iter().all(is_older)
            && !clock_was_set
            && jvms.all(|jvm| host.is_alive(jvm.id))
            && host.named_java().is_some_and(|now| !now.iter().any(is_new))
    }
}
