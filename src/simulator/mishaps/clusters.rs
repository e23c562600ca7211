//! What goes wrong around a cluster manager, its sandboxes and its shuffle service.

use super::drivers::step_the_clock;
use crate::host::fake::Body;
use crate::simulator::happenings::{Happening, happenings, restart_a_daemon, run_an_app};
use crate::simulator::world::{
    JOB_USER, Manager, Pid, Proc, SECOND, STRANGER, ServiceKind, World, last_name, words,
};

pub const ALL: &[Happening] = happenings![
    work_in_anothers_enclosure,
    relay_a_log,
    damage_a_log,
    forge_a_log,
    release_an_idle_app,
    run_an_app_and_lose_its_daemon,
    lose_sight_of_an_idle_app,
    lose_sight_of_an_idle_app,
    stop_the_service,
    supervise_a_driver,
    leave_a_stray_file_in_a_workers_main_dir,
    linger_in_a_sandbox,
];

/// A driver is pointed into a directory that a manager made for someone else, by an argument or by its code.
fn work_in_anothers_enclosure(world: &mut World) -> Option<()> {
    let executors: Vec<_> = world
        .processes
        .iter()
        .filter(|process| process.executor_of.is_some())
        .cloned()
        .collect();
    let (host, mut driver) = (world.pick(&executors)?, world.usual_driver());
    let folder = if world.chance(50) {
        host.cwd?
    } else {
        host.local_dirs[0].clone()
    };
    world.files.get(&folder)?;
    if world.chance(50) {
        driver.args.insert(1, format!("-Dspark.local.dir={folder}"));
    }
    let usual = std::mem::replace(&mut driver.local_dirs, vec![folder]);
    if world.chance(50) {
        driver.local_dirs.insert(0, usual[0].clone());
    }
    let pid = world.start_driver(driver, None);
    if world.chance(60) {
        let restarts_elsewhere = world.chance(50);
        world.then(pid, 8 * SECOND..9 * SECOND, move |world| {
            world.stop_context(pid, 0);
            if restarts_elsewhere {
                world.processes[pid].local_dirs = usual;
                world.start_context(pid, 0, false);
            }
        });
    }
    Some(())
}

fn some_dead_executor(world: &mut World) -> Option<Pid> {
    let dead: Vec<_> = (0..world.processes.len())
        .filter(|pid| world.processes[*pid].executor_of.is_some() && !world.is_alive(*pid))
        .collect();
    world.pick(&dead)
}

/// A task ran `docker run` or `ssh`, so a dead sandbox's output has the lines of a JVM that still runs.
fn relay_a_log(world: &mut World) -> Option<()> {
    let (executor, driver) = (some_dead_executor(world)?, world.some_driver()?);
    let stdout = world.processes[executor]
        .log
        .clone()?
        .replace("stderr", "stdout");
    for dir in world.block_dirs_of(driver, world.processes[driver].contexts.len() - 1) {
        world.log_line(
            &stdout,
            JOB_USER,
            &format!("Created local directory at {dir}"),
        );
    }
    let (port, _) = *world.processes[driver].ports.last()?;
    world.log_line(
        &stdout,
        JOB_USER,
        &format!("Initialized BlockManager: BlockManagerId(driver, host, {port}, None)"),
    );
    Some(())
}

/// Rotates a log, cuts it short, deletes it, or makes it unreadable when we come to read it.
fn damage_a_log(world: &mut World) -> Option<()> {
    let executor = some_dead_executor(world)?;
    damage_the_log_of(world, executor)
}

fn damage_the_log_of(world: &mut World, executor: Pid) -> Option<()> {
    let (log, (app, _)) = (
        world.processes[executor].log.clone()?,
        world.processes[executor].executor_of?,
    );
    let (sandbox, cluster) = (log.rsplit_once('/')?.0, world.apps[app].cluster);
    match world.random.u32(..6) {
        0 => {
            let log = if world.chance(50) {
                log.clone()
            } else {
                world.service_log(cluster)
            };
            let (old, rotated) = (
                world.files.take(&log)?,
                format!("{log}.{}", 999_999_999_999 - world.uptime),
            );
            world.files.put(&rotated, old);
            world.append(&log, JOB_USER, "");
        }
        1 | 2 => {
            let Body::File(text) = &mut world.files.get_mut(&log)?.body else {
                return None;
            };
            text.truncate(memchr::memmem::find(text, b"Registering")?);
            world.clusters[cluster].lost_a_log = true;
        }
        3 => {
            world.files.take(&log)?;
            world.clusters[cluster].lost_a_log = true;
        }
        4 => world.unreadable.push(log.clone()),
        _ => world.unreadable.push(sandbox.into()),
    }
    Some(())
}

/// A stranger says that an executor never registered, or a job prints the service's line of removal.
fn forge_a_log(world: &mut World) -> Option<()> {
    let executor = some_dead_executor(world)?;
    let (app, _) = world.processes[executor].executor_of?;
    if world.chance(50) {
        let log = world.processes[executor].log.clone()?;
        world.log_line(
            &log,
            JOB_USER,
            &format!(
                "Application {} removed, cleanupLocalDirs = true",
                world.apps[app].id
            ),
        );
        return Some(());
    }
    let forged = format!("/data/stranger/{executor}.log");
    for dir in world.block_dirs_of(executor, 0) {
        world.log_line(
            &forged,
            STRANGER,
            &format!("Created local directory at {dir}"),
        );
    }
    world.log_line(
        &forged,
        STRANGER,
        "Initialized BlockManager: BlockManagerId(driver, host, 1, None)",
    );
    Some(())
}

/// The service lets go of an application that has no executor here, and that then gets a new one.
fn release_an_idle_app(world: &mut World) -> Option<()> {
    let app = world
        .some_running_app()
        .filter(|app| world.clusters[world.apps[*app].cluster].manager != Manager::Yarn)?;
    world.apps[app]
        .executors
        .clone()
        .into_iter()
        .for_each(|pid| world.kill(pid));
    world.remove_from_service(app);
    world.wait(2 * SECOND);
    let cluster = world.apps[app].cluster;
    if world.chance(30) {
        let service = world.clusters[cluster].service_process?;
        world.processes[service].logs_at_info = false;
    } else if world.chance(50) {
        let log = world.service_log(cluster);
        let (old, rotated) = (
            world.files.take(&log)?,
            format!("{log}.{}", 999_999_999_999 - world.uptime),
        );
        world.files.put(&rotated, old);
        world.append(&log, JOB_USER, "");
    }
    let executor = world.launch_executor(app)?;
    world.wait(8 * SECOND);
    world.kill(executor);
    Some(())
}

fn run_an_app_and_lose_its_daemon(world: &mut World) -> Option<()> {
    run_an_app(world)?;
    world.wait(15 * SECOND);
    restart_a_daemon(world)
}

/// An application shuffles, and its executor leaves. Then what could tie its shuffle to it goes wrong.
fn lose_sight_of_an_idle_app(world: &mut World) -> Option<()> {
    let cluster = world
        .clusters
        .iter()
        .rposition(|cluster| cluster.has_this_host && cluster.service != ServiceKind::None)?;
    let (neighbour, app) = (world.submit(cluster), world.submit(cluster));
    world.launch_executor(neighbour)?;
    let is_standalone = world.clusters[cluster].manager == Manager::Standalone;
    (world.apps[app].uses_service, world.apps[app].logs_at_info) =
        (true, !is_standalone && world.chance(70));
    let service = world.clusters[cluster].service_process?;
    world.processes[service].logs_at_info &= world.chance(30);
    let executor = world.launch_executor(app)?;
    world.wait(8 * SECOND);
    world.kill(executor);
    world.end_app(neighbour, false);
    if !is_standalone {
        damage_the_log_of(world, executor);
        return stop_the_service(world);
    }
    if world.chance(50) {
        return step_the_clock(world);
    }
    // A cron job clears the work directory.
    world.files.take(&format!(
        "{}/{}",
        world.clusters[cluster].work_dir, world.apps[app].id
    ));
    world.clusters[cluster].lost_a_sandbox = true;
    Some(())
}

fn stop_the_service(world: &mut World) -> Option<()> {
    let cluster = world.clusters.iter().find(|cluster| {
        cluster.service != ServiceKind::Embedded && cluster.service_process.is_some()
    })?;
    world.kill(cluster.service_process?);
    Some(())
}

fn supervise_a_driver(world: &mut World) -> Option<()> {
    let cluster = world
        .clusters
        .iter()
        .position(|cluster| cluster.manager == Manager::Standalone && cluster.has_this_host)?;
    world.supervise_driver(cluster);
    Some(())
}

fn leave_a_stray_file_in_a_workers_main_dir(world: &mut World) -> Option<()> {
    let worker = world.live(world.clusters.first()?.daemon)?;
    let main_dir = world.processes[worker].main_dirs.get(&0)?[0].clone();
    world.write_in(&main_dir, "notes.txt");
    (0..world.apps.len()).for_each(|app| world.end_app(app, false));
    Some(())
}

/// A task's child outlives its executor. In a container, only a variable ties it to the sandbox.
fn linger_in_a_sandbox(world: &mut World) -> Option<()> {
    let executor = some_dead_executor(world)?;
    let (sandbox, (app, _)) = (
        world.processes[executor].cwd.clone()?,
        world.processes[executor].executor_of?,
    );
    world.files.get(&sandbox)?;
    let mut child = Proc {
        uid: JOB_USER,
        args: words("helper"),
        ..Proc::default()
    };
    if world.clusters[world.apps[app].cluster].manager == Manager::Mesos {
        (child.cgroup, child.needs) = (format!("0::/mesos/{}", last_name(&sandbox)), Some(sandbox));
    } else {
        child.cwd = Some(sandbox);
    }
    world.spawn(child);
    world.end_app(app, false);
    Some(())
}
