//! `scan` walks a small directory as it finds it, and says the same as the commands that come back to walk.

use crate::support::site::*;
use serde_json::{Value, json};
use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

/// Waits until what was just made is older than a reading of the processes that begins now.
fn let_the_clock_tick() {
    let made = SystemTime::now();
    let tick = Duration::from_millis(100);
    wait_for("the clock", || made.elapsed().is_ok_and(|age| age > tick));
}

/// Runs the binary under `strace`, where it sees no other test's JVM start.
fn trace_listings(site: &mut Site, trace: &Path) {
    let strace = format!("strace -f -qq -y -z -e trace=getdents64 -o {}", text(trace));
    let script = format!(r#"set -- {strace} "$@""#);
    site.isolate("--pid --fork --mount-proc", &script);
}

/// How many calls gave names of `dir`. One gives them all.
fn listings_of(dir: &Path, trace: &Path) -> usize {
    let (trace, descriptor) = (
        fs::read_to_string(trace).unwrap(),
        format!("<{}>", text(dir)),
    );
    let calls = trace.lines().filter(|line| line.contains(&descriptor));
    calls.filter(|line| !line.ends_with("= 0")).count()
}

#[test]
fn a_small_directory_is_listed_once_and_a_large_one_again() {
    if !is_root() || !has("strace") {
        return;
    }
    let mut site = Site::new();
    let (sandbox, small) = (site.sandbox(1), blockmgr(&site.root, 3));
    write(sandbox.join("stderr"), executor_log(&[&small], false));
    let large = blockmgr(&site.root, 400);
    let trace = site.home.path().join("trace");
    trace_listings(&mut site, &trace);
    let_the_clock_tick();

    let scan = site.scan(&[]);
    assert_eq!(listings_of(&small, &trace), 1);
    assert_eq!(listings_of(&sandbox, &trace), 1);
    assert_eq!(listings_of(&large, &trace), 2);
    assert_eq!(row(&scan["directories"], &small)["executor_id"], "1");
    assert_eq!(row(&scan["directories"], &large)["files"], 400);
}

#[test]
fn one_visit_and_two_give_the_same_rows() {
    let site = Site::new();
    let sandbox = site.sandbox(1);
    let nested = blockmgr(&sandbox, 2);
    write(sandbox.join("stderr"), executor_log(&[&nested], false));
    blockmgr_with_shuffle(&site.appcache(YARN_APP));
    blockmgr(&site.executor_dir(), 1);
    blockmgr(&site.root, 0);
    blockmgr(&site.root, 400);
    let linked = [blockmgr(&site.root, 1), blockmgr(&site.root, 0)];
    let file = linked[0].join("00/broadcast_0");
    fs::hard_link(file, linked[1].join("broadcast_1")).unwrap();
    write(blockmgr(&site.root, 1).join("thesis/draft.txt"), "mine");
    let main_dir = site.root.join(named("spark"));
    write(main_dir.join(named("userFiles")).join("job.jar"), "jar");
    blockmgr(&main_dir, 1);
    let_the_clock_tick();

    let facts = |report: Value| {
        let keys = ["path", "bytes", "files", "verdict", "app_id", "reasons"];
        let rows = rows(&report["directories"]).iter();
        let mut facts = Vec::from_iter(rows.map(|row| json!(keys.map(|key| &row[key]))));
        facts.sort_by_key(Value::to_string);
        facts
    };
    let scanned = facts(site.scan(&[]));
    assert!(scanned.len() >= 12, "{scanned:?}");
    let watched = site.on_root(&["top", "--once"]).exits(0).json();
    assert_eq!(scanned, facts(watched));
}
