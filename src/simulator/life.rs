//! Plays out a node's life from a seed.

use super::happenings::ORDINARY;
use super::jvms::SPARK_CLASSPATH;
use super::world::{AnswerMode, Cluster, HOUR, MINUTE, Manager, SECOND, ServiceKind, World};
use super::{limits, mishaps};

/// Whether this seed's world is calm, as every fourth is: only ordinary things happen, and its manager is given
/// and answers.
pub fn is_calm(seed: u64) -> bool {
    seed.is_multiple_of(4)
}

/// The world of this seed. A life that runs into one of the documented limits is thrown away, and another is
/// drawn.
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
        world.note(name);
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

pub fn usual_cluster(world: &World, manager: Manager, service: ServiceKind) -> Cluster {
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
        answers: AnswerMode::Fully,
        lost_a_log: false,
        lost_a_sandbox: false,
    }
}

fn set_up_clusters(world: &mut World, manager: Manager) {
    let services = match manager {
        Manager::Mesos => &[
            ServiceKind::None,
            ServiceKind::Separate,
            ServiceKind::Separate,
            ServiceKind::Wrapped,
            ServiceKind::Native,
        ][..],
        _ => &[
            ServiceKind::None,
            ServiceKind::Embedded,
            ServiceKind::Embedded,
            ServiceKind::Embedded,
            ServiceKind::Embedded,
        ],
    };
    let count = if !world.is_calm && world.chance(35) {
        2
    } else {
        1
    };
    for _ in 0..count {
        let service = world.pick(services).unwrap_or(ServiceKind::None);
        let mut cluster = usual_cluster(world, manager, service);
        if service != ServiceKind::None {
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
