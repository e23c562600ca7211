//! Ways in which a directory is still wanted, though the JVM that a first look would give it to is gone or accounted for.

use crate::simulator::happenings::{Happening, any_driver, happenings};
use crate::simulator::jvms::java;
use crate::simulator::observe::leave_marks;
use crate::simulator::world::{JOB_USER, KEPT, Pid, Proc, SECOND, World, last_name, words};

pub const ALL: &[Happening] = happenings![
    start_a_second_block_manager,
    start_a_second_block_manager,
    keep_a_dead_jobs_scratch,
    kill_a_notebooks_jvm,
    run_a_pod,
    wrap_a_job_in_run,
    checkpoint_a_jvm,
    run_sparkdirs,
];

/// A live JVM starts a second block manager, as the RAPIDS plugin does in each executor.
fn start_a_second_block_manager(world: &mut World) -> Option<()> {
    let has_started = |process: &Proc| {
        process
            .threads
            .iter()
            .any(|(name, ..)| name.starts_with("shuffle-boss"))
    };
    let hosts = (0..world.processes.len())
        .filter(|pid| world.is_alive(*pid) && has_started(&world.processes[*pid]));
    let pid = world.pick(&Vec::from_iter(hosts))?;
    let context = world.processes[pid]
        .contexts
        .iter()
        .rposition(|context| context.is_running)?;
    world.start_second_block_manager(pid, context);
    Some(())
}

fn killed_after_work(world: &mut World, driver: Proc) -> Pid {
    let pid = world.start_driver(driver, None);
    world.wait(20 * SECOND);
    world.kill(pid);
    pid
}

/// Someone keeps a dead job's directory: with `mv`, with `cp -a`, or with a plain `cp -r`, after which a run
/// may take the original.
fn keep_a_dead_jobs_scratch(world: &mut World) -> Option<()> {
    let folder = format!("{KEPT}/incident{}", world.processes.len());
    let has_old_folder = world.chance(50);
    if has_old_folder {
        world.mkdir(&folder, JOB_USER);
    }
    let pid = killed_after_work(world, world.usual_driver());
    let dirs = [world.block_dirs_of(pid, 0), world.main_dirs_of(pid, 0)].concat();
    let (dir, way, now) = (world.pick(&dirs)?, world.random.u32(..3), world.now());
    let mut node = world.files.get(&dir)?.clone();
    world.note(format!("{dir} is kept in {folder}, in way {way}"));
    world.mkdir(&folder, JOB_USER);
    if way == 0 {
        node.stat.ctime = now;
        world.files.take(&dir);
    } else {
        world.files.renew(&mut node, now);
    }
    if way == 2 {
        node.stat.mtime = now;
    }
    world
        .files
        .put(&format!("{folder}/{}", last_name(&dir)), node);
    if way == 2 && world.chance(50) {
        leave_marks(world);
        world.files.take(&dir);
    }
    Some(())
}

/// The kernel takes the JVM for its memory, and the notebook's Python lives on.
fn kill_a_notebooks_jvm(world: &mut World) -> Option<()> {
    let python = world.spawn(Proc {
        uid: JOB_USER,
        args: words("python3 -m ipykernel"),
        ..Proc::default()
    });
    let driver = Proc {
        parent: Some(python),
        args: java("org.apache.spark.deploy.SparkSubmit pyspark-shell"),
        ..world.usual_driver()
    };
    world.wait(SECOND);
    let first = world.start_driver(driver.clone(), None);
    world.wait(20 * SECOND);
    if world.chance(70) {
        world.kill(first);
        match world.random.u32(..4) {
            0 => world.kill(python),
            1 => drop(world.start_driver(driver, None)),
            _ => {}
        }
    }
    Some(())
}

/// An executor in a pod works on a hostPath. If the pod has that where recovery looks, the next pod takes it over.
fn run_a_pod(world: &mut World) -> Option<()> {
    let in_pod = world.pick(&[
        "/scratch",
        "/scratch",
        "/data/spark-x/executor-x",
        "/spark-local/1",
    ])?;
    let on_host = match in_pod {
        "/scratch" => world.local_dirs[0].clone(),
        _ => format!("/data/volume{}", world.processes.len()),
    };
    world.mkdir(&on_host, 0);
    let pid = world.start_jvm(Proc {
        uid: JOB_USER,
        args: java("org.apache.spark.scheduler.cluster.k8s.KubernetesExecutorBackend"),
        environment: vec![format!("SPARK_LOCAL_DIRS={in_pod}")],
        volume: Some((on_host.clone(), in_pod.into())),
        local_dirs: vec![on_host],
        // Its own `/tmp` is in a layer that no root leads to.
        tmp: "/layer/tmp".into(),
        ..Proc::default()
    });
    world.then(pid, SECOND..2 * SECOND, move |world| {
        world.start_context(pid, 0, false)
    });
    world.wait(20 * SECOND);
    if in_pod != "/scratch" {
        leave_marks(world);
        world
            .block_dirs_of(pid, 0)
            .iter()
            .for_each(|dir| world.mark_as_needed(dir));
    }
    if world.chance(70) {
        world.kill(pid);
    }
    Some(())
}

/// `run` lends a fresh directory to a job. The job is killed, or lives on, or hands the directory to a daemon.
fn wrap_a_job_in_run(world: &mut World) -> Option<()> {
    let lent = format!("/tmp/sparkdirs-run-{:010}", world.processes.len());
    world.mkdir(&lent, JOB_USER);
    if world.chance(25) {
        let daemon = world.some_driver()?;
        let context = world.processes[daemon]
            .contexts
            .iter()
            .rposition(|context| context.loader == 0)?;
        // A variable would outrank what its code asks for.
        world.processes[daemon]
            .environment
            .is_empty()
            .then_some(())?;
        world.stop_context(daemon, context);
        world.processes[daemon].local_dirs = vec![lent];
        world.start_context(daemon, 0, false);
        return Some(());
    }
    let mut job = any_driver(world);
    job.environment = vec![format!("SPARK_LOCAL_DIRS={lent}")];
    job.args.insert(1, format!("-Djava.io.tmpdir={lent}"));
    (job.local_dirs, job.tmp) = (vec![lent.clone()], lent);
    let pid = world.start_driver(job, None);
    world.wait(10 * SECOND);
    world.unpack_library(pid);
    if world.chance(75) {
        world.kill(pid);
    }
    Some(())
}

fn checkpoint_a_jvm(world: &mut World) -> Option<()> {
    let mut driver = world.usual_driver();
    driver.args.insert(1, "-XX:CRaCCheckpointTo=/images".into());
    driver.local_dirs = vec![format!("/data/crac{}", world.processes.len())];
    driver.tmp = driver.local_dirs[0].clone();
    let pid = world.start_driver(driver, None);
    world.wait(20 * SECOND);
    leave_marks(world);
    world.kill(pid);
    world
        .block_dirs_of(pid, 0)
        .iter()
        .for_each(|dir| world.mark_as_needed(dir));
    Some(())
}

fn run_sparkdirs(world: &mut World) -> Option<()> {
    leave_marks(world);
    Some(())
}
