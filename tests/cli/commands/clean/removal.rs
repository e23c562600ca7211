//! What `clean` plans and removes, on each kind of tree.

use crate::support::site::*;
use serde_json::json;
use std::fs::File;

#[test]
fn the_plan_deletes_nothing_and_is_what_delete_does() {
    let site = Site::new();
    let parent = site.root.join(named("spark"));
    let (nested, young) = (blockmgr(&parent, 3), blockmgr(&site.root, 1));
    let bystander = write(site.root.join("data.csv"), "x");
    age(&parent, 2);
    let bytes = du_bytes(&parent);
    let clean = |flag| {
        site.run(&["clean", "--json", flag, text(&site.root)])
            .exits(0)
            .json()
    };
    let actions = |report: &serde_json::Value| {
        json!(
            rows(&report["actions"])
                .iter()
                .map(|action| ["path", "action", "bytes", "result"].map(|key| &action[key]))
                .collect::<Vec<_>>()
        )
    };

    let plan = clean("--dry-run");
    assert_eq!(
        (&plan["dry_run"], actions(&plan)),
        (&json!(true), json!([[parent, "delete", bytes, "planned"]]))
    );
    assert_eq!((exists(&nested), du_bytes(&parent)), (true, bytes));
    assert_eq!(
        actions(&clean("--delete")),
        json!([[parent, "delete", bytes, "done"]])
    );
    assert_eq!(
        [&parent, &young, &bystander].map(|path| exists(path)),
        [false, true, true]
    );
}

#[test]
fn a_scratch_directory_may_be_the_path_but_nothing_inside_one() {
    let site = Site::new();
    let (dir, other) = (blockmgr(&site.root, 1), blockmgr(&site.root, 1));
    let clean =
        |paths: &[&str]| site.run(&[&["clean", "--delete", "--min-age", "0"], paths].concat());
    clean(&[text(&other), text(&dir.join("00"))])
        .exits(2)
        .complains("is inside the scratch directory");
    clean(&["--every=1s", text(&dir.join("00"))]).exits(2);
    clean(&[text(&dir)]).exits(0);
    assert_eq!([exists(&dir), exists(&other)], [false, true]);
}

#[test]
fn an_exclusion_protects_a_directory_and_whatever_holds_a_match() {
    let site = Site::new();
    let [by_name, by_file, by_parent, unprotected] =
        ["a", "b", "keep", "c"].map(|disk| blockmgr(&site.root.join(disk), 1));
    write(by_file.join("00/heap.hprof"), "x");
    site.run(&[
        "--exclude",
        name_of(&by_name),
        "clean",
        "--exclude",
        "*.hprof",
        "--exclude=keep/",
        "--delete",
        "--min-age=0",
        text(&site.root),
    ])
    .exits(0);
    assert_eq!(
        [&by_name, &by_file, &by_parent, &unprotected].map(|dir| exists(dir)),
        [true, true, true, false]
    );
}

#[test]
fn leftovers_are_shown_always_and_deleted_only_with_also_and_proof() {
    let site = Site::new();
    let live_app = "app-20260101000000-0002";
    let [work, live_work] = [APP, live_app].map(|app| {
        write(site.root.join(format!("work/{app}/0/stdout")), [1; 5000])
            .ancestors()
            .nth(2)
            .unwrap()
            .to_owned()
    });
    let (run, busy_run, appcache) = (site.sandbox(0), site.sandbox(1), site.appcache(YARN_APP));
    write(appcache.join("filecache/10/app.jar"), "x");
    let renamed = site.root.join("usercache_DEL_1700000000000");
    blockmgr_with_shuffle(&renamed.join("bob/appcache").join(YARN_APP));
    let [library, lock, open_library] = [
        "liblz4-java-1234567890123.so",
        "liblz4-java-1234567890123.so.lck",
        "librocksdbjni1234567890123.so",
    ]
    .map(|name| write(site.root.join(name), "x"));
    let _users = [
        Running::idle(|sleep| sleep.env("MESOS_SANDBOX", &busy_run)),
        Running::idle(|sleep| sleep.stdin(File::open(&open_library).unwrap())),
    ];
    let all = [
        &work,
        &run,
        &appcache,
        &renamed,
        &library,
        &lock,
        &live_work,
        &busy_run,
        &open_library,
    ];
    let left = || all.map(|path| u8::from(exists(path)));
    let ask = ["--active-apps-command", &format!("echo {live_app}")];

    assert!(site.scan(&[])["totals"]["leftovers"]["bytes"].as_u64() > Some(10_000));
    site.delete(&ask);
    assert_eq!(left(), [1; 9]);
    site.delete(&["--also=yarn-deleted"]);
    assert_eq!(left(), [1, 1, 1, 0, 1, 1, 1, 1, 1]);
    site.delete(&["--also"]);
    assert_eq!(left(), [1, 1, 1, 0, 0, 0, 1, 1, 1]);
    // One manager's list says nothing of another's applications.
    site.delete(&["--also", ask[0], ask[1]]);
    assert_eq!(left(), [0, 1, 1, 0, 0, 0, 1, 1, 1]);
    let others = format!("echo {live_app} {YARN_APP}0 {FRAMEWORK}0");
    site.delete(&["--also", ask[0], &others]);
    assert_eq!(left(), [0, 0, 0, 0, 0, 0, 1, 1, 1]);
}

#[test]
fn a_work_directory_stays_while_its_logs_are_evidence() {
    let site = if is_root() {
        Site::on_filesystem("ext4")
    } else {
        Site::new()
    };
    let dir = blockmgr_with_shuffle(&site.executor_dir());
    let log = write(
        site.root.join(format!("work/{APP}/0/stderr")),
        executor_log(&[&dir], true),
    );
    age(&site.root.join("work"), 2);
    site.delete(&[
        "--also",
        "--active-apps-command",
        NOTHING_RUNS,
        "--min-age",
        "1h",
    ]);
    assert!(exists(&log) && exists(&dir));
    let watcher = Running::idle(|sleep| sleep.env("WATCHED", &log));
    assert_eq!(
        site.verdict(&site.root.join("work").join(APP), &[]),
        "in-use/named"
    );
    drop(watcher);
    if is_root() {
        let stuck = dir.join("0c/shuffle_0_0_0.data");
        sh(r#"chattr +i "$1""#, &[&stuck]);
        let done = site.on_root(&[
            "clean",
            "--delete",
            "--also",
            "--active-apps-command",
            NOTHING_RUNS,
        ]);
        sh(r#"chattr -i "$1""#, &[&stuck]);
        assert_eq!((done.code, exists(&log)), (Some(3), true));
    }
    site.delete(&["--also", "--active-apps-command", NOTHING_RUNS]);
    assert!(!exists(&log) && !exists(&dir));
}

#[test]
fn an_exclusion_that_is_a_path_protects_however_it_and_the_root_are_spelled() {
    let site = Site::new();
    let dir = blockmgr(&site.root.join("keep"), 1);
    std::os::unix::fs::symlink(&site.root, site.home.path().join("link")).unwrap();
    let through_link = format!("{}/link/keep", text(site.home.path()));
    for pattern in [
        "./disk/root/keep",
        "./disk/root/k*",
        "disk/outside/../root/keep/",
        "link/keep",
        &through_link,
    ] {
        site.delete(&["--exclude", pattern]);
        assert!(exists(&dir), "{pattern}");
    }
    let config = write(
        site.outside.join("sparkdirs.toml"),
        "version = 1\nexclude = [\"../root/keep\"]",
    );
    chmod(&config, 0o644);
    site.delete(&["--config", text(&config)]);
    assert!(exists(&dir));
}
