//! Puts the answers together. The plan and the removal both come through [`Judge::judge_at`].

use super::application::Applications;
use super::decision::{Decision, Grounds};
use super::finding::Keep;
use super::gaps::may_hide_a_record_of;
use super::input::{Clock, JudgeInput, Unwalked};
use super::launchers::Launchers;
use super::maker::{Likelihood, MakerIsGone, MakerQuestion};
use super::proof::{Proof, Scope, rule_for_trimming};
use super::related::{KeptScratch, RelatedJudgements, logs_of};
use super::running_services::{self, RunningService};
use super::service::ServiceQuestion;
use super::shared_reasons::RecentReasons;
use super::{age, holds, marks, stamps, visibility};
use crate::model::{
    Code, Entry, Facts, FileId, FolderMark, Gap, Judgement, Policy, ProcessId, Processes, Verdict,
    WORTH_THREADS,
};
use crate::spark::ids::DirName;
use crate::spark::kinds::Kind;
use rayon::prelude::*;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::{Arc, OnceLock};

/// What a removal has just seen for itself.
pub struct RemovalWalk<'a> {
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
    no_processes: Processes,
    block_dirs: OnceLock<HashMap<DirName, Vec<usize>>>,
    known_folders: OnceLock<HashSet<FileId>>,
    repeated_names: OnceLock<HashMap<DirName, Vec<usize>>>,
    launchers: Launchers,
    maker_question: MakerQuestion,
    services: Vec<RunningService>,
    applications: Applications,
    /// The verdicts on the entries as they were first walked, and the indices of those that are kept.
    as_listed: OnceLock<(Vec<Judgement>, Vec<usize>)>,
}

impl Judge {
    pub fn new(entries: &[Entry], facts: Arc<Facts>, policy: Policy) -> Self {
        let no_processes = Processes::default();
        let processes = facts.processes.as_ref().unwrap_or(&no_processes);
        Self {
            maker_question: MakerQuestion::new(&facts, processes),
            services: running_services::all(processes),
            applications: Applications::new(entries, &facts, processes),
            as_listed: OnceLock::new(),
            launchers: Launchers::of(entries),
            block_dirs: OnceLock::new(),
            known_folders: OnceLock::new(),
            repeated_names: OnceLock::new(),
            no_processes,
            policy,
            facts,
        }
    }

    /// The best verdicts that the entries could get, to learn which of them are worth walking.
    pub fn triage(&self, entries: &[Entry], clock: Clock) -> Vec<Judgement> {
        self.judge_all(entries, clock, Unwalked::AssumeHarmless)
    }

    /// Returns one judgement for each entry. One that was not walked is never an orphan.
    pub fn verdicts(&self, entries: &[Entry], clock: Clock) -> Vec<Judgement> {
        self.judge_all(entries, clock, Unwalked::Keep)
    }

    /// Judges one entry again, just before its removal. The error is its verdict now.
    pub fn confirm(
        &self,
        entries: &[Entry],
        index: usize,
        scope: Scope,
        look: &RemovalWalk,
    ) -> Result<Proof, Box<Judgement>> {
        let input = self.input(entries, look.fresh, look.clock, Unwalked::Keep);
        let related = self.related(&input, index);
        let position = related.partition_point(|other| *other < index);
        let kept = self.kept_elsewhere(entries, input.entry(index), look);
        let mut judgements = self.judge_at(&input, &related, kept);
        let later = related[position + 1..]
            .iter()
            .zip(judgements.split_off(position + 1));
        let judgement = judgements.swap_remove(position);
        let nested = later
            .take_while(|(other, _)| entries[**other].path.starts_with(&entries[index].path))
            .map(|(other, judgement)| (*other, judgement.reasons.to_vec()));
        Proof::of(
            &input,
            input.entry(index),
            judgement,
            scope,
            nested.collect(),
        )
    }

    /// The marks that should be written for later runs, each with an entry in the folder that lacks it.
    pub fn new_marks<'a>(
        &self,
        entries: &'a [Entry],
        clock: Clock,
    ) -> Vec<(&'a Entry, FolderMark)> {
        let nothing_fresh = HashMap::new();
        let input = self.input(entries, &nothing_fresh, clock, Unwalked::AssumeHarmless);
        let mut seen = BTreeSet::new();
        let wanted = entries.iter().flat_map(|entry| {
            let marks = marks::wanted(&input, &self.services, entry);
            marks.map(move |mark| (entry, mark))
        });
        wanted
            .filter(|(entry, mark)| {
                !entry.folder.marks.contains(mark) && seen.insert((entry.within, mark.clone()))
            })
            .collect()
    }

    /// Describes each shuffle service that runs on this host.
    pub fn services(&self) -> impl Iterator<Item = String> {
        self.services.iter().map(RunningService::to_string)
    }

    /// Describes a running service that contradicts `--no-shuffle-service`, if there is one.
    pub fn certain_service(&self) -> Option<String> {
        self.services
            .iter()
            .find(|service| service.is_certain())
            .map(RunningService::to_string)
    }

    /// The unread sources that could hold a record of one of `entries`.
    pub fn relevant_gaps(&self, entries: &[Entry]) -> impl Iterator<Item = &Gap> {
        self.facts
            .gaps
            .iter()
            .filter(|gap| entries.iter().any(|entry| may_hide_a_record_of(gap, entry)))
    }

    /// Counts the JVMs whose threads or clock cannot be read. Fewer rules can clear those.
    pub fn jvms_lacking_threads_or_clock(&self) -> usize {
        self.maker_question.count_lacking_threads_or_clock()
    }

    /// Whether this live JVM has a context's threads, or threads that cannot be read.
    pub fn may_run_a_context(&self, jvm: ProcessId) -> bool {
        self.maker_question.may_run_a_context(jvm)
    }

    /// Every live JVM that may have made the entry at `index`, with how likely that is.
    pub fn possible_makers(
        &self,
        entries: &[Entry],
        index: usize,
        clock: Clock,
    ) -> Vec<(ProcessId, Likelihood)> {
        let nothing_fresh = HashMap::new();
        let input = self.input(entries, &nothing_fresh, clock, Unwalked::AssumeHarmless);
        self.maker_question.possible_makers(&input, &entries[index])
    }

    /// The JVMs that run a block manager whose directories are nowhere in view.
    pub fn jvms_without_block_dirs(&self) -> Vec<ProcessId> {
        self.maker_question
            .without_block_dirs(&self.facts.neighbours)
    }

    /// The accounts with a process that cannot be inspected and may use scratch.
    pub fn uninspected_owners(&self) -> BTreeSet<u32> {
        let uninspected = self
            .facts
            .processes
            .iter()
            .flat_map(|processes| &processes.visibility.uninspected);
        uninspected
            .filter(|process| !visibility::uses_no_scratch(process))
            .flat_map(|process| process.uids.clone())
            .collect()
    }

    fn input<'a>(
        &'a self,
        listed: &'a [Entry],
        fresh: &'a HashMap<usize, Entry>,
        clock: Clock,
        unwalked: Unwalked,
    ) -> JudgeInput<'a> {
        let processes = self.facts.processes.as_ref().unwrap_or(&self.no_processes);
        JudgeInput {
            listed,
            fresh,
            block_dirs: &self.block_dirs,
            known_folders: &self.known_folders,
            repeated_names: &self.repeated_names,
            launchers: &self.launchers,
            is_clock_in_doubt: self.maker_question.is_clock_in_doubt(),
            facts: &self.facts,
            processes,
            policy: self.policy,
            clock,
            unwalked,
        }
    }

    /// The indices, in order, of an entry, the entries in it, and their executors' other directories.
    fn related(&self, input: &JudgeInput, index: usize) -> Vec<usize> {
        let (mut related, mut pending) = (BTreeSet::new(), vec![index]);
        while let Some(index) = pending.pop() {
            if !related.insert(index) {
                continue;
            }
            let entry = input.entry(index);
            pending.extend(
                (index + 1..input.listed.len())
                    .take_while(|below| input.listed[*below].path.starts_with(&entry.path)),
            );
            let siblings = self.facts.records.siblings_of(entry.name()).into_iter();
            pending.extend(siblings.flat_map(|name| input.block_dirs_named(name)));
        }
        related.into_iter().collect()
    }

    /// Judges the entries at `indices`, which are in order. `others` is what is kept among the rest.
    fn judge_at(
        &self,
        input: &JudgeInput,
        indices: &[usize],
        others: KeptScratch,
    ) -> Vec<Judgement> {
        let judge_one = |recent: &mut RecentReasons, index: &usize| {
            recent.share(self.judge_alone(input, input.entry(*index)))
        };
        let judgements = if indices.len() < WORTH_THREADS {
            let mut recent = RecentReasons::default();
            let judged = indices.iter().map(|index| judge_one(&mut recent, index));
            judged.collect()
        } else {
            let indices = indices.par_iter().with_min_len(WORTH_THREADS / 2);
            indices
                .map_init(RecentReasons::default, judge_one)
                .collect()
        };
        RelatedJudgements {
            input,
            indices,
            judgements,
        }
        .reconcile(others)
    }

    fn judge_all(&self, entries: &[Entry], clock: Clock, unwalked: Unwalked) -> Vec<Judgement> {
        self.judge_at(
            &self.input(entries, &HashMap::new(), clock, unwalked),
            &Vec::from_iter(0..entries.len()),
            KeptScratch::default(),
        )
    }

    /// The scratch, anywhere in the list, whose verdict may need the logs in `entry`.
    fn kept_elsewhere(&self, entries: &[Entry], entry: &Entry, look: &RemovalWalk) -> KeptScratch {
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
    fn judge_alone(&self, input: &JudgeInput, entry: &Entry) -> Judgement {
        let proof = self.prove(input, entry);
        let mut keeps = holds::all(input, entry);
        keeps.extend(visibility::blind_spots(input, entry));
        if proof.is_ok() && keeps.is_empty() {
            keeps.extend(age::too_young(input, entry));
        }
        let decision = Decision::new(proof, keeps);
        let process = decision.process();
        let (app_id, executor_id) = self.applications.identify(input, entry, process);
        let may_lose_some_files = if entry.kind == Kind::WorkDir {
            decision.is_kept_only_for(Code::LogsKept)
        } else {
            entry.kind.holds_blocks() && decision.is_kept_only_for(Code::Registered)
        };
        Judgement {
            verdict: decision.verdict(),
            blocker: decision.blocker(),
            trimmable: may_lose_some_files && input.uses(rule_for_trimming(entry)),
            reasons: decision.into_reasons(),
            app_id,
            executor_id,
            pid: process.map(|process| process.pid),
        }
    }

    /// Proves that the maker is gone and that no service needs `entry`. The error is why there is no proof,
    /// with the maker's half of it if that was proved.
    fn prove(
        &self,
        input: &JudgeInput,
        entry: &Entry,
    ) -> Result<Grounds, (Keep, Option<MakerIsGone>)> {
        if let Err(why) = &self.facts.processes {
            let cause = format!("processes cannot be listed: {why}");
            let remedy = "make sure that /proc is mounted and answers, and run again";
            let keep = Keep::unknown(Code::ProcUnreadable, cause, remedy);
            return Err((keep.blocking(Some(Path::new("/proc"))), None));
        }
        // A stamp names the live maker, so stop here: inference could only add a wrong name.
        if let Some(hold) = stamps::hold(input, entry) {
            return Err((hold, None));
        }
        let maker = self.maker_question.ask(input, &self.applications, entry);
        let maker = maker.map_err(|keep| (keep, None))?;
        let question = ServiceQuestion {
            input,
            services: &self.services,
            applications: &self.applications,
        };
        match question.ask(entry) {
            Ok(service) => Ok((maker, service)),
            Err(keep) => Err((keep, Some(maker))),
        }
    }
}
