//! Applies `check`'s rules to all the samples of a job, once it has ended.

use super::attributions::Ownership;
use super::inspector::Inspector;
use super::job_scratch::JobScratch;
use crate::checks::assertions::{AllowedDirs, assert_all, exact_size, unlogged};
use crate::checks::integrity;
use crate::checks::outcome::{CheckOutcome, CheckRule, Violation};
use crate::checks::rules::Rules;
use crate::evidence::logs::Found;
use crate::model::{Entry, Problem, Tally, size_text};
use crate::output::words::counted;
use crate::study::Study;
use crate::study::creations::creations;
use std::path::{Path, PathBuf};

const NOTHING_SEEN: &str = "the job was not seen to make any Spark scratch, so nothing was checked. \
    To fail on that, add a budget or --expect blockmgr=1..";

pub struct FinalChecks<'a> {
    pub scratch: &'a JobScratch,
    /// The last sample, which came after the job.
    pub study: &'a Study,
    pub rules: &'a Rules,
    /// The PATHs, or the directories that the job was lent.
    pub roots: &'a [PathBuf],
    pub lent: &'a [PathBuf],
    pub checked: CheckOutcome,
}

/// Collects what was found while the job ran, and keeps the violations in what turned out to be the job's.
pub fn found_while_running(
    scratch: &mut JobScratch,
    mut inspector: Inspector,
    rules: &Rules,
) -> CheckOutcome {
    let (attributions, sample_checks) = (&scratch.attributions, &mut scratch.sample_checks);
    let is_the_jobs = |violation: &Violation| {
        let ownership = violation
            .path
            .ancestors()
            .find_map(|dir| attributions.ownership(dir));
        ownership.map_or(violation.rule != CheckRule::Logged, |ownership| {
            ownership == Ownership::TheJobs
        })
    };
    let seen = sample_checks
        .violations
        .take()
        .chain(inspector.violations.take());
    let mut checked = inspector.fullest;
    checked.violations.extend(seen.filter(is_the_jobs));
    checked.rules = integrity::rules(rules.deep);
    checked.rules.extend(&sample_checks.applied);
    checked.notes.append(&mut sample_checks.notes);
    checked
        .problems
        .extend(sample_checks.problems.union(&inspector.problems).cloned());
    checked.directories = attributions
        .all
        .keys()
        .filter(|dir| attributions.is_the_jobs(dir))
        .count() as u64;
    if rules.logged {
        checked.rules.push(CheckRule::Logged);
        let is_announced = |dir: &Path| {
            inspector
                .announced
                .contains(&*dir.file_name().unwrap_or_default().to_string_lossy())
        };
        let silent = block_dirs(scratch).filter(|dir| !is_announced(dir));
        checked.violations.extend(silent.map(unlogged));
    }
    checked
}

fn block_dirs(scratch: &JobScratch) -> impl Iterator<Item = &Path> {
    let attributions = scratch.attributions.all.iter();
    let the_jobs = attributions.filter(|(_, attribution)| {
        attribution.holds_blocks && attribution.ownership() == Ownership::TheJobs
    });
    the_jobs.map(|(dir, _)| &**dir)
}

impl FinalChecks<'_> {
    pub fn conclude(mut self) -> CheckOutcome {
        self.budgets();
        self.expectations();
        self.places();
        self.leaks();
        self.add_notes();
        self.checked.problems = self.study.problems_with(&self.checked.problems);
        self.checked.sort();
        self.checked
    }

    /// The path that a violation gives when it is about all of the job's scratch.
    fn top(&self) -> PathBuf {
        std::path::absolute(&self.roots[0]).unwrap_or_default()
    }

    fn budgets(&mut self) {
        let peak = match (self.rules.max_peak, self.rules.max_size) {
            (Some(peak), max_size) => {
                let of_what_is_left = Rules {
                    max_size,
                    ..Rules::default()
                };
                assert_all(
                    &self.scratch.selection(self.study),
                    &of_what_is_left,
                    &mut self.checked,
                );
                Some((CheckRule::MaxPeak, peak))
            }
            // Alone, `--max-size` limits the peak. As a limit on what is left, it would pass every job that
            // cleans up after itself.
            (None, max_size) => max_size.map(|size| (CheckRule::MaxSize, size)),
        };
        if let Some((rule, limit)) = peak {
            self.peak_within(rule, limit.0, |tally| tally.bytes, exact_size);
        }
        if let Some(limit) = self.rules.max_files {
            self.peak_within(
                CheckRule::MaxFiles,
                limit,
                |tally| tally.files,
                |files| counted(files, "file"),
            );
        }
    }

    /// Why the peak that was seen may be short of the job's own.
    fn unseen(&self) -> Option<&'static str> {
        let scratch = self.scratch;
        if let Some(why) = scratch.executors.out_of_sight(&scratch.attributions) {
            Some(why)
        } else if scratch.jvms_out_of_view().next().is_some() {
            Some("a JVM of the job ran a block manager whose directories were never found")
        } else if block_dirs(scratch).next().is_none() {
            Some("no block directory of the job was seen")
        } else {
            None
        }
    }

    fn peak_within(
        &mut self,
        rule: CheckRule,
        limit: u64,
        figure: fn(Tally) -> u64,
        text: fn(u64) -> String,
    ) {
        let (attributions, timeline) = (&self.scratch.attributions, &self.scratch.timeline);
        let is_the_jobs = |dir: &Path| attributions.is_the_jobs(dir);
        let may_be_the_jobs = |dir: &Path| attributions.may_be_the_jobs(dir);
        let least = figure(timeline.peak(&is_the_jobs, figure).total(is_the_jobs));
        let most = figure(
            timeline
                .peak(&may_be_the_jobs, figure)
                .total(may_be_the_jobs),
        );
        let (top, expected) = (self.top(), format!("at most {}", text(limit)));
        if least > limit {
            let message = "the job's scratch was over its limit at its peak";
            self.checked.violations.push(Violation::new(
                rule,
                &top,
                message,
                expected,
                text(least),
            ));
        } else if most > limit {
            let why = format!(
                "with what may be a neighbour's, the peak was {}; give each job a PATH of its own",
                text(most)
            );
            self.checked
                .violations
                .push(Violation::undecided(rule, &top, why, expected));
        } else if let Some(why) = self.unseen() {
            let undecided = Violation::undecided(rule, &top, why, expected);
            self.checked.violations.push(undecided);
        }
        self.checked.rules.push(rule);
    }

    fn expectations(&mut self) {
        for (expectation, highest) in &self.scratch.sample_checks.highest_counts {
            self.checked.rules.push(CheckRule::Expect);
            let violation = expectation.violation(*highest, &self.top());
            self.checked.violations.extend(violation);
        }
    }

    /// Checks that the job worked only where it was allowed to. Only block directories count, because every JVM
    /// keeps a temporary folder in `java.io.tmpdir`.
    fn places(&mut self) {
        let is_stated = !self.rules.under.is_empty();
        // With no PATH nobody has said where the job must work, and its `spark-env.sh` may choose.
        if !is_stated && !self.lent.is_empty() {
            return;
        }
        let dirs = if is_stated {
            &self.rules.under
        } else {
            self.roots
        };
        let allowed = AllowedDirs::new(dirs, &*self.study.round.host());
        let seen = block_dirs(self.scratch).filter(|dir| !allowed.covers(dir));
        let mut violations =
            Vec::from_iter(seen.map(|dir| allowed.stray(dir, "the job made it elsewhere")));
        for jvm in self.scratch.jvms_out_of_view() {
            let message = format!(
                "JVM {jvm} of the job ran a block manager whose directories were never found"
            );
            violations.push(Violation::new(
                CheckRule::Under,
                &self.top(),
                message,
                &allowed.expected,
                "somewhere else",
            ));
        }
        if is_stated {
            let logged = creations(self.study, |found| found == Found::Named);
            if logged.is_empty()
                && violations.is_empty()
                && block_dirs(self.scratch).next().is_none()
            {
                let why = "no block directory was seen, and no log announces one";
                violations.push(Violation::undecided(
                    CheckRule::Under,
                    &self.top(),
                    why,
                    &allowed.expected,
                ));
            }
            let was_seen = |name: &str| block_dirs(self.scratch).any(|dir| dir.ends_with(name));
            for made in logged
                .iter()
                .filter(|made| !allowed.covers(&made.path) && !was_seen(made.name()))
            {
                violations.push(allowed.logged_stray(made));
            }
        }
        self.checked.violations.append(&mut violations);
        self.checked.rules.push(CheckRule::Under);
    }

    fn leaks(&mut self) {
        let totals = self.study.inventory.nested_totals();
        for (index, entry) in self.scratch.left_behind(self.study) {
            // With no PATH, a job that passes alone fails for a leak only if the caller asks.
            if self.lent.is_empty() || self.rules.no_orphans {
                self.checked.violations.push(leak(entry, totals[index]));
            }
        }
        self.checked.rules.push(CheckRule::NoOrphans);
    }

    fn add_notes(&mut self) {
        let (top, attributions) = (self.top(), &self.scratch.attributions);
        let block_dirs_of = |ownership| {
            let all = attributions.all.iter();
            all.filter(move |(_, attribution)| {
                attribution.holds_blocks && attribution.ownership() == ownership
            })
        };
        for (dir, _) in block_dirs_of(Ownership::Undecided) {
            let message = "it cannot be told from a neighbour's, so it was neither counted nor checked; \
                give each job a PATH of its own";
            self.checked.notes.push(Problem::new(&**dir, message));
        }
        for (dir, _) in block_dirs_of(Ownership::Anothers)
            .filter(|(_, attribution)| attribution.was_only_touched())
        {
            let message = "a process outside the job used it, so it was taken for a neighbour's and not counted";
            self.checked.notes.push(Problem::new(&**dir, message));
        }
        if self.checked.directories == 0 {
            self.checked.notes.push(Problem::new(&top, NOTHING_SEEN));
            let others = block_dirs_of(Ownership::Anothers).count();
            if others > 0 {
                let message = format!(
                    "processes that the command did not start made {}; if a container runs the job, run sparkdirs in it",
                    counted(others, "block directory")
                );
                self.checked.notes.push(Problem::new(&top, message));
            }
        }
        let host = self.study.round.host();
        for root in self
            .roots
            .iter()
            .filter(|root| !self.scratch.search_folders.roots_seen.contains(*root))
        {
            if let Err(error) = host.list(root, &mut |_, _| {}) {
                let root = std::path::absolute(root).unwrap_or_default();
                self.checked
                    .problems
                    .push(Problem::new(root, crate::fs::cause(error)));
            }
        }
    }
}

fn leak(entry: &Entry, total: Tally) -> Violation {
    let actual = format!(
        "{} in {}",
        size_text(total.bytes),
        counted(total.files, "file")
    );
    Violation::new(
        CheckRule::NoOrphans,
        &entry.path,
        "the job left it behind",
        "nothing",
        actual,
    )
}
