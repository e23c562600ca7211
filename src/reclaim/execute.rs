//! Carries out a plan: disks side by side, and each disk's actions in turn.

use super::action::Action;
use super::journal_line::line_of;
use super::options::CleanOptions;
use super::rate_limiter::RateLimiter;
use super::recheck::{Confirmed, Rechecker};
use super::removal::{EntryRemover, LockedEntry, NotStarted, Removed};
use crate::evidence::deleted_open;
use crate::fs::failures::Failures;
use crate::fs::remove::cannot_remove;
use crate::fs::stuck::watched;
use crate::fs::{Links, Pulse, Stat, Supervisor, cause};
use crate::inventory::Inventory;
use crate::model::{Contents, Entry, Judgement, Problem, Verdict};
use crate::records::journal::line::{Operation, Outcome};
use crate::records::journal::writer::Journal;
use crate::study::Judged;
use crate::study::goal::{Goal, GoalTracker};
use crate::study::link_counts::LinkCounts;
use crate::study::owners::Owners;
use crate::verdict::Scope;
use rustix::fs::CWD;
use rustix::io::Errno;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// One execution of a plan, which the disks' threads share.
struct Execution {
    inventory: Arc<Inventory>,
    owners: Arc<Owners>,
    rechecker: Rechecker,
    rate_limiter: RateLimiter,
    goal: Option<Goal>,
    supervisor: Supervisor,
    /// The results are shared, so that what a disk did before it hung is not lost with it.
    results: Mutex<Results>,
}

#[derive(Default)]
struct Results {
    /// The actions by position in the plan. One is `None` if the goal was met without it.
    actions: Vec<Option<Action>>,
    problems: Vec<Problem>,
    link_counts: LinkCounts,

    journal: Option<Journal>,
}

/// For each device, the positions in the plan of its actions.
type Queues = BTreeMap<u64, Vec<usize>>;

/// Carries out `planned`, scratch first and then leftovers. Returns the actions with their outcomes, and the
/// problems.
pub fn execute(
    study: &Judged,
    planned: Vec<Action>,
    options: &CleanOptions,
) -> (Vec<Action>, Vec<Problem>) {
    let (inventory, supervisor) = (&study.inventory, &study.round.supervisor);
    let (mut scratch, mut leftovers) = (Queues::new(), Queues::new());
    for (position, action) in planned.iter().enumerate() {
        let entry = &inventory.entries[action.entry];
        let queues = if entry.kind.is_leftover() {
            &mut leftovers
        } else {
            &mut scratch
        };
        queues.entry(entry.id.dev).or_default().push(position);
    }
    supervisor.progress.expect(planned.len());
    let execution = Arc::new(Execution::new(study, planned, options));

    let mut hung = execution.run_queues(scratch, Vec::new());
    let left_behind = orphans_left(study, execution.results().actions.iter().flatten());
    leftovers.retain(|device, _| !hung.contains(device));
    hung.extend(execution.run_queues(leftovers, left_behind));

    let mut results = std::mem::take(&mut *execution.results());
    let disks = hung
        .iter()
        .filter_map(|device| inventory.filesystems.get(device));
    // A disk that hung is named by `Supervisor::report_hangs`.
    let unfinished = disks.filter(|_| supervisor.is_over());
    results
        .problems
        .extend(unfinished.map(|disk| Problem::new(&disk.mount_point, supervisor.gave_up())));
    results.problems.extend(
        results
            .journal
            .and_then(|journal| journal.finish(supervisor)),
    );
    let mut actions: Vec<_> = results.actions.into_iter().flatten().collect();
    for action in actions
        .iter_mut()
        .filter(|action| action.outcome == Outcome::Planned)
    {
        action.end(Outcome::Skipped, supervisor.gave_up());
    }
    discount_open_files(study, &mut actions);
    (actions, results.problems)
}

/// The orphans among the scratch that are still there: failed, passed over, or left out by a filter.
fn orphans_left<'a>(study: &Judged, actions: impl Iterator<Item = &'a Action>) -> Vec<usize> {
    let is_left = |(entry, judgement): (&Entry, &Judgement)| {
        judgement.verdict == Verdict::Orphan && !entry.kind.is_leftover()
    };
    let mut left: Vec<_> = study.rows().map(is_left).collect();
    for action in actions.filter(|action| action.operation == Operation::Delete) {
        let goes_later = study.inventory.entries[action.entry].kind.is_leftover();
        if action.outcome == Outcome::Done || goes_later {
            left[study.inventory.subtree(action.entry)].fill(false);
        }
    }
    (0..left.len()).filter(|index| left[*index]).collect()
}

/// Moves from freed to retained the bytes of files that were opened between the last look and their removal.
/// Such a file still takes up its blocks.
fn discount_open_files(study: &Judged, actions: &mut [Action]) {
    let (entries, round) = (&study.inventory.entries, &study.round);
    let removed = actions.iter_mut().filter(|action| action.freed.bytes > 0);
    let mut by_path: HashMap<_, _> = removed
        .map(|action| (entries[action.entry].path.as_path(), action))
        .collect();
    if by_path.is_empty() || round.supervisor.is_over() {
        return;
    }
    let host = round.settings.sources.host.clone();
    let open_now = round.supervisor.run_one_in_pool(move |pulse| {
        let table = host
            .processes(&host.mounts(None), pulse)
            .unwrap_or_default();
        table
            .processes
            .iter()
            .flat_map(deleted_open)
            .collect::<HashMap<_, _>>()
    });
    let open_before: HashSet<_> = study.deleted_open().map(|(id, _)| id).collect();
    for (_, file) in open_now
        .into_iter()
        .flatten()
        .filter(|(id, _)| !open_before.contains(id))
    {
        let holder = file
            .former_path
            .ancestors()
            .find_map(|dir| by_path.get_key_value(dir).map(|(dir, _)| *dir));
        if let Some(action) = holder.and_then(|dir| by_path.get_mut(dir)) {
            let bytes = file.bytes.min(action.freed.bytes);
            action.freed.bytes -= bytes;
            action.retained_bytes += bytes;
        }
    }
}

impl Execution {
    fn new(study: &Judged, planned: Vec<Action>, options: &CleanOptions) -> Self {
        let actions = planned.into_iter().map(Some).collect();
        Self {
            inventory: study.inventory.clone(),
            owners: study.owners.clone(),
            rechecker: Rechecker::new(study),
            rate_limiter: RateLimiter::new(options.rate),
            goal: options.until_free,
            supervisor: study.round.supervisor.clone(),
            results: Mutex::new(Results {
                actions,
                journal: options.journal.clone().map(Journal::new),
                ..Results::default()
            }),
        }
    }

    fn results(&self) -> MutexGuard<'_, Results> {
        self.results.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Runs the disks' queues side by side. Returns the devices that did not get through their actions.
    fn run_queues(self: &Arc<Self>, disks: Queues, left_behind: Vec<usize>) -> Vec<u64> {
        let (devices, execution): (Vec<_>, _) = (disks.keys().copied().collect(), self.clone());
        let work = move |(device, queue): (u64, Vec<usize>), pulse: &Pulse| {
            execution.run_disk(device, &queue, &left_behind, pulse)
        };
        let finished = self
            .supervisor
            .for_cached_trees(devices.len())
            .run_all_without_retry(disks.into_iter().collect(), work);
        devices
            .into_iter()
            .zip(finished)
            .filter(|(_, done)| *done != Some(true))
            .map(|(device, _)| device)
            .collect()
    }

    /// Does one disk's actions in turn, until the goal is met. Returns false if it was stopped first.
    fn run_disk(&self, device: u64, queue: &[usize], left_behind: &[usize], pulse: &Pulse) -> bool {
        let filesystem = self.inventory.filesystems.get(&device);
        let mut tracker = self
            .goal
            .zip(filesystem)
            .map(|(goal, disk)| GoalTracker::new(goal, disk));
        let pause = |span| {
            std::thread::sleep(span);
            pulse.beat(0);
            !pulse.stopped()
        };
        for (done, position) in queue.iter().enumerate() {
            if tracker
                .as_mut()
                .is_some_and(|tracker| tracker.is_met(pause))
            {
                let mut results = self.results();
                queue[done..]
                    .iter()
                    .for_each(|position| results.set_action(*position, None));
                return true;
            }
            if pulse.stopped() || self.supervisor.is_over() {
                return false;
            }
            let Some(mut action) = self.results().actions.get(*position).cloned().flatten() else {
                continue;
            };
            let problems = self.act(&mut action, left_behind, pulse);
            pulse.tree_done();
            if let Some(tracker) = &mut tracker {
                tracker.removed(action.freed_space());
            }
            self.record(*position, action, problems);
        }
        if let Some(tracker) = tracker {
            tracker.settle(pause);
        }
        !pulse.stopped()
    }

    /// Stores a finished action and its problems, and writes its line in the journal.
    fn record(&self, position: usize, action: Action, problems: Vec<Problem>) {
        let mut results = self.results();
        results.problems.extend(problems);

        if let Some(journal) = &results.journal {
            journal.append(&line_of(&action, &self.inventory, &self.owners));
        }
        results.set_action(position, Some(action));
    }

    /// Does one action, and writes its outcome into it.
    fn act(&self, action: &mut Action, left_behind: &[usize], pulse: &Pulse) -> Vec<Problem> {
        let path = &self.inventory.entries[action.entry].path;
        let result = watched(path, Links::Refuse, || {
            Ok(self.prove_and_remove(action, left_behind, pulse))
        });
        match result.unwrap_or_else(|stuck| Err(NotStarted::Skip(cause(stuck)))) {
            Ok(None) => {
                action.outcome = Outcome::Done;
                Vec::new()
            }
            Ok(Some(failures)) => {
                let problem = failures.in_one(path);
                let message = problem.as_ref().map(|problem| problem.message.clone());
                action.outcome = Outcome::Failed;
                action.message = Some(message.unwrap_or_else(|| self.supervisor.gave_up()));
                Vec::from_iter(problem)
            }
            Err(NotStarted::Skip(why)) => {
                action.end(Outcome::Skipped, why);
                Vec::new()
            }
            Err(NotStarted::Fail(error)) => {
                action.end(Outcome::Failed, cannot_remove(error));
                vec![Problem::new(path, cannot_remove(error))]
            }
        }
    }

    /// Locks the entry, proves it dead again and removes it. Returns the failures of a removal that was begun
    /// and not finished.
    fn prove_and_remove(
        &self,
        action: &mut Action,
        left_behind: &[usize],
        pulse: &Pulse,
    ) -> Result<Option<Failures>, NotStarted> {
        let entry = &self.inventory.entries[action.entry];
        let target = LockedEntry::open(&self.inventory, entry)?;
        let scope = match action.operation {
            Operation::Delete => Scope::Whole,
            Operation::Trim => Scope::Trim,
        };
        let Confirmed { proof, contents } =
            match self
                .rechecker
                .confirm(action.entry, &target.stat, scope, left_behind, pulse)
            {
                _ if pulse.stopped() || self.supervisor.is_over() => {
                    return Err(NotStarted::Skip(self.supervisor.gave_up()));
                }
                Ok(confirmed) => confirmed,
                Err(now) => {
                    return Err(NotStarted::Skip(format!(
                        "it is now {}: {}",
                        now.verdict, now.reasons[0].message
                    )));
                }
            };
        action.reasons = proof.reasons().to_vec();
        let (removed, failures) = EntryRemover {
            walker: &self.rechecker.walker,
            rate_limiter: &self.rate_limiter,
            pulse,
        }
        .remove(&target, &proof)?;
        action.nested = proof.nested().to_vec();
        action.nested.retain(|(nested, _)| match removed {
            Removed::Whole => true,
            Removed::InPart => {
                Stat::quick(CWD, &self.inventory.entries[*nested].path).err() == Some(Errno::NOENT)
            }
            Removed::Trimmed(_) => false,
        });
        let is_finished = match removed {
            Removed::Whole => true,
            Removed::InPart => false,
            Removed::Trimmed(_) => !pulse.stopped(),
        };
        (action.freed, action.retained_bytes) = match removed {
            Removed::Trimmed(freed) => (freed, 0),
            Removed::Whole => self
                .results()
                .link_counts
                .remove(entry.id.dev, &contents, []),
            Removed::InPart => {
                let what_is_left = self.what_is_left(action.entry, pulse);
                self.results()
                    .link_counts
                    .remove(entry.id.dev, &contents, &what_is_left)
            }
        };
        Ok(if is_finished && failures.count == 0 {
            None
        } else {
            Some(failures)
        })
    }

    fn what_is_left(&self, index: usize, pulse: &Pulse) -> Vec<Contents> {
        let entries = self.inventory.entries[self.inventory.subtree(index)].iter();
        entries
            .map(|entry| self.rechecker.walker.again(entry, &pulse.unstoppable()))
            .collect()
    }
}

impl Results {
    /// Stores an action, unless the results have been taken already. A disk that was given up on may wake
    /// after that.
    fn set_action(&mut self, position: usize, action: Option<Action>) {
        if let Some(slot) = self.actions.get_mut(position) {
            *slot = action;
        }
    }
}
