//! Can a shuffle service still serve it? This is asked once its creator is proved gone.

use super::application::{Applications, NotEnded};
use super::case::{Case, Unwalked};
use super::finding::{Answer, Ground, Keep};
use super::gaps::could_speak_for;
use super::premise::Premise;
use super::services::Service;
use super::trust::trusts;
use super::unregistered;
use crate::model::{Code, Entry, Gap, Verdict};
use crate::spark::block::FileKind;
use crate::spark::ids::DirName;
use crate::spark::kinds::Holder;

pub struct ServiceQuestion<'a> {
    pub case: &'a Case<'a>,
    pub services: &'a [Service],
    pub applications: &'a Applications,
}

impl ServiceQuestion<'_> {
    /// The first step that applies decides.
    pub fn ask(&self, entry: &Entry) -> Answer {
        if entry.kind.holder() == Holder::ServiceReading && self.has_nothing_to_serve(entry) {
            return Ok(Ground::new(
                Code::NothingToServe,
                "it holds no file that a shuffle service could serve",
            ));
        }
        if entry.place.abandoned {
            return Ok(Ground::new(
                Code::Abandoned,
                "a NodeManager renamed its tree for deletion, so no service can find it",
            ));
        }
        let not_ended = match self.applications.owner_has_ended(self.case, entry) {
            Ok(proof) => return Ok(Ground::new(Code::AppEnded, proof)),
            Err(not_ended) => not_ended,
        };
        if self.case.policy.no_shuffle_service && !self.services.iter().any(Service::is_certain) {
            return Ok(Ground::new(
                Code::NoService,
                "--no-shuffle-service says that this host runs none",
            ));
        }
        let service = self.services.iter().find(|service| service.can_hold(entry));
        let NotEnded { why, remedy } = not_ended;
        if let Some(record) = Premise::NothingRegisteredIt.objection(self.registration(entry)) {
            let holder = service.map_or(
                "a shuffle service that is not running now".into(),
                Service::to_string,
            );
            return Err(Keep::new(
                Verdict::Served,
                Code::Registered,
                format!("{record} with {holder}, and {why}"),
                &remedy,
            ));
        }
        if let Some(proof) = self.never_registered(entry) {
            return Ok(Ground::new(Code::NeverRegistered, proof));
        }
        if let Some(gap) = self.gap(entry) {
            let cause = format!(
                "{} may say that a shuffle service holds it: {}",
                gap.path.display(),
                gap.message
            );
            return Err(Keep::unknown(
                Code::SourceUnreadable,
                cause,
                &self.case.how_to_read("that source"),
            )
            .blocking(Some(&gap.path)));
        }
        if let Some(proof) = self.application_does_without(entry) {
            return Ok(Ground::new(Code::NeverRegistered, proof));
        }
        // A service can fail to write its database, so absence from one proves nothing by itself.
        if let Some(service) = Premise::NoServiceRuns.objection(service) {
            let cause = format!("nothing says whether {service} holds it, and {why}");
            let keep = Keep::unknown(Code::ServiceMayHold, cause, &remedy);
            return Err(match service.as_a_blocker(entry) {
                Some(cause) => keep.blocked_by(cause, None),
                None => keep,
            });
        }
        let is_a_daemons = entry.place.in_appcache || entry.place.executor_dir.is_some();
        if !Premise::NoServiceMayBeRestarting.holds(!is_a_daemons) {
            // That flag is refused while any service runs.
            let or_vouch = if !self.services.iter().any(Service::is_certain) {
                ", or pass --no-shuffle-service if this host runs none"
            } else {
                ""
            };
            let cause = format!("a shuffle service that is restarting looks absent, and {why}");
            return Err(Keep::unknown(
                Code::ServiceMayRestart,
                cause,
                &(remedy + or_vouch),
            ));
        }
        Ok(Ground::new(
            Code::NoService,
            "no shuffle service that could hold it runs here, and none has it on record",
        ))
    }

    /// An executor's directories go together, because a shuffle's data and index lie on different disks.
    fn has_nothing_to_serve(&self, entry: &Entry) -> bool {
        // A sibling outside the roots may hold anything, and a source that is unread may name such a sibling.
        let is_bare = |name: &&DirName| {
            let listed = self.case.block_dirs_named(name);
            let is_bare = |index: &usize| self.lacks_servable_files(self.case.entry(*index));
            !listed.is_empty() && listed.iter().all(is_bare)
        };
        self.lacks_servable_files(entry)
            && self
                .case
                .facts
                .records
                .siblings_of(entry.name())
                .iter()
                .all(is_bare)
            && self.gap(entry).is_none()
    }

    fn lacks_servable_files(&self, entry: &Entry) -> bool {
        let Some(contents) = &entry.contents else {
            return self.case.unwalked == Unwalked::Hope;
        };
        let has =
            |wanted: fn(FileKind) -> bool| contents.by_kind.iter().any(|(kind, _)| wanted(*kind));
        // A name that we do not know may be that of a later release's or a plugin's shuffle.
        Premise::NothingIsServable.holds(!has(FileKind::is_servable))
            && Premise::NoUnknownFileName.holds(!has(|kind| kind == FileKind::Other))
    }

    fn registration(&self, entry: &Entry) -> Option<String> {
        let records = &self.case.facts.records;
        if let Some(known) = records.registrations_of(entry.name()).first() {
            return Some(format!(
                "executor {} registered it ({})",
                known.executor_id, known.source
            ));
        }
        let origin = records
            .origins_of(entry.name())
            .iter()
            .find(|origin| origin.start.says_it_registers)?;
        Some(format!(
            "its executor's log ({}) says that it registered",
            origin.source
        ))
    }

    /// Every release logs its registration before the last line of the start, through the same logger.
    /// So a start that has its last line, and no registration, had none.
    fn never_registered(&self, entry: &Entry) -> Option<String> {
        let origin = self
            .case
            .facts
            .records
            .origins_of(entry.name())
            .iter()
            .find(|origin| {
                trusts(entry, &origin.source)
                    && Premise::LoggedStartIsFinished.holds(origin.start.is_finished)
                    && !origin.start.says_it_registers
            })?;
        Some(match origin.start.executor_id.as_deref() {
            Some("driver") => format!(
                "it is a driver's ({}), and a driver never registers",
                origin.source
            ),
            _ => format!(
                "its executor ran without a shuffle service ({})",
                origin.source
            ),
        })
    }

    /// The driver gives all of its executors the same setting, so a live one can speak for a dead one.
    /// Thread names are no interface of Spark's, so each service's database must be a second witness.
    fn application_does_without(&self, entry: &Entry) -> Option<String> {
        // What a service writes itself is there only because the application uses one.
        if entry.kind.holder() != Holder::ServiceReading {
            return None;
        }
        let mut holders = self
            .services
            .iter()
            .filter(|service| service.can_hold(entry))
            .peekable();
        if holders.peek().is_none() || !holders.all(|service| service.keeps_a_database) {
            return None;
        }
        let app_id = self.applications.undisputed_owner(self.case, entry)?;
        if self.case.facts.records.registered_apps.contains(&app_id) {
            return None;
        }
        let executor = unregistered::executor_of(self.case.processes, &app_id, entry)?;
        Some(format!(
            "{app_id} runs without a shuffle service: its executor with pid {} started without registering, and the service's database does not have this directory",
            executor.id.pid
        ))
    }

    /// What an application's own log could have said stops mattering when that application ends.
    fn gap(&self, entry: &Entry) -> Option<&Gap> {
        let has_ended = |app_id| {
            self.applications
                .has_ended(self.case, app_id, entry)
                .is_ok()
        };
        let mut gaps = self
            .case
            .facts
            .gaps
            .iter()
            .filter(|gap| could_speak_for(gap, entry));
        Premise::NoGapMayHideARecord
            .objection(gaps.find(|gap| !gap.app_id.as_ref().is_some_and(has_ended)))
    }
}
