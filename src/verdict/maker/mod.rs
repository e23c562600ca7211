//! Can its maker be alive?
//!
//! Every live JVM is a *candidate* until an observation *clears* it, which shows that it did not make the
//! directory. The proof is that all of them were cleared. A dead sandbox's log is no proof by itself, because
//! it may have relayed a live JVM's lines.
//!
//! A JVM's *main directory* is the `spark-*` that it makes once in each local directory. Spark's own code, and
//! our messages and rule names, call it a root. An *enclosure* is a folder that a manager, or `run`, made for
//! one process or one application.

mod artifacts;
mod block_dirs;
mod candidate;
mod candidates;
mod clearance;
mod clock;
mod contexts;
mod earlier_contexts;
mod judged_dir;
mod neighbour_index;
mod own_dirs;
mod own_records;
mod owner;
mod places;
mod spark_dirs;
mod uncleared;
mod worker;

use super::application::Applications;
use super::finding::{Answer, Ground, Keep};
use super::input::JudgeInput;
use super::premise::Premise;
use super::rule::Rule;
use super::{holds, leftover, stamps};
use crate::model::{Code, Entry, Facts, Neighbours, ProcessId, Processes};
use crate::named::Named;
use crate::spark::kinds::Maker;
use candidate::Candidate;
use clearance::clearance;
use judged_dir::{Clearance, Indication, JudgedDir};
use neighbour_index::NeighbourIndex;
use std::collections::BTreeSet;
use std::time::Duration;
use uncleared::strongest_reason;

/// How long a JVM may take to map a library that it has unpacked. One that is running does so at once.
const UNPACKING: Duration = Duration::from_secs(60);

/// How strong the evidence is that a live JVM made a directory. It serves to tell jobs apart, and frees
/// nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likelihood {
    NotCleared,
    Likely,
    OnRecord,
}

/// The proof that a directory's maker is gone. Only this file can make one.
pub struct MakerIsGone(Ground);

impl From<MakerIsGone> for Ground {
    fn from(gone: MakerIsGone) -> Self {
        gone.0
    }
}

/// The live JVMs and the directories around them, from which to tell whether a directory's maker can be alive.
pub struct MakerQuestion {
    candidates: Vec<Candidate>,
    neighbours: NeighbourIndex,
}

impl MakerQuestion {
    pub fn new(facts: &Facts, processes: &Processes) -> Self {
        let neighbours = NeighbourIndex::new(&facts.neighbours);
        Self {
            candidates: candidates::all(facts, processes, &neighbours),
            neighbours,
        }
    }

    /// Proves that the maker of `entry` is gone, or else says why it must stay.
    pub fn ask(
        &self,
        input: &JudgeInput,
        applications: &Applications,
        entry: &Entry,
    ) -> Result<MakerIsGone, Keep> {
        let mut ground = match entry.kind.maker() {
            Maker::ClusterManager => leftover::ask(input, applications, entry),
            Maker::AnyJvm => self.ask_of_library(input, entry),
            Maker::BlockManager
            | Maker::FirstExecutor
            | Maker::SparkJvm
            | Maker::Worker
            | Maker::SqlSession
            | Maker::SparkJob
            | Maker::AnyJob => self.ask_of_scratch(input, entry),
        }?;
        let rules = BTreeSet::from_iter(holds::rules_for_incidental_uses(input, entry));
        ground.0.rules.extend(rules.into_iter().map(Rule::name));
        Ok(MakerIsGone(ground))
    }

    fn ask_of_scratch(&self, input: &JudgeInput, entry: &Entry) -> Answer {
        if let Some(hold) = Premise::NoLiveLogNamesIt.objection(self.live_log(input, entry)) {
            return Err(hold);
        }
        let dead_maker = stamps::ended_maker(input, entry).filter(|_| input.uses(Rule::MakerEnded));
        // A stamp with a dead maker overrides inference, but not what a JVM's own log or record says, or may
        // say.
        let must_be_cleared = |candidate: &&Candidate| {
            dead_maker.is_none() || candidate.may_have_on_record(entry.name())
        };
        let mut candidates = self.candidates.iter().filter(must_be_cleared).peekable();
        let dead_sandbox = judged_dir::dead_sandbox(input, entry);
        let mut rules = BTreeSet::from_iter(dead_maker.map(|_| Rule::MakerEnded));
        if candidates.peek().is_some() {
            let judged = JudgedDir::of(input, &self.neighbours, entry, dead_sandbox.is_some());
            let mut uncleared = Vec::new();
            for candidate in candidates {
                match clearance(candidate, &judged) {
                    Clearance::Cleared(rule) => drop(rules.insert(rule)),
                    Clearance::Uncleared(indication) => uncleared.push((candidate, indication)),
                }
            }
            if let Some(keep) = strongest_reason(&uncleared, entry) {
                return Err(keep);
            }
        } else if dead_maker.is_none() {
            if !input.uses(Rule::NoLiveJvm) {
                return Err(Keep::without(Rule::NoLiveJvm, Code::SuspectJvm));
            }
            rules.insert(Rule::NoLiveJvm);
        }
        let (code, why) = match (dead_maker, dead_sandbox) {
            (Some(maker), _) => (
                Code::MakerDead,
                format!("the kernel saw Spark JVM {maker} make it, and that process has ended"),
            ),
            (None, Some(sandbox)) => (
                Code::SandboxDead,
                format!("{sandbox}, and no process belongs to that sandbox"),
            ),
            (None, None) => (
                Code::NoLiveMaker,
                "no process uses it, and no JVM that is alive can have made it".into(),
            ),
        };
        Ok(Ground::new(code, rules, why))
    }

    /// Whether some JVM shows a step of the clock, or cannot show that there was none.
    pub fn is_clock_in_doubt(&self) -> bool {
        let mut steps = self.candidates.iter().map(|candidate| candidate.clock_step);
        steps.any(|clock_step| clock_step.is_none_or(|clock_step| !clock_step.may_be_zero()))
    }

    /// Every live JVM that may have made `entry`. If one's own log names it, then only that one.
    pub fn possible_makers(
        &self,
        input: &JudgeInput,
        entry: &Entry,
    ) -> Vec<(ProcessId, Likelihood)> {
        if let Some(writer) = self.live_log(input, entry).and_then(|hold| hold.process) {
            return vec![(writer, Likelihood::OnRecord)];
        }
        let is_sandbox_dead = judged_dir::dead_sandbox(input, entry).is_some();
        let judged = JudgedDir::of(input, &self.neighbours, entry, is_sandbox_dead);
        let likelihood = |candidate: &Candidate| match clearance(candidate, &judged) {
            Clearance::Cleared(_) => None,
            Clearance::Uncleared(Indication::NotRuledOut(_)) => Some(Likelihood::NotCleared),
            Clearance::Uncleared(Indication::BornWithIt | Indication::InItsSandbox) => {
                Some(Likelihood::Likely)
            }
            Clearance::Uncleared(Indication::Recorded) => Some(Likelihood::OnRecord),
        };
        let candidates = self.candidates.iter();
        candidates
            .filter_map(|candidate| Some((candidate.jvm.id, likelihood(candidate)?)))
            .collect()
    }

    /// Keeps `entry` if a live JVM's log names it, and that JVM can have made it. A log that is appended to
    /// also names the directories of earlier runs, which its writer is too young for.
    fn live_log(&self, input: &JudgeInput, entry: &Entry) -> Option<Keep> {
        let could_have_made_it = |writer: &&Candidate| {
            let is_too_young = if entry.kind.holds_blocks() {
                writer.runs_no_context_as_old_as(entry.born_by())
            } else {
                writer.started_after(entry.born_by())
            };
            writer.may_own(entry.uid, entry) && !is_too_young
        };
        for origin in input.facts.records.origins_of(entry.name()) {
            let mut writers = self
                .candidates
                .iter()
                .filter(|candidate| Some(candidate.jvm.id) == origin.writer);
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

    /// Proves that no live JVM is between unpacking this native library and loading it.
    fn ask_of_library(&self, input: &JudgeInput, library: &Entry) -> Answer {
        if !input.uses(Rule::LibraryUnused) {
            return Err(Keep::without(Rule::LibraryUnused, Code::SuspectJvm));
        }
        let judged = JudgedDir::of(input, &self.neighbours, library, false);
        for candidate in &self.candidates {
            if !candidate.may_own(library.uid, library)
                || candidate.started_after(library.born_by())
                || places::is_untied(candidate, &judged)
            {
                continue;
            }
            let jvm = candidate.jvm.id;
            if !Premise::JvmIsRunning.holds(!candidate.jvm.is_stopped) {
                let cause =
                    format!("JVM {jvm} is stopped, and may have unpacked it and not yet loaded it");
                return Err(Keep::unknown(
                    Code::SuspectJvm,
                    cause,
                    "it is judged anew once that JVM runs on or ends",
                ));
            }
            if !Premise::LibraryIsNotNew.holds(
                candidate.latest_moment_of(library.ctime).plus(UNPACKING) <= input.clock.began,
            ) {
                let cause = format!("live JVM {jvm} may be about to load it");
                return Err(Keep::unknown(
                    Code::SuspectJvm,
                    cause,
                    "run again in a minute",
                ));
            }
        }
        Ok(Ground::new(
            Code::NoLiveMaker,
            [Rule::LibraryUnused],
            "no process has this library mapped",
        ))
    }

    pub fn may_run_a_context(&self, jvm: ProcessId) -> bool {
        self.candidates
            .iter()
            .any(|candidate| candidate.jvm.id == jvm && !candidate.contexts.is_idle())
    }

    pub fn count_lacking_threads_or_clock(&self) -> usize {
        self.candidates
            .iter()
            .filter(|candidate| candidate.lacks_threads_or_clock())
            .count()
    }

    /// The JVMs that run a block manager, though no directory among `neighbours` can be its own.
    pub fn without_block_dirs(&self, neighbours: &Neighbours) -> Vec<ProcessId> {
        let has_none = |candidate: &&Candidate| {
            let mut block_dirs = neighbours.dirs.iter().filter(|dir| dir.kind.holds_blocks());
            let is_its = |birth: Option<_>| {
                birth.is_none_or(|birth| candidate.was_starting_a_context(birth))
            };
            candidate.contexts.has_block_manager()
                && !block_dirs.any(|dir| candidate.may_own_locally(dir.uid) && is_its(dir.birth))
        };
        self.candidates
            .iter()
            .filter(has_none)
            .map(|candidate| candidate.jvm.id)
            .collect()
    }
}
