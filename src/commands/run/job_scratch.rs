//! Follows the job's scratch from sample to sample.
//!
//! Each *sample* lists the roots and measures what may be the job's. Some begin with a *survey*, whose evidence
//! tells the job's directories from a neighbour's.

use super::attributions::{Attributions, Ownership, Site, SurveyProcesses};
use super::executors::Executors;
use super::process_tree::ProcessTree;
use super::sample_checks::PerSampleChecks;
use super::search_folders::SearchFolders;
use super::timeline::{SizeSample, Timeline};
use crate::checks::rules::Rules;
use crate::checks::selection::Selection;
use crate::host::{Linux, Process};
use crate::inventory::Inventory;
use crate::model::{CodeClass, Contents, Entry, ProcessId, Verdict};
use crate::monitor::pace;
use crate::monitor::sampler::Sampler;
use crate::study::parts::Part;
use crate::study::{Listed, Round, Snapshot, Study};
use anyhow::Result;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

/// The usual time between surveys. It is shorter if a directory is new, and longer if a survey is slow.
const BETWEEN_SURVEYS: Duration = Duration::from_secs(1);
/// How many surveys must find a JVM with no block directory. As a context starts or stops, its threads and its
/// directories disagree for a moment.
const SURVEYS_TO_BE_SURE: u32 = 3;

pub struct JobScratch {
    process_tree: ProcessTree,
    lent: Vec<PathBuf>,
    sampler: Sampler<Part>,
    pub start: Instant,
    /// The latest survey, and when it was made.
    latest: Option<(Arc<Snapshot>, Instant)>,
    survey_cost: Duration,
    /// What the latest sample took without its survey.
    pub walk_cost: Duration,
    /// For each of the job's JVMs, how many surveys found it with a block manager and no directory in view.
    jvms_without_dirs: HashMap<ProcessId, u32>,
    pub search_folders: SearchFolders,
    pub attributions: Attributions,
    pub executors: Executors,
    pub timeline: Timeline,
    pub sample_checks: PerSampleChecks,
}

impl JobScratch {
    pub fn new(
        search_folders: SearchFolders,
        process_tree: ProcessTree,
        lent: &[PathBuf],
        rules: &Rules,
        interval: Duration,
    ) -> Self {
        Self {
            process_tree,
            lent: lent.into(),
            sampler: Sampler::new(interval),
            start: Instant::now(),
            latest: None,
            survey_cost: Duration::ZERO,
            walk_cost: Duration::ZERO,
            jvms_without_dirs: HashMap::new(),
            search_folders,
            attributions: Attributions::default(),
            executors: Executors::default(),
            timeline: Timeline::new(interval),
            sample_checks: PerSampleChecks::new(rules),
        }
    }

    /// Takes one sample, with the whole of `--timeout`. One that the job's end has cut short is not recorded.
    pub fn sample(&mut self, round: &Round) -> Result<Arc<Snapshot>> {
        let began = self.start.elapsed();
        let round = &round.with_supervisor(round.supervisor.restarted().for_cached_trees(1));
        let inventory = self.search_folders.list(round);
        let mut surveying = Duration::ZERO;
        let (mut study, surveyed) = match self.reusable_survey(&inventory) {
            Some(survey) => survey,
            None => {
                let start = Instant::now();
                let study = self.survey(inventory, round)?;
                (surveying, self.survey_cost) = (start.elapsed(), start.elapsed());
                (study, Instant::now())
            }
        };
        let entries = study.inventory.entries.iter();
        let is_worth_walking =
            Vec::from_iter(entries.map(|entry| self.attributions.may_be_the_jobs(&entry.path)));
        self.sampler
            .measure(&mut study, round, |index| is_worth_walking[index]);
        if round.supervisor.signal().is_none() {
            self.record(&study, began);
        }
        self.walk_cost = (self.start.elapsed() - began).saturating_sub(surveying);
        let study = Arc::new(study);
        self.latest = Some((study.clone(), surveyed));
        Ok(study)
    }

    /// Makes the next sample begin with a survey, and forget the files that it has measured.
    pub fn start_afresh(&mut self) {
        self.latest = None;
        self.sampler.forget_files();
    }

    /// The job's directories that are there.
    pub fn selection<'a>(&self, study: &'a Study) -> Selection<'a> {
        let mut selection = Selection::all(study);
        selection.indices.retain(|index| {
            let entry = &study.inventory.entries[*index];
            self.attributions.is_the_jobs(&entry.path) && !entry.has_vanished()
        });
        selection
    }

    /// The job's outermost directories that are there, unless something outside the job is seen to need them.
    pub fn left_behind<'a>(&self, study: &'a Study) -> Vec<(usize, &'a Entry)> {
        let entries = &study.inventory.entries;
        let is_needed_by_another = |index: usize| {
            let judgement = &study.judgements[index];
            let is_seen_in_use = judgement.reasons[0].code.class() == CodeClass::SeenInUse;
            // A process that came and went between two looks may well have been the job's.
            let is_an_outsiders = |pid| {
                !self.attributions.had_pid(pid)
                    && self
                        .attributions
                        .was_used_by_an_outsider(&entries[index].path)
            };
            judgement.verdict == Verdict::Served
                || is_seen_in_use && judgement.pid.is_none_or(is_an_outsiders)
        };
        let is_outermost = |entry: &Entry| {
            let holder = entry.parent.map(|parent| &entries[parent]);
            holder.is_none_or(|holder| !self.attributions.is_the_jobs(&holder.path))
        };
        let selection = self.selection(study);
        let left = selection.entries().filter(|(index, entry)| {
            is_outermost(entry) && !study.inventory.subtree(*index).any(is_needed_by_another)
        });
        left.collect()
    }

    /// The job's JVMs whose block directories were never found.
    pub fn jvms_out_of_view(&self) -> impl Iterator<Item = ProcessId> {
        let for_sure = self
            .jvms_without_dirs
            .iter()
            .filter(|(_, surveys)| **surveys >= SURVEYS_TO_BE_SURE);
        for_sure
            .map(|(jvm, _)| *jvm)
            .filter(|jvm| !self.attributions.block_dirs_by_jvm.contains_key(jvm))
    }

    /// The latest survey and its time, unless it is stale or a new directory needs another.
    fn reusable_survey(&mut self, inventory: &Inventory) -> Option<(Snapshot, Instant)> {
        let (study, surveyed) = self.latest.take()?;
        let mut new = inventory
            .entries
            .iter()
            .filter(|entry| self.search_folders.is_new(entry));
        // Survey again while a block directory is undecided: an open file can settle it, and is seen only by
        // looking often.
        let is_unsettled = new.any(|entry| match self.attributions.ownership(&entry.path) {
            None => true,
            Some(ownership) => ownership == Ownership::Undecided && entry.kind.holds_blocks(),
        });
        let is_stale =
            surveyed.elapsed() > BETWEEN_SURVEYS.max(pace::SURVEYS.period(self.survey_cost));
        if is_unsettled || is_stale {
            return None;
        }
        // If the inspector still holds it, a new survey is made.
        Some((Arc::into_inner(study)?, surveyed))
    }

    fn survey(&mut self, inventory: Inventory, round: &Round) -> Result<Snapshot> {
        let before = self.process_tree.split();
        let study = self.sampler.survey(Listed::new(inventory, round))?;
        let after = self.process_tree.split();
        let members = read_processes(
            after.members.iter().map(|member| member.id.pid).collect(),
            round,
        );
        if round.supervisor.is_over() {
            return Ok(study);
        }
        let entries = &study.inventory.entries;
        let new = Vec::from_iter(
            (0..entries.len()).filter(|index| self.search_folders.is_new(&entries[*index])),
        );
        let around_survey = SurveyProcesses {
            before: &before,
            after: &after,
            members: &members,
        };
        let site_of = |dir: &Path| {
            if self.lent.iter().any(|lent| dir.starts_with(lent)) {
                Site::Lent
            } else if self.search_folders.is_elsewhere(dir) {
                Site::Elsewhere
            } else {
                Site::UnderAPath
            }
        };
        self.attributions
            .update(&study, &new, &around_survey, site_of);
        self.search_folders.learn_from(&members, round);
        if let Ok(processes) = &study.evidence.facts.processes {
            let read = |pids| read_processes(pids, round);
            self.executors.survey(&members, &processes.jvms, read);
        }
        for jvm in study.judge.jvms_without_block_dirs() {
            if self.attributions.is_a_member(jvm) {
                *self.jvms_without_dirs.entry(jvm).or_default() += 1;
            }
        }
        Ok(study)
    }

    fn record(&mut self, study: &Study, began: Duration) {
        let mut dirs = Vec::new();
        for entry in &study.inventory.entries {
            if let Some(contents) = &entry.contents
                && let Some((dir, _)) = self.attributions.all.get_key_value(&*entry.path)
            {
                let sizes = Contents {
                    by_kind: contents.by_kind.clone(),
                    by_dataset: contents.by_dataset.clone(),
                    ..Contents::default()
                };
                dirs.push((dir.clone(), sizes));
            }
        }
        self.sample_checks.check(&self.selection(study));
        self.timeline.note_gap(self.start.elapsed());
        let attributions = &self.attributions;
        let counts = |dir: &Path| attributions.may_be_the_jobs(dir);
        self.timeline.add(SizeSample { at: began, dirs }, &counts);
    }
}

fn read_processes(pids: Vec<u32>, round: &Round) -> Vec<Process> {
    let read = round.supervisor.run_one(move |pulse| {
        let members = pids.iter().filter_map(|pid| Linux.process(*pid));
        Vec::from_iter(members.inspect(|_| pulse.beat(0)))
    });
    read.unwrap_or_default()
}
