//! Carries out one step, on a thread of its own, and waits to see what comes back.

use super::attempts::LONGEST_WAIT;
use super::charge::Offence;
use super::disk::DiskState;
use super::hands::cancel::Choice;
use super::hands::{attach, cancel, driver, manager, signals};
use super::job::Job;
use super::measurement::{HeldDir, Holder, Measurement};
use super::order::Assignment;
use super::policy::has_time;
use super::settings::{Standing, Step};
use crate::fs::lock;
use crate::reclaim::urgent::Urgency;
use anyhow::{Context, Result, anyhow, bail, ensure};
use rustix::process::Signal;
use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

const POLL: Duration = Duration::from_millis(50);
/// The longest that bytes are waited for. YARN removes an application's folder some seconds after its end.
const SETTLING: Duration = Duration::from_secs(5);
/// Spark removes a collected shuffle, and a cancelled task's spills, at once. So that is over when nothing has gone
/// for this long.
const LULL: Duration = Duration::from_secs(1);
/// How long a process may take to end after SIGKILL.
const DYING: Duration = Duration::from_secs(2);
const BETWEEN_TRIES: Duration = Duration::from_millis(500);

/// What a step needs of the service around it.
pub trait Reach: Send + Sync {
    /// Reads the settings anew.
    fn standing(&self) -> Result<Standing>;

    /// Reclaims, and returns the bytes that came back.
    fn reclaim(&self, urgency: Urgency) -> Result<u64>;

    /// Has a trial record what that would take, and does not wait for it.
    fn rehearse(&self, urgency: Urgency);
}

/// The latest that is known, for the steps that are under way.
pub struct Outlook {
    pub measurement: Arc<Measurement>,
    pub disks: Vec<DiskState>,
}

pub struct StepRun {
    pub assignment: Assignment,
    pub outlook: Arc<Mutex<Outlook>>,
    pub reach: Arc<dyn Reach>,
}

/// What a step did, in words, and the bytes that came back.
pub struct Effect {
    pub what: String,
    pub freed_bytes: u64,
}

/// Why a cancellation was not needed after all.
#[derive(Debug)]
pub struct NoLongerWriting;

impl fmt::Display for NoLongerWriting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("no running query of it was filling the disk any longer")
    }
}

impl std::error::Error for NoLongerWriting {}

impl StepRun {
    /// Reads the settings again, and fails unless they still allow the step. An operator who spares a job, or
    /// breaks the config in trying to, must not be overtaken.
    pub fn confirm(&self) -> Result<Standing> {
        let (standing, Assignment { step, holder, .. }) =
            (self.reach.standing()?, &self.assignment);
        ensure!(standing.guard.allows(*step), "it is no longer allowed");
        let culprit = holder.as_ref().filter(|_| step.is_harsh());
        if let Some(why) = culprit.and_then(|holder| standing.guard.why_spared(&holder.job)) {
            bail!(why);
        }
        Ok(standing)
    }

    pub fn take(&self, standing: &Standing) -> Result<Effect> {
        let Some(holder) = &self.assignment.holder else {
            let freed_bytes = self.reach.reclaim(Urgency::ShortOfRoom(
                standing.guard.floor.context("there is no floor")?,
            ))?;
            return Ok(Effect {
                what: if freed_bytes > 0 {
                    "it deleted what was proved dead"
                } else {
                    "nothing could be proved dead"
                }
                .into(),
                freed_bytes,
            });
        };
        let mut tally = Tally::new(self, holder);
        let what = match self.assignment.step {
            Step::Cancel => self.cancel(holder, &mut tally)?,
            Step::Stop => self.stop(holder, standing, &mut tally)?,
            Step::Collect | Step::Reclaim => {
                let driver = driver::on_this_host(&holder.job)?;
                attach::collect_garbage(driver)?;
                tally.settle();
                format!("its driver, pid {}, collected garbage", driver.id)
            }
        };
        Ok(Effect {
            what,
            freed_bytes: tally.freed(),
        })
    }

    fn cancel(&self, holder: &Holder, tally: &mut Tally) -> Result<String> {
        let (start, ui) = (Instant::now(), driver::find_ui(&holder.job, LONGEST_WAIT)?);
        let charge = self
            .assignment
            .charge
            .as_ref()
            .context("it is no culprit")?;
        let query = loop {
            // The runaway may have ended since the guard decided, and left only other queries to choose from.
            if !self.goes_on(charge.offence, tally) {
                return Err(NoLongerWriting.into());
            }
            match cancel::choose(&ui, charge.offence)? {
                Choice::Query(query) => break query,
                Choice::NothingRuns if charge.is_over_limit() => {
                    bail!("its driver is running no job")
                }
                Choice::NothingRuns => return Err(NoLongerWriting.into()),
                Choice::Unclear => std::thread::sleep(BETWEEN_TRIES),
            }
            let has_had_a_heartbeat = start.elapsed() > LONGEST_WAIT + 2 * LULL;
            ensure!(
                !has_had_a_heartbeat,
                "its driver runs several jobs, and does not show which one writes here"
            );
        };
        cancel::cancel(&ui, &query)?;
        tally.settle();
        let jobs = Vec::from_iter(query.jobs.iter().map(u64::to_string)).join(", ");
        Ok(format!(
            "cancelled its job {jobs} through the driver's UI at {}",
            ui.site.address
        ))
    }

    /// Whether the offence goes on. A writer is waited for, until it has written as much as it did in a quarter of a
    /// second.
    fn goes_on(&self, offence: Offence, tally: &mut Tally) -> bool {
        let bytes_per_second = match offence {
            Offence::Holds(_) => return true,
            Offence::UsesUpInodes => return self.disk().is_below_floor(),
            Offence::Writes(rate) => rate,
        };
        let (start, enough) = (
            Instant::now(),
            tally.look() + (bytes_per_second / 4.0) as u64,
        );
        while tally.look() < enough && start.elapsed() < SETTLING {
            std::thread::sleep(POLL);
        }
        tally.look() >= enough && self.disk().is_below_floor()
    }

    fn stop(&self, holder: &Holder, standing: &Standing, tally: &mut Tally) -> Result<String> {
        let (job, mut story) = (&holder.job, Vec::new());
        let live = || {
            job.jvms
                .iter()
                .map(|jvm| jvm.id)
                .filter(|id| !signals::has_ended(*id))
        };
        ensure!(live().next().is_some(), "it had ended already");
        let mut wait_for_its_end = |longest| {
            self.wait(longest, || {
                tally.look();
                live().next().is_none()
            })
        };
        match self.ask_its_manager(job, standing) {
            Some(Ok(address)) => {
                story.push(format!("asked {address} to end it"));
                wait_for_its_end(LONGEST_WAIT);
            }
            Some(Err(error)) => {
                story.push(format!("could not end it through its manager ({error:#})"))
            }
            None => {}
        }
        for (signal, name) in [(Signal::TERM, "SIGTERM"), (Signal::KILL, "SIGKILL")] {
            let left = Vec::from_iter(live());
            if !left.is_empty() {
                left.iter()
                    .try_for_each(|process| signals::send(*process, signal))?;
                story.push(format!(
                    "sent {name} to pid {}",
                    Vec::from_iter(left.iter().map(|id| id.to_string())).join(", ")
                ));
                wait_for_its_end(LONGEST_WAIT);
            }
        }
        let killed_at = Instant::now();
        while live().next().is_some() && killed_at.elapsed() < DYING {
            std::thread::sleep(POLL);
        }
        ensure!(
            live().next().is_none(),
            "{}, and it runs still",
            story.join(", then ")
        );
        self.reclaim_what_it_left(holder, standing, tally);
        Ok(story.join(", then "))
    }

    /// See [`manager::kill`]. It gets a quarter of the disk's time, whatever hangs.
    fn ask_its_manager(&self, job: &Arc<Job>, standing: &Standing) -> Option<Result<String>> {
        let share = self
            .disk()
            .seconds_left()
            .map_or(f64::MAX, |left| left / 4.0);
        let time_limit = Duration::from_secs_f64(share.clamp(1.0, LONGEST_WAIT.as_secs_f64()));
        let (job, managers) = (
            job.clone(),
            standing.round.settings.sources.managers.clone(),
        );
        let supervisor = standing.round.supervisor.with_timeout(Some(time_limit));
        let asked = supervisor.until_stopped(move || manager::kill(&job, &managers, time_limit));
        asked.unwrap_or_else(|| Some(Err(anyhow!("timed out"))))
    }

    fn reclaim_what_it_left(&self, holder: &Holder, standing: &Standing, tally: &mut Tally) {
        let proven = holder.dirs.iter().filter(|dir| dir.is_proven);
        let dirs = Vec::from_iter(proven.map(|dir| (dir.id, dir.name.clone())));
        let mut next_try = Instant::now();
        // Its Python workers hold its directories for a moment longer, so one try may not be enough.
        self.wait(SETTLING, || {
            if standing.guard.allows(Step::Reclaim) && Instant::now() >= next_try {
                let (reach, dirs) = (self.reach.clone(), dirs.clone());
                // On a thread of its own, since another turn may be ahead of it.
                let request = move || reach.reclaim(Urgency::LeftByAStoppedJob(dirs));
                std::thread::Builder::new().spawn(request).ok();
                next_try = Instant::now() + 3 * BETWEEN_TRIES;
            }
            tally.look() == 0
        });
    }

    fn disk(&self) -> DiskState {
        let (outlook, first) = (lock(&self.outlook), &self.assignment.disk);
        let now = outlook
            .disks
            .iter()
            .find(|disk| disk.device == first.device);
        now.unwrap_or(first).clone()
    }

    /// Waits until `is_done`, for as long as the disk has time. That goes by what is written meanwhile, since the step
    /// may just have ended the writing.
    fn wait(&self, longest: Duration, mut is_done: impl FnMut() -> bool) {
        let (start, first) = (Instant::now(), self.disk());
        let resource = first.scarcest();
        let seconds_left = || {
            let left = self.disk().left(resource);
            let lost = first.left(resource).saturating_sub(left);
            (lost > 0 || left == 0)
                .then(|| start.elapsed().as_secs_f64() * left as f64 / lost.max(1) as f64)
        };
        while !is_done() && has_time(start.elapsed(), seconds_left(), longest) {
            std::thread::sleep(POLL);
        }
    }
}

/// Follows the size of a job's directories during a step. What came back is their greatest fall, since the job may
/// go on writing.
struct Tally<'a> {
    run: &'a StepRun,
    dirs: &'a [HeldDir],
    peak: u64,
    fall: u64,
}

impl<'a> Tally<'a> {
    fn new(run: &'a StepRun, holder: &'a Holder) -> Self {
        let peak = holder.dirs.iter().map(|dir| dir.size.bytes).sum();
        Self {
            run,
            dirs: &holder.dirs,
            peak,
            fall: 0,
        }
    }

    /// Takes in the latest measurement, and returns what the directories hold.
    fn look(&mut self) -> u64 {
        let measurement = lock(&self.run.outlook).measurement.clone();
        if !measurement.has_holders {
            return self.peak - self.fall;
        }
        let all = measurement.holders.iter().flat_map(|holder| &holder.dirs);
        let own = all.filter(|dir| {
            self.dirs
                .iter()
                .any(|own| own.id == dir.id && own.name == dir.name)
        });
        let held = own.map(|dir| dir.size.bytes).sum();
        self.peak = self.peak.max(held);
        self.fall = self.fall.max(self.peak - held);
        held
    }

    fn settle(&mut self) {
        let (run, mut last_fall) = (self.run, Instant::now());
        run.wait(SETTLING, || {
            let before = self.fall;
            self.look();
            if self.fall > before {
                last_fall = Instant::now();
            }
            last_fall.elapsed() > LULL
        });
    }

    fn freed(&mut self) -> u64 {
        self.look();
        self.fall
    }
}
