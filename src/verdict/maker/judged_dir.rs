//! The directory whose maker is being looked for, and the outcome of testing one JVM against it.

use super::neighbour_index::NeighbourIndex;
use crate::model::{Entry, FileId, Jvm, LoggedStart, NeighbourDir, Time};
use crate::spark::ids::SandboxKey;
use crate::spark::kinds::Kind;
use crate::verdict::input::JudgeInput;
use crate::verdict::premise::Premise;
use crate::verdict::rule::Rule;
use crate::verdict::trust::trusts;
use std::borrow::Cow;

/// Whether one live JVM is ruled out as the maker of one directory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clearance {
    /// This rule shows that the JVM does not own it.
    Cleared(Rule),
    Uncleared(Indication),
}

impl From<Indication> for Clearance {
    fn from(indication: Indication) -> Self {
        Self::Uncleared(indication)
    }
}

/// What points to a JVM that could not be cleared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Indication {
    /// A record of this JVM's own directories names it.
    Recorded,
    /// The directory lies in this JVM's sandbox, or a log there names it.
    InItsSandbox,
    /// The directory was born as this JVM made its own of that kind.
    BornWithIt,
    /// Nothing points to it, but no rule clears it. The text says why.
    NotRuledOut(&'static str),
}

pub struct JudgedDir<'a> {
    pub input: &'a JudgeInput<'a>,
    pub dir: Cow<'a, NeighbourDir>,
    /// The entry that is being judged. It is `dir`, or one that lies in it or was made along with it.
    pub entry: &'a Entry,
    pub neighbours: &'a NeighbourIndex,
    /// Its path, or a log that we trust, gives it to a sandbox that has no process.
    pub is_of_a_dead_sandbox: bool,
    sandboxes: Sandboxes<'a>,
}

/// The sandboxes that a directory's path, or anyone's log, gives it to.
#[derive(Default)]
struct Sandboxes<'a> {
    keys: Vec<&'a SandboxKey>,
    /// Their directories and logs, by which a containerised process is tied to them.
    homes: Vec<FileId>,
}

impl<'a> Sandboxes<'a> {
    fn of(input: &JudgeInput<'a>, entry: &'a Entry) -> Self {
        let starts = input
            .facts
            .records
            .origins_of(entry.name())
            .iter()
            .map(|origin| &*origin.start);
        let logged: Vec<&LoggedStart> = starts.filter(|start| start.sandbox.is_some()).collect();
        let sandboxes = logged
            .iter()
            .filter_map(|start| start.sandbox.as_ref())
            .chain(entry.place.sandbox());
        Self {
            keys: sandboxes.map(|sandbox| &sandbox.key).collect(),
            homes: logged
                .iter()
                .flat_map(|start| start.homes.iter().copied())
                .chain(entry.sandbox_id)
                .collect(),
        }
    }
}

/// Says which sandbox the directory belongs to, if none of those that claim it has a process.
pub fn dead_sandbox(input: &JudgeInput, entry: &Entry) -> Option<String> {
    let (Sandboxes { keys, homes }, uses) = (Sandboxes::of(input, entry), &input.processes.uses);
    if keys.iter().any(|key| uses.sandboxes.contains_key(*key))
        || homes.iter().any(|home| uses.homes.contains_key(home))
    {
        return None;
    }
    let mut trusted = input
        .facts
        .records
        .origins_of(entry.name())
        .iter()
        .filter(|origin| trusts(entry, &origin.source));
    let by_log = trusted.find_map(|origin| {
        Some(format!(
            "sandbox {} made it ({})",
            origin.start.sandbox.as_ref()?.key,
            origin.source
        ))
    });
    by_log.or_else(|| Some(format!("it lies in sandbox {}", entry.place.sandbox()?.key)))
}

impl<'a> JudgedDir<'a> {
    pub fn of(
        input: &'a JudgeInput<'a>,
        neighbours: &'a NeighbourIndex,
        entry: &'a Entry,
        is_of_a_dead_sandbox: bool,
    ) -> Self {
        let dir = match neighbours.with_id(entry.id) {
            Some(neighbour) if &*neighbour.name == entry.name() => Cow::Borrowed(neighbour),
            _ => Cow::Owned(NeighbourDir {
                is_private: false,
                ..NeighbourDir::of(entry)
            }),
        };
        Self {
            input,
            dir,
            entry,
            neighbours,
            is_of_a_dead_sandbox,
            sandboxes: Sandboxes::of(input, entry),
        }
    }

    /// Clears the JVM by the first of `rules` that is in force and whose test passes.
    pub fn cleared_by<const N: usize>(
        &self,
        rules: [(Rule, &dyn Fn() -> bool); N],
    ) -> Option<Clearance> {
        self.input.first_rule(rules).map(Clearance::Cleared)
    }

    /// The same question about `dir`, asked in order to judge this entry.
    pub fn other(&self, dir: &'a NeighbourDir) -> Self {
        Self {
            input: self.input,
            dir: Cow::Borrowed(dir),
            entry: self.entry,
            neighbours: self.neighbours,
            is_of_a_dead_sandbox: false,
            sandboxes: Sandboxes::default(),
        }
    }

    /// The `spark-*` or `artifacts-*` that it is directly in.
    pub fn parent(&self) -> Option<Self> {
        let parent = self
            .neighbours
            .with_id(self.dir.within)
            .filter(|parent| matches!(parent.kind, Kind::Spark | Kind::Artifacts))?;
        Some(self.other(parent))
    }

    /// Its birth, or else a time that is no earlier.
    pub fn born_by(&self) -> Time {
        self.dir.birth.unwrap_or(self.dir.ctime)
    }

    pub fn is_in_sandbox_of(&self, jvm: &Jvm) -> bool {
        self.sandboxes
            .keys
            .iter()
            .any(|key| jvm.ties.sandboxes.contains(*key))
            || self
                .sandboxes
                .homes
                .iter()
                .any(|home| jvm.ties.homes.contains(home))
    }

    /// Whether a link of its name stands in some local directory, or its stamp says that a copier made it.
    /// Where it lies, and when it was born, then say nothing about whose it is.
    pub fn was_moved(&self) -> bool {
        let stamp = self
            .entry
            .stamp
            .as_ref()
            .filter(|_| self.entry.id == self.dir.id);
        let was_copied = stamp.is_some_and(|stamp| !stamp.is_sparks_own);
        !Premise::NoLinkStandsForIt
            .holds(!was_copied && !self.neighbours.all.has_link_to(&self.dir))
    }
}
