//! The ordinary things that happen on any node, and the form in which the mishaps are listed too.

use super::world::{HOUR, JOB_USER, Manager, Proc, Quirks, SECOND, STRANGER, World, words};

/// A name, and something that happens if the world allows it.
pub type Happening = (&'static str, fn(&mut World) -> Option<()>);

macro_rules! happenings {
    ($($happen:ident),* $(,)?) => { &[$((stringify!($happen), $happen)),*] };
}
pub(super) use happenings;

/// What happens on any node. One is listed twice to make it more likely.
pub const ORDINARY: &[Happening] = happenings![
    start_a_driver,
    run_a_job_that_is_killed,
    kill_a_jvm,
    restart_a_context,
    use_a_driver,
    start_another_java_program,
    run_an_app,
    run_an_app,
    lose_executors,
    end_an_app,
    restart_a_daemon
];

/// A random driver, not yet started. Outside a calm world it may have quirks.
pub fn any_driver(world: &mut World) -> Proc {
    let mut driver = world.usual_driver();
    driver.quirks.is_spark_4 = world.chance(40);
    driver.logs_at_info = world.chance(30);
    driver.log = Some(format!("/home/logs/{}.txt", world.processes.len()));
    if world.chance(12) {
        driver.uid = STRANGER;
    }
    if !world.is_calm {
        add_quirks(world, &mut driver);
    }
    driver
}

fn add_quirks(world: &mut World, driver: &mut Proc) {
    driver.quirks = Quirks {
        unnamed_threads: world.chance(4),
        shortened_threads: world.chance(15),
        threads_missed: world.chance(4),
        no_perf_data: world.chance(15),
        runs_as_root: world.chance(4),
        in_user_namespace: world.chance(4),
        ..driver.quirks
    };
    match world.random.u32(..12) {
        0 => driver.args[1] = "@options".into(),
        1 => driver
            .environment
            .push(format!("SPARK_LOCAL_DIRS={}", driver.local_dirs.join(","))),
        // Its code replaces the setting.
        2 => driver.args.insert(1, "-Dspark.local.dir=/data/2".into()),
        3 => {
            driver.args.insert(1, "-Dspark.local.dir=/data/2".into());
            driver.local_dirs = vec!["/data/2".into()];
        }
        _ => {}
    }
}

fn start_a_driver(world: &mut World) -> Option<()> {
    let (driver, downloads) = (
        any_driver(world),
        world.pick(&[None, None, Some("job.jar"), Some("code.zip")])?,
    );
    world.start_driver(driver, downloads);
    Some(())
}

pub fn run_a_job_that_is_killed(world: &mut World) -> Option<()> {
    let driver = any_driver(world);
    let pid = world.start_driver(driver, None);
    if world.chance(40) {
        world.then(pid, 7 * SECOND..9 * SECOND, move |world| {
            world.add_archive(pid)
        });
    }
    let lifetime = world.random.u64(2 * SECOND..20 * SECOND);
    world.after(lifetime, move |world| world.kill(pid));
    Some(())
}

fn start_another_java_program(world: &mut World) -> Option<()> {
    world.mkdir("/opt/kafka/classes", 0);
    world.start_jvm(Proc {
        uid: JOB_USER,
        args: words("java -cp /opt/kafka/classes kafka.Kafka"),
        ..Proc::default()
    });
    Some(())
}

fn kill_a_jvm(world: &mut World) -> Option<()> {
    let jobs: Vec<_> = (0..world.processes.len())
        .filter(|pid| !world.processes[*pid].contexts.is_empty())
        .collect();
    let victim = world.pick(&jobs)?;
    world.kill(victim);
    Some(())
}

fn restart_a_context(world: &mut World) -> Option<()> {
    let pid = world.some_driver()?;
    let context = world.processes[pid]
        .contexts
        .iter()
        .rposition(|context| context.loader == 0)?;
    world.stop_context(pid, context);
    if world.chance(65) {
        world.start_context(pid, 0, false);
    }
    Some(())
}

fn use_a_driver(world: &mut World) -> Option<()> {
    let pid = world.some_driver()?;
    match world.random.u32(..3) {
        0 => world.add_archive(pid),
        1 => world.unpack_library(pid),
        _ => drop(world.make_temporary(pid, Some("model.bin"))),
    }
    Some(())
}

pub fn run_an_app(world: &mut World) -> Option<()> {
    let here: Vec<_> = (0..world.clusters.len())
        .filter(|cluster| world.clusters[*cluster].has_this_host)
        .collect();
    let cluster = world.pick(&here)?;
    let app = world.submit(cluster);
    for _ in 0..world.random.usize(1..3) {
        let executor = world.launch_executor(app)?;
        if world.chance(55) {
            let lifetime = world.random.u64(3 * SECOND..12 * SECOND);
            world.after(lifetime, move |world| world.kill(executor));
        }
    }
    Some(())
}

fn lose_executors(world: &mut World) -> Option<()> {
    let app = world.some_running_app()?;
    world.apps[app]
        .executors
        .clone()
        .into_iter()
        .for_each(|pid| world.kill(pid));
    if world.chance(40) {
        world.launch_executor(app);
    }
    Some(())
}

fn end_an_app(world: &mut World) -> Option<()> {
    let (app, lingers) = (world.some_running_app()?, world.chance(25));
    world.end_app(app, lingers);
    Some(())
}

pub fn restart_a_daemon(world: &mut World) -> Option<()> {
    let cluster = world.random.choice(0..world.clusters.len())?;
    let daemon = world.live(world.clusters[cluster].daemon)?;
    world.kill(daemon);
    // A Worker's executors end with it.
    if world.clusters[cluster].manager == Manager::Standalone {
        let children: Vec<_> = (0..world.processes.len())
            .filter(|pid| world.processes[*pid].parent == Some(daemon))
            .collect();
        children.into_iter().for_each(|pid| world.kill(pid));
    }
    let downtime = if world.is_calm || world.chance(50) {
        world.random.u64(..10 * SECOND)
    } else {
        10 * HOUR
    };
    world.after(downtime, move |world| world.start_daemon(cluster));
    Some(())
}
