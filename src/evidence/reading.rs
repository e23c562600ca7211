//! One reading of the live processes, which every gathering starts from.

use super::processes::{self, Classpaths, ProcessFindings};
use crate::fs::{Mounts, Pulse, Supervisor};
use crate::host::{Audited, FailedRead, Host, Process, ProcessTable};
use crate::model::{Entry, Processes, Time};
use std::sync::Arc;

/// The live processes and our mounts, as they were read once.
pub struct ProcessReading {
    /// When the reading began. It has every process that lived from before then until it was read.
    pub began: Time,
    pub(super) mounts: Mounts,
    table: Result<ProcessTable, String>,
    pub(super) seen: Result<ProcessFindings, String>,
    /// The reads that failed, whatever was made of them.
    pub(super) failures: Vec<FailedRead>,
}

impl ProcessReading {
    /// Reads the processes before anything is listed. Returns `None` if that hung or was stopped.
    pub fn before_listing(host: Arc<dyn Host>, supervisor: &Supervisor) -> Option<Arc<Self>> {
        let reading = supervisor
            .run_one_in_pool(move |pulse| Self::take(&*host, &Classpaths::default(), pulse));
        reading.filter(|_| !supervisor.is_over()).map(Arc::new)
    }

    pub(super) fn take(host: &dyn Host, classpaths: &Classpaths, pulse: &Pulse) -> Self {
        let (host, began) = (Audited::new(host), host.now());
        let mounts = host.mounts(None);
        let table = host.processes(&mounts, pulse);
        let seen = table.as_ref().map_err(String::clone);
        Self {
            began,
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
    ///
    /// Every entry must be older than the reading, so that its maker is in it or was gone already. And every
    /// JVM must still run, because one that has ended can no longer be asked where its logs are.
    pub fn is_still_valid(&self, entries: &[Entry], host: &dyn Host) -> bool {
        let is_older = |entry: &Entry| entry.born_by().is_a_tick_before(self.began);
        let mut jvms = self.live().iter().filter(|process| process.is_jvm);
        entries.iter().all(is_older) && jvms.all(|jvm| host.is_alive(jvm.id))
    }
}
