//! Puts the answers together. The plan and the removal both come through [`Judge::rule`].

use super::application::Applications;
use super::case::{Case, Clock, Unwalked};
use super::creator::{Likelihood, Suspects};
use super::docket::{Docket, KeptScratch, logs_of};
use super::finding::{Answer, Keep};
use super::gaps::could_speak_for;
use super::launchers::Launchers;
use super::service::ServiceQuestion;
use super::services::{self, Service};
use super::wordings::Wordings;
use super::{age, holds, leftover, sight};
use crate::model::{
    Code, Entry, Facts, FileId, Gap, Judgement, Policy, ProcessId, Processes, Reason, Verdict,
    WORTH_THREADS,
};
use crate::spark::ids::DirName;
use crate::spark::kinds::{Holder, Maker};
use rayon::prelude::*;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::{Arc, OnceLock};

/// Permission to remove one directory, or a part of it. Only this file can make one.
#[derive(Debug)]
pub struct Proof {
    id: FileId,
    scope: Scope,
    reasons: Vec<Reason>,
    /// The reasons for each entry that is nested in it, by index.
    nested: Vec<(usize, Vec<Reason>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// The directory and everything in it.
    Whole,
    /// Only the spills and uncommitted output, which nobody but its dead creator ever read.
    PrivateFiles,
}

impl Proof {
    pub fn id(&self) -> FileId {
        self.id
    }

    pub fn scope(&self) -> Scope {
        self.scope
    }

    pub fn reasons(&self) -> &[Reason] {
        &self.reasons
    }

    pub fn nested(&self) -> &[(usize, Vec<Reason>)] {
        &self.nested
    }
}

/// What a removal has just seen for itself.
pub struct SecondLook<'a> {
    /// The directory and the entries nested in it, walked again, by index.
    pub fresh: &'a HashMap<usize, Entry>,
    /// The scratch that this run meant to remove, and that is still there.
    pub left_behind: &'a [usize],
    pub clock: Clock,
}

/// Judges one list of entries on one set of facts. Every method must be given that same list.
pub struct Judge {
    facts: Arc<Facts>,
    policy: Policy,
    /// Stands in for processes that could not be read, which is then a doubt on every directory.
    nobody: Processes,
    block_dirs: OnceLock<HashMap<DirName, Vec<usize>>>,
    launchers: Launchers,
    suspects: Suspects,
    services: Vec<Service>,
    applications: Applications,
    /// The verdicts on the entries as they were first walked, and the indices of those that are kept.
    as_listed: OnceLock<(Vec<Judgement>, Vec<usize>)>,
}

impl Judge {
    pub fn new(entries: &[Entry], facts: Arc<Facts>, policy: Policy) -> Self {
        let nobody = Processes::default();
        let processes = facts.processes.as_ref().unwrap_or(&nobody);
        Self {
            suspects: Suspects::new(&facts, processes),
            services: services::running(processes),
            applications: Applications::new(entries, &facts, processes),
            as_listed: OnceLock::new(),
            launchers: Launchers::of(entries),
            block_dirs: OnceLock::new(),
            nobody,
            policy,
            facts,
        }
    }

    /// The best verdicts that the entries could get, to learn which of them are worth walking.
    pub fn triage(&self, entries: &[Entry], clock: Clock) -> Vec<Judgement> {
        self.rule_on_all(entries, clock, Unwalked::Hope)
    }

    /// One judgement for each entry. One that was not walked is never an orphan.
    pub fn verdicts(&self, entries: &[Entry], clock: Clock) -> Vec<Judgement> {
        self.rule_on_all(entries, clock, Unwalked::Keep)
    }

    /// Judges one entry again, just before its removal. The error is its verdict now.
    pub fn confirm(
        &self,
        entries: &[Entry],
        index: usize,
        scope: Scope,
        look: &SecondLook,
    ) -> Result<Proof, Box<Judgement>> {
        let case = self.case(entries, look.fresh, look.clock, Unwalked::Keep);
        let related = self.related(&case, index);
        let position = related.partition_point(|other| *other < index);
        let kept = self.kept_elsewhere(entries, case.entry(index), look);
        let mut judgements = self.rule(&case, &related, kept);
        let later = related[position + 1..]
            .iter()
            .zip(judgements.split_off(position + 1));
        let judgement = judgements.swap_remove(position);
        let nested = later
            .take_while(|(other, _)| entries[**other].path.starts_with(&entries[index].path))
            .map(|(other, judgement)| (*other, judgement.reasons.to_vec()));
        let is_proved = match scope {
            Scope::Whole => judgement.verdict == Verdict::Orphan,
            Scope::PrivateFiles => judgement.trimmable,
        };
        if is_proved {
            Ok(Proof {
                id: case.entry(index).id,
                scope,
                reasons: judgement.reasons.to_vec(),
                nested: nested.collect(),
            })
        } else {
            Err(judgement.into())
        }
    }

    pub fn services(&self) -> impl Iterator<Item = String> {
        self.services.iter().map(Service::to_string)
    }

    /// A service that contradicts `--no-shuffle-service`.
    pub fn certain_service(&self) -> Option<String> {
        self.services
            .iter()
            .find(|service| service.is_certain())
            .map(Service::to_string)
    }

    /// The unread sources that could have spoken for one of `entries`.
    pub fn relevant_gaps(&self, entries: &[Entry]) -> impl Iterator<Item = &Gap> {
        self.facts
            .gaps
            .iter()
            .filter(|gap| entries.iter().any(|entry| could_speak_for(gap, entry)))
    }

    /// The JVMs whose threads or clock cannot be read, and which are therefore cleared of less.
    pub fn vague_jvms(&self) -> usize {
        self.suspects.vague()
    }

    pub fn may_run_a_context(&self, jvm: ProcessId) -> bool {
        self.suspects.may_run_a_context(jvm)
    }

    pub fn possible_makers(
        &self,
        entries: &[Entry],
        index: usize,
        clock: Clock,
    ) -> Vec<(ProcessId, Likelihood)> {
        let nothing_fresh = HashMap::new();
        let case = self.case(entries, &nothing_fresh, clock, Unwalked::Hope);
        self.suspects.possible_makers(&case, &entries[index])
    }

    /// The JVMs that run a block manager whose directories are nowhere in view.
    pub fn jvms_without_block_dirs(&self) -> Vec<ProcessId> {
        self.suspects.without_block_dirs(&self.facts.neighbours)
    }

    /// The accounts with a process that cannot be inspected and may use scratch.
    pub fn uninspected_owners(&self) -> BTreeSet<u32> {
        let uninspected = self
            .facts
            .processes
            .iter()
            .flat_map(|processes| &processes.sight.uninspected);
        uninspected
            .filter(|process| !sight::uses_no_scratch(process))
            .flat_map(|process| process.uids.clone())
            .collect()
    }

    fn case<'a>(
        &'a self,
        listed: &'a [Entry],
        fresh: &'a HashMap<usize, Entry>,
        clock: Clock,
        unwalked: Unwalked,
    ) -> Case<'a> {
        let processes = self.facts.processes.as_ref().unwrap_or(&self.nobody);
        Case {
            listed,
            fresh,
            block_dirs: &self.block_dirs,
            launchers: &self.launchers,
            facts: &self.facts,
            processes,
            policy: self.policy,
            clock,
            unwalked,
        }
    }

    /// An entry and, in order, the entries in it and their executors' other directories.
    fn related(&self, case: &Case, index: usize) -> Vec<usize> {
        let (mut related, mut pending) = (BTreeSet::new(), vec![index]);
        while let Some(index) = pending.pop() {
            if !related.insert(index) {
                continue;
            }
            let entry = case.entry(index);
            pending.extend(
                (index + 1..case.listed.len())
                    .take_while(|below| case.listed[*below].path.starts_with(&entry.path)),
            );
            let siblings = self.facts.records.siblings_of(entry.name()).into_iter();
            pending.extend(siblings.flat_map(|name| case.block_dirs_named(name)));
        }
        related.into_iter().collect()
    }

    /// Judges the entries at `indices`, which are in order. `others` is what is kept among the rest.
    fn rule(&self, case: &Case, indices: &[usize], others: KeptScratch) -> Vec<Judgement> {
        let judge_one = |lately: &mut Wordings, index: &usize| {
            lately.share(self.alone(case, case.entry(*index)))
        };
        let judgements = if indices.len() < WORTH_THREADS {
            let mut lately = Wordings::default();
            let judged = indices.iter().map(|index| judge_one(&mut lately, index));
            judged.collect()
        } else {
            let indices = indices.par_iter().with_min_len(WORTH_THREADS / 2);
            indices.map_init(Wordings::default, judge_one).collect()
        };
        Docket {
            case,
            indices,
            judgements,
        }
        .settle(others)
    }

    fn rule_on_all(&self, entries: &[Entry], clock: Clock, unwalked: Unwalked) -> Vec<Judgement> {
        self.rule(
            &self.case(entries, &HashMap::new(), clock, unwalked),
            &Vec::from_iter(0..entries.len()),
            KeptScratch::default(),
        )
    }

    /// The scratch, anywhere in the list, whose verdict may need the logs in `entry`.
    fn kept_elsewhere(&self, entries: &[Entry], entry: &Entry, look: &SecondLook) -> KeptScratch {
        let mut kept = KeptScratch::default();
        if logs_of(entry).is_some() {
            let (judgements, stays) = self.as_listed.get_or_init(|| {
                let judgements = self.verdicts(entries, look.clock);
                let stays = (0..entries.len())
                    .filter(|index| judgements[*index].verdict != Verdict::Orphan)
                    .collect();
                (judgements, stays)
            });
            for index in stays
                .iter()
                .chain(look.left_behind)
                .filter(|index| judgements[**index].app_id.as_ref() == logs_of(entry))
            {
                kept.add(&entries[*index], &judgements[*index]);
            }
        }
        kept
    }

    /// Judges an entry without regard to the verdicts of others.
    fn alone(&self, case: &Case, entry: &Entry) -> Judgement {
        let mut keeps = holds::all(case, entry);
        let mut grounds = Vec::new();
        // Inference could only add a wrong name to that of a maker who is known.
        let has_live_maker = keeps.iter().any(|keep| keep.reason.code == Code::Witnessed);
        let answers = if has_live_maker {
            Vec::new()
        } else {
            self.answers(case, entry)
        };
        for answer in answers {
            match answer {
                Ok(ground) => grounds.push(ground.0),
                // The creator's and the service's words say more than a doubt about the contents does.
                Err(keep) => keeps.insert(
                    keeps.partition_point(|held| held.verdict == Verdict::InUse),
                    keep,
                ),
            }
        }
        let is_in_use = keeps.iter().any(|keep| keep.verdict == Verdict::InUse);
        if is_in_use {
            keeps.retain(|keep| keep.verdict == Verdict::InUse);
            grounds.clear();
        } else {
            keeps.extend(sight::blind_spots(case, entry));
        }
        if keeps.is_empty() {
            keeps.extend(age::too_young(case, entry));
        }
        keeps.sort_by_key(|keep| keep.verdict);
        // The end of its application says more than any other ground.
        grounds.sort_by_key(|ground| ground.code != Code::AppEnded);

        let process = keeps.iter().find_map(|keep| keep.process);
        let (app_id, executor_id) = self.applications.identify(case, entry, process);
        let is_only_blocked = keeps.iter().all(|keep| keep.blocker.is_some());
        Judgement {
            blocker: keeps
                .first_mut()
                .filter(|_| is_only_blocked)
                .and_then(|keep| keep.blocker.take()),
            // With nothing to keep it, every question above has given a ground.
            verdict: keeps.first().map_or(Verdict::Orphan, |keep| keep.verdict),
            trimmable: entry.kind.holds_blocks()
                && matches!(
                    keeps[..],
                    [Keep {
                        verdict: Verdict::Served,
                        ..
                    }]
                ),
            reasons: keeps
                .into_iter()
                .map(|keep| keep.reason)
                .chain(grounds)
                .collect(),
            app_id,
            executor_id,
            pid: process.map(|process| process.pid),
        }
    }

    /// The creator's answer, and if that is a ground, the shuffle service's.
    fn answers(&self, case: &Case, entry: &Entry) -> Vec<Answer> {
        if let Err(why) = &self.facts.processes {
            let cause = format!("processes cannot be listed: {why}");
            return vec![Err(Keep::unknown(
                Code::ProcUnreadable,
                cause,
                "make sure that /proc is mounted and answers, and run again",
            )
            .blocking(Some(Path::new("/proc"))))];
        }
        let creator = match entry.kind.maker() {
            Maker::ClusterManager => leftover::ask(case, &self.applications, entry),
            _ => self.suspects.ask(case, entry),
        };
        let may_be_served = match entry.kind.holder() {
            Holder::ServiceReading | Holder::ServiceWriting => true,
            // A leftover's application was asked about along with its creator.
            Holder::Nobody
            | Holder::Application
            | Holder::ApplicationAndVerdicts
            | Holder::NodeManager => false,
        };
        if creator.is_err() || !may_be_served {
            return vec![creator];
        }
        vec![
            creator,
            ServiceQuestion {
                case,
                services: &self.services,
                applications: &self.applications,
            }
            .ask(entry),
        ]
    }
}
