//! The thread that follows the free space. It tells the guard, the reclaimer, the historian and the gauges, asks for walks when
//! they matter, and says when `watch` is unhealthy. It waits for nothing but the disks' own figures.

use super::historian::Historian;
use super::reclaim::Prompt;
use super::spaces::Spaces;
use crate::fs::{Space, lock};
use crate::guard::{DiskState, Floor, Guard, Measurement, Standing};
use crate::inventory::{Filesystem, Memory};
use crate::metrics::figures::{DiskFigures, WatchFigures};
use crate::metrics::health::{Duty, Health};
use crate::monitor::division::Resource;
use crate::output::console::warn;
use crate::study::goal::SpaceAmount;
use anyhow::Result;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, SyncSender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

/// The time between readings: while a disk is filling near its floor, while there is a floor or a history, and
/// otherwise.
const QUICK: Duration = Duration::from_millis(100);
const GUARDED: Duration = Duration::from_millis(500);
const CALM: Duration = Duration::from_secs(2);
/// A disk is near its floor with less than twice that free, or within this many seconds of it.
const NEAR_SECONDS: f64 = 30.0;
/// With less time left than this, a disk that is below its floor is walked as often as can be.
const PRESSED_SECONDS: f64 = 120.0;
/// The longest time between walks while a disk is below its floor, or the scratch is changing under `--app-limit`.
const LONGEST_WITHOUT_A_WALK: Duration = Duration::from_secs(15);
/// How often a disk that stays short of `--until-free` starts a turn.
const BETWEEN_PROMPTS: Duration = Duration::from_secs(60);
/// With less time to full than this, each change in it is published.
const ALARMING_SECONDS: u64 = 900;
const LONGEST_SILENCE: Duration = Duration::from_secs(45);
/// A walk that has not ended after this long leaves the guard blind.
const LONGEST_WALK: Duration = Duration::from_secs(120);

pub enum News {
    Settings(Result<Box<Standing>>),
    Disks(BTreeMap<u64, Filesystem>, Arc<Memory>),
    /// With the reason why the processes could not be read, if they could not.
    Measured(Box<Measurement>, Option<String>),
    End,
}

/// The other threads, as the lookout reaches them.
pub struct Others<'a> {
    pub health: &'a Health,
    pub figures: &'a Mutex<WatchFigures>,
    pub changed_figures: SyncSender<()>,
    pub walks: SyncSender<()>,
    pub is_alert: &'a AtomicBool,
    pub reclaimer: Sender<Prompt>,
    /// `None` without an events file.
    pub historian: Option<Historian<'a>>,
}

pub struct Lookout<'a> {
    others: Others<'a>,
    guard: Guard,
    standing: Standing,
    spaces: Spaces,
    /// Each disk's free space when a walk was last asked for.
    walked_at: BTreeMap<u64, Space>,
    /// Since when a walk has been waited for.
    walk_asked: Option<Instant>,
    /// The disks that were said to be smaller than the floor.
    too_small: BTreeSet<u64>,
    /// The disks that are short of `--until-free`, each with when it last started a turn.
    prompted: BTreeMap<u64, Instant>,
    published: Vec<DiskFigures>,
    failures: BTreeSet<Duty>,
    /// Why the guard cannot act, and why it cannot tell whose the scratch is.
    hindrance: Option<String>,
    blindness: Option<String>,
}

/// Warns of a trouble when it is new.
fn note(known: &mut Option<String>, trouble: Option<String>) {
    if *known != trouble {
        trouble.iter().for_each(warn);
        *known = trouble;
    }
}

impl<'a> Lookout<'a> {
    pub fn new(others: Others<'a>, guard: Guard, standing: Standing) -> Self {
        let mut hindrance = None;
        note(&mut hindrance, standing.guard.lack_of_rights());
        Self {
            others,
            guard,
            standing,
            spaces: Spaces::default(),
            walked_at: BTreeMap::new(),
            walk_asked: None,
            too_small: BTreeSet::new(),
            prompted: BTreeMap::new(),
            published: Vec::new(),
            failures: BTreeSet::new(),
            hindrance,
            blindness: None,
        }
    }

    /// Runs until it is told to end, or a signal comes.
    pub fn run(mut self, news: &Receiver<News>) {
        let mut pause = Duration::ZERO;
        while !self.standing.round.supervisor.is_over() {
            match news.recv_timeout(pause) {
                Ok(News::End) | Err(RecvTimeoutError::Disconnected) => break,
                Ok(news) => self.take_in(news),
                Err(RecvTimeoutError::Timeout) => {}
            }
            pause = self.look();
            self.report_health();
        }
        self.others
            .historian
            .into_iter()
            .for_each(Historian::finish);
    }

    fn take_in(&mut self, news: News) {
        match news {
            News::Disks(filesystems, memory) => self.spaces.follow(&filesystems, memory),
            News::Measured(mut measurement, failure) => {
                let historian = self.others.historian.as_mut();
                if let Some((historian, sample)) = historian.zip(measurement.sample.take()) {
                    historian.record(&sample, measurement.ended);
                }
                self.guard.record(*measurement);
                self.walk_asked = None;
                note(
                    &mut self.blindness,
                    failure.map(|why| format!("the guard cannot read the processes: {why}")),
                );
            }
            News::Settings(Ok(standing)) => {
                if !standing.guard.permits_the_same_as(&self.standing.guard) {
                    self.guard.reconsider();
                }
                note(&mut self.hindrance, standing.guard.lack_of_rights());
                self.standing = *standing;
            }
            News::Settings(Err(error)) if self.standing.guard.is_on() => {
                note(
                    &mut self.hindrance,
                    Some(format!("the guard only warns: {error:#}")),
                );
            }
            News::Settings(Err(_)) | News::End => {}
        }
    }

    /// Reads the free space and acts on it. Returns how long to wait for the next reading.
    fn look(&mut self) -> Duration {
        if !self.spaces.is_empty() {
            self.spaces.read(&self.standing.round);
        }
        let settings = &self.standing.guard;
        let disks = self.spaces.states(settings.floor, self.guard.latest());
        let historian = self.others.historian.as_mut();
        let has_run_lower = historian.is_some_and(|historian| historian.look(&disks));
        if self.spaces.is_empty() {
            return CALM;
        }
        self.guard.attend(&disks, settings);
        let (is_busy, is_on) = (self.guard.is_a_step_under_way(), settings.is_on());
        let is_any_near = disks.iter().any(is_near_its_floor);
        self.others.is_alert.store(is_busy || is_any_near, Relaxed);
        let lacks_holders = is_any_near && !self.guard.latest().has_holders;
        if is_busy
            || lacks_holders
            || has_run_lower
            || self.spaces.lacks_a_reading()
            || disks.iter().any(|disk| self.needs_a_walk(disk))
        {
            self.others.walks.try_send(()).ok();
            self.walk_asked.get_or_insert_with(Instant::now);
            self.walked_at = disks.iter().map(|disk| (disk.device, disk.space)).collect();
        }
        let is_overdue = |asked: Instant| asked.elapsed() > LONGEST_WALK;
        if is_on && self.walk_asked.is_some_and(is_overdue) {
            let why = "the guard has waited two minutes for a walk of the roots";
            note(&mut self.blindness, Some(why.into()));
        }
        self.warn_of_small_disks(&disks);
        self.prompt_for_the_goal(&disks);
        self.publish(&disks);
        // A disk is often full only for a moment, since the task that fails removes its files.
        let is_about_to_fill = |disk: &DiskState| {
            let is_soon = |seconds: u64| (seconds as f64) < NEAR_SECONDS;
            self.others.historian.is_some() && disk.seconds_to_full.is_some_and(is_soon)
        };
        if is_busy
            || disks
                .iter()
                .any(|disk| is_closing_in(disk) || is_about_to_fill(disk))
        {
            QUICK
        } else if is_on || self.others.historian.is_some() {
            GUARDED
        } else {
            CALM
        }
    }

    /// Whether the disk has changed by enough that it matters who changed it. Going by amount, and not by time, a
    /// slow runaway is followed as closely as a fast one, and a quiet disk costs nothing.
    fn needs_a_walk(&self, disk: &DiskState) -> bool {
        let Some(before) = self.walked_at.get(&disk.device) else {
            return self.standing.guard.is_on();
        };
        let moved = |resource: Resource| {
            disk.free(resource)
                .abs_diff(resource.of(SpaceAmount::free_in(*before)))
        };
        let is_old = self.guard.latest().ended.elapsed() > LONGEST_WITHOUT_A_WALK;
        let has_moved = Resource::BOTH.into_iter().any(|resource| {
            resource.of(disk.floor.wanted) > 0 && moved(resource) > disk.floor.stride(resource) / 10
        });
        let is_pressed = disk
            .seconds_left()
            .is_some_and(|left| left < PRESSED_SECONDS);
        let may_be_over = |limit: u64| {
            let is_one_over = self
                .guard
                .latest()
                .holders
                .iter()
                .any(|holder| holder.proven_bytes() > limit);
            moved(Resource::Bytes) > limit / 20
                || is_old && (is_one_over || moved(Resource::Bytes) > 0)
        };
        is_near_its_floor(disk) && has_moved
            || disk.is_below_floor() && (is_old || is_pressed)
            || self.standing.guard.app_limit.is_some_and(may_be_over)
            || self.guard.awaits_a_measurement()
    }

    fn warn_of_small_disks(&mut self, disks: &[DiskState]) {
        let floor = self.standing.guard.floor;
        for disk in disks {
            if floor.is_none_or(|floor| Floor::fits(floor, disk.space)) {
                self.too_small.remove(&disk.device);
            } else if self.too_small.insert(disk.device) {
                let name = disk.mount_point.display();
                warn(format!(
                    "{name} is smaller than --keep-free, so it has no floor; give a percentage"
                ));
            }
        }
    }

    fn prompt_for_the_goal(&mut self, disks: &[DiskState]) {
        let goal = self.standing.until_free;
        let short = disks
            .iter()
            .filter(|disk| goal.is_some_and(|goal| !goal.is_met_in(disk.space)));
        let earlier = std::mem::take(&mut self.prompted);
        for disk in short {
            let recent = earlier
                .get(&disk.device)
                .filter(|at| at.elapsed() < BETWEEN_PROMPTS);
            if recent.is_none() {
                self.others.reclaimer.send(Prompt::ShortOfTheGoal).ok();
            }
            self.prompted
                .insert(disk.device, recent.copied().unwrap_or_else(Instant::now));
        }
    }

    fn publish(&mut self, disks: &[DiskState]) {
        let has_a_floor = self.standing.guard.floor.is_some();
        let disks = self.spaces.figures(disks, has_a_floor, self.guard.latest());
        let mut figures = lock(self.others.figures);
        let is_alike = disks.len() == self.published.len()
            && disks
                .iter()
                .zip(&self.published)
                .all(|(now, then)| !is_news(now, then));
        if !is_alike || figures.steps != self.guard.counts {
            self.published.clone_from(&disks);
            figures.steps.clone_from(&self.guard.counts);
            self.others.changed_figures.try_send(()).ok();
        }
        figures.disks = disks;
    }

    fn report_health(&mut self) {
        let health = self.others.health;
        health.expect_heartbeat_within(Duty::Measuring, LONGEST_SILENCE);
        health.note(
            Duty::Measuring,
            self.spaces.is_one_failing() || self.blindness.is_some(),
        );
        health.note(Duty::Guarding, self.hindrance.is_some());
        let failures = health.failures();
        if failures == self.failures {
            return;
        }
        for duty in failures.difference(&self.failures) {
            warn(format!("unhealthy: {}", duty.failure()));
        }
        if failures.is_empty() {
            warn("healthy again");
        }
        self.failures = failures;
        self.others.changed_figures.try_send(()).ok();
    }
}

fn is_near_its_floor(disk: &DiskState) -> bool {
    let is_low = |resource: Resource| disk.free(resource) / 2 < resource.of(disk.floor.wanted);
    Resource::BOTH.into_iter().any(is_low) || is_closing_in(disk)
}

fn is_closing_in(disk: &DiskState) -> bool {
    disk.seconds_to_floor()
        .is_some_and(|seconds| seconds < NEAR_SECONDS)
}

/// Whether a disk's figures have changed by too much to wait for the next heartbeat.
fn is_news(now: &DiskFigures, then: &DiskFigures) -> bool {
    let has_moved = now.space.free.abs_diff(then.space.free) > now.space.size / 200
        || now.space.free_inodes.abs_diff(then.space.free_inodes) > now.space.inodes / 200;
    let alarm = |disk: &DiskFigures| {
        disk.seconds_to_full
            .filter(|seconds| *seconds < ALARMING_SECONDS)
    };
    let known = |disk: &DiskFigures| {
        (
            disk.bytes_per_second.is_some(),
            disk.scratch_bytes_per_second.is_some(),
        )
    };
    has_moved
        || alarm(now) != alarm(then)
        || known(now) != known(then)
        || now.is_below_floor != then.is_below_floor
}
