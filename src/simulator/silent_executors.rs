//! Single lives in which a live executor speaks for a dead one that logged nothing.

use super::life::{empty_node, usual_cluster};
use super::world::{Manager, Proc, SECOND, STRANGER, Service, World};
use crate::model::Code;

/// No registration reaches its service's database, if it has one.
fn node_with_a_worker(has_database: bool) -> World {
    let mut world = empty_node(1);
    let mut cluster = usual_cluster(&world, Manager::Standalone, Service::Embedded);
    cluster.loses_database_writes = has_database;
    world.clusters.push(cluster);
    world.start_daemon(0);
    world.wait(5 * SECOND);
    world
}

/// Its server lingers for a moment, and its heartbeat is stuck.
fn stop_its_block_manager(jvm: &mut Proc) {
    let ends = |name: &str| name.starts_with("shuffle-client") || name.starts_with("RemoteBlock");
    jvm.threads.retain(|(name, ..)| !ends(name));
}

#[test]
fn a_live_executor_shows_that_its_silent_application_does_without_the_service() {
    const KEPT: &str = "unknown/service-may-hold";
    let is_proved = |uses_service, has_database, change: fn(&mut Proc)| {
        let mut world = node_with_a_worker(has_database);
        let (app, dead) = world.idle_app_that(0, |app| {
            (app.is_loud, app.uses_service) = (false, uses_service)
        });
        assert_eq!(world.verdict(&dead), KEPT);
        let successor = world.launch_executor(app).unwrap();
        world.wait(20 * SECOND);
        change(&mut world.processes[successor]);
        let reasons = world.judgement(&dead).reasons;
        reasons
            .iter()
            .any(|reason| reason.code == Code::NeverRegistered)
    };
    let spellings: [fn(&mut Proc); 2] = [|_| {}, |jvm| jvm.quirks.shortened_threads = true];
    for spelling in spellings {
        assert!(is_proved(false, true, spelling));
        assert!(!is_proved(true, true, spelling));
        assert!(!is_proved(false, false, spelling));
    }
    assert!(!is_proved(false, true, |jvm| jvm.uid = STRANGER));
    assert!(!is_proved(true, true, stop_its_block_manager));
    assert!(!is_proved(false, true, |jvm| jvm.quirks.unnamed_threads = true));
}

#[test]
fn a_stranger_cannot_give_a_served_directory_to_an_application_that_does_without() {
    let mut world = node_with_a_worker(true);
    let (served, blocks) = world.idle_app(0, false);
    let plain = world.submit(0);
    world.apps[plain].uses_service = false;
    let executor = world.launch_executor(plain).unwrap();
    world.start_jvm(Proc {
        uid: STRANGER,
        args: world.processes[executor].args.clone(),
        environment: world.processes[world.apps[served].executors[0]]
            .environment
            .clone(),
        ..Proc::default()
    });
    world.wait(20 * SECOND);
    assert_eq!(world.verdict(&blocks), "unknown/service-may-hold");
}

#[test]
fn any_sign_that_the_application_registers_outweighs_one_executors_threads() {
    for is_on_record in [false, true] {
        let mut world = node_with_a_worker(true);
        let (app, blocks) = world.idle_app(0, false);
        let [odd, other] = [(); 2].map(|()| world.launch_executor(app).unwrap());
        world.wait(20 * SECOND);
        let threads = &mut world.processes[odd].threads;
        threads.retain(|(name, ..)| !name.starts_with("shuffle-client"));
        if is_on_record {
            // Only the other executor's registration reaches the database.
            world.clusters[0].has_database = true;
            world.apps[app].registered.clear();
            world.register_with_service(other);
            world.kill(other);
        }
        assert_eq!(world.verdict(&blocks), "unknown/service-may-hold");
    }
}
