//! What only looks dead, and what a removal must notice after the plan.

use crate::support::site::*;
use std::time::Duration;

#[test]
fn a_file_name_that_we_do_not_know_may_be_served() {
    let site = Site::new();
    let dir = blockmgr(&site.root, 1);
    write(
        site.root.join(format!("work/{APP}/0/stderr")),
        executor_log(&[&dir], true),
    );
    assert_eq!(site.verdict(&dir, &[]), "orphan/sandbox-dead");
    write(dir.join("0c/shuffle_0_0_0.arrow"), "x");
    assert_eq!(site.verdict(&dir, &[]), "served/registered");
}

#[test]
fn shuffle_that_a_later_pod_adopts_and_image_layers_are_kept() {
    let site = Site::new();
    let kept = [
        ("ssd0/spark-x/executor-x", "unknown/kubelet-owned"),
        ("docker/overlay2/5f3a/diff/tmp", "unknown/container-layer"),
        ("containerd/snapshots/17/fs/tmp", "unknown/container-layer"),
    ];
    for (folder, expected) in kept {
        assert_eq!(
            site.verdict(&blockmgr(&site.root.join(folder), 1), &[]),
            expected
        );
    }
}

#[test]
fn a_layer_of_a_mounted_overlay_and_the_source_of_a_bind_mount_are_kept() {
    if is_root() {
        let mut site = Site::on_filesystem("tmpfs");
        let (in_layer, bound) = (
            blockmgr(&site.root.join("lower"), 1),
            blockmgr(&site.root, 1),
        );
        let (root, outside) = (site.root.clone(), site.outside.clone());
        std::fs::create_dir(outside.join("other")).unwrap();
        let options = format!(
            "-t overlay -o lowerdir={}/lower:{}/other",
            text(&root),
            text(&outside)
        );
        site.mount(&options, "overlay".as_ref(), &outside.join("merged"));
        site.mount("--bind", &bound.join("00"), &outside.join("rescue"));
        assert_eq!(
            [&in_layer, &bound].map(|dir| site.verdict(dir, &[])),
            ["unknown/container-layer", "in-use/open"]
        );
    }
}

#[test]
fn a_folder_that_only_has_a_work_directorys_name_is_not_one() {
    let site = Site::new();
    let files = [
        format!("{APP}/notes.txt"),
        "app-20260101000000-0002/0/thesis.tex".into(),
    ]
    .map(|file| write(site.root.join(file), "x"));
    site.delete(&["--also", "--active-apps-command", NOTHING_RUNS]);
    assert!(files.iter().all(|file| exists(file)));
    assert_eq!(
        site.verdict(
            &site.root.join("app-20260101000000-0002"),
            &["--active-apps-command", NOTHING_RUNS]
        ),
        "unknown/foreign-contents"
    );
}

#[test]
fn an_exclusion_that_is_spelled_through_a_link_protects_what_is_in_an_orphan() {
    let site = Site::new();
    let dump = write(blockmgr(&site.root, 1).join("00/heap.hprof"), "x");
    let link = site.outside.join("1");
    std::os::unix::fs::symlink(&site.root, &link).unwrap();
    let pattern = format!("{}/*/*.hprof", text(&site.outside));
    for root in [&link, &site.root] {
        site.run(&[
            "clean",
            "--delete",
            "--min-age=0",
            "--exclude",
            &pattern,
            text(root),
        ])
        .exits(0);
        assert!(exists(&dump));
    }
}

#[test]
fn a_removal_walks_again_and_the_same_judge_keeps_what_was_written_since() {
    let site = Site::new();
    let first = blockmgr(&site.root, 8);
    let [output, grown] = [(); 2].map(|()| site.root.join(named("spark")));
    let files = [&output, &grown].map(|dir| write(dir.join("out/part-0"), "x"));
    age(&site.root, 1);
    age(&first, 2);

    let clean = site.start_deleting(&first, &["--rate=10"]);
    let signal = |signal| {
        rustix::process::kill_process(rustix::process::Pid::from_child(&clean), signal).unwrap()
    };
    signal(rustix::process::Signal::STOP);
    write(output.join("out/_SUCCESS"), "");
    write(&files[1], "more");
    signal(rustix::process::Signal::CONT);

    let report = Done::from(clean.wait_with_output().unwrap())
        .exits(0)
        .json();
    let message = |dir| row(&report["actions"], dir)["message"].to_string();
    assert!(message(&output).contains("it is now unknown: Spark would not have written"));
    assert!(message(&grown).contains("it is now recent"));
    assert!(files.iter().all(|file| exists(file)) && !exists(&first));
}

#[test]
fn a_later_change_to_a_half_removed_directory_does_not_move_its_mark() {
    let site = Site::new();
    let dir = blockmgr(&site.root, 1);
    chmod(&dir, 0o5755);
    std::thread::sleep(Duration::from_millis(20));
    write(dir.join("00/broadcast_1"), "new");
    std::thread::sleep(Duration::from_millis(20));
    std::fs::create_dir(dir.join("01")).unwrap();
    assert_eq!(site.verdict(&dir, &["--min-age=1h"]), "recent/too-young");
}
