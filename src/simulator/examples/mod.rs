//! Single scripted lives, each with the right verdict. They cover what needs a JVM, a stepped clock or a
//! network filesystem, and need no root.

mod helpers;

use super::jvms::java;
use super::life::empty_node;
use super::mishaps::drivers;
use super::observe::Observation;
use super::world::{
    AnswerMode, HOUR, JOB_USER, MINUTE, Manager, Need, Pid, Proc, ProcState, SECOND, STRANGER,
    ServiceKind, World, mount, words,
};
use super::{replies, snapshot};
use crate::host::fake::Body;
use crate::model::{Facts, FolderMark, Policy, Verdict};
use crate::verdict::Judge;

const DEAD: &str = "orphan/no-creator";
const NOT_CLEARED: &str = "unknown/suspect-jvm";
const BORN_TOGETHER: &str = "in-use/born-together";

#[test]
fn facts_that_nobody_gathered_free_nothing() {
    let mut world = empty_node(1);
    let job = world.killed_job(|_| {});
    assert_eq!(world.verdict(&world.blocks(job)), DEAD);
    let seen = Observation::of(&world);
    let policy = Policy {
        assume_visible: true,
        no_shuffle_service: true,
        ..Policy::default()
    };
    let verdicts = Judge::new(&seen.entries, Facts::default().into(), policy)
        .verdicts(&seen.entries, seen.clock);
    assert!(
        verdicts.len() == 3
            && verdicts
                .iter()
                .all(|judgement| judgement.verdict == Verdict::Unknown)
    );
}

#[test]
fn a_notebook_keeps_its_own_and_of_a_later_job_only_what_shows_no_work() {
    let notebooks: [fn(&mut Proc); 3] = [
        |_| {},
        |notebook| notebook.quirks.shortened_threads = true,
        |notebook| notebook.quirks.no_perf_data = true,
    ];
    for (seed, change) in (0..).zip(notebooks) {
        let mut world = empty_node(seed);
        world.local_dirs.push("/data/2".into());
        let notebook = world.driver(|notebook| {
            notebook.quirks.is_spark_4 = true;
            change(notebook);
        });
        let job = world.driver(|job| job.quirks.is_spark_4 = true);
        for dir in world.block_dirs_of(job, 0) {
            world.write_in(&dir, "0c/shuffle_0_0_0.data");
        }
        world.kill(job);
        let verdicts = |pid| {
            world
                .dirs_of(pid)
                .iter()
                .map(|dir| world.verdict(dir))
                .collect::<Vec<_>>()
        };
        assert_eq!(verdicts(notebook), [BORN_TOGETHER; 6]);
        for dir in world.dirs_of(job) {
            let is_empty = world.files.get(&dir).unwrap().children().next().is_none();
            let is_a_bare_spark_dir = is_empty && dir.contains("/spark-");
            assert_eq!(
                world.verdict(&dir),
                if is_a_bare_spark_dir {
                    NOT_CLEARED
                } else {
                    DEAD
                },
                "{dir}"
            );
        }
    }
}

#[test]
fn a_job_keeps_its_own_after_a_restart_elsewhere_a_drained_disk_or_a_cut_log() {
    let mishaps = [
        drivers::restart_in_other_local_dirs,
        drivers::drain_one_disk_into_another,
        drivers::rotate_a_log_during_a_start,
    ];
    for (mishap, count) in mishaps.into_iter().zip([3, 5, 5]) {
        let mut world = empty_node(1);
        mishap(&mut world).unwrap();
        world.wait(MINUTE);
        let own = world.dirs_of(world.processes.len() - 1);
        let kept = own
            .iter()
            .filter(|dir| world.judgement(dir).verdict != Verdict::Orphan);
        assert_eq!((own.len(), kept.count()), (count, count));
    }
}

#[test]
fn a_job_keeps_what_was_given_to_another_owner_and_pins_nothing_else_of_that_owner() {
    let mut world = empty_node(1);
    let job = world.driver(|_| {});
    for dir in world.dirs_of(job) {
        world.files.get_mut(&dir).unwrap().stat.uid = STRANGER;
    }
    let strangers = world.killed_job(|job| job.uid = STRANGER);
    let verdicts = |pid| Vec::from_iter(world.dirs_of(pid).iter().map(|dir| world.verdict(dir)));
    assert_eq!(verdicts(job), [BORN_TOGETHER; 3]);
    // The last is a temporary folder, which the job could have made at any time.
    assert_eq!(verdicts(strangers), [DEAD, DEAD, NOT_CLEARED]);
}

#[test]
fn a_temporary_folder_with_anything_else_in_it_stays_beside_an_older_driver() {
    let mut world = empty_node(1);
    world.driver(|_| {});
    let job = world.driver(|_| {});
    let temporary = world.make_temporary(job, Some("model.bin"));
    world.kill(job);
    let judgement = world.judgement(&temporary);
    assert_eq!(world.verdict(&temporary), NOT_CLEARED);
    assert_eq!(
        judgement.reasons[0].remedy.as_deref(),
        Some("it is judged anew once that JVM ends")
    );
    assert!(
        judgement.reasons[0]
            .message
            .contains("can make a temporary spark-* at any time")
    );
}

#[test]
fn a_moved_download_is_not_taken_for_the_archive_that_a_dead_job_unpacked() {
    let mut world = empty_node(1);
    let notebook = world.start_driver(world.usual_driver(), Some("code.zip"));
    world.wait(10 * MINUTE);
    let download = world
        .dirs_of(notebook)
        .into_iter()
        .find(|dir| dir.starts_with("/tmp/"))
        .unwrap();
    let (mut folder, now) = (world.files.take(&download).unwrap(), world.now());
    world.files.renew(&mut folder, now);
    world.files.put(&download, folder);
    let job = world.driver(|_| {});
    world.add_archive(job);
    world.wait(10 * SECOND);
    world.kill(job);
    assert_eq!(world.verdict(&download), NOT_CLEARED);
}

#[test]
fn a_bind_mount_is_a_use_even_when_another_covers_it() {
    let mut world = empty_node(1);
    let dirs = [(); 2].map(|()| {
        let job = world.killed_job(|_| {});
        world.blocks(job)
    });
    for dir in &dirs {
        let mut bind = mount("/mnt/rescue", "ext4", "rw");
        bind.root = dir.into();
        world.mounts.push(bind);
    }
    assert_eq!(dirs.map(|dir| world.verdict(&dir)), ["in-use/open"; 2]);
}

#[test]
fn rpc_threads_that_belong_to_no_context_pin_nothing() {
    let mut world = empty_node(1);
    drivers::start_a_driver_on_a_worker(&mut world).unwrap();
    let mut launcher = world.usual_driver();
    launcher.args = java("org.apache.spark.deploy.yarn.ExecutorLauncher --arg driver:7078");
    let launcher = world.start_jvm(launcher);
    world.wait(MINUTE);
    world.start_threads(launcher, None, &["dispatcher-event-loop-0"]);
    let job = world.killed_job(|_| {});
    let verdicts = [0, job].map(|pid| world.verdict(&world.blocks(pid)));
    assert_eq!(verdicts, [BORN_TOGETHER, DEAD]);
}

#[test]
fn a_new_session_pins_nothing_that_died_before_it() {
    let mut world = empty_node(1);
    let notebook = world.driver(|_| {});
    let job = world.killed_job(|_| {});
    world.stop_context(notebook, 0);
    let main_dir = world.main_dirs_of(notebook, 0).remove(0);
    assert_eq!(
        [world.verdict(&world.blocks(job)), world.verdict(&main_dir)],
        [DEAD, NOT_CLEARED]
    );
    world.start_context(notebook, 0, false);
    world.wait(MINUTE);
    let jobs_main_dir = world.main_dirs_of(job, 0).remove(0);
    assert_eq!(
        [&world.blocks(job), &jobs_main_dir, &main_dir].map(|dir| world.verdict(dir)),
        [DEAD, DEAD, BORN_TOGETHER]
    );
}

#[test]
fn a_jvm_that_cannot_be_accounted_for_is_not_cleared_and_the_reason_says_why() {
    type Mishap = fn(&mut World, Pid);
    let mishaps: [(Mishap, &str); 5] = [
        (
            |world, pid| world.processes[pid].state = ProcState::Stopped,
            "it is stopped",
        ),
        (
            |world, pid| world.start_context(pid, 1, true),
            "may be starting a context",
        ),
        (
            |world, pid| world.processes[pid].quirks.unnamed_threads = true,
            "threads have no names",
        ),
        (
            |world, pid| world.processes[pid].quirks.threads_missed = true,
            "could not all be listed",
        ),
        (
            |world, pid| drop(world.files.take(&world.blocks(pid))),
            "its own blockmgr-* is not beside this one",
        ),
    ];
    for (mishap, cause) in mishaps {
        let mut world = empty_node(1);
        let notebook = world.driver(|_| {});
        let job = world.killed_job(|_| {});
        mishap(&mut world, notebook);
        world.wait(SECOND);
        assert_eq!(world.verdict(&world.blocks(job)), NOT_CLEARED, "{cause}");
        assert!(
            world.judgement(&world.blocks(job)).reasons[0]
                .message
                .contains(cause),
            "{cause}"
        );
    }
}

#[test]
fn a_local_dir_that_was_moved_is_still_its_jvms() {
    let mut world = empty_node(1);
    let notebook = world.driver(|_| {});
    let (mut moved, now) = (world.files.take("/data/1").unwrap(), world.now());
    world.files.renew(&mut moved, now);
    world.files.put("/data/3", moved);
    world
        .files
        .make("/data/1", Body::Link("/data/3".into()), 0, now);
    assert_eq!(world.verdict(&world.blocks(notebook)), NOT_CLEARED);
    world.kill(notebook);
    assert_eq!(world.verdict(&world.blocks(notebook)), DEAD);
}

#[test]
fn a_step_of_the_clock_frees_no_live_directory() {
    for step in [HOUR as i64, -(HOUR as i64)] {
        let mut world = empty_node(1);
        let earlier = world.killed_job(|_| {});
        world.wait(3 * HOUR);
        let unmeasured = world.driver(|notebook| notebook.quirks.no_perf_data = true);
        let measured = world.driver(|notebook| notebook.uid = STRANGER);
        world.boot_millis += step;
        assert_eq!(world.verdict(&world.blocks(measured)), BORN_TOGETHER);
        assert_eq!(
            [unmeasured, earlier].map(|pid| world.verdict(&world.blocks(pid))),
            [NOT_CLEARED; 2]
        );
        world.kill(unmeasured);
        assert_eq!(world.verdict(&world.blocks(earlier)), DEAD);
    }
}

#[test]
fn only_a_jvm_that_can_own_a_directory_is_held_against_it() {
    type Change = fn(&mut Proc);
    let jvms: [(Change, &str); 4] = [
        (|jvm| jvm.uid = STRANGER, DEAD),
        (
            |jvm| jvm.args = java("org.apache.spark.deploy.history.HistoryServer"),
            DEAD,
        ),
        (
            |jvm| (jvm.uid, jvm.quirks.runs_as_root) = (STRANGER, true),
            NOT_CLEARED,
        ),
        (|jvm| jvm.quirks.in_user_namespace = true, NOT_CLEARED),
    ];
    for (change, expected) in jvms {
        let mut world = empty_node(1);
        let mut jvm = world.usual_driver();
        change(&mut jvm);
        world.start_jvm(jvm);
        world.wait(MINUTE);
        let dir = world.scratch("/tmp", "spark", JOB_USER, Need::Never);
        assert_eq!(world.verdict(&dir), expected);
    }
}

#[test]
fn a_jvm_is_cleared_for_lack_of_spark_only_if_its_class_path_was_read() {
    for (classpath, expected) in [
        ("-cp /data/2", DEAD),
        ("@options", NOT_CLEARED),
        ("-cp /opt/spark/classes", NOT_CLEARED),
    ] {
        let mut world = empty_node(1);
        world.start_jvm(Proc {
            uid: JOB_USER,
            args: words(&format!("java {classpath} Server")),
            ..Proc::default()
        });
        world.wait(MINUTE);
        let dir = world.scratch("/tmp", "spark", JOB_USER, Need::Never);
        assert_eq!(world.verdict(&dir), expected, "{classpath}");
    }
}

#[test]
fn of_two_executors_that_start_together_the_dead_one_goes_once_the_other_is_on_record() {
    for (logs_at_info, has_database, expected) in [
        (false, false, BORN_TOGETHER),
        (true, false, "orphan/sandbox-dead"),
        (false, true, "served/registered"),
    ] {
        let mut world = empty_node(1);
        let cluster = world.add_cluster(Manager::Standalone, ServiceKind::Embedded);
        world.clusters[cluster].has_database = has_database;
        let app = world.submit(cluster);
        (world.apps[app].logs_at_info, world.apps[app].uses_service) = (logs_at_info, has_database);
        let [dead, survivor] = [(); 2].map(|()| world.launch_executor(app).unwrap());
        world.wait(20 * SECOND);
        world.kill(dead);
        // Nothing in the births tells them apart.
        let birth = world.files.get(&world.blocks(survivor)).unwrap().stat.birth;
        world.files.get_mut(&world.blocks(dead)).unwrap().stat.birth = birth;
        assert_eq!(world.verdict(&world.blocks(dead)), expected);
        assert_eq!(
            world.judgement(&world.blocks(survivor)).verdict,
            Verdict::InUse
        );
    }
}

#[test]
fn an_appended_log_holds_only_what_its_writer_can_have_made() {
    let mut world = empty_node(1);
    let log_to_a_file =
        |job: &mut Proc| (job.log, job.logs_at_info) = (Some("/home/job.log".into()), true);
    let (earlier, running) = (world.killed_job(log_to_a_file), world.driver(log_to_a_file));
    assert_eq!(
        [earlier, running].map(|pid| world.verdict(&world.blocks(pid))),
        [DEAD, "in-use/live-log"]
    );
}

#[test]
fn a_stopped_jvm_keeps_the_library_that_it_has_not_yet_loaded() {
    let mut world = empty_node(1);
    let pid = world.driver(|_| {});
    world.unpack_library(pid);
    world.processes[pid].state = ProcState::Stopped;
    world.wait(HOUR);
    let library = world
        .dirs_of(pid)
        .into_iter()
        .find(|path| path.ends_with(".so"))
        .unwrap();
    assert_eq!(world.verdict(&library), NOT_CLEARED);
    world.kill(pid);
    assert_eq!(world.verdict(&library), DEAD);
}

#[test]
fn a_stray_file_does_not_clear_a_worker_of_its_main_dir() {
    let mut world = empty_node(1);
    let cluster = world.add_cluster(Manager::Standalone, ServiceKind::Embedded);
    let (app, _) = world.idle_app(cluster, true);
    world.end_app(app, false);
    let main_dir = world
        .main_dirs_of(world.clusters[cluster].daemon.unwrap(), 0)
        .remove(0);
    world.write_in(&main_dir, "notes.txt");
    let job = world.killed_job(|_| {});
    let jobs_main_dir = world.main_dirs_of(job, 0).remove(0);
    assert_eq!(
        [world.verdict(&main_dir), world.verdict(&jobs_main_dir)],
        ["unknown/worker-root", DEAD]
    );
}

#[test]
fn a_shuffle_service_is_known_by_what_it_does() {
    for service in [
        ServiceKind::Separate,
        ServiceKind::Wrapped,
        ServiceKind::Native,
    ] {
        let mut world = empty_node(1);
        let cluster = world.add_cluster(Manager::Mesos, service);
        let process = world.clusters[cluster].service_process.unwrap();
        world.processes[process].logs_at_info = false;
        let (_, blocks) = world.idle_app(cluster, false);
        assert_eq!(world.verdict(&blocks), "unknown/service-may-hold");
        // Only Spark's own service is expected, so any other is named even by a quiet run.
        let is_named = world.judgement(&blocks).blocker.is_some();
        assert_eq!(is_named, service != ServiceKind::Separate);
    }
}

#[test]
fn a_master_ends_only_what_its_own_worker_launched() {
    let mut world = empty_node(1);
    let [ours, theirs] =
        [(); 2].map(|()| world.add_cluster(Manager::Standalone, ServiceKind::Embedded));
    world.clusters[theirs].is_given = false;
    world.clusters[ours].answers = AnswerMode::Forgetfully;
    let [(ended, stale), (_, needed)] = [ours, theirs].map(|cluster| world.idle_app(cluster, true));
    for cluster in [ours, theirs] {
        world.kill(world.clusters[cluster].daemon.unwrap());
    }
    world.end_app(ended, false);
    world.start_daemon(ours);
    world.wait(MINUTE);
    assert_eq!(
        [world.verdict(&stale), world.verdict(&needed)],
        ["orphan/app-ended", "served/registered"]
    );
    assert!(
        world.judgement(&needed).reasons[0]
            .message
            .contains("nothing ties it to the Master")
    );
}

#[test]
fn a_filesystem_that_is_not_known_to_be_local_frees_nothing() {
    for (fs_type, expected) in [
        ("nfs4", "unknown/network-filesystem"),
        ("futurefs", "unknown/network-filesystem"),
        ("xfs", DEAD),
    ] {
        let mut world = empty_node(1);
        world.mounts.push(mount("/nfs", fs_type, "rw"));
        let dir = world.scratch("/nfs", "blockmgr", JOB_USER, Need::Never);
        assert_eq!(world.verdict(&dir), expected, "{fs_type}");
        assert_eq!(world.judgement(&dir).blocker.is_some(), expected != DEAD);
    }
}

#[test]
fn the_socket_of_a_worker_that_is_starting_or_dying_marks_no_folder() {
    let marks_beside_a_socket_with_no_process = |is_inspectable, is_namespaced| {
        let mut world = empty_node(1);
        world.add_cluster(Manager::Standalone, ServiceKind::Embedded);
        world.killed_job(|_| {});
        let mut host = snapshot::of(&world);
        let worker = host
            .processes
            .iter_mut()
            .find(|fake| !fake.listeners.is_empty())
            .unwrap();
        worker.process.sockets.clear();
        worker.process.is_readable = is_inspectable;
        host.is_namespaced = is_namespaced;
        let seen = Observation::on(host, replies::managers(&world));
        let judge = Judge::new(&seen.entries, seen.facts.clone(), Policy::default());
        let marks = judge.new_marks(&seen.entries, seen.clock);
        Vec::from_iter(marks.into_iter().map(|(_, mark)| mark))
    };
    assert_eq!(marks_beside_a_socket_with_no_process(true, false), []);
    // There its process may be out of sight, and not gone.
    assert_eq!(
        marks_beside_a_socket_with_no_process(true, true),
        [FolderMark::Service]
    );
    assert_eq!(
        marks_beside_a_socket_with_no_process(false, false),
        [FolderMark::Service]
    );
}
