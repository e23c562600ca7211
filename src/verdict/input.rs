//! Everything that a verdict may depend on: the entries, the facts, the policy and the time.

use super::launchers::Launchers;
use super::rule::Rule;
use crate::model::{Entry, Facts, FileId, Policy, Processes, Time};
use crate::named::Named;
use crate::spark::ids::DirName;
use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

/// When a run began, and when the contents that are being judged were read.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    pub began: Time,
    pub now: Time,
}

/// What to make of an entry that has not been walked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unwalked {
    /// Assume contents that would let it go, to learn whether it is worth walking.
    AssumeHarmless,
    /// Keep it, because its contents are not known.
    Keep,
}

pub struct JudgeInput<'a> {
    /// The entries as they were first listed.
    pub listed: &'a [Entry],
    /// Entries that were walked again, by index. They replace those that were listed.
    pub fresh: &'a HashMap<usize, Entry>,
    /// The block directories by name. Filled by the first call of [`Self::block_dirs_named`], which a node with
    /// one disk never makes.
    pub block_dirs: &'a OnceLock<HashMap<DirName, Vec<usize>>>,
    /// The folders in which Spark is shown to have made a block directory. Filled on first use.
    pub known_folders: &'a OnceLock<HashSet<FileId>>,
    /// The entries of each name that should be unique, and is not. Filled on first use.
    pub repeated_names: &'a OnceLock<HashMap<DirName, Vec<usize>>>,
    pub launchers: &'a Launchers,
    /// The wall clock has been set during the life of a live JVM, or may have been.
    pub is_clock_in_doubt: bool,
    pub facts: &'a Facts,
    pub processes: &'a Processes,
    pub policy: Policy,
    pub clock: Clock,
    pub unwalked: Unwalked,
}

impl JudgeInput<'_> {
    /// The entry at `index`, as it was last walked.
    pub fn entry(&self, index: usize) -> &Entry {
        self.fresh.get(&index).unwrap_or(&self.listed[index])
    }

    /// Whether `rule` is in force. It is false only for a rule that was switched off in order to measure it.
    pub fn uses(&self, rule: Rule) -> bool {
        self.policy.without_rule != Some(rule.name())
    }

    /// The first of `rules` that is in force and whose test passes.
    pub fn first_rule<const N: usize>(
        &self,
        rules: [(Rule, &dyn Fn() -> bool); N],
    ) -> Option<Rule> {
        let mut rules = rules.into_iter();
        let (rule, _) = rules.find(|(rule, applies)| self.uses(*rule) && applies())?;
        Some(rule)
    }

    /// The indices of the block directories of this name. A copy has the same name as its original.
    pub fn block_dirs_named(&self, name: &str) -> &[usize] {
        let by_name = self.block_dirs.get_or_init(|| {
            let mut by_name: HashMap<_, Vec<_>> = HashMap::new();
            for (index, entry) in self.listed.iter().enumerate() {
                if entry.kind.holds_blocks() {
                    by_name.entry(entry.name().into()).or_default().push(index);
                }
            }
            by_name
        });
        by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// The remedy for something that could not be read.
    pub fn how_to_read(&self, what: &str) -> String {
        if self.processes.visibility.runs_as_root {
            format!("repair or remove {what}")
        } else {
            "run as root".into()
        }
    }
}
