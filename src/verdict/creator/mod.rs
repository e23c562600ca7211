//! Can its creator be alive?
//!
//! Every live JVM is a suspect until an observation clears it. The proof is that all of them were
//! cleared. A dead sandbox's log is no proof by itself, because it may have relayed a live JVM's lines.

mod accounting;
mod artifacts;
mod block_dirs;
mod clock;
mod contexts;
mod lineup;
mod own_records;
mod owner;
mod places;
mod roots;
mod subject;
mod suspect;
mod temporary;
mod worker;

use super::case::Case;
use super::finding::{Answer, Ground, Keep};
use super::premise::Premise;
use super::witness;
use crate::model::{Code, Entry, Facts, Neighbours, ProcessId, Processes};
use crate::spark::jvm::Role;
use crate::spark::kinds::{Kind, Maker};
use lineup::Lineup;
use std::time::Duration;
use subject::{Standing, Subject};
use suspect::Suspect;

/// A JVM that is running maps a library as soon as it has unpacked it.
const UNPACKING: Duration = Duration::from_secs(60);

/// How much says that a live JVM made a directory. It serves to tell jobs apart, and frees nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likelihood {
    NotCleared,
    Likely,
    OnRecord,
}

pub struct Suspects(Lineup);

impl Suspects {
    pub fn new(facts: &Facts, processes: &Processes) -> Self {
        Self(Lineup::new(facts, processes))
    }

    pub fn ask(&self, case: &Case, entry: &Entry) -> Answer {
        if entry.kind.maker() == Maker::AnyJvm {
            return self.ask_of_library(case, entry);
        }
        if let Some(hold) = Premise::NoLiveLogNamesIt.objection(self.live_log(case, entry)) {
            return Err(hold);
        }
        let dead_maker = witness::sole_creator(case, entry);
        // A stamp answers what is only inferred, and not what a JVM's own log or record says, or may say.
        let is_suspected =
            |suspect: &&Suspect| dead_maker.is_none() || suspect.may_have_on_record(entry.name());
        let suspects = self.0.suspects.iter().filter(is_suspected);
        let dead_sandbox = subject::dead_sandbox(case, entry);
        if suspects.clone().next().is_some() {
            let subject = Subject::of(case, &self.0, entry, dead_sandbox.is_some());
            let standings = suspects.map(|suspect| (suspect, standing(suspect, &subject)));
            let uncleared: Vec<_> = standings
                .filter(|(_, standing)| *standing != Standing::Cleared)
                .collect();
            if let Some(keep) = strongest_claim(&uncleared, entry) {
                return Err(keep);
            }
        }
        if let Some(maker) = dead_maker {
            return Ok(Ground::new(
                Code::MakerDead,
                format!("the kernel saw Spark JVM {maker} make it, and that process has ended"),
            ));
        }
        Ok(match dead_sandbox {
            Some(claim) => Ground::new(
                Code::SandboxDead,
                format!("{claim}, and no process belongs to that sandbox"),
            ),
            None => Ground::new(
                Code::NoCreator,
                "no process uses it, and no JVM that is alive can have made it",
            ),
        })
    }

    /// Every live JVM that nothing clears of it.
    pub fn possible_makers(&self, case: &Case, entry: &Entry) -> Vec<(ProcessId, Likelihood)> {
        if let Some(writer) = self.live_log(case, entry).and_then(|hold| hold.process) {
            return vec![(writer, Likelihood::OnRecord)];
        }
        let is_sandbox_dead = subject::dead_sandbox(case, entry).is_some();
        let subject = Subject::of(case, &self.0, entry, is_sandbox_dead);
        let likelihood = |suspect: &Suspect| match standing(suspect, &subject) {
            Standing::Cleared => None,
            Standing::Suspect(_) => Some(Likelihood::NotCleared),
            Standing::BornWithIt | Standing::InItsSandbox => Some(Likelihood::Likely),
            Standing::Recorded => Some(Likelihood::OnRecord),
        };
        let suspects = self.0.suspects.iter();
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
            writer.may_own(entry.uid, entry.volume) && !is_too_young
        };
        for origin in case.facts.records.origins_of(entry.name()) {
            let mut writers = self
                .0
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
        for suspect in &self.0.suspects {
            if !suspect.may_own(library.uid, library.volume)
                || suspect.started_after(library.born_by())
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
            "no process has this library mapped",
        ))
    }

    pub fn may_run_a_context(&self, jvm: ProcessId) -> bool {
        self.0
            .suspects
            .iter()
            .any(|suspect| suspect.jvm.id == jvm && !suspect.contexts.is_idle())
    }

    pub fn vague(&self) -> usize {
        self.0
            .suspects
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
        self.0
            .suspects
            .iter()
            .filter(has_none)
            .map(|suspect| suspect.jvm.id)
            .collect()
    }
}

/// How one live JVM stands to one directory.
fn standing(suspect: &Suspect, subject: &Subject) -> Standing {
    let dir = &*subject.dir;
    let lacks_the_means = suspect.has_no_spark() && dir.kind.maker() != Maker::AnyJob;
    if lacks_the_means
        || !role_makes(suspect.jvm.role, dir.kind)
        || !suspect.may_own(dir.uid, subject.entry.volume)
    {
        return Standing::Cleared;
    }
    // A copy is born later than its original, so moving a directory cannot defeat this.
    let is_shared = dir.kind.maker() == Maker::FirstExecutor;
    if !is_shared && suspect.started_after(subject.born_by()) {
        return Standing::Cleared;
    }
    if !Premise::JvmStandsElsewhere.holds(!subject.is_in_sandbox_of(&suspect.jvm)) {
        return Standing::InItsSandbox;
    }
    // What lies in a `spark-*` or an `artifacts-*` was put there by its maker, or by that maker's executors.
    let is_cleared_of_parent = || {
        subject
            .parent()
            .is_some_and(|parent| standing(suspect, &parent) == Standing::Cleared)
    };
    match dir.kind.maker() {
        Maker::BlockManager => block_dirs::standing(suspect, subject),
        Maker::FirstExecutor => block_dirs::standing_to_shared(suspect, subject),
        Maker::Worker | Maker::SparkJvm | Maker::SparkJob if is_cleared_of_parent() => {
            Standing::Cleared
        }
        Maker::Worker => Standing::Suspect("it may have made the spark-* that holds it"),
        Maker::SparkJvm if suspect.jvm.role == Role::Worker => worker::standing(suspect, subject),
        Maker::SparkJvm => roots::standing(suspect, subject),
        Maker::SqlSession => artifacts::standing(suspect, subject),
        Maker::SparkJob if places::is_outside_enclosure(suspect, subject) => Standing::Cleared,
        Maker::SparkJob | Maker::AnyJob => Standing::Suspect("a job can make this at any time"),
        Maker::ClusterManager | Maker::AnyJvm => {
            Standing::Suspect("no rule clears a JVM of this kind of directory")
        }
    }
}

/// A role comes from the main class alone. A JVM that we cannot name may make anything.
fn role_makes(role: Role, kind: Kind) -> bool {
    match role {
        Role::Master
        | Role::ResourceManager
        | Role::HistoryServer
        | Role::NodeManager
        | Role::ExecutorLauncher
        | Role::ShuffleService => false,
        Role::Worker => matches!(kind.maker(), Maker::SparkJvm | Maker::Worker),
        Role::Executor => matches!(
            kind.maker(),
            Maker::BlockManager
                | Maker::FirstExecutor
                | Maker::SparkJvm
                | Maker::SparkJob
                | Maker::AnyJob
        ),
        Role::DriverWrapper | Role::Other => true,
    }
}

/// Words the best claim among the JVMs that were not cleared. Any of them keeps the directory.
fn strongest_claim(uncleared: &[(&Suspect, Standing)], entry: &Entry) -> Option<Keep> {
    let rank = |(suspect, standing): &&(&Suspect, Standing)| match standing {
        Standing::Recorded => (0, Duration::ZERO),
        Standing::InItsSandbox => (1, Duration::ZERO),
        Standing::BornWithIt => (2, suspect.contexts.distance_to_a_marker(entry.born_by())),
        Standing::Suspect(_) | Standing::Cleared => (
            if suspect.jvm.role == Role::Worker {
                3
            } else {
                4
            },
            Duration::ZERO,
        ),
    };
    let (suspect, standing) = uncleared.iter().min_by_key(rank)?;
    let jvm = suspect.jvm.id;
    let why = match standing {
        Standing::Recorded => {
            return Some(Keep::in_use(
                jvm,
                Code::Named,
                format!("it is on record as live JVM {jvm}'s own"),
            ));
        }
        Standing::InItsSandbox => {
            return Some(Keep::in_use(
                jvm,
                Code::SandboxAlive,
                format!("JVM {jvm} is alive in its sandbox, and may have made it"),
            ));
        }
        Standing::BornWithIt => {
            return Some(Keep::in_use(
                jvm,
                Code::BornTogether,
                format!("it was born while live JVM {jvm} started its context"),
            ));
        }
        Standing::Suspect(why) => suspect.obstacle(entry.birth).unwrap_or(why),
        Standing::Cleared => return None,
    };
    let others = match uncleared.len() - 1 {
        0 => String::new(),
        more => format!(" (and {more} more)"),
    };
    Some(if suspect.jvm.role == Role::Worker {
        let cause = format!("live Worker {jvm}{others} may own it: {why}");
        Keep::unknown(
            Code::WorkerRoot,
            cause,
            "it is judged anew once that Worker restarts",
        )
    } else {
        let cause = format!("live JVM {jvm}{others} may have made it: {why}");
        let remedy = if suspect.jvm.is_stopped {
            "it is judged anew once that JVM runs on or ends"
        } else {
            "it is judged anew once that JVM ends"
        };
        let keep = Keep::unknown(Code::SuspectJvm, cause, remedy);
        // A job's own doubt ends with the job. Root's JVM that cannot be read casts its doubt on everyone.
        let is_a_strangers = !suspect.jvm.uids.contains(&entry.uid);
        match suspect.obstacle(entry.birth).filter(|_| is_a_strangers) {
            Some(obstacle) => keep.blocked_by(
                format!("live JVM {jvm} cannot be ruled out as their maker: {obstacle}; {remedy}"),
                None,
            ),
            None => keep,
        }
    })
}
