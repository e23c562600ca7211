//! What Spark's plugins, its sessions and YARN leave beside the block directories.

use crate::support::site::*;
use crate::support::standins::*;
use serde_json::json;
use std::path::PathBuf;

fn filled(dir: PathBuf, inside: &str) -> PathBuf {
    write(dir.join(inside), vec![1; 1 << 20]);
    dir
}

/// Each with the kind that `--also` must name.
fn generic_leftovers(site: &Site) -> Vec<(&'static str, PathBuf)> {
    let uuid = || uuid::Uuid::new_v4().to_string();
    vec![
        (
            "hudi-spill",
            filled(site.root.join(named("hudi-BITCASK")), "map"),
        ),
        (
            "hudi-spill",
            filled(
                site.root.join(named("hudi-ROCKS_DB")),
                "rocksdb-diskmap/a/1.sst",
            ),
        ),
        (
            "temp-checkpoint",
            filled(site.root.join(named("temporary")), "state/0/0/1.delta"),
        ),
        (
            "hive-session",
            filled(site.root.join(uuid() + "_resources"), "udf.jar"),
        ),
        (
            "hive-session",
            filled(site.root.join("hive/operation_logs").join(uuid()), "query"),
        ),
        (
            "loose-cache",
            write(site.root.join("1/-12345678901420000000000_cache"), "jar"),
        ),
        (
            "loose-cache",
            write(site.root.join("1/-12345678901420000000000_lock"), ""),
        ),
    ]
}

#[test]
fn a_generic_kind_is_listed_and_goes_only_when_it_is_named() {
    let site = Site::new();
    let mut left = generic_leftovers(&site);
    let lookalike = filled(site.root.join(named("temporary")), "holiday.jpg");
    let scan = site.scan(&[]);
    for (kind, path) in &left {
        assert_eq!(row(&scan["leftovers"], path)["kind"], *kind);
        assert!(
            site.run(&["explain", "--min-age", "0", text(path)])
                .exits(0)
                .out
                .contains(&format!("--also={kind}`"))
        );
    }
    site.delete(&["--also"]);
    while let Some((kind, _)) = left.first().cloned() {
        assert!(left.iter().all(|(_, path)| exists(path)), "before {kind}");
        site.delete(&[&format!("--also={kind}")]);
        assert!(
            left.extract_if(.., |(other, _)| *other == kind)
                .all(|(_, path)| !exists(&path)),
            "{kind}"
        );
    }
    assert_eq!(site.verdict(&lookalike, &[]), "unknown/foreign-contents");
}

#[test]
fn what_a_live_job_can_have_made_at_any_time_stays() {
    let site = Site::new();
    let job = jvm(&site, &[SUBMIT, "job.py"], |java| java);
    let mut paths: Vec<_> = generic_leftovers(&site)
        .into_iter()
        .map(|(_, path)| path)
        .collect();
    paths.push(filled(
        site.root.join(named("gluten")),
        "gluten-spill/a/1_0_1-spill-0",
    ));
    let every_kind = ["--also=hudi-spill,temp-checkpoint,hive-session,loose-cache"];
    site.delete(&every_kind);
    assert!(
        paths
            .iter()
            .all(|path| site.verdict(path, &[]) == "unknown/suspect-jvm")
    );
    drop(job);
    site.delete(&every_kind);
    assert!(!paths.iter().any(|path| exists(path)));
}

#[test]
fn a_cache_stays_while_its_lock_is_open() {
    let site = Site::new();
    let [cache, lock] = ["cache", "lock"]
        .map(|end| write(site.root.join(format!("12345678901420000000000_{end}")), ""));
    let _fetcher = Running::idle(|sleep| sleep.stdin(std::fs::File::open(&lock).unwrap()));
    site.delete(&["--also=loose-cache"]);
    assert!(exists(&cache) && exists(&lock));
}

#[test]
fn comets_and_glutens_spills_are_scratch_of_their_application() {
    let site = Site::new();
    let comet = filled(
        blockmgr(&site.appcache(YARN_APP), 1),
        "datafusion-q7Rt2M/.tmpZ81kLw",
    );
    let gluten = filled(
        site.appcache(YARN_APP).join(named("gluten")),
        "gluten-spill/a/1_0_1-spill-0",
    );
    let logged = filled(site.root.join(named("gluten")), "jni/a/libvelox.so");
    write(
        site.root.join(format!("work/{APP}/0/stderr")),
        executor_log(&[&blockmgr(&site.root, 0), &logged], false),
    );
    let foreign = filled(blockmgr(&site.root, 1), "datafusion-results/a");
    let tables = [
        filled(site.root.join(named("gluten")), "out/_SUCCESS"),
        filled(
            blockmgr(&site.root, 1),
            "datafusion-backup/_delta_log/0.json",
        ),
        filled(
            site.root.join(named("spark")),
            "datafusion-python/.hoodie/a",
        ),
    ];

    let scan = site.scan(&[]);
    assert_eq!(
        tables.map(|dir| verdict_in(&scan, &dir)),
        ["unknown/foreign-contents"; 3]
    );
    for (dir, app_id) in [(&comet, YARN_APP), (&gluten, YARN_APP), (&logged, APP)] {
        let row = row(&scan["directories"], dir);
        assert_eq!(
            json!([row["app_id"], row["contents"]["native-engine"]["bytes"]]),
            json!([app_id, 1 << 20])
        );
    }
    site.run(&[
        "check",
        "--max-size",
        "1500K",
        text(&site.appcache(YARN_APP)),
    ])
    .exits(1);
    site.delete(&[]);
    assert_eq!(
        [&comet, &gluten, &logged, &foreign].map(|dir| exists(dir)),
        [false, false, false, true]
    );
}

#[test]
fn yarns_caches_and_logs_count_and_are_never_deleted() {
    let site = Site::new();
    let container = "container_e24_1700000000000_0042_01_000052";
    blockmgr(&site.appcache(YARN_APP), 1);
    let users = filled(
        site.root.join("usercache/alice/filecache"),
        "11/libs.zip/core.jar",
    );
    let shipped = blockmgr(&users.join("12/archive.zip"), 1);
    let public = filled(site.root.join("filecache"), "10/a.jar");
    let logs = filled(
        site.root.join("userlogs").join(YARN_APP),
        &format!("{container}/stdout"),
    );
    filled(
        site.root.join("nmPrivate").join(YARN_APP),
        &format!("{container}/{container}.pid"),
    );
    filled(site.root.join("project/filecache"), "not YARN's");

    let of_application = du_bytes(&site.appcache(YARN_APP)) + du_bytes(&logs);
    for (key, name, bytes) in [
        ("app", YARN_APP, of_application),
        ("user", "alice", of_application + du_bytes(&users)),
    ] {
        let du = site.on_root(&["du", "--by", key]).exits(0).json();
        assert_eq!(
            rows(&du["groups"])
                .iter()
                .find(|group| group["name"] == name)
                .unwrap()["bytes"],
            bytes
        );
        assert_eq!(
            du["totals"]["bytes"],
            of_application + du_bytes(&users) + du_bytes(&public)
        );
    }
    let metrics = site.on_root(&["metrics"]).exits(0).json();
    let sum_of = |name: &str| -> u64 {
        let samples = rows(&metrics["metrics"])
            .iter()
            .filter(|sample| sample["name"] == name);
        samples
            .map(|sample| sample["value"].as_u64().unwrap())
            .sum()
    };
    assert_eq!(
        sum_of("sparkdirs_bytes"),
        du_bytes(&site.appcache(YARN_APP))
    );
    assert_eq!(
        sum_of("sparkdirs_yarn_bytes"),
        [&users, &public, &logs]
            .map(|dir| du_bytes(dir))
            .iter()
            .sum::<u64>()
    );
    site.delete(&["--also", "--active-apps-command", NOTHING_RUNS]);
    assert!(!exists(&site.appcache(YARN_APP)) && exists(&shipped));
    for dir in [&users, &public, &logs] {
        assert_eq!(
            site.verdict(dir, &["--active-apps-command", NOTHING_RUNS]),
            "unknown/yarn-owned"
        );
    }
    site.on_root(&["clean", "--also=yarn-logs"]).exits(2);
    let config = write(
        site.outside.join("config"),
        "version = 1\nalso = ['yarn-filecache']\n",
    );
    chmod(&config, 0o644);
    site.on_root(&["clean", "--config", text(&config)])
        .exits(2)
        .complains("only YARN may delete");
}

#[test]
fn a_work_directory_with_only_jars_is_a_next_step_and_a_lookalike_is_not() {
    let site = Site::new();
    let work = filled(site.root.join("work").join(APP), "0/job.jar");
    let lookalike = filled(
        site.root.join("home/driver-20260101000000-0001"),
        "thesis.jar",
    );
    let flags = ["--active-apps-command", NOTHING_RUNS];
    let step = site.scan(&flags)["next_steps"][1].take();
    assert_eq!(
        json!([step["flags"], step["bytes"]]),
        json!([["--also"], du_bytes(&work)])
    );
    site.delete(&[
        "--also",
        "--spark-master",
        &master(json!([]), json!([{"id": APP}, {"id": name_of(&lookalike)}])),
    ]);
    assert!(!exists(&work) && exists(&lookalike));
}
