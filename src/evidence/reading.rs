//! One reading of the live processes, which every gathering starts from.

use super::processes::{self, Classpaths, Seen};
use crate::fs::{Mounts, Pulse, Supervisor};
use crate::host::{Audited, Failure, Host, Process, ProcessTable};
use crate::model::{Entry, Processes, Time};
use std::sync::Arc;

pub struct ProcessReading {
    /// Every process that lived from before this moment until it was read is in the reading.
    pub began: Time,
    pub(super) mounts: Mounts,
    table: Result<ProcessTable, String>,
    pub(super) seen: Result<Seen, String>,
    /// The reads that failed, whatever was made of them.
    pub(super) failures: Vec<Failure>,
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

    /// Empty if the processes could not be listed.
    pub(super) fn live(&self) -> &[Process] {
        self.table.as_ref().map_or(&[], |table| &table.processes)
    }

    pub fn processes(&self) -> Option<&Processes> {
        self.seen.as_ref().ok().map(|seen| &seen.processes)
    }

    /// Whether it can stand for a reading that is taken now, after `entries` were listed.
    ///
    /// The maker of a directory that is older than the reading is in it, or was gone already. And a JVM that
    /// has ended since can no longer be asked where its logs are.
    pub fn still_stands(&self, entries: &[Entry], host: &dyn Host) -> bool {
        let is_older = |entry: &Entry| entry.born_by().is_a_tick_before(self.began);
        let mut jvms = self.live().iter().filter(|process| process.is_jvm);
        entries.iter().all(is_older) && jvms.all(|jvm| host.is_alive(jvm.id))
    }
}
