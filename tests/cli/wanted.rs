//! Dead is not unwanted: copies, tables, logs, and what a process that has yet to come will need.

use crate::site::*;
use crate::standins::{SUBMIT, jvm, registered_shuffle};
use std::path::{Path, PathBuf};
use std::time::Duration;

const SERVICE: &str = "org.apache.spark.deploy.ExternalShuffleService";
const DEAD: &str = "orphan/no-creator";

fn verdict_with(site: &Site, dir: &Path, variable: (&str, &Path), args: &[&str]) -> String {
    let mut scan =
        site.command(&[&["scan", "--json", "--min-age=0", text(&site.root)], args].concat());
    verdict_in(
        &Done::from(scan.env(variable.0, variable.1).output().unwrap()).json(),
        dir,
    )
}

fn yarn_site(site: &Site, key: &str, value: &str) -> PathBuf {
    let property = format!(
        "<configuration><property><name>{key}</name><value>{value}</value></property></configuration>"
    );
    write(site.outside.join("hadoop/yarn-site.xml"), property);
    site.outside.join("hadoop")
}

#[test]
fn what_someone_has_copied_or_moved_aside_stays_and_its_original_goes() {
    let site = Site::new();
    let folders = ["cp -a", "cp -r", "mv"].map(|how| (how, site.root.join("home").join(how)));
    folders
        .iter()
        .for_each(|(_, folder)| std::fs::create_dir_all(folder).unwrap());
    let originals = folders.each_ref().map(|_| {
        let blocks = blockmgr(&site.executor_dir(), 1);
        [
            blockmgr(&site.root, 1),
            blocks.ancestors().nth(2).unwrap().into(),
        ]
    });
    // Nobody keeps a directory within a second of its last write.
    std::thread::sleep(Duration::from_millis(1100));
    for ((how, folder), [blocks, root]) in folders.iter().zip(&originals) {
        sh(&format!(r#"{how} "$1" "$2" "$3""#), &[blocks, root, folder]);
    }
    let files = || sh(r#"find "$1" -type f | wc -l"#, &[&site.root.join("home")]);
    // After the first, no original is left to give a plain copy away.
    for _ in 0..2 {
        site.delete(&[]);
        assert_eq!(files(), "6\n");
    }
    assert!(originals.iter().flatten().all(|dir| !exists(dir)));
    let copy = folders[0].1.join(name_of(&originals[0][0]));
    assert_eq!(site.verdict(&copy, &[]), "unknown/copied");
    // Neither a touch nor a PATH that a wildcard has made takes that away.
    sh(r#"touch "$1"/*/*"#, &[&site.root.join("home")]);
    site.delete(&folders.each_ref().map(|(_, folder)| text(folder)));
    assert_eq!(files(), "6\n");
    sh(
        r#"setfattr -x user.sparkdirs.keep.copies "$1""#,
        &[&folders[0].1],
    );
    site.delete(&[text(&folders[0].1)]);
    assert!(!exists(&copy), "a PATH is known as a local directory");
}

#[test]
fn a_whole_tree_that_someone_has_put_aside_stays_whatever_its_layout() {
    let container = YARN_APP.replace("application", "container") + "_01_000002";
    let in_yarn = format!("usercache/etl/appcache/{YARN_APP}");
    let in_a_container = format!("{YARN_APP}/{container}/tmp");
    let in_mesos = "slaves/S0/frameworks/F/executors/0/runs/r";
    let layouts = [&in_yarn, &in_a_container, in_mesos, "job/local"];
    let ways = [
        r#"cp -a "$1"/* "$2""#,
        r#"cp -r "$1"/* "$2""#,
        r#"mv "$1"/* "$2""#,
        r#"mkdir "$2/new" && mv "$1"/* "$2/new" && touch "$2"/new/*"#,
    ];
    let site = Site::new();
    let mut trees = Vec::new();
    for layout in layouts {
        for way in ways {
            let [local, aside] =
                ["local", "home"].map(|top| site.root.join(format!("{top}/{}", trees.len())));
            std::fs::create_dir_all(&aside).unwrap();
            blockmgr(&local.join(layout), 1);
            trees.push((way, local, aside));
        }
    }
    let untouched = layouts.map(|layout| blockmgr(&site.root.join("untouched").join(layout), 1));
    std::thread::sleep(Duration::from_millis(1100));
    for (way, local, aside) in &trees {
        sh(way, &[local, aside]);
    }
    for _ in 0..2 {
        site.delete(&["--also", "--active-apps-command", "echo NO-APPLICATIONS"]);
        for (way, _, aside) in &trees {
            let files = sh(r#"find "$1" -type f | wc -l"#, &[aside]);
            assert_eq!(files, "1\n", "{way} to {}", aside.display());
        }
    }
    assert_eq!(untouched.map(|dir| exists(&dir)), [false; 4]);
}

#[test]
fn what_someone_has_put_aside_within_a_tree_stays() {
    let in_yarn = format!("usercache/etl/appcache/{YARN_APP}");
    let in_mesos = "slaves/S0/frameworks/F/executors/0/runs/r";
    let in_a_workers_root = format!("{}/{}", named("spark"), named("executor"));
    // Each is run in the folder that holds the block directory, which is $1.
    let anywhere = [
        r#"mkdir saved; cp -a "$1" saved"#,
        r#"mkdir saved; cp -r "$1" saved"#,
        r#"mkdir saved; mv "$1" saved"#,
        r#"mv "$1" "$1.keep""#,
        r#"cp -a "$PWD" "$PWD.bak""#,
        r#"mv "$PWD" "$PWD.keep""#,
    ];
    let mut cases = Vec::new();
    for layout in [&in_yarn, in_mesos, &in_a_workers_root] {
        cases.extend(anywhere.map(|way| (layout, way)));
    }
    cases.extend([
        (&*in_yarn, "cp -a ../../../etl ../../../etl.bak"),
        (&in_yarn, r#"mkdir ../saved; mv "$PWD" ../saved"#),
        (&in_yarn, r#"tar -cf evidence.tar "$1"; rm -r "$1""#),
        (in_mesos, "mv ../../../../../F ../../../../../F.keep"),
    ]);
    let site = Site::new();
    let roots = Vec::from_iter((0..cases.len()).map(|number| site.root.join(number.to_string())));
    let dirs = Vec::from_iter(cases.iter().zip(&roots).map(|((layout, _), root)| {
        let layout = layout.replace(
            &in_a_workers_root,
            &format!("{}/{}", named("spark"), named("executor")),
        );
        blockmgr(&root.join(layout), 1)
    }));
    let untouched = blockmgr(&roots[0].join(&in_yarn), 1);
    std::thread::sleep(Duration::from_millis(1100));
    for ((_, way), dir) in cases.iter().zip(&dirs) {
        sh(&format!(r#"cd "${{1%/*}}"; {way}"#), &[dir]);
    }
    let clean = [
        "clean",
        "--delete",
        "--also",
        "--min-age=0",
        "--active-apps-command",
        "echo NO-APPLICATIONS",
    ];
    let clean = Vec::from_iter(clean.into_iter().chain(roots.iter().map(|root| text(root))));
    for _ in 0..2 {
        site.run(&clean).exits(0);
    }
    for ((layout, way), root) in cases.iter().zip(&roots) {
        let aside = r#"find "$1" -type f | grep -cE 'saved|\.keep|\.bak|\.tar' || true"#;
        assert_eq!(sh(aside, &[root]), "1\n", "{way} in {layout}");
    }
    assert!(!exists(&untouched));
}

#[test]
fn a_wildcard_that_makes_a_root_of_the_folder_does_not_free_what_was_put_in_it() {
    let site = Site::new();
    let [copied, moved, dead] = [(); 3].map(|()| blockmgr(&site.root, 1));
    let jar = write(site.root.join(format!("work/{APP}/0/job.jar")), "x");
    std::thread::sleep(Duration::from_millis(20));
    let script = r#"cd "$1"; mkdir saved; cp -r "$2" saved; mv "$3" saved; cp -r work work.bak"#;
    sh(script, &[&site.root, &copied, &moved]);
    let saved = site.root.join("saved");
    for _ in 0..2 {
        site.delete(&[
            text(&saved),
            "--also",
            "--active-apps-command",
            "echo NO-APPLICATIONS",
        ]);
    }
    let aside = [
        name_of(&copied),
        name_of(&moved),
        &format!("../work.bak/{APP}/0/job.jar"),
    ]
    .map(|name| exists(&saved.join(name)));
    assert_eq!(
        (aside, exists(&dead), exists(&jar)),
        ([true; 3], false, false)
    );
}

#[test]
fn a_copy_deep_in_a_copied_tree_stays_when_it_is_the_path() {
    let site = Site::new();
    let dir = blockmgr(&site.appcache(YARN_APP), 1);
    sh(r#"cd "$1"; mkdir .saved; cp -r * .saved"#, &[&site.root]);
    let copy = site
        .root
        .join(".saved")
        .join(dir.strip_prefix(&site.root).unwrap());
    let scan = site.scan(&[]);
    let reason = row(&scan["directories"], &copy)["reasons"][0]["message"]
        .as_str()
        .unwrap();
    let delete_it = || {
        site.run(&["clean", "--delete", "--min-age=0", text(&copy)])
            .exits(0)
    };
    delete_it();
    assert!(exists(&copy));
    if has("setfattr") {
        sh(
            &format!("{} || true", reason.split_once("run: ").unwrap().1),
            &[],
        );
        delete_it();
        assert!(!exists(&copy), "{reason}");
    }
}

#[test]
fn dates_say_nothing_in_a_managers_tree_that_a_root_or_a_setting_names() {
    let site = Site::new();
    let (yarn, mesos) = (site.root.join("yarn"), site.root.join("mesos"));
    let in_yarn = blockmgr(&yarn.join("usercache/etl/appcache").join(YARN_APP), 1);
    let in_mesos = blockmgr(&mesos.join("slaves/S0/frameworks/F/executors/0/runs/r"), 1);
    age(&site.root, 1);
    for (dir, root) in [
        (&in_yarn, yarn.clone()),
        (&in_yarn, yarn.join("usercache/etl")),
        (&in_mesos, mesos.clone()),
        (&in_mesos, mesos.join("slaves")),
    ] {
        let scan = site
            .run(&["scan", "--json", "--min-age=0", text(&root)])
            .json();
        assert!(
            verdict_in(&scan, dir).starts_with("orphan"),
            "{}",
            root.display()
        );
    }
    assert_eq!(site.verdict(&in_yarn, &[]), "unknown/copied");
    let settings = yarn_site(&site, "yarn.nodemanager.local-dirs", text(&yarn));
    let verdict = verdict_with(&site, &in_yarn, ("HADOOP_CONF_DIR", &settings), &[]);
    assert!(verdict.starts_with("orphan"), "{verdict}");
}

#[test]
fn a_table_or_a_dump_among_a_jobs_shipped_files_stays() {
    let site = Site::new();
    let names = [
        "out/_SUCCESS",
        "out/part-r-00000",
        "part-0.parquet",
        "java_pid1.hprof",
        "hs_err_pid1.log",
        "env/build.log",
    ];
    let files = names.map(|name| {
        write(
            site.root
                .join(named("spark"))
                .join(named("userFiles"))
                .join(name),
            "x",
        )
    });
    site.run(&["clean", "--delete", "--min-age=0", text(&site.root)])
        .exits(0);
    assert_eq!(
        files.map(|file| exists(&file)),
        [true, true, true, true, true, false]
    );
}

#[test]
fn a_command_that_has_failed_cannot_say_that_nothing_runs() {
    let site = Site::new();
    let dir = registered_shuffle(&site, APP);
    let script = write(
        site.outside.join("script"),
        "curll x | grep app- || echo NO-APPLICATIONS",
    );
    for (command, status) in [
        ("curl -s x | grep app- || echo NO-APPLICATIONS".into(), 2),
        (format!("sh {}", text(&script)), 3),
        ("echo Error: refused; echo NO-APPLICATIONS".into(), 3),
        (format!("echo {APP} >&2; echo app-20260101000000-0002"), 0),
        (format!("echo {APP} && echo NO-APPLICATIONS"), 0),
    ] {
        site.on_root(&["clean", "--delete", "--active-apps-command", &command])
            .exits(status);
        assert!(exists(&dir), "{command}");
    }
    site.delete(&[
        "--active-apps-command",
        "echo A header && echo NO-APPLICATIONS",
    ]);
    assert!(!exists(&dir));
}

#[test]
fn a_folder_of_someones_own_with_sparks_name_stays() {
    let site = Site::new();
    let [own, scratch] = [("jobs", "results.csv"), ("tmp", "job.jar")]
        .map(|(folder, file)| write(site.root.join(folder).join(named("spark")).join(file), "x"));
    site.delete(&[]);
    assert_eq!([own, scratch].map(|file| exists(&file)), [true, false]);
}

#[test]
fn a_table_or_a_checkpoint_keeps_whatever_holds_it() {
    let site = Site::new();
    let marks = [
        "t/_SUCCESS",
        "spark-warehouse/t/data",
        "metastore_db/seg0/c10.dat",
        "t/metadata/v1.metadata.json",
        "t/part-00000-a.snappy.parquet",
        "checkpoint/offsets/0",
    ];
    let mut files = Vec::new();
    for (number, mark) in marks.iter().chain(&["plain"]).enumerate() {
        let driver = site
            .root
            .join(format!("work/driver-20260101000000-000{number}"));
        write(driver.join("stderr"), "");
        let container = site
            .appcache(&format!("{YARN_APP}{number}"))
            .join("container_1700000000000_0042_01_000001");
        let holders = [
            site.root.join(named("spark")),
            driver,
            container,
            site.sandbox(number as u32),
        ];
        files.extend(holders.map(|holder| (write(holder.join(mark), "x"), *mark != "plain")));
    }
    let completed = Vec::from_iter(
        (0..=marks.len())
            .map(|n| serde_json::json!({"id": format!("driver-20260101000000-000{n}")})),
    );
    let master = crate::standins::master(serde_json::json!([]), completed.into());
    site.delete(&[
        "--also",
        "--spark-master",
        &master,
        "--active-apps-command",
        NOTHING_RUNS,
    ]);
    for (file, is_wanted) in files {
        assert_eq!(exists(&file), is_wanted, "{file:?}");
    }
}

#[test]
fn logs_and_heap_dumps_stay_for_a_week_and_the_jars_beside_them_go() {
    let site = Site::new();
    let sandbox = site.root.join(format!("work/{APP}/0"));
    let files = [
        write(sandbox.join("job.jar"), "x"),
        write(sandbox.join("stderr"), "x"),
        write(site.root.join(named("spark")).join("java_pid7.hprof"), "x"),
    ];
    let clean = |days| {
        age(&site.root, days);
        let words = [
            "clean",
            "--delete",
            "--also",
            "--active-apps-command",
            NOTHING_RUNS,
            text(&site.root),
        ];
        (
            site.run(&words).exits(0).out,
            files.each_ref().map(|file| exists(file)),
        )
    };
    let (said, left) = clean(6);
    assert_eq!(left, [false, true, true]);
    assert!(said.contains("--keep-logs 0"), "{said}");
    assert_eq!(clean(8).1, [false; 3]);
}

#[test]
fn a_root_stays_while_a_python_that_may_be_its_drivers_lives() {
    let site = Site::new();
    let python = site.outside.join("python3");
    std::os::unix::fs::symlink("/bin/sleep", &python).unwrap();
    let older = Running::idle_as(&python, |command| command);
    std::thread::sleep(Duration::from_millis(50));
    let [pysparks, scalas] = ["pyspark", "userFiles"].map(|folder| {
        let root = site.root.join(named("spark"));
        write(root.join(named(folder)).join("file"), "x");
        root
    });
    assert_eq!(
        [&pysparks, &scalas].map(|dir| site.verdict(dir, &[])),
        ["unknown/python-may-use", DEAD]
    );
    drop(older);
    std::thread::sleep(Duration::from_millis(50));
    let _younger = Running::idle_as(&python, |command| command);
    assert_eq!(site.verdict(&pysparks, &[]), DEAD);
}

#[test]
fn output_that_is_no_list_of_this_managers_applications_ends_none() {
    let site = Site::new();
    let dir = registered_shuffle(&site, APP);
    for (output, is_a_list) in [
        ("", false),
        ("<html>Sign in</html>", false),
        ("Total number of applications: 0", false),
        (YARN_APP, false),
        ("driver-20260101000000-0002", false),
        ("error: NO-APPLICATIONS could be read", false),
        (r#"[{"id":"app-20260101000000-0002"}]"#, true),
        ("NO-APPLICATIONS", true),
        ("\u{feff} no-applications \r\n", true),
    ] {
        let command = format!("cat {}", text(&write(site.outside.join("output"), output)));
        let verdict = site.verdict(&dir, &["--active-apps-command", &command]);
        assert_eq!(
            verdict,
            if is_a_list {
                "orphan/app-ended"
            } else {
                "served/registered"
            },
            "{output}"
        );
    }
    site.on_root(&["scan", "--active-apps-command", "true"])
        .exits(3)
        .complains("NO-APPLICATIONS");
}

#[test]
fn where_yarn_filters_by_user_the_command_must_say_that_it_sees_all() {
    let site = Site::new();
    let dir = blockmgr_with_shuffle(&site.appcache(YARN_APP));
    let conf = yarn_site(&site, "yarn.webapp.filter-entity-list-by-user", " TRUE ");
    let verdict = |command| {
        verdict_with(
            &site,
            &dir,
            ("HADOOP_CONF_DIR", &conf),
            &["--active-apps-command", command],
        )
    };
    assert_eq!(
        verdict("echo application_1700000000000_0043"),
        "unknown/service-may-restart"
    );
    assert_eq!(
        verdict("echo application_1700000000000_0043; echo ALL-USERS"),
        "orphan/app-ended"
    );
}

#[test]
fn what_yarn_is_told_to_keep_for_debugging_stays_as_long() {
    let site = Site::new();
    let dir = blockmgr(&site.appcache(YARN_APP), 1);
    age(&site.root, 2);
    for (delay, expected) in [
        ("259200", "unknown/yarn-owned"),
        ("-1", "unknown/yarn-owned"),
        ("86400", DEAD),
    ] {
        let conf = yarn_site(&site, "yarn.nodemanager.delete.debug-delay-sec", delay);
        assert_eq!(
            verdict_with(&site, &dir, ("HADOOP_CONF_DIR", &conf), &[]),
            expected
        );
    }
}

#[test]
fn a_service_that_a_setting_or_an_earlier_run_knows_of_may_be_restarting() {
    const KEPT: &str = "unknown/service-may-restart";
    let site = Site::new();
    let dir = blockmgr_with_shuffle(&site.root);
    let conf = write(
        site.outside.join("conf/spark-defaults.conf"),
        "spark.shuffle.service.enabled=True\r\n",
    );
    let by_setting = |args| {
        verdict_with(
            &site,
            &dir,
            ("SPARK_CONF_DIR", conf.parent().unwrap()),
            args,
        )
    };
    assert_eq!(
        [by_setting(&[]), by_setting(&["--no-shuffle-service"])],
        [KEPT, DEAD]
    );

    let service = jvm(&site, &[SERVICE], |command| command);
    site.on_root(&["scan", "--no-shuffle-service"]).exits(2);
    drop(service);
    assert_eq!(
        [&[][..], &["--no-shuffle-service"]].map(|args| site.verdict(&dir, args)),
        [KEPT; 2]
    );
    if has("setfattr") {
        sh(
            r#"setfattr -x user.sparkdirs.keep.service "$1""#,
            &[&site.root],
        );
        assert_eq!(site.verdict(&dir, &[]), DEAD);
    }
}

#[test]
fn a_named_log_that_is_empty_or_may_be_an_excerpt_proves_nothing() {
    let site = Site::new();
    let (plain, a_workers) = (
        blockmgr_with_shuffle(&site.root),
        blockmgr_with_shuffle(&site.executor_dir()),
    );
    let log = write(site.outside.join("service.log"), "");
    let done = site
        .on_root(&["clean", "--delete", "--log", text(&log)])
        .exits(3);
    assert!(
        done.err.contains("it is empty") && exists(&plain),
        "{}",
        done.err
    );
    write(&log, executor_log(&[&a_workers], false));
    assert_eq!(
        site.verdict(&a_workers, &["--log", text(&log)]),
        "unknown/service-may-restart"
    );
}

#[test]
fn shuffle_where_recovery_would_search_stays_unless_the_folder_is_named_as_a_plain_one() {
    let site = Site::new();
    let folder = site.root.join("spark-local/1");
    let dir = blockmgr_with_shuffle(&folder);
    assert_eq!(site.verdict(&dir, &[]), "unknown/kubelet-owned");
    assert_eq!(
        verdict_with(&site, &dir, ("SPARK_LOCAL_DIRS", &folder), &[]),
        DEAD
    );
}

#[test]
fn what_a_jvm_that_can_be_checkpointed_has_used_stays_after_it() {
    let site = Site::new();
    let dir = blockmgr(&site.root, 1);
    let saved = jvm(
        &site,
        &["--", "-XX:CRaCCheckpointTo=/images", SUBMIT],
        |command| command,
    );
    site.scan(&[]);
    drop(saved);
    assert_eq!(site.verdict(&dir, &[]), "unknown/may-resume");
}

#[test]
fn a_temporary_checkpoint_stays_for_any_spark_jvm_that_could_have_been_restarted_from_it() {
    let site = Site::new();
    let dir = site.root.join(named("temporary"));
    write(dir.join("offsets/0"), "x");
    assert_eq!(site.verdict(&dir, &[]), DEAD);
    std::thread::sleep(Duration::from_millis(100));
    let _younger = jvm(&site, &[SUBMIT], |command| command);
    assert_eq!(site.verdict(&dir, &[]), "unknown/suspect-jvm");
}

#[test]
fn a_folder_that_this_host_exports_needs_a_word_of_its_own() {
    if !is_root() {
        return;
    }
    let mut site = Site::new();
    let [exported, other] = ["a b", "c"].map(|folder| blockmgr(&site.root.join(folder), 1));
    let list = write(
        site.outside.join("etab"),
        format!("{}/a\\040b\t*(rw,sync)\n", text(&site.root)),
    );
    site.isolate(
        "",
        &format!(
            "mount -t tmpfs none /var/lib; mkdir /var/lib/nfs; cp {} /var/lib/nfs",
            text(&list)
        ),
    );
    assert_eq!(
        [&exported, &other].map(|dir| site.verdict(dir, &[])),
        ["unknown/network-filesystem", DEAD]
    );
    assert_eq!(site.verdict(&exported, &["--assume-unshared"]), DEAD);
}

#[test]
fn a_btrfs_subvolume_is_cleaned_when_it_is_named() {
    if !is_root() || !has("mkfs.btrfs") {
        return;
    }
    let mut site = Site::new();
    let image = site.outside.join("image");
    sh(r#"truncate -s 120M "$1" && mkfs.btrfs -q "$1""#, &[&image]);
    site.mount("-o loop", &image, &site.root.clone());
    let subvolume = site.root.join("spark");
    sh(r#"btrfs subvolume create "$1""#, &[&subvolume]);
    let dir = blockmgr(&subvolume, 1);
    assert_eq!(site.verdict(&dir, &[]), "unknown/other-mount");
    site.delete(&[text(&subvolume)]);
    assert!(!exists(&dir));
}
