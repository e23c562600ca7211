//! Can a shuffle service still serve it? This is asked once its maker is proved gone.

use super::application::{Applications, Ended, NotEnded};
use super::finding::{Answer, Ground, Keep};
use super::gaps::may_hide_a_record_of;
use super::input::{JudgeInput, Unwalked};
use super::kept_for_later::how_to_unmark;
use super::premise::Premise;
use super::rule::Rule;
use super::running_services::RunningService;
use super::trust::trusts;
use crate::model::{Code, Entry, FolderMark, Gap, Origin, Unread, Verdict};
use crate::spark::block::FileKind;
use crate::spark::ids::DirName;
use crate::spark::kinds::NeededBy;

/// The proof that no shuffle service needs a directory, which only this file can make. It has no ground where
/// no service ever holds that kind of directory.
pub struct NoServiceNeedsIt(Option<Ground>);

impl NoServiceNeedsIt {
    pub fn into_ground(self) -> Option<Ground> {
        self.0
    }
}

pub struct ServiceQuestion<'a> {
    pub input: &'a JudgeInput<'a>,
    pub services: &'a [RunningService],
    pub applications: &'a Applications,
}

impl ServiceQuestion<'_> {
    /// Proves that no shuffle service needs `entry`, or else says why it must stay.
    pub fn ask(&self, entry: &Entry) -> Result<NoServiceNeedsIt, Keep> {
        Ok(NoServiceNeedsIt(match entry.kind.needed_by() {
            NeededBy::ServiceReading | NeededBy::ServiceWriting => Some(self.answer(entry)?),
            // A leftover's application was asked about along with its maker.
            NeededBy::Nobody
            | NeededBy::Application
            | NeededBy::ApplicationAndVerdicts
            | NeededBy::NodeManager => None,
        }))
    }

    /// Answers for a kind that a service can hold. The first step that applies decides.
    fn answer(&self, entry: &Entry) -> Answer {
        let input = self.input;
        let is_only_read = entry.kind.needed_by() == NeededBy::ServiceReading;
        if input.uses(Rule::NothingToServe) && is_only_read && self.has_nothing_to_serve(entry) {
            let why = "it holds no file that a shuffle service could serve";
            return Ok(Ground::new(
                Code::NothingToServe,
                [Rule::NothingToServe],
                why,
            ));
        }
        if input.uses(Rule::RenamedByYarn) && entry.place.abandoned {
            let why = "a NodeManager renamed its tree for deletion, so no service can find it";
            return Ok(Ground::new(Code::Abandoned, [Rule::RenamedByYarn], why));
        }
        let NotEnded { why, remedy } = match self.applications.owner_has_ended(input, entry) {
            Ok(Ended { rule, why }) => return Ok(Ground::new(Code::AppEnded, [rule], why)),
            Err(not_ended) => not_ended,
        };
        let service = self.services.iter().find(|service| service.can_hold(entry));
        if let Some(record) = Premise::NothingRegisteredIt.objection(self.registration(entry)) {
            let holder = service.map_or(
                "a shuffle service that is not running now".into(),
                RunningService::to_string,
            );
            return Err(Keep::new(
                Verdict::Served,
                Code::Registered,
                format!("{record} with {holder}, and {why}"),
                &remedy,
            ));
        }
        if let Some(ground) = self.never_registered(entry) {
            return Ok(ground);
        }
        if let Some(gap) = self.gaps(entry).next() {
            let cause = format!(
                "{} may say that a shuffle service holds it: {}",
                gap.path.display(),
                gap.message
            );
            let keep = Keep::unknown(
                Code::SourceUnreadable,
                cause,
                &input.how_to_read("that source"),
            );
            return Err(keep.blocking(Some(&gap.path)));
        }
        let is_any_certain = self.services.iter().any(RunningService::is_certain);
        let was_seen = entry.folder.marks.contains(&FolderMark::Service);
        let is_vouched_for = input.policy.no_shuffle_service && !is_any_certain && !was_seen;
        if input.uses(Rule::OperatorSaysNoService) && is_vouched_for {
            let why = "--no-shuffle-service says that this host runs none";
            return Ok(Ground::new(
                Code::NoService,
                [Rule::OperatorSaysNoService],
                why,
            ));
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
        if let Some((sign, or_else)) =
            Premise::NoServiceMayBeRestarting.objection(self.sign_of_a_service(entry))
        {
            let cause =
                format!("{sign}a shuffle service that is restarting looks absent, and {why}");
            return Err(Keep::unknown(
                Code::ServiceMayRestart,
                cause,
                &(remedy + &or_else),
            ));
        }
        if !input.uses(Rule::NoService) {
            return Err(Keep::without(Rule::NoService, Code::ServiceMayHold));
        }
        let why = "no shuffle service that could hold it runs here, and none has it on record";
        Ok(Ground::new(Code::NoService, [Rule::NoService], why))
    }

    /// If something says that a service belongs on this host: the words for that sign, and for how the operator
    /// can say that none does. Either may be empty.
    fn sign_of_a_service(&self, entry: &Entry) -> Option<(String, String)> {
        if entry.folder.marks.contains(&FolderMark::Service) {
            let unmark = how_to_unmark(entry, &FolderMark::Service);
            let or_else = format!(", or if that service is gone for good: {unmark}");
            return Some(("an earlier run saw a service here, ".into(), or_else));
        }
        // `--no-shuffle-service` is refused while any service runs, so do not suggest it.
        if self.services.iter().any(RunningService::is_certain) {
            return entry.place.is_in_a_daemons_tree().then(Default::default);
        }
        let or_else = ", or pass --no-shuffle-service if this host runs none".into();
        if entry.place.is_in_a_daemons_tree() {
            return Some((String::new(), or_else));
        }
        let file = self.input.facts.host_config.turns_service_on.as_ref()?;
        Some((
            format!("{} turns the service on, ", file.display()),
            or_else,
        ))
    }

    /// Whether neither `entry` nor its executor's other directories have a file to serve. They go together,
    /// because a shuffle's data and index lie on different disks.
    fn has_nothing_to_serve(&self, entry: &Entry) -> bool {
        // A sibling outside the roots may hold anything, and a source that is unread may name such a sibling.
        let is_bare = |name: &&DirName| {
            let listed = self.input.block_dirs_named(name);
            let is_bare = |index: &usize| self.lacks_servable_files(self.input.entry(*index));
            !listed.is_empty() && listed.iter().all(is_bare)
        };
        self.lacks_servable_files(entry)
            && self
                .input
                .facts
                .records
                .siblings_of(entry.name())
                .iter()
                .all(is_bare)
            // Only a hung source is excused: a disk can hang for days, and what has nothing to serve must not
            // fill the other disks meanwhile.
            && self.gaps(entry).all(|gap| gap.unread == Unread::Hung)
    }

    fn lacks_servable_files(&self, entry: &Entry) -> bool {
        let Some(contents) = &entry.contents else {
            return self.input.unwalked == Unwalked::AssumeHarmless;
        };
        let has =
            |wanted: fn(FileKind) -> bool| contents.by_kind.iter().any(|(kind, _)| wanted(*kind));
        // A name that we do not know may be that of a later release's or a plugin's shuffle.
        Premise::NothingIsServable.holds(!has(FileKind::is_servable))
            && Premise::NoUnknownFileName.holds(!has(|kind| kind == FileKind::Other))
    }

    /// Words for the record that `entry` was registered with a service, if there is one.
    fn registration(&self, entry: &Entry) -> Option<String> {
        let records = &self.input.facts.records;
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

    /// The ground that its maker never registered it: it was a driver, or its logged start has no registration.
    fn never_registered(&self, entry: &Entry) -> Option<Ground> {
        let ground = |rule, why: String| {
            (self.input.uses(rule)).then(|| Ground::new(Code::NeverRegistered, [rule], why))
        };
        let origins = self.input.facts.records.origins_of(entry.name()).iter();
        let unregistered = origins.filter(|origin| {
            trusts(entry, &origin.source)
                && Premise::LoggedStartIsFinished.holds(origin.start.is_finished)
                && !origin.start.says_it_registers
        });
        let by_log = |origin: &Origin| {
            let source = &origin.source;
            if origin.start.executor_id.as_deref() == Some("driver") {
                let why = format!("it is a driver's ({source}), and a driver never registers");
                return ground(Rule::MadeByADriver, why);
            }
            // Outside its sandbox a log may be an excerpt, and a line that was left out proves nothing.
            origin.start.sandbox.as_ref()?;
            let why = format!("its executor ran without a shuffle service ({source})");
            ground(Rule::StartedUnregistered, why)
        };
        let by_stamp = || {
            let job = &entry.stamp.as_ref()?.job;
            let is_a_drivers = entry.kind.holds_blocks() && job.is_driver;
            let why = "its stamp says that it is a driver's, and a driver never registers";
            ground(Rule::MadeByADriver, why.into()).filter(|_| is_a_drivers)
        };
        unregistered.filter_map(by_log).next().or_else(by_stamp)
    }

    /// The unread sources that may hold a registration of `entry`. One in an application's own directory stops
    /// counting when that application ends.
    fn gaps(&self, entry: &Entry) -> impl Iterator<Item = &Gap> {
        let has_ended = |app_id| {
            self.applications
                .has_ended(self.input, app_id, entry)
                .is_ok()
        };
        self.input.facts.gaps.iter().filter(move |gap| {
            let may_hide_a_record =
                may_hide_a_record_of(gap, entry) && !gap.app_id.as_ref().is_some_and(has_ended);
            !Premise::NoGapMayHideARecord.holds(!may_hide_a_record)
        })
    }
}
