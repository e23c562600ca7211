//! Can its creator be alive?
//!
//! Every live JVM is a suspect until an observation clears it. The proof is that all of them were
//! cleared. A dead sandbox's log is no proof by itself, because it may have relayed a live JVM's lines.

mod accounting;
mod artifacts;
mod block_dirs;
mod clock;
mod contexts;
mod earlier_contexts;
mod lineup;
mod neighbour_index;
mod own_records;
mod owner;
mod places;
mod roots;
mod standing;
mod subject;
mod suspect;
mod wording;
mod worker;

use super::application::Applications;
use super::case::Case;
use super::finding::{Answer, Ground, Keep};
use super::premise::Premise;
use super::rule::Rule;
use super::{holds, leftover, witness};
use crate::model::{Code, Entry, Facts, Neighbours, ProcessId, Processes};
use crate::named::Named;
use crate::spark::kinds::Maker;
use neighbour_index::NeighbourIndex;
use standing::standing;
use std::collections::BTreeSet;
use std::time::Duration;
use subject::{Claim, Standing, Subject};
use suspect::Suspect;
use wording::strongest_claim;

/// A JVM that is running maps a library as soon as it has unpacked it.
const UNPACKING: Duration = Duration::from_secs(60);

/// How much says that a live JVM made a directory. It serves to tell jobs apart, and frees nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likelihood {
    NotCleared,
    Likely,
    OnRecord,
}

/// Only this file can make one.
pub struct CreatorIsGone(Ground);

impl From<CreatorIsGone> for Ground {
    fn from(gone: CreatorIsGone) -> Self {
        gone.0
    }
}

pub struct Suspects {
    suspects: Vec<Suspect>,
    neighbours: NeighbourIndex,
}

impl Suspects {
    pub fn new(facts: &Facts, processes: &Processes) -> Self {
        let neighbours = NeighbourIndex::new(&facts.neighbours);
        Self {
            suspects: lineup::all(facts, processes, &neighbours),
            neighbours,
        }
    }

    pub fn ask(
        &self,
        case: &Case,
        applications: &Applications,
        entry: &Entry,
    ) -> Result<CreatorIsGone, Keep> {
        let mut ground = match entry.kind.maker() {
            Maker::ClusterManager => leftover::ask(case, applications, entry),
            Maker::AnyJvm => self.ask_of_library(case, entry),
            Maker::BlockManager
            | Maker::FirstExecutor
            | Maker::SparkJvm
            | Maker::Worker
            | Maker::SqlSession
            | Maker::SparkJob
            | Maker::AnyJob => self.ask_of_scratch(case, entry),
        }?;
        let rules = BTreeSet::from_iter(holds::rules_for_glimpses(case, entry));
        ground.0.rules.extend(rules.into_iter().map(Rule::name));
        Ok(CreatorIsGone(ground))
    }

    fn ask_of_scratch(&self, case: &Case, entry: &Entry) -> Answer {
        if let Some(hold) = Premise::NoLiveLogNamesIt.objection(self.live_log(case, entry)) {
            return Err(hold);
        }
        let dead_maker = witness::sole_creator(case, entry).filter(|_| case.uses(Rule::MakerEnded));
        // A stamp answers what is only inferred, and not what a JVM's own log or record says, or may say.
        let is_suspected =
            |suspect: &&Suspect| dead_maker.is_none() || suspect.may_have_on_record(entry.name());
        let mut suspects = self.suspects.iter().filter(is_suspected).peekable();
        let dead_sandbox = subject::dead_sandbox(case, entry);
        let mut rules = BTreeSet::from_iter(dead_maker.map(|_| Rule::MakerEnded));
        if suspects.peek().is_some() {
            let subject = Subject::of(case, &self.neighbours, entry, dead_sandbox.is_some());
            let mut uncleared = Vec::new();
            for suspect in suspects {
                match standing(suspect, &subject) {
                    Standing::Cleared(rule) => drop(rules.insert(rule)),
                    Standing::Uncleared(claim) => uncleared.push((suspect, claim)),
                }
            }
            if let Some(keep) = strongest_claim(&uncleared, entry) {
                return Err(keep);
            }
        } else if dead_maker.is_none() {
            if !case.uses(Rule::NoLiveJvm) {
                return Err(Keep::without(Rule::NoLiveJvm, Code::SuspectJvm));
            }
            rules.insert(Rule::NoLiveJvm);
        }
        let (code, why) = match (dead_maker, dead_sandbox) {
            (Some(maker), _) => (
                Code::MakerDead,
                format!("the kernel saw Spark JVM {maker} make it, and that process has ended"),
            ),
            (None, Some(claim)) => (
                Code::SandboxDead,
                format!("{claim}, and no process belongs to that sandbox"),
            ),
            (None, None) => (
                Code::NoCreator,
                "no process uses it, and no JVM that is alive can have made it".into(),
            ),
        };
        Ok(Ground::new(code, rules, why))
    }

    /// A JVM shows a step of the clock, or cannot show that there was none.
    pub fn doubt_the_clock(&self) -> bool {
        let mut steps = self.suspects.iter().map(|suspect| suspect.step);
        steps.any(|step| step.is_none_or(|step| !step.may_be_zero()))
    }

    /// Every live JVM that nothing clears of it.
    pub fn possible_makers(&self, case: &Case, entry: &Entry) -> Vec<(ProcessId, Likelihood)> {
        if let Some(writer) = self.live_log(case, entry).and_then(|hold| hold.process) {
            return vec![(writer, Likelihood::OnRecord)];
        }
        let is_sandbox_dead = subject::dead_sandbox(case, entry).is_some();
        let subject = Subject::of(case, &self.neighbours, entry, is_sandbox_dead);
        let likelihood = |suspect: &Suspect| match standing(suspect, &subject) {
            Standing::Cleared(_) => None,
            Standing::Uncleared(Claim::Suspect(_)) => Some(Likelihood::NotCleared),
            Standing::Uncleared(Claim::BornWithIt | Claim::InItsSandbox) => {
                Some(Likelihood::Likely)
            }
            Standing::Uncleared(Claim::Recorded) => Some(Likelihood::OnRecord),
        };
        let suspects = self.suspects.iter();
        suspects
            .filter_map(|suspect| Some((suspect.jvm.id, likelihood(suspect)?)))
            .collect()
    }

    /// A log that is appended to also names the directories of earlier runs, which its writer is too young for.
    fn live_log(&self, case: &Case, entry: &Entry) -> Option<Keep> {
        let could_have_made_it = |writer: &&Suspect| {
            let is_too_young = if entry.kind.holds_blocks() {
                writer.runs_no_context_as_old_as(entry.born_by())
            } else {
                writer.started_after(entry.born_by())
            };
            writer.may_own(entry.uid, entry) && !is_too_young
        };
        for origin in case.facts.records.origins_of(entry.name()) {
            let mut writers = self
                .suspects
                .iter()
                .filter(|suspect| Some(suspect.jvm.id) == origin.writer);
            if let Some(writer) = writers.find(could_have_made_it) {
                let message = format!(
                    "the log of live JVM {} names it ({})",
                    writer.jvm.id, origin.source
                );
                return Some(Keep::in_use(writer.jvm.id, Code::LiveLog, message));
            }
        }
        None
    }

    fn ask_of_library(&self, case: &Case, library: &Entry) -> Answer {
        if !case.uses(Rule::LibraryUnused) {
            return Err(Keep::without(Rule::LibraryUnused, Code::SuspectJvm));
        }
        let subject = Subject::of(case, &self.neighbours, library, false);
        for suspect in &self.suspects {
            if !suspect.may_own(library.uid, library)
                || suspect.started_after(library.born_by())
                || places::is_untied(suspect, &subject)
            {
                continue;
            }
            let jvm = suspect.jvm.id;
            if !Premise::JvmIsRunning.holds(!suspect.jvm.is_stopped) {
                let cause =
                    format!("JVM {jvm} is stopped, and may have unpacked it and not yet loaded it");
                return Err(Keep::unknown(
                    Code::SuspectJvm,
                    cause,
                    "it is judged anew once that JVM runs on or ends",
                ));
            }
            if !Premise::LibraryIsNotNew
                .holds(suspect.latest_moment_of(library.ctime).plus(UNPACKING) <= case.clock.began)
            {
                let cause = format!("live JVM {jvm} may be about to load it");
                return Err(Keep::unknown(
                    Code::SuspectJvm,
                    cause,
                    "run again in a minute",
                ));
            }
        }
        Ok(Ground::new(
            Code::NoCreator,
            [Rule::LibraryUnused],
            "no process has this library mapped",
        ))
    }

    pub fn may_run_a_context(&self, jvm: ProcessId) -> bool {
        self.suspects
            .iter()
            .any(|suspect| suspect.jvm.id == jvm && !suspect.contexts.is_idle())
    }

    pub fn vague(&self) -> usize {
        self.suspects
            .iter()
            .filter(|suspect| suspect.is_vague())
            .count()
    }

    pub fn without_block_dirs(&self, neighbours: &Neighbours) -> Vec<ProcessId> {
        let has_none = |suspect: &&Suspect| {
            let mut block_dirs = neighbours.dirs.iter().filter(|dir| dir.kind.holds_blocks());
            let is_its =
                |birth: Option<_>| birth.is_none_or(|birth| suspect.was_starting_a_context(birth));
            suspect.contexts.has_block_manager()
                && !block_dirs.any(|dir| suspect.may_own_locally(dir.uid) && is_its(dir.birth))
        };
        self.suspects
            .iter()
            .filter(has_none)
            .map(|suspect| suspect.jvm.id)
            .collect()
    }
}
