//! The guard on duty: it asks the planner about each disk, and starts what that orders. It never waits.

use super::announcer::Announcer;
use super::attempts::{LONGEST_WAIT, Outcome};
use super::charge::Charge;
use super::disk::DiskState;
use super::hands::driver;
use super::hands::hook::Hooks;
use super::job::Job;
use super::measurement::Measurement;
use super::order::{Assignment, Order};
use super::planner::Planner;
use super::settings::{GuardSettings, Step};
use super::steps::{NoLongerWriting, Outlook, Reach, StepRun};
use crate::fs::{cause, lock, now};
use crate::metrics::figures::{StepCounts, seconds};
use crate::named::Named;
use crate::reclaim::urgent::Urgency;
use crate::records::events::guard::StepResult;
use crate::records::events::writer::LastingLines;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Instant;

pub struct Guard {
    planner: Planner,
    outlook: Arc<Mutex<Outlook>>,
    reach: Arc<dyn Reach>,
    announcer: Announcer,
    hooks: Hooks,
    ends: (mpsc::Sender<End>, mpsc::Receiver<End>),
    pub counts: StepCounts,
}

type End = (Assignment, Outcome, Instant);

impl Guard {
    pub fn new(events: LastingLines, reach: Arc<dyn Reach>) -> Self {
        let planner = Planner::new(Instant::now());
        let outlook = Outlook {
            measurement: planner.latest.clone(),
            disks: Vec::new(),
        };
        Self {
            planner,
            outlook: Arc::new(Mutex::new(outlook)),
            reach,
            announcer: Announcer(events),
            hooks: Hooks::default(),
            ends: mpsc::channel(),
            counts: StepCounts::default(),
        }
    }

    pub fn record(&mut self, measurement: Measurement) {
        self.planner.record(measurement.into());
    }

    pub fn latest(&self) -> &Measurement {
        &self.planner.latest
    }

    pub fn is_a_step_under_way(&self) -> bool {
        self.planner.is_a_step_under_way(Instant::now())
    }

    pub fn awaits_a_measurement(&self) -> bool {
        self.planner.awaits_a_measurement(Instant::now())
    }

    /// Call it when the steps that are allowed, or the jobs that are spared, have changed.
    pub fn reconsider(&mut self) {
        self.planner.reconsider();
    }

    /// Starts whatever is due on these disks.
    pub fn attend(&mut self, disks: &[DiskState], settings: &GuardSettings) {
        // A series that appears only with its first step could not be told from one that is missing.
        if settings.is_on() && self.counts.is_empty() {
            let outcomes = [Outcome::Done(0), Outcome::Failed, Outcome::NotTaken];
            let actions = Step::ALL
                .iter()
                .flat_map(|step| outcomes.map(|outcome| action_of(*step, outcome)));
            self.counts.extend(actions.map(|action| (action, (0, 0))));
        }
        *lock(&self.outlook) = Outlook {
            measurement: self.planner.latest.clone(),
            disks: disks.into(),
        };
        self.hooks.tend();
        while let Ok((assignment, outcome, at)) = self.ends.1.try_recv() {
            self.end(&assignment, outcome, at);
        }
        // The disk with the least time goes first, since there is one harsh step at a time.
        let mut disks = Vec::from_iter(disks);
        disks.sort_by_key(|disk| {
            disk.seconds_left()
                .map_or(u64::MAX, |left| (left * 1000.0) as u64)
        });
        for disk in disks {
            while let Some(order) = self.planner.next(disk, settings, Instant::now()) {
                match order {
                    Order::Warn(charge) => self.warn(disk, charge.as_ref(), settings),
                    Order::Take(assignment) => self.take(assignment, settings),
                }
            }
        }
    }

    fn warn(&mut self, disk: &DiskState, charge: Option<&Charge>, settings: &GuardSettings) {
        self.announcer.low_space(disk, charge, &self.planner);
        let culprit = charge.map(|charge| charge.holder.job.clone());
        if let Some(command) = &settings.hook {
            self.hooks.start(command, disk, culprit.as_deref());
        }
        // A driver takes seconds to answer its first request, which a cancellation would not have to spare.
        let may_cancel =
            |job: &Arc<Job>| settings.allows(Step::Cancel) && settings.why_spared(job).is_none();
        if let Some(job) = culprit.filter(may_cancel) {
            std::thread::Builder::new()
                .spawn(move || driver::find_ui(&job, LONGEST_WAIT).is_ok())
                .ok();
        }
    }

    fn take(&mut self, assignment: Assignment, settings: &GuardSettings) {
        let step = assignment.step;
        let culprit = assignment.holder.as_ref().filter(|_| step.is_harsh());
        let refusal = match culprit.and_then(|holder| settings.why_spared(&holder.job)) {
            Some(why) => Some((StepResult::Spared, why)),
            None if settings.allows(step) => None,
            None if step == Step::Reclaim => {
                Some((StepResult::NotAllowed, "deleting is off".into()))
            }
            None => Some((StepResult::NotAllowed, format!("--may {step} is not given"))),
        };
        if let Some((result, why)) = refusal {
            if let (Step::Reclaim, Some(floor)) = (step, settings.floor) {
                self.reach.rehearse(Urgency::ShortOfRoom(floor));
            }
            self.announcer.ended(&assignment, result, why, 0);
            return self.end(&assignment, Outcome::NotTaken, Instant::now());
        }
        let run = StepRun {
            assignment: assignment.clone(),
            outlook: self.outlook.clone(),
            reach: self.reach.clone(),
        };
        let (announcer, ends) = (self.announcer.clone(), self.ends.0.clone());
        let work = move || {
            let outcome = take_on_record(&run, &announcer);
            ends.send((run.assignment, outcome, Instant::now())).ok();
        };
        if let Err(error) = std::thread::Builder::new().spawn(work) {
            let why = format!("no thread could be started: {}", cause(error));
            self.announcer
                .ended(&assignment, StepResult::Failed, why, 0);
            self.end(&assignment, Outcome::Failed, Instant::now());
        }
    }

    fn end(&mut self, assignment: &Assignment, outcome: Outcome, at: Instant) {
        let action = action_of(assignment.step, outcome);
        let (count, last) = self.counts.entry(action).or_default();
        (*count, *last) = (*count + 1, seconds(now()));
        self.planner.end(assignment, outcome, at);
    }
}

/// The label under which a step is counted.
fn action_of(step: Step, outcome: Outcome) -> String {
    match outcome {
        Outcome::Done(_) => step.to_string(),
        Outcome::Failed | Outcome::Needless => format!("failed-{step}"),
        Outcome::NotTaken => format!("would-{step}"),
    }
}

fn take_on_record(run: &StepRun, announcer: &Announcer) -> Outcome {
    let assignment = &run.assignment;
    let effect = run.confirm().and_then(|standing| {
        if assignment.step.is_harsh() {
            announcer.begun(assignment);
        }
        run.take(&standing)
    });
    match effect {
        Ok(effect) => {
            announcer.ended(
                assignment,
                StepResult::Done,
                effect.what,
                effect.freed_bytes,
            );
            Outcome::Done(effect.freed_bytes)
        }
        Err(error) => {
            announcer.ended(assignment, StepResult::Failed, format!("{error:#}"), 0);
            if error.is::<NoLongerWriting>() {
                Outcome::Needless
            } else {
                Outcome::Failed
            }
        }
    }
}
