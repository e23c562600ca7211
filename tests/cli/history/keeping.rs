//! The history outlasts a restart, a full disk, and the rotation of the other events.

use super::{assert_near, report_on};
use crate::support::fillers::*;
use crate::support::site::*;
use crate::support::watcher::*;
use serde_json::json;
use std::fs;
use std::io::Write;

#[test]
fn a_run_that_outlives_a_kill_and_a_stop_of_watch_is_one_run_with_its_highest_peak() {
    let Some(site) = watchable("tmpfs") else {
        return;
    };
    let killed = Watcher::start(&site, &[]);
    let mut job = Filler::driver(&site, &killed, "long").holding(8);
    killed.sees_a_peak_of(8);
    let events = killed.events.clone();
    drop(killed);
    job.maker.run("unlink <$dir/00/*>");
    let _job = job.holding(2);
    let stopped = Watcher::start(&site, &[]);
    stopped.sees_a_peak_of(2);
    stopped.stop();
    let found = report_on(&site, &events, &[]);
    assert_eq!(
        (rows(&found["usage"]).len(), &found["usage"][0]["runs"]),
        (1, &json!(1))
    );
    assert_near(&found["usage"][0]["peak_bytes"], 8);
}

#[test]
fn the_events_own_disk_still_takes_the_lines_when_it_is_full() {
    let Some(site) = watchable("tmpfs") else {
        return;
    };
    let watcher = Watcher::recording_in(&site, &site.root.join("events"), &[text(&site.root)]);
    watcher.line("watched", |line| line["mode"] == "trial");
    let mut job = Filler::driver(&site, &watcher, "filler").holding(40);
    // More than the rest of the file's last block would take.
    for _ in 0..30 {
        job.maker.run(&format!(
            "mkdir '{}'",
            text(&site.root.join(named("spark")))
        ));
    }
    watcher.line("shortage", |line| {
        line["holders"][0]["app_name"] == "filler"
    });
    let events = watcher.events.clone();
    watcher.stop();
    assert_eq!(free_mebibytes(&site.root), 0);
    let found = report_on(&site, &events, &[]);
    assert_eq!(found["shortages"]["full"], 1);
    assert_near(&found["usage"][0]["peak_bytes"], 32);
}

#[test]
fn the_history_and_the_losses_outlive_any_number_of_rotations() {
    let Some(site) = watchable("tmpfs") else {
        return;
    };
    let watcher = Watcher::start(&site, &[]);
    let job = Filler::driver(&site, &watcher, "last-month").holding(3);
    watcher.sees_a_peak_of(3);
    let noise = watcher.wait_for("made", &job.dir);
    sh(r#"rm -r "$1""#, &[&job.dir]);
    watcher.line("usage", |line| line["ended"] == true);
    let (events, mut other) = (watcher.events.clone(), Maker::driver(&site, "other"));
    // The padding makes few lines of it, so that it is quick to read.
    let noise = format!("{}{}\n", " ".repeat(1 << 20), noise).repeat(32);
    for _ in 0..3 {
        let mut file = fs::File::options().append(true).open(&events).unwrap();
        file.write_all(noise.as_bytes()).unwrap();
        let dir = other.make(&site.root, "spark");
        wait_for("the rotation", || {
            fs::metadata(&events).is_ok_and(|it| it.len() < 1 << 20)
        });
        watcher.wait_for("made", &dir);
    }
    watcher.stop();
    let kept = fs::read_to_string(site.home.path().join("events.history")).unwrap();
    assert!(
        !kept.contains(r#""made""#) && kept.len() < 100_000,
        "{kept}"
    );
    let found = report_on(&site, &events, &["--app=last-month"]);
    assert_near(&found["usage"][0]["peak_bytes"], 3);
    assert_eq!(found["live_removals"]["directories"], 1);
    let said = site.run(&[
        "explain",
        "last-month",
        text(&site.root),
        "--events",
        text(&events),
    ]);
    assert_says(&said.exits(0).out, &["a peak of 3 MiB"]);
}

#[test]
fn a_rotation_that_has_no_room_for_the_history_waits_and_loses_no_line() {
    let Some(mut site) = watchable("tmpfs") else {
        return;
    };
    let records = site.outside.join("records");
    site.mount("-t tmpfs -o size=1m", "none".as_ref(), &records);
    let (events, older) = (records.join("events"), records.join("events.1"));
    let first = Watcher::recording_in(&site, &events, &[text(&site.root)]);
    first.line("watched", |line| line["mode"] == "trial");
    first.stop();
    let script = r#"cd "$1"; mv events events.1; truncate -s 32M events; fallocate -n -o 32M -l 256K events; ! cat /dev/zero >filler"#;
    sh(script, &[&records]);
    let history = fs::read(&older).unwrap();
    let second = Watcher::recording_in(&site, &events, &[text(&site.root)]);
    second.line("watched", |line| line["mode"] == "trial");
    assert_eq!(fs::read(&older).unwrap(), history);
}
