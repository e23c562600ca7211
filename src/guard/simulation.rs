//! Plays out seeded disks in virtual time, with jobs whose parts are known, and holds the planner to the truth.
//! `SPARKDIRS_GUARD_SEEDS` sets how many of each kind.

use super::attempts::Outcome;
use super::disk::{DiskState, Floor};
use super::job::{Job, JobKey};
use super::measurement::{HeldDir, Holder, Measurement};
use super::order::{Assignment, Order};
use super::planner::Planner;
use super::settings::{GuardSettings, Step};
use crate::fs::Space;
use crate::model::{FileId, Jvm, Label, ProcessId};
use crate::monitor::division::Resource;
use crate::study::goal::{Goal, SpaceAmount};
use crate::study::protection::AppPattern;
use fastrand::Rng;
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

const SEEDS: u64 = 25;
const TICK: f64 = 0.1;
const LATE_CANCEL_SECONDS: f64 = 25.0;
/// Each disk has this many bytes, and as many inodes. The floor is a fifth of it.
const SIZE: f64 = 1e6;
const FLOOR: f64 = SIZE / 5.0;

/// What a writer holds, `seconds` after the start.
type Course = Box<dyn Fn(f64) -> f64>;

/// How a job takes a step.
#[derive(Clone, Copy, PartialEq)]
enum Response {
    Obeys,
    /// As a busy driver does, after [`LATE_CANCEL_SECONDS`].
    ObeysLate,
    Fails,
    /// It says that it has, and goes on.
    Pretends,
    Hangs,
}

struct Writer {
    /// `None` for what is not Spark.
    job: Option<Arc<Job>>,
    device: u64,
    course: Course,
    to_cancel: Response,
    /// From which second it is cancelled or stopped, and what it then holds for good.
    frozen: Option<(f64, f64)>,
    measured: i64,
}

struct World {
    rng: Rng,
    resource: Resource,
    settings: GuardSettings,
    writers: Vec<Writer>,
    /// Each step that was ordered, with the name of its job, its second, and the disk's depth in percent.
    steps: Vec<(Step, String, u32, i32)>,
    least_free: f64,
}

fn between(rng: &mut Rng, least: f64, most: f64) -> f64 {
    least + rng.f64() * (most - least)
}

/// Grows at `rate` from `start` until it holds `most`.
fn ramp(start: f64, rate: f64, most: f64) -> Course {
    Box::new(move |now| ((now - start) * rate).clamp(0.0, most))
}

impl World {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        Self {
            resource: Resource::BOTH[rng.usize(..2)],
            rng,
            settings: GuardSettings {
                floor: Some(Goal::Percent(20.0)),
                may: vec![Step::Reclaim, Step::Collect, Step::Cancel, Step::Stop],
                ..GuardSettings::default()
            },
            writers: Vec::new(),
            steps: Vec::new(),
            least_free: SIZE,
        }
    }

    /// Adds a job, or with an empty name something that is not Spark.
    fn add(&mut self, name: &str, device: u64, course: Course) {
        let id = ProcessId {
            pid: self.writers.len() as u32,
            ..ProcessId::default()
        };
        let job = Job {
            key: JobKey::Alone(id),
            app_id: None,
            label: Label::new(Some(name), None),
            account: (1000, "spark".into()),
            owner: Default::default(),
            jvms: vec![Jvm {
                id,
                ..Jvm::default()
            }],
            launcher: None,
            yarn_user: None,
            drivers: Vec::new(),
        };
        let responses = [
            Response::Obeys,
            Response::Fails,
            Response::Pretends,
            Response::Hangs,
        ];
        let to_cancel = responses[self.rng.usize(..4)];
        let job = (!name.is_empty()).then(|| job.into());
        self.writers.push(Writer {
            job,
            device,
            course,
            to_cancel,
            frozen: None,
            measured: 0,
        });
    }

    /// Adds a large job that has just grown, and a small one. One of them goes on at a trickle, and the other writes and
    /// drops in turn.
    fn add_innocents(&mut self, device: u64) {
        let (size, time) = (
            between(&mut self.rng, 0.4, 0.6) * SIZE,
            between(&mut self.rng, 0.1, 6.0),
        );
        let (height, period) = (
            between(&mut self.rng, 0.0, 0.09) * FLOOR,
            between(&mut self.rng, 0.5, 9.0),
        );
        let mut courses: [Course; 2] = [
            Box::new(|now| now * 10.0),
            Box::new(move |now| (now / period).fract() * height),
        ];
        self.rng.shuffle(&mut courses);
        let ([of_large, of_small], fill) = (courses, ramp(1.0, size / time, size));
        self.add(
            "large",
            device,
            Box::new(move |now| fill(now) + of_large(now)),
        );
        self.add("small", device, of_small);
    }

    /// A course that would use up the floor in 10 to 60 s, times `slowness`: evenly, or in steps as a sort spills.
    fn runaway(&mut self, slowness: f64) -> Course {
        let rate = FLOOR / between(&mut self.rng, 10.0, 60.0) / slowness;
        let (start, step) = (
            between(&mut self.rng, 8.0, 15.0),
            between(&mut self.rng, 0.01, 0.08) * FLOOR,
        );
        Box::new(move |now| (((now - start) * rate).max(0.0) / step).floor() * step)
    }

    fn amount(&self, amount: f64) -> SpaceAmount {
        match self.resource {
            Resource::Bytes => SpaceAmount {
                bytes: amount as u64,
                inodes: 0,
            },
            Resource::Inodes => SpaceAmount {
                bytes: 0,
                inodes: amount as u64,
            },
        }
    }

    fn used(&self, device: u64, now: f64) -> f64 {
        let here = self.writers.iter().filter(|writer| writer.device == device);
        here.map(|writer| writer.held(now)).sum::<f64>().min(SIZE)
    }

    fn disk(&self, device: u64, now: f64, rate: f64) -> DiskState {
        let (size, used) = (SIZE as u64, self.amount(self.used(device, now)));
        let space = Space {
            size,
            used: used.bytes,
            free: size - used.bytes,
            inodes: size,
            free_inodes: size - used.inodes,
        };
        DiskState {
            device,
            mount_point: "/data".into(),
            space,
            floor: Floor::new(self.settings.floor, space, 0),
            rates: Resource::BOTH
                .map(|resource| if resource == self.resource { rate } else { 0.0 }),
            seconds_to_full: None,
        }
    }

    fn measure(&mut self, now: f64, at: Instant) -> Measurement {
        let mut measurement = Measurement {
            has_holders: true,
            ..Measurement::empty(at)
        };
        for position in 0..self.writers.len() {
            let held = self.writers[position].held(now);
            let (size, writer) = (self.amount(held), &mut self.writers[position]);
            let mut change = [0; 2];
            change[self.resource as usize] =
                held as i64 - std::mem::replace(&mut writer.measured, held as i64);
            let Some(job) = writer.job.clone() else {
                measurement.other_changes.insert(writer.device, change);
                continue;
            };
            let id = FileId {
                dev: writer.device,
                ino: position as u64,
            };
            measurement.changes.insert(id, change);
            let dir = HeldDir {
                id,
                name: "blockmgr".into(),
                size,
                shuffle_bytes: size.bytes,
                is_proven: true,
            };
            measurement.holders.push(Holder {
                job,
                dirs: vec![dir],
            });
        }
        measurement
    }

    /// Notes a step, and returns how long it takes and how it ends.
    fn take(&mut self, assignment: &Assignment, now: f64) -> (f64, Outcome) {
        let (step, job) = (
            assignment.step,
            assignment.holder.as_ref().map(|holder| &holder.job),
        );
        let is_spared =
            step.is_harsh() && job.is_some_and(|job| self.settings.why_spared(job).is_some());
        if is_spared || !self.settings.allows(step) {
            return (0.0, Outcome::NotTaken);
        }
        let name = job
            .and_then(|job| job.label.name.as_deref())
            .unwrap_or_default();
        self.steps.push((
            step,
            name.into(),
            now as u32,
            (assignment.disk.depth() * 100.0) as i32,
        ));
        let is_its = |writer: &&mut Writer| {
            writer.job.as_ref().map(|job| &job.key) == job.map(|job| &job.key)
        };
        let Some(writer) = self
            .writers
            .iter_mut()
            .find(is_its)
            .filter(|_| step.is_harsh())
        else {
            // A gentle step frees nothing here, and may hang.
            return (
                if self.rng.u8(..4) == 0 { 1e4 } else { 1.0 },
                Outcome::Done(0),
            );
        };
        match (step, writer.to_cancel) {
            (Step::Stop, _) => writer.frozen = Some((now, 0.0)),
            (_, Response::Obeys) => writer.frozen = Some((now, writer.held(now))),
            (_, Response::ObeysLate) => {
                writer.frozen = Some((
                    now + LATE_CANCEL_SECONDS,
                    writer.held(now + LATE_CANCEL_SECONDS),
                ));
                return (LATE_CANCEL_SECONDS, Outcome::Done(0));
            }
            (_, Response::Fails) => return (0.2, Outcome::Failed),
            (_, Response::Hangs) => return (1e4, Outcome::Failed),
            (_, Response::Pretends) => {}
        }
        (1.0, Outcome::Done(0))
    }

    /// Runs for so long, with a walk after each `walk_period`.
    fn run(mut self, seconds: f64, walk_period: f64) -> Self {
        let (start, mut next_walk) = (Instant::now(), 0.0);
        let (mut planner, mut under_way) = (
            Planner::new(start),
            Vec::<(f64, Assignment, Outcome)>::new(),
        );
        let mut readings = [VecDeque::new(), VecDeque::new()];
        for tick in 0..(seconds / TICK) as u32 {
            let now = f64::from(tick) * TICK;
            let at = start + Duration::from_secs_f64(now);
            if now >= next_walk {
                planner.record(self.measure(now, at).into());
                next_walk = now + walk_period * between(&mut self.rng, 0.5, 1.5);
            }
            for (_, assignment, outcome) in under_way.extract_if(.., |(end, ..)| *end <= now) {
                planner.end(&assignment, outcome, at);
            }
            for (device, readings) in (0..).zip(&mut readings) {
                let used = self.used(device, now);
                readings.truncate(30);
                readings.push_front(used);
                let disk = self.disk(device, now, (used - readings[readings.len() - 1]) / 3.0);
                self.least_free = self.least_free.min(SIZE - used);
                // Nothing changes between two walks that would give a new order.
                let has_news = planner.latest.ended == at || !under_way.is_empty();
                while let Some(order) = has_news
                    .then(|| planner.next(&disk, &self.settings, at))
                    .flatten()
                {
                    if let Order::Take(assignment) = order {
                        let (time, outcome) = self.take(&assignment, now);
                        under_way.push((now + time, assignment, outcome));
                    }
                }
            }
        }
        self
    }

    /// The names of the jobs that were cancelled or stopped, each once.
    fn harmed(&self) -> Vec<&str> {
        let harsh = self.steps.iter().filter(|(step, ..)| step.is_harsh());
        let mut names = Vec::from_iter(harsh.map(|(_, name, ..)| &**name));
        names.sort_unstable();
        names.dedup();
        names
    }
}

impl Writer {
    fn held(&self, now: f64) -> f64 {
        match self.frozen {
            Some((from, held)) if now >= from => held,
            _ => (self.course)(now),
        }
    }
}

/// Runs a world for each seed, with two innocent jobs on disk 0 and what `arrange` adds.
fn for_each_seed(seconds: f64, arrange: impl Fn(&mut World), check: impl Fn(&World) -> bool) {
    let more = std::env::var("SPARKDIRS_GUARD_SEEDS")
        .ok()
        .map(|seeds| seeds.parse().unwrap());
    let mut failures = Vec::new();
    for seed in 0..more.unwrap_or(SEEDS) {
        let mut world = World::new(seed);
        world.add_innocents(0);
        arrange(&mut world);
        let world = world.run(seconds, (seconds / 600.0).max(0.25));
        if !check(&world) {
            failures.push(format!(
                "seed {seed}: {:?}, with {} left",
                world.steps, world.least_free
            ));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn add_runaway(world: &mut World, name: &str, device: u64, slowness: f64) {
    let course = world.runaway(slowness);
    world.add(name, device, course);
}

#[test]
fn a_runaway_is_ended_before_the_disk_fills_and_no_other_is_touched() {
    let check = |world: &World| world.harmed() == ["runaway"] && world.least_free > 0.0;
    for_each_seed(180.0, |world| add_runaway(world, "runaway", 0, 1.0), check);
}

#[test]
fn so_is_one_that_takes_an_hour() {
    for seed in 0..5 {
        let mut world = World::new(seed);
        world.add("large", 0, ramp(0.0, SIZE, 0.75 * SIZE));
        world.add("runaway", 0, ramp(10.0, FLOOR / 3600.0, SIZE));
        let world = world.run(5000.0, 5.0);
        assert!(
            world.harmed() == ["runaway"] && world.least_free > 0.0,
            "seed {seed}: {:?}",
            world.steps
        );
    }
}

#[test]
fn two_runaways_spare_the_disk_and_the_others() {
    let arrange = |world: &mut World| {
        ["one", "two"]
            .into_iter()
            .for_each(|name| add_runaway(world, name, 0, 2.0))
    };
    let check = |world: &World| {
        world.least_free > 0.0
            && world
                .harmed()
                .iter()
                .all(|name| ["one", "two"].contains(name))
    };
    for_each_seed(240.0, arrange, check);
}

#[test]
fn a_burst_below_the_floor_harms_nobody() {
    let arrange = |world: &mut World| {
        let (depth, time) = (
            between(&mut world.rng, 0.1, 0.4),
            between(&mut world.rng, 0.05, 1.5),
        );
        let size = SIZE - FLOOR * (1.0 - depth) - world.writers[0].held(20.0);
        world.add("burst", 0, ramp(20.0, size / time, size));
    };
    for_each_seed(60.0, arrange, |world| {
        world.least_free < FLOOR && world.harmed().is_empty()
    });
}

#[test]
fn nobody_is_harmed_for_what_something_else_writes() {
    let arrange = |world: &mut World| {
        let (course, share) = (world.runaway(1.0), between(&mut world.rng, 0.0, 0.4));
        let course = std::rc::Rc::new(course);
        let own = course.clone();
        world.add("", 0, Box::new(move |now| course(now)));
        world.add("modest", 0, Box::new(move |now| own(now) * share));
    };
    for_each_seed(180.0, arrange, |world| {
        world.least_free < FLOOR && world.harmed().is_empty()
    });
}

#[test]
fn a_job_that_grows_on_a_disk_with_room_is_not_blamed_for_another() {
    let arrange = |world: &mut World| {
        add_runaway(world, "runaway", 0, 1.0);
        world.add("elsewhere", 1, ramp(8.0, 0.7 * SIZE / 20.0, 0.7 * SIZE));
    };
    for_each_seed(180.0, arrange, |world| world.harmed() == ["runaway"]);
}

#[test]
fn nobody_is_harmed_in_place_of_a_spared_culprit() {
    let arrange = |world: &mut World| {
        world.settings.spared = AppPattern::all_of_keep_app("run*");
        add_runaway(world, "runaway", 0, 1.0);
    };
    for_each_seed(180.0, arrange, |world| {
        world.least_free < FLOOR && world.harmed().is_empty()
    });
}

#[test]
fn a_cancellation_that_works_is_the_last_harsh_step() {
    let arrange = |world: &mut World| {
        add_runaway(world, "runaway", 0, 2.0);
        world.writers[2].to_cancel = Response::Obeys;
    };
    let check = |world: &World| {
        let steps = Vec::from_iter(world.steps.iter().map(|(step, ..)| *step));
        steps[0] == Step::Reclaim
            && Vec::from_iter(steps.iter().filter(|step| step.is_harsh())) == [&Step::Cancel]
    };
    for_each_seed(330.0, arrange, check);
}

#[test]
fn a_slow_cancellation_is_waited_for_while_the_disk_has_time() {
    let arrange = |world: &mut World| {
        // The neighbour is idle, since each of its bursts would shorten the time that the disk seems to have left.
        world.writers.clear();
        world.add("large", 0, ramp(1.0, SIZE, 0.7 * SIZE));
        world.add("runaway", 0, ramp(10.0, FLOOR / 250.0, SIZE));
        world.writers[1].to_cancel = Response::ObeysLate;
    };
    let check = |world: &World| {
        let steps = world.steps.iter().map(|(step, ..)| *step);
        Vec::from_iter(steps.filter(|step| step.is_harsh())) == [Step::Cancel]
    };
    for_each_seed(300.0, arrange, check);
}
