//! Dead is not unwanted: tables, logs, and what a process that has yet to come will need.

use crate::support::settings::{verdict_with, yarn_site};
use crate::support::site::*;
use crate::support::standins::{SUBMIT, jvm, registered_shuffle};
use std::time::Duration;

const SERVICE: &str = "org.apache.spark.deploy.ExternalShuffleService";
const DEAD: &str = "orphan/no-creator";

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
    let master = crate::support::standins::master(serde_json::json!([]), completed.into());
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
