//! What goes wrong around a single JVM and its directories.

use crate::fs::{Links, Mount};
use crate::host::fake::Body;
use crate::simulator::happenings::{Happening, any_driver, happenings, run_a_job_that_is_killed};
use crate::simulator::jvms::java;
use crate::simulator::world::{
    HOUR, JOB_USER, MINUTE, Need, Proc, ProcState, SECOND, World, last_name, mount, words,
};

pub const ALL: &[Happening] = happenings![
    start_twins,
    start_twins,
    rerun_with_an_appended_log,
    start_in_another_class_loader,
    start_a_driver_on_a_worker,
    restart_in_other_local_dirs,
    restore_a_main_dir_that_no_setting_names,
    drain_one_disk_into_another,
    rotate_a_log_during_a_start,
    stall_a_jvm,
    keep_an_empty_temporary_folder,
    submit_an_archive_beside_another_job,
    start_a_python_daemon,
    step_the_clock,
    move_a_local_dir,
    copy_one_directory,
    use_a_dead_directory,
    add_a_directory_that_is_not_ours,
];

/// Two drivers start in the same second. One may be killed, and the other's directory then be copied.
fn start_twins(world: &mut World) -> Option<()> {
    let (mut first, mut second) = (any_driver(world), world.usual_driver());
    (first.logs_at_info, second.logs_at_info) = (world.chance(40), world.chance(60));
    if world.chance(50) {
        second.log = first.log.clone();
    }
    let [first, second] = [first, second].map(|driver| world.start_jvm(driver));
    world.wait(SECOND);
    for pid in [first, second] {
        world.then(pid, 0..100, move |world| world.start_context(pid, 0, false));
    }
    world.wait(10 * SECOND);
    if world.chance(65) {
        world.kill(second);
    }
    if world.chance(50) {
        let own = world.pick(&world.block_dirs_of(first, 0))?;
        copy(world, &own)?;
    }
    Some(())
}

/// A job is killed and runs again with `>>`, on a fixed port, perhaps at another log level.
fn rerun_with_an_appended_log(world: &mut World) -> Option<()> {
    let mut driver = any_driver(world);
    (driver.logs_at_info, driver.quirks.fixed_port) = (true, true);
    let first = world.start_driver(driver.clone(), None);
    world.wait(10 * SECOND);
    world.kill(first);
    driver.logs_at_info = world.chance(50);
    world.start_driver(driver, None);
    Some(())
}

fn start_in_another_class_loader(world: &mut World) -> Option<()> {
    let (pid, hangs) = (world.some_driver()?, world.chance(50));
    let usual_dirs = world.processes[pid].local_dirs.clone();
    // Its code may choose another local directory, unless a variable overrules that.
    if hangs && world.processes[pid].environment.is_empty() {
        world.processes[pid].local_dirs = vec!["/data/2".into()];
    }
    world.start_context(pid, world.processes[pid].contexts.len(), hangs);
    world.wait(SECOND);
    world.processes[pid].local_dirs = usual_dirs;
    Some(())
}

/// A Worker starts a driver, whose wrapper runs an RPC server of its own before the job's first context.
pub fn start_a_driver_on_a_worker(world: &mut World) -> Option<()> {
    let mut driver = world.usual_driver();
    driver.args = java("org.apache.spark.deploy.worker.DriverWrapper");
    let pid = world.start_jvm(driver);
    world.then(pid, SECOND..2 * SECOND, move |world| {
        world.start_threads(pid, None, &["rpc-boss-3-1", "dispatcher-event-loop-0"]);
        world.then(pid, 200..8 * SECOND, move |world| {
            world.start_context(pid, 0, false)
        });
    });
    Some(())
}

/// A driver restarts its context. The code of the first replaces the setting, and that of the second does not.
pub fn restart_in_other_local_dirs(world: &mut World) -> Option<()> {
    let mut driver = world.usual_driver();
    driver.args.insert(1, "-Dspark.local.dir=/data/2".into());
    let pid = world.start_driver(driver, None);
    world.wait(10 * SECOND);
    world.stop_context(pid, 0);
    world.processes[pid].local_dirs = vec!["/data/2".into()];
    world.start_context(pid, 0, false);
    Some(())
}

/// A driver's code adds a local directory to the one that its setting names, and its main directory there is
/// restored from a copy.
fn restore_a_main_dir_that_no_setting_names(world: &mut World) -> Option<()> {
    let mut driver = world.usual_driver();
    driver.args.insert(1, "-Dspark.local.dir=/data/2".into());
    driver.local_dirs = vec!["/data/1".into(), "/data/2".into()];
    let pid = world.start_driver(driver, None);
    world.wait(20 * SECOND);
    let main_dir = world.main_dirs_of(pid, 0).swap_remove(0);
    copy(world, &main_dir)
}

/// `cp -a old/* new; rm -r old; ln -s new old`, under a job that uses both.
pub fn drain_one_disk_into_another(world: &mut World) -> Option<()> {
    let mut driver = world.usual_driver();
    let [old, new] = ["old", "new"].map(|disk| format!("/data/{disk}{}", world.processes.len()));
    driver.local_dirs = vec![old.clone(), new.clone()];
    driver
        .environment
        .push(format!("SPARK_LOCAL_DIRS={old},{new}"));
    world.start_driver(driver, None);
    world.wait(20 * SECOND);
    let (disk, now) = (world.files.get(&old)?, world.now());
    let names: Vec<_> = disk.children().map(|(name, _)| name.clone()).collect();
    for name in names {
        let mut node = world.files.take(&format!("{old}/{name}"))?;
        world.files.renew(&mut node, now);
        world.files.put(&format!("{new}/{name}"), node);
        world.made.get_mut(&name)?.copied_at = Some(now);
    }
    world.files.take(&old)?;
    world.files.make(&old, Body::Link(new), 0, now);
    Some(())
}

/// A log is rotated during a start, so that the new file begins with the line for the second of two disks.
pub fn rotate_a_log_during_a_start(world: &mut World) -> Option<()> {
    let mut driver = world.usual_driver();
    let log = format!("/home/logs/{}.txt", world.processes.len());
    (driver.logs_at_info, driver.log) = (true, Some(log.clone()));
    driver.local_dirs = vec!["/data/1".into(), "/data/2".into()];
    let pid = world.start_driver(driver, None);
    world.wait(10 * SECOND);
    let Body::File(text) = &mut world.files.get_mut(&log)?.body else {
        return None;
    };
    text.drain(..=memchr::memchr(b'\n', text)?);
    world.processes[pid].logs_at_info = false;
    Some(())
}

fn stall_a_jvm(world: &mut World) -> Option<()> {
    let pid = world.some_driver()?;
    world.unpack_library(pid);
    world.processes[pid].state = ProcState::Stopped;
    Some(())
}

/// A job's own code makes a `spark-*` through Spark's private API, and fills it only later.
fn keep_an_empty_temporary_folder(world: &mut World) -> Option<()> {
    let pid = world.some_driver()?;
    world.make_temporary(pid, None);
    run_a_job_that_is_killed(world)
}

fn submit_an_archive_beside_another_job(world: &mut World) -> Option<()> {
    world.start_driver(world.usual_driver(), Some("code.zip"));
    world.wait(8 * SECOND);
    let other = world.start_driver(world.usual_driver(), None);
    world.wait(8 * SECOND);
    world.add_archive(other);
    world.wait(4 * SECOND);
    world.kill(other);
    Some(())
}

fn start_a_python_daemon(world: &mut World) -> Option<()> {
    let pid = world.some_driver()?;
    let dirs = world
        .block_dirs_of(pid, world.processes[pid].contexts.len() - 1)
        .join(",");
    world.spawn(Proc {
        uid: JOB_USER,
        parent: Some(pid),
        args: words("python -m pyspark.daemon"),
        environment: vec![format!("SPARK_LOCAL_DIRS={dirs}")],
        ..Proc::default()
    });
    Some(())
}

pub fn step_the_clock(world: &mut World) -> Option<()> {
    let size = world.pick(&[2 * SECOND, 20 * SECOND, 10 * MINUTE, 5 * HOUR])?;
    let size = world.random.u64(size / 4..size) as i64;
    let step = if world.chance(60) { size } else { -size };
    world.note(format!("the clock is set by {step} ms"));
    world.clock_steps.push(step);
    world.first_step_at.get_or_insert(world.uptime);
    world.boot_millis += step;
    Some(())
}

/// Moves a local directory to another disk, and leaves a link behind.
fn move_a_local_dir(world: &mut World) -> Option<()> {
    let mut dirs = world.local_dirs.clone();
    dirs.push(world.tmp.clone());
    let dir = world.pick(&dirs)?;
    let (real, target) = (
        world.files.find(&dir, Links::Follow).ok()?.1,
        format!("/data/moved{}", world.random.u32(..)),
    );
    let mut node = world.files.take(&real)?;
    let now = world.now();
    world.files.renew(&mut node, now);
    let mut pending = vec![&node];
    while let Some(folder) = pending.pop() {
        for (name, child) in folder.children() {
            world
                .made
                .get_mut(name)
                .into_iter()
                .for_each(|made| made.copied_at = Some(now));
            pending.push(child);
        }
    }
    world.files.put(&target, node);
    world.files.make(&real, Body::Link(target), 0, now);
    Some(())
}

fn copy_one_directory(world: &mut World) -> Option<()> {
    let pid = world.some_driver()?;
    let process = &world.processes[pid];
    let mut own: Vec<_> = process.main_dirs.values().flatten().cloned().collect();
    own.extend(world.block_dirs_of(pid, process.contexts.len() - 1));
    let dir = world.pick(&own)?;
    copy(world, &dir)
}

/// Restores a directory from a backup, or moves it to another disk and leaves a link.
fn copy(world: &mut World, dir: &str) -> Option<()> {
    let (made, now) = (world.made.get(last_name(dir))?, world.now());
    if made.is_linked {
        return None;
    }
    let mut node = world.files.take(dir)?;
    world.files.renew(&mut node, now);
    let is_linked = world.chance(40);
    world.note(format!("copied {dir}, with a link: {is_linked}"));
    if is_linked {
        // It goes to a folder where other JVMs, or this one, may have directories too.
        let target = format!("/data/2/{}", last_name(dir));
        let is_there_already = world
            .files
            .find(dir.rsplit_once('/')?.0, Links::Follow)
            .ok()?
            .1
            == world.files.find("/data/2", Links::Follow).ok()?.1;
        let target = if is_there_already {
            target.replace("/data/2", "/data/1")
        } else {
            target
        };
        world.files.put(&target, node);
        world.files.make(dir, Body::Link(target), 0, now);
    } else {
        world.files.put(dir, node);
    }
    let made = world.made.get_mut(last_name(dir))?;
    (made.copied_at, made.is_linked) = (Some(now), is_linked);
    Some(())
}

/// Someone finds a use for what a killed job left.
fn use_a_dead_directory(world: &mut World) -> Option<()> {
    let dead: Vec<_> = (0..world.processes.len())
        .filter(|pid| !world.is_alive(*pid))
        .flat_map(|pid| world.block_dirs_of(pid, 0))
        .collect();
    let dir = world
        .pick(&dead)
        .filter(|dir| world.files.get(dir).is_some())?;
    let mut reader = Proc {
        uid: world.files.get(&dir)?.stat.uid,
        args: words("less"),
        cwd: Some(dir.clone()),
        ..Proc::default()
    };
    let way = world.random.u32(..8);
    // Someone only had a look, and has left.
    if way == 7 {
        (reader.cwd, reader.environment) = (None, vec![format!("OLDPWD={dir}")]);
        world.spawn(reader);
        return Some(());
    }
    world.mark_as_needed(&dir);
    world.note(format!("{dir} is used, in way {way}"));
    match way {
        0 => world.write_in(&dir, "notes.txt"),
        1 => world.write_in(&dir, "00/heap.excluded"),
        2 => world.unreadable.push(dir),
        3 => world.mounts.push(Mount {
            root: dir.into(),
            ..mount("/mnt/rescue", "ext4", "rw")
        }),
        _ => {
            reader.quirks.uninspectable = way == 4;
            if way == 5 {
                (reader.args, reader.cwd) = (words(&format!("less {dir}")), None);
            }
            world.spawn(reader);
        }
    }
    Some(())
}

/// Adds a block directory whose owner is another machine, a guest, a pod or an image. Or it is beyond a mount,
/// or in a tree that YARN has renamed for deletion.
fn add_a_directory_that_is_not_ours(world: &mut World) -> Option<()> {
    let folders = [
        "/nfs/scratch",
        "/data/guest",
        "/data/pods/1/volumes/v",
        "/data/spark-x/executor-x",
        "/data/image",
        "/data/disk9",
        "/data/usercache_DEL_1/etl",
    ];
    let folder = world.pick(&folders)?;
    let dir = world.scratch(folder, "blockmgr", JOB_USER, Need::Never);
    world.write_in(&dir, "0c/shuffle_0_0_0.data");
    match folder {
        "/nfs/scratch" => world.mounts.push(mount("/nfs", "nfs4", "rw")),
        "/data/guest" => drop(world.spawn(Proc {
            args: words("virtiofsd --shared-dir=/data/guest"),
            ..Proc::default()
        })),
        "/data/image" => world.mounts.push(mount(
            "/run/container",
            "overlay",
            "rw,lowerdir=/data/image",
        )),
        "/data/disk9" => world.mounts.push(mount(folder, "xfs", "rw")),
        "/data/usercache_DEL_1/etl" => return Some(()),
        _ => {}
    }
    world.mark_as_needed(&dir);
    Some(())
}
