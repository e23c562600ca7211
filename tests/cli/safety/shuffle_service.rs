//! Can a shuffle service still serve it?

use crate::support::site::*;
use serde_json::json;
use std::fs;
use std::path::{Path, PathBuf};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/data/db")
        .join(name)
}

/// Copies a real database into the root, and makes a directory that it lists. Returns both, and the application.
pub fn registered_in(site: &Site, name: &str) -> (PathBuf, PathBuf, String) {
    sh(r#"cp -r "$1" "$2""#, &[&fixture(name), &site.root]);
    let listing = fs::read_to_string(fixture(&format!("{name}.tsv"))).unwrap();
    let fields: Vec<_> = listing.lines().next().unwrap().split(['\t', ',']).collect();
    let dir = site.root.join(name_of(Path::new(fields[2])));
    write(dir.join("0c/shuffle_0_0_0.data"), "x");
    (site.root.join(name), dir, fields[0].into())
}

#[test]
fn a_database_is_read_in_place_and_holds_until_the_application_ends() {
    for name in ["registeredExecutors.ldb", "registeredExecutors.rdb"] {
        let site = Site::new();
        let (database, dir, app) = registered_in(&site, name);
        let fingerprint = || sh(r#"stat -c '%n %s %y %z' "$1" "$1"/*"#, &[&database]);
        let before = fingerprint();
        let scan = site.scan(&[]);
        assert_eq!(
            (
                verdict_in(&scan, &dir),
                &scan["totals"]["served_by_app"][0]["app_id"]
            ),
            ("served/registered".into(), &json!(app))
        );
        assert_eq!(
            site.verdict(
                &dir,
                &["--active-apps-command", &format!("echo '{app}\tRUNNING'")]
            ),
            "served/registered"
        );
        assert_eq!(
            site.verdict(&dir, &["--active-apps-command", &format!("echo {app}7")]),
            "orphan/app-ended"
        );
        assert_eq!(
            site.verdict(&dir, &["--no-shuffle-service"]),
            "served/registered"
        );
        assert_eq!(fingerprint(), before);

        let moved = site.outside.join(name);
        fs::rename(&database, &moved).unwrap();
        assert_eq!(
            site.verdict(&dir, &["--shuffle-db", text(&site.outside)]),
            "served/registered"
        );
        sh(
            r#"for table in "$1"/*.sst; do printf x | dd of="$table" bs=1 seek=9 conv=notrunc 2>&1; done"#,
            &[&moved],
        );
        site.on_root(&["clean", "--delete", "--shuffle-db", text(&moved)])
            .exits(3)
            .complains("cannot read the shuffle database");
        fs::rename(&moved, &database).unwrap();
        assert_eq!(
            verdict_in(&site.scan(&[]), &dir),
            "unknown/source-unreadable"
        );
    }
}

#[test]
fn the_secrets_database_is_never_opened() {
    if has("strace") {
        let mut site = Site::new();
        registered_in(&site, "registeredExecutors.ldb");
        let secrets = site.root.join("sparkShuffleRecovery.ldb");
        sh(
            r#"cp -r "$1" "$2""#,
            &[&fixture("registeredExecutors.ldb"), &secrets],
        );
        let trace = site.outside.join("trace");
        site.wrapper = [
            "strace",
            "-fy",
            "-e",
            "trace=read,pread64",
            "-o",
            text(&trace),
        ]
        .map(Into::into)
        .into();
        site.on_root(&[
            "scan",
            "--log",
            text(&site.root),
            "--shuffle-db",
            text(&secrets),
        ])
        .exits(3)
        .complains("secrets");
        let trace = fs::read_to_string(trace).unwrap();
        assert!(
            trace.contains("registeredExecutors.ldb/")
                && !trace.contains("sparkShuffleRecovery.ldb/")
        );
    }
}

#[test]
fn the_services_log_registers_and_releases_in_every_spelling_across_rotations() {
    let spellings = [
        "INFO Resolver: Registered executor AppExecId{appId=APP, execId=1} with ExecutorShuffleInfo{localDirs=[DIR], subDirsPerLocalDir=64, shuffleManager=M}",
        "INFO Resolver: Registered executor ExternalShuffleBlockResolver.AppExecId[appId=APP,execId=1] with ExecutorShuffleInfo[localDirs=[DIR],subDirsPerLocalDir=64,shuffleManager=M]",
        "INFO Resolver: Registered executor ExternalShuffleBlockResolver[appId=APP,execId=1] with ExecutorShuffleInfo[localDirs=[DIR],subDirsPerLocalDir=64,shuffleManager=M]",
        r#"{"level":"INFO","msg":"Registered executor ExternalShuffleBlockResolver[appId=APP,execId=1] with ExecutorShuffleInfo[localDirs=[DIR],subDirsPerLocalDir=64,shuffleManager=M]"}"#,
    ];
    for spelling in spellings {
        let site = Site::new();
        let dir = blockmgr_with_shuffle(&site.root);
        let registered = spelling.replace("APP", APP).replace("DIR", text(&dir)) + "\n";
        let removed =
            format!("INFO Resolver: Application {APP} removed, cleanupLocalDirs = true\n");
        let verdict = |rotated: &str, current: &str| {
            write(site.outside.join("service.out.1"), rotated);
            site.verdict(
                &dir,
                &[
                    "--log",
                    text(&write(site.outside.join("service.out"), current)),
                ],
            )
        };
        assert_eq!(verdict(&registered, "\n"), "served/registered");
        assert_eq!(verdict(&registered, &removed), "orphan/app-ended");
        assert_eq!(verdict(&removed, &registered), "served/registered");
        assert_eq!(
            verdict("", &(registered.clone() + &removed + &registered)),
            "served/registered"
        );
    }
}

#[test]
fn where_a_service_may_be_restarting_its_absence_proves_nothing() {
    let site = Site::new();
    let rdd_only = blockmgr(&site.executor_dir(), 0);
    write(rdd_only.join("1d/rdd_1_2"), "x");
    let merged = site.appcache(YARN_APP).join("merge_manager_1");
    fs::create_dir_all(merged.join("00")).unwrap();
    let (in_appcache, plain) = (
        blockmgr_with_shuffle(&site.appcache(YARN_APP)),
        blockmgr_with_shuffle(&site.root),
    );
    let verdicts = |args: &[&str]| {
        let scan = site.scan(args);
        [&rdd_only, &merged, &in_appcache, &plain]
            .map(|dir| verdict_in(&scan, dir).split('/').next().unwrap().to_owned())
    };
    assert_eq!(verdicts(&[]), ["unknown", "unknown", "unknown", "orphan"]);
    assert_eq!(
        verdicts(&["--active-apps-command", NOTHING_RUNS]),
        ["unknown", "orphan", "orphan", "orphan"]
    );
    assert_eq!(verdicts(&["--no-shuffle-service"]), ["orphan"; 4]);
}

#[test]
fn trim_takes_only_old_spills_and_uncommitted_output_from_a_served_directory() {
    let site = Site::new();
    let [served, live] = [0, 1].map(|executor| {
        let dir = blockmgr_with_shuffle(&site.root);
        write(
            site.sandbox(executor).join("stderr"),
            executor_log(&[&dir], true),
        );
        dir
    });
    let id = uuid::Uuid::new_v4();
    let private = [
        format!("temp_shuffle_{id}"),
        format!("temp_local_{id}"),
        format!("shuffle_0_1_0.data.{id}"),
    ];
    let gone = private
        .each_ref()
        .map(|name| write(served.join("00").join(name), [1; 5000]));
    let mut kept = vec![
        write(served.join("00/rdd_1_1"), "x"),
        served.join("0c/shuffle_0_0_0.data"),
        write(live.join("00").join(&private[0]), "x"),
    ];
    age(&site.root, 1);
    kept.push(write(served.join("01").join(&private[0]), "young"));
    let bytes: u64 = gone.iter().map(|file| du_bytes(file)).sum();
    let _user = Running::idle(|sleep| sleep.current_dir(&live));

    assert_eq!(site.delete(&[])["actions"], json!([]));
    let actions = site.delete(&["--trim", "--min-age=1h"])["actions"].take();
    assert_eq!(
        json!([
            rows(&actions).len(),
            actions[0]["action"],
            actions[0]["bytes"]
        ]),
        json!([1, "trim", bytes])
    );
    assert!(!gone.iter().any(|file| exists(file)) && kept.iter().all(|file| exists(file)));
}

#[test]
fn excluding_the_evidence_frees_nothing() {
    let site = Site::new();
    let (_, in_database, _) = registered_in(&site, "registeredExecutors.ldb");
    let in_log = blockmgr_with_shuffle(&site.root);
    write(
        site.root.join(format!("work/{APP}/0/stderr")),
        executor_log(&[&in_log], true),
    );
    for pattern in ["stderr", "work", "*.ldb"] {
        site.delete(&["--exclude", pattern]);
        assert!(exists(&in_database) && exists(&in_log), "{pattern}");
    }
}

#[test]
fn a_damaged_sandbox_log_is_a_doubt_only_until_its_application_ends() {
    let site = Site::new();
    let dir = blockmgr_with_shuffle(&site.root);
    write(
        site.root.join(format!("work/{APP}/0/stderr.1.gz")),
        [0x1f, 0x8b, 8],
    );
    assert_eq!(site.verdict(&dir, &[]), "unknown/source-unreadable");
    assert_eq!(
        site.verdict(&dir, &["--active-apps-command", NOTHING_RUNS]),
        "orphan/no-creator"
    );
}
