//! The lives that the generator may not produce, because sparkdirs would lose data in them.
//!
//! Each is named by its heading in `docs/safety.md`, and a test keeps the two lists the same.

use super::world::{AnswerMode, Made, Manager, Need, ServiceKind, SimulatedApp, World};
use crate::model::Time;
use std::time::Duration;

type Applies = fn(&World) -> bool;

pub const ALL: &[(&str, Applies)] = &[
    ("A copied directory beside a dead twin", |world| {
        copy_beside_a_dead_twin(world) || copy_as_a_context_starts(world)
    }),
    ("A clock that is set with no JVM to show it", |world| {
        let has_jumped = world.clock_steps.iter().any(|step| *step > 0);
        is_set_both_ways(world)
            || has_jumped && world.clusters.iter().any(|cluster| cluster.lost_a_sandbox)
            || python_alone_through_a_step(world)
    }),
    (
        "A shuffle service that is down, and has left no trace",
        service_down_without_a_record,
    ),
    (
        "A second cluster that leaves no trace",
        invisible_second_cluster,
    ),
    (
        "A command that lists some live applications and omits another",
        command_omits_a_live_app,
    ),
];

fn kind(name: &str) -> &str {
    name.split('-').next().unwrap_or(name)
}

fn live_maker(world: &World, made: &Made) -> Option<usize> {
    match made.need {
        Need::ByProcess(pid) | Need::Blocks(pid) if world.is_alive(pid) => Some(pid),
        _ => None,
    }
}

/// A live JVM's directory was copied, and something else of its kind now has the birth that it had.
fn copy_beside_a_dead_twin(world: &World) -> bool {
    const NEAR: Duration = Duration::from_secs(6);
    let is_near = |a: Time, b: Time| a.since(b).max(b.since(a)) <= NEAR;
    world
        .made
        .iter()
        .filter(|(_, made)| made.copied_at.is_some() && !made.is_linked)
        .any(|(name, made)| {
            let Some(maker) = live_maker(world, made) else {
                return false;
            };
            let process = &world.processes[maker];
            let is_logged =
                kind(name) == "blockmgr" && process.logs_at_info && process.log.is_some();
            // A main directory is known by its newest `userFiles-*`, so any start of a context counts.
            let markers = process
                .threads
                .iter()
                .filter(|(thread, ..)| thread.starts_with("RemoteBlock"))
                .map(|(_, started, _)| *started);
            let moments: Vec<_> = markers
                .chain([made.uptime])
                .map(|uptime| world.wall_time(uptime))
                .collect();
            let stepped: i64 = world.clock_steps.iter().sum();
            let is_where_it_was = |birth: Time| {
                moments.iter().any(|moment| {
                    is_near(birth, *moment) || is_near(birth, Time(moment.0 - stepped * 1_000_000))
                }) || is_near(birth, made.birth)
            };
            let can_pass_for_it = |(other_name, other): (&String, &Made)| {
                let has_live_context = kind(name) == "blockmgr"
                    && live_maker(world, other)
                        .is_some_and(|pid| world.processes[pid].has_visible_threads());
                let births = [other.birth]
                    .into_iter()
                    .chain(other.copied_at)
                    .chain(other.user_files_born);
                kind(other_name) == kind(name)
                    && live_maker(world, other) != Some(maker)
                    && (!has_live_context || other.copied_at.is_some())
                    && births.into_iter().any(is_where_it_was)
            };
            let own_copy_can_pass_for_it =
                !world.clock_steps.is_empty() && made.copied_at.is_some_and(is_where_it_was);
            !is_logged && (own_copy_can_pass_for_it || world.made.iter().any(can_pass_for_it))
        })
}

/// A dead block directory was copied just as a live context started, so an old record of it fits that start.
fn copy_as_a_context_starts(world: &World) -> bool {
    const NEAR: Duration = Duration::from_secs(2);
    let live = (0..world.processes.len()).filter(|pid| world.is_alive(*pid));
    let starts: Vec<_> = live
        .flat_map(|pid| &world.processes[pid].threads)
        .filter(|(thread, ..)| thread.starts_with("rpc-"))
        .map(|(_, started, _)| world.wall_time(*started))
        .collect();
    let mut dead = world
        .made
        .iter()
        .filter(|(name, made)| kind(name) == "blockmgr" && live_maker(world, made).is_none());
    dead.any(|(_, made)| {
        let is_near = |copied: Time| {
            starts
                .iter()
                .any(|start| (start.minus(NEAR)..=start.plus(NEAR)).contains(&copied))
        };
        made.copied_at.is_some_and(is_near)
    })
}

fn is_set_both_ways(world: &World) -> bool {
    world.clock_steps.iter().any(|step| *step > 0) && world.clock_steps.iter().any(|step| *step < 0)
}

/// A Python has outlived its JVM, and no JVM whose `hsperfdata` could show the step has lived through it.
fn python_alone_through_a_step(world: &World) -> bool {
    let Some(step_at) = world.first_step_at else {
        return false;
    };
    let has_lost_its_jvm = |made: &Made| {
        made.python.is_some_and(|python| world.is_alive(python))
            && live_maker(world, made).is_none()
    };
    let shows_it = |pid: usize| {
        let process = &world.processes[pid];
        world.is_alive(pid)
            && process.started < step_at
            && !process.mapped.is_empty()
            && !process.quirks.no_perf_data
    };
    world.made.values().any(has_lost_its_jvm) && !(0..world.processes.len()).any(shows_it)
}

fn service_down_without_a_record(world: &World) -> bool {
    (0..world.processes.len())
        .filter(|pid| world.is_served(*pid))
        .any(|pid| {
            let Some((app, _)) = world.processes[pid].executor_of else {
                return false;
            };
            let cluster = &world.clusters[world.apps[app].cluster];
            let is_down = cluster.service != ServiceKind::Embedded
                && world.live(cluster.service_process).is_none();
            is_down
                && !cluster.has_database
                && (!world.apps[app].logs_at_info || cluster.lost_a_log)
        })
}

/// The cluster that is not given has applications here, and looks like a part of the one that is.
fn invisible_second_cluster(world: &World) -> bool {
    let Some(given) = world
        .clusters
        .iter()
        .find(|cluster| cluster.is_given && cluster.has_this_host)
    else {
        return false;
    };
    world
        .clusters
        .iter()
        .filter(|other| !other.is_given && other.has_this_host)
        .any(|other| match other.manager {
            Manager::Mesos | Manager::Yarn => world.uptime > 24 * super::world::HOUR,
            Manager::Standalone => {
                world.live(other.daemon).is_none()
                    && !other.master_runs_here
                    && (other.work_dir == given.work_dir || other.lost_a_sandbox)
            }
        })
}

/// No omitted application has a process here, and no manager that is given contradicts the command.
fn command_omits_a_live_app(world: &World) -> bool {
    let omitted = || {
        world
            .command_omits
            .iter()
            .flatten()
            .map(|app| &world.apps[*app])
            .filter(|app| app.is_running)
    };
    let is_exposed = omitted().any(|app| app.executors.iter().any(|pid| world.is_alive(*pid)));
    let is_unguarded = |app: &&SimulatedApp| {
        let cluster = &world.clusters[app.cluster];
        !cluster.is_given
            || cluster.manager == Manager::Mesos
                && matches!(cluster.answers, AnswerMode::InPart | AnswerMode::Recovering)
    };
    !world.is_command_silent && !is_exposed && omitted().any(|app| is_unguarded(&app))
}
