//! Plays out a node's life from a seed.

use super::jvms::SPARK_CLASSPATH;
use super::world::{
    Answers, Cluster, HOUR, JOB_USER, MINUTE, Manager, Proc, Quirks, SECOND, STRANGER, Service,
    World, words,
};
use super::{limits, mishaps};

/// A name, and something that happens if the world allows it.
pub type Happening = (&'static str, fn(&mut World) -> Option<()>);

macro_rules! happenings {
    ($($happen:ident),* $(,)?) => { &[$((stringify!($happen), $happen)),*] };
}
pub(super) use happenings;

/// What happens on any node. One is listed twice to make it more likely.
const ORDINARY: &[Happening] = happenings![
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

/// Every fourth world is calm: only ordinary things happen, and its manager is given and answers.
pub fn is_calm(seed: u64) -> bool {
    seed.is_multiple_of(4)
}

/// A life that runs into one of the documented limits is thrown away, and another is drawn.
pub fn generate(seed: u64) -> World {
    let lives = (0..).map(|attempt: u64| {
        play(
            seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ attempt,
            is_calm(seed),
        )
    });
    lives
        .into_iter()
        .find(|world| limits::ALL.iter().all(|(_, applies)| !applies(world)))
        .expect("the attempts do not end")
}

/// A node with its folders, and nothing running.
pub fn empty_node(seed: u64) -> World {
    let mut world = World::new(seed);
    for dir in [
        "/tmp",
        "/data/1",
        "/data/2",
        &format!("{SPARK_CLASSPATH}/org/apache/spark"),
    ] {
        world.mkdir(dir, 0);
    }
    world
}

fn play(seed: u64, is_calm: bool) -> World {
    let mut world = empty_node(seed);
    world.is_calm = is_calm;
    world.files.has_birth_times = is_calm || world.chance(93);
    if world.chance(40) {
        world.local_dirs.push("/data/2".into());
    } else if world.chance(40) {
        world.tmp = world.local_dirs[0].clone();
    }
    if let Some(manager) = world
        .pick(&[
            None,
            None,
            Some(Manager::Standalone),
            Some(Manager::Standalone),
            Some(Manager::Yarn),
            Some(Manager::Mesos),
        ])
        .flatten()
    {
        set_up_clusters(&mut world, manager);
    }
    world.wait(5 * SECOND);
    for _ in 0..world.random.usize(3..14) {
        let happenings = match world.random.u32(..100) {
            _ if is_calm => ORDINARY,
            ..55 => ORDINARY,
            92.. => mishaps::wanted::ALL,
            55..80 if !world.clusters.is_empty() => mishaps::clusters::ALL,
            _ => mishaps::drivers::ALL,
        };
        let (name, happen) = world.pick(happenings).expect("the lists are not empty");
        world.tell(name);
        happen(&mut world);
        let longest = world
            .pick(&[
                300,
                5 * SECOND,
                20 * SECOND,
                20 * SECOND,
                20 * SECOND,
                10 * MINUTE,
            ])
            .unwrap_or(0);
        let pause = if world.chance(1) {
            30 * HOUR
        } else {
            world.random.u64(..longest)
        };
        world.wait(pause);
    }
    if !is_calm {
        mishaps::last_of_all(&mut world);
    }
    world
}

pub fn usual_cluster(world: &World, manager: Manager, service: Service) -> Cluster {
    let index = world.clusters.len();
    let own_dirs = world
        .local_dirs
        .iter()
        .map(|dir| format!("{dir}/yarn{index}"))
        .collect();
    Cluster {
        manager,
        is_given: true,
        has_this_host: true,
        master_runs_here: false,
        work_dir: format!("/data/work{index}"),
        local_dirs: if manager == Manager::Yarn {
            own_dirs
        } else {
            world.local_dirs.clone()
        },
        daemon: None,
        service,
        service_process: None,
        has_database: false,
        loses_database_writes: false,
        answers: Answers::Fully,
        lost_a_log: false,
        lost_a_sandbox: false,
    }
}

fn set_up_clusters(world: &mut World, manager: Manager) {
    let services = match manager {
        Manager::Mesos => &[
            Service::None,
            Service::Separate,
            Service::Separate,
            Service::Wrapped,
            Service::Native,
        ][..],
        _ => &[
            Service::None,
            Service::Embedded,
            Service::Embedded,
            Service::Embedded,
            Service::Embedded,
        ],
    };
    let count = if !world.is_calm && world.chance(35) {
        2
    } else {
        1
    };
    for _ in 0..count {
        let service = world.pick(services).unwrap_or(Service::None);
        let mut cluster = usual_cluster(world, manager, service);
        if service != Service::None {
            let percentile = world.random.u32(..100);
            cluster.has_database = percentile < 40;
            cluster.loses_database_writes = percentile >= 75 && !world.is_calm;
        }
        cluster.master_runs_here = manager == Manager::Standalone && world.chance(40);
        world.clusters.push(cluster);
    }
    // With two clusters, the one that is given may not even be this host's.
    if count == 2 {
        let given = world.random.usize(..2);
        world.clusters[1 - given].is_given = false;
        world.clusters[given].has_this_host = world.chance(70);
        if manager == Manager::Standalone && world.chance(40) {
            world.clusters[1].work_dir = world.clusters[0].work_dir.clone();
        }
    }
    for index in 0..count {
        if world.clusters[index].has_this_host {
            world.start_daemon(index);
            world.start_service(index);
        }
        if world.clusters[index].master_runs_here {
            world.start_master(index);
        }
    }
}

pub fn any_driver(world: &mut World) -> Proc {
    let mut driver = world.usual_driver();
    driver.quirks.is_spark_4 = world.chance(40);
    driver.is_loud = world.chance(30);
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
