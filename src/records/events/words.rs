//! Tells an event in a sentence.

use super::event::{Actor, EventKind, ObservedRemoval, RemovedBy, WatchEvent};
use super::guard::job_in_words;
use crate::fs::user_name;

const UNSEEN: &str = "a process that could not be seen";

impl ObservedRemoval {
    fn in_words(&self) -> String {
        let Some(remover) = &self.remover else {
            return UNSEEN.into();
        };
        let who = remover.in_words();
        match (self.by, &self.parent) {
            (RemovedBy::Maker, _) => format!("its maker, through {who}"),
            (RemovedBy::Sparkdirs, _) => {
                format!("sparkdirs, as pid {}; its journal says why", remover.pid)
            }
            (_, Some(parent)) => format!("{who}, a child of {}", parent.in_words()),
            (_, None) if remover.command.is_none() => {
                format!("{who}, which ended before its name could be read")
            }
            (_, None) => who,
        }
    }
}

impl WatchEvent {
    /// What happened to the directory, as the end of a sentence that begins with it.
    pub fn in_words(&self) -> String {
        let maker = self.maker.as_ref().map_or(UNSEEN.into(), Actor::in_words);
        let application = match (&self.app_id, &self.app_name) {
            (Some(id), Some(name)) => format!(" of {id} ({name})"),
            (Some(id), None) => format!(" of {id}"),
            (None, Some(name)) => format!(" of job {name}"),
            (None, None) => String::new(),
        };
        match (self.event, &self.removal) {
            (EventKind::Made, _)
                if self
                    .maker
                    .as_ref()
                    .is_some_and(|maker| maker.command.is_none()) =>
            {
                format!("was made by {maker}, which ended too soon to be read, so it has no stamp")
            }
            (EventKind::Made, _) if self.stamped == Some(false) => {
                format!("was made by {maker}{application}, and could not be stamped")
            }
            (EventKind::Made, _) => format!("was made by {maker}{application}"),
            (EventKind::MakerEnded, _) => {
                format!("was left behind when {maker}{application} ended")
            }
            (EventKind::Removed, Some(removal)) => {
                let victim = removal
                    .taken_from
                    .map(|pid| format!(" from under live JVM {pid}{application}"));
                format!(
                    "was removed{} by {}",
                    victim.unwrap_or_default(),
                    removal.in_words()
                )
            }
            (EventKind::LowSpace | EventKind::GuardBegun | EventKind::Guard, _) => {
                self.guard_line()
            }
            _ => self.event.to_string(),
        }
    }
}

impl WatchEvent {
    /// A guard's event as a line for the log.
    pub fn guard_line(&self) -> String {
        let Some(report) = &self.guard else {
            return self.event.to_string();
        };
        let job = (report.user.as_ref())
            .map(|user| job_in_words(&self.app_name, &self.app_id, &report.pids, user));
        if self.event == EventKind::LowSpace {
            return report.warning(job);
        }
        format!(
            "the guard {}",
            report.step_in_words(job.as_deref().unwrap_or_default())
        )
    }
}

impl Actor {
    fn in_words(&self) -> String {
        let user = self.uid.map(|uid| format!("user {}", user_name(uid)));
        let known = Vec::from_iter(self.command.iter().cloned().chain(user)).join(", ");
        if known.is_empty() {
            format!("pid {}", self.pid)
        } else {
            format!("pid {} ({known})", self.pid)
        }
    }
}
