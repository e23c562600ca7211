//! `check`: its rules, and the files that it leaves for CI.

use crate::support::site::*;
use serde_json::json;
use std::fs;
use std::path::{Path, PathBuf};

/// Lays out an executor's map outputs as Spark does. `run` makes their sizes its own.
fn executor(
    site: &Site,
    disks: u32,
    sub_dirs: u32,
    maps: std::ops::Range<u32>,
    run: u64,
) -> Vec<PathBuf> {
    let dirs: Vec<_> = (0..disks)
        .map(|disk| blockmgr(&site.root.join(disk.to_string()), 0))
        .collect();
    for map in maps {
        let size = 100 + u64::from(map) + run * 1000;
        for (end, bytes) in [
            ("data", vec![7; size as usize]),
            ("index", [0, 40, 40, size].map(u64::to_be_bytes).concat()),
        ] {
            let name = format!("shuffle_0_{map}_0.{end}");
            let hash = name
                .bytes()
                .fold(0i32, |hash, byte| {
                    hash.wrapping_mul(31).wrapping_add(byte.into())
                })
                .unsigned_abs();
            write(
                dirs[(hash % disks) as usize]
                    .join(format!("{:02x}/{name}", hash / disks % sub_dirs)),
                bytes,
            );
        }
    }
    dirs
}

fn find(dirs: &[PathBuf], name: &str) -> PathBuf {
    sh(
        &format!(r#"find "$@" -name {name}"#),
        &dirs.iter().map(|dir| &**dir).collect::<Vec<_>>(),
    )
    .trim()
    .into()
}

fn violations(site: &Site, args: &[&str]) -> Vec<String> {
    let done = site.on_root(&[&["check"], args].concat());
    let found: Vec<_> = rows(&done.json()["violations"])
        .iter()
        .map(|violation| {
            let undecided = violation["message"]
                .as_str()
                .unwrap()
                .starts_with("cannot be decided");
            format!(
                "{}{}",
                violation["rule"].as_str().unwrap(),
                if undecided { "?" } else { "" }
            )
        })
        .collect();
    done.exits(i32::from(!found.is_empty()));
    found
}

#[test]
fn look_alike_executors_give_no_false_alarm_whichever_disks_are_in_view() {
    let site = Site::new();
    let shapes = [
        (3, 64, 0..9, 0),
        (3, 64, 0..9, 0),
        (3, 64, 4..14, 0),
        (3, 64, 0..9, 1),
        (2, 10, 0..1, 2),
        (4, 256, 0..30, 3),
        (1, 64, 0..2, 4),
    ];
    let executors =
        shapes.map(|(disks, sub_dirs, maps, run)| executor(&site, disks, sub_dirs, maps, run));
    for view in 1..16 {
        let disks: Vec<_> = (0..4)
            .filter(|disk| view >> disk & 1 == 1)
            .map(|disk| site.root.join(disk.to_string()))
            .collect();
        let report = site
            .run(
                &[
                    vec!["check", "--json"],
                    disks.iter().map(|disk| text(disk)).collect(),
                ]
                .concat(),
            )
            .exits(0)
            .json();
        assert!(view != 1 || !rows(&report["notes"]).is_empty());
    }
    fs::remove_file(find(&executors[3], "shuffle_0_5_0.index")).unwrap();
    assert_eq!(
        site.on_root(&["check"]).exits(1).json()["violations"][0]["path"],
        json!(find(&executors[3], "shuffle_0_5_0.data"))
    );
}

#[test]
fn malformed_indexes_and_lost_halves_are_violations_but_unfinished_commits_are_not() {
    let site = Site::new();
    let dirs = executor(&site, 1, 64, 0..4, 0);
    let (data, index) = (
        find(&dirs, "shuffle_0_0_0.data"),
        find(&dirs, "shuffle_0_0_0.index"),
    );
    let longs = |offsets: &[u64]| {
        offsets
            .iter()
            .flat_map(|offset| offset.to_be_bytes())
            .collect::<Vec<_>>()
    };
    for bad in [
        longs(&[0, 60, 40, 100]),
        longs(&[1, 100]),
        longs(&[0, 99]),
        longs(&[]),
        longs(&[0, 100])[..15].into(),
    ] {
        write(&index, bad);
        assert_eq!(violations(&site, &[]), ["shuffle-index"]);
    }
    write(&index, longs(&[0, 100]));
    let uncommitted = data.with_extension(format!("data.{}", uuid::Uuid::new_v4()));
    fs::rename(&data, &uncommitted).unwrap();
    assert_eq!(violations(&site, &[]), [""; 0]);
    fs::remove_file(uncommitted).unwrap();
    assert_eq!(violations(&site, &[]), ["shuffle-index"]);
    write(&index, longs(&[0, 0]));
    assert_eq!(
        violations(&site, &[]),
        [""; 0],
        "empty output needs no data"
    );

    fs::remove_file(index).unwrap();
    let writer = Running::idle(|sleep| sleep.stdout(fs::File::create(&data).unwrap()));
    assert_eq!(violations(&site, &[]), [""; 0]);
    drop(writer);
    let cache = write(
        site.root
            .join(named("spark"))
            .join("-18725443601630462630480_cache"),
        "x",
    );
    assert_eq!(violations(&site, &[]), ["shuffle-index", "cache-lock"]);
    write(cache.with_file_name("-18725443601630462630480_lock"), "");
    assert_eq!(violations(&site, &[]), ["shuffle-index"]);
}

#[test]
fn each_assertion_passes_fails_and_says_when_it_cannot_be_decided() {
    let site = Site::new();
    let dirs = executor(&site, 2, 64, 0..3, 0);
    let root = text(&site.root);
    assert_eq!(
        violations(&site, &["--logged", "--under", root]),
        ["logged", "logged", "under?"]
    );
    let stray = Path::new("/tmp").join(named("blockmgr"));
    let log = write(
        site.outside.join("job.txt"),
        executor_log(&[&dirs[0], &dirs[1]], false) + &executor_log(&[&stray], false),
    );
    let passing = [
        "--max-size=1M",
        "--max-files=6",
        "--expect=blockmgr=2",
        "--expect=shuffle-data=1..3",
        "--expect=spark=0",
        "--forbid=rdd",
        "--layout=local",
        "--logged",
        "--under=/tmp",
        "--under",
        root,
    ];
    assert_eq!(
        violations(&site, &[&passing[..], &["--log", text(&log)]].concat()),
        [""; 0]
    );
    let failing = [
        "--no-orphans",
        "--min-age=1d",
        "--max-size=1k",
        "--max-files=5",
        "--expect=blockmgr=3..",
        "--forbid=shuffle-index",
        "--layout=yarn",
        "--under",
        root,
    ];
    let mut found = violations(&site, &[&failing[..], &["--log", text(&log)]].concat());
    found.dedup();
    assert_eq!(
        found,
        [
            "no-orphans",
            "max-size",
            "max-files",
            "expect",
            "forbid",
            "layout",
            "under"
        ]
    );
    assert_eq!(
        violations(&site, &["--max-files=9", "/no/such/disk"]),
        ["max-files?"]
    );

    let site = Site::new();
    blockmgr_with_shuffle(&site.executor_dir());
    assert_eq!(violations(&site, &["--no-orphans"]), ["no-orphans?"; 3]);
}

#[test]
fn a_rules_file_limits_each_application_and_user() {
    let site = Site::new();
    for (app, maps) in [("0001", 1), ("0002", 5), ("0003", 5)] {
        (0..maps).for_each(|_| {
            drop(blockmgr_with_shuffle(
                &site.appcache(&format!("application_1700000000000_{app}")),
            ))
        });
    }
    let with = |rules: &str| write(site.outside.join("rules.toml"), rules);
    let rules = with(
        "\u{feff}version = 1\r\nlayout = \"YARN\"\r\nexpect = [\"blockmgr = 11\"]\r\n[app.\"*\"]\r\nmax-files = 4\r\n[app.application_1700000000000_0003]\r\nmax-files = 10\r\n[user.alice]\r\nmax-size = \"1 kB\"\r\n",
    );
    let report = site
        .on_root(&["check", "--rules", text(&rules)])
        .exits(1)
        .json();
    let messages: Vec<_> = rows(&report["violations"])
        .iter()
        .map(|violation| &violation["message"])
        .collect();
    assert_eq!(
        messages,
        [
            "user alice is over its limit",
            "application application_1700000000000_0002 is over its limit"
        ]
    );
    assert_eq!(
        json!([
            report["violations"][1]["expected"],
            report["violations"][1]["actual"]
        ]),
        json!(["at most 4 files", "10 files"])
    );

    blockmgr_with_shuffle(&site.root);
    assert_eq!(
        violations(
            &site,
            &[
                "--rules",
                text(&with("version = 1\napp.\"*\".max-files = 11"))
            ]
        ),
        ["max-files?"; 2]
    );
    site.on_root(&[
        "check",
        "--rules",
        text(&with("version = 1\n[user.bob]\n\nmax_size = 1")),
    ])
    .exits(2)
    .complains("line 4: unknown key `max_size`; the nearest is `max-size`");
}

#[test]
fn it_needs_no_privilege_and_changes_nothing() {
    let mut site = Site::new();
    executor(&site, 3, 64, 0..9, 0);
    site.uid = rustix::process::geteuid().is_root().then_some(JOB_UID);
    let fingerprint = || sh(r#"find "$1" -printf '%p %s %T@ %C@\n'"#, &[&site.root]);
    let before = fingerprint();
    assert_eq!(
        site.on_root(&["check", "--deep"]).exits(0).json()["totals"]["blocks"],
        18
    );
    assert_eq!(fingerprint(), before);
}
