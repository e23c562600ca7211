//! What a `watch` that does not delete would have deleted, and what came back to life.

use super::{configure, report_on};
use crate::support::fillers::*;
use crate::support::site::*;
use crate::support::standins::registered_shuffle;
use crate::support::watcher::*;
use serde_json::json;
use std::fs;
use std::time::Duration;

fn on_trial(site: &Site, keys: &str) -> Watcher {
    let config = configure(site, &format!("delete = false\n{keys}"));
    Watcher::with_only(site, &["--config", text(&config), "--every=200ms"])
}

/// Waits for a turn that begins after now, by giving it something to find.
fn wait_for_a_turn(site: &Site, watcher: &Watcher) {
    let mut maker = Maker::driver(site, "brief");
    let dir = watcher.sees(&mut maker, &site.root, "blockmgr");
    drop(maker);
    watcher.wait_for("would-delete", &dir);
}

#[test]
fn each_orphan_is_on_record_once_across_a_restart_and_nothing_goes() {
    let Some(site) = watchable("tmpfs") else {
        return;
    };
    let (dead, live) = (blockmgr(&site.root, 3), blockmgr(&site.root, 3));
    let _user = Running::idle(|it| it.current_dir(&live));
    let before = site.scan(&[])["totals"]["reclaimable_bytes"].clone();
    let first = on_trial(&site, "");
    first.wait_for("would-delete", &dead);
    assert_eq!(
        report_on(&site, &first.events, &[])["trial"]["bytes"],
        before
    );
    first.stop();
    let second = on_trial(&site, "");
    wait_for_a_turn(&site, &second);
    wait_for_a_turn(&site, &second);
    assert_eq!(
        (second.events_of("would-delete").len(), second.out()),
        (3, String::new())
    );
    let trial = &report_on(&site, &second.events, &[])["trial"];
    assert_eq!([&trial["directories"], &trial["came_back"]], [3, 0]);
    assert!(exists(&dead));
}

#[test]
fn a_write_a_read_and_an_open_each_count_as_coming_back_and_a_removal_does_not() {
    let Some(site) = watchable("ext4") else {
        return;
    };
    let dirs = [(); 5].map(|()| blockmgr_with_shuffle(&site.root));
    let first = on_trial(&site, "no-shuffle-service = true");
    dirs.iter()
        .for_each(|dir| drop(first.wait_for("would-delete", dir)));
    let [written, read, opened, half_removed, removed] = &dirs;
    // These two happen while no `watch` runs, and after the second that the record gives.
    first.stop();
    std::thread::sleep(Duration::from_millis(1100));
    write(written.join("00/rdd_1_1"), "x");
    sh(r#"cat "$1"/*/shuffle_*.data >/dev/null"#, &[read]);
    let watcher = on_trial(&site, "no-shuffle-service = true");
    watcher.wait_for("came-back", written);
    sh(r#"rm "$1"/*/shuffle_*.index"#, &[opened]);
    let _user = Running::idle(|it| it.current_dir(opened));
    sh(
        r#"rm "$1"/*/shuffle_*.data; rm -r "$2""#,
        &[half_removed, removed],
    );
    for (dir, sign) in [
        (written, "was written"),
        (read, "was read"),
        (opened, "pid "),
    ] {
        assert_says(
            watcher.wait_for("came-back", dir)["sign_of_life"]
                .as_str()
                .unwrap(),
            &[sign],
        );
    }
    wait_for_a_turn(&site, &watcher);
    assert_eq!(watcher.events_of("came-back").len(), 3);
    assert_says(&watcher.err(), &["has come back to life"]);
    assert_eq!(
        report_on(&site, &watcher.events, &[])["trial"]["came_back"],
        3
    );
    let words = site
        .run(&["report", text(&watcher.events)])
        .exits(0)
        .out
        .replace('\n', " ");
    assert_says(&words, &["3 directories came back to life", text(read)]);
}

#[test]
fn a_manager_that_falls_silent_brings_nothing_back_and_one_that_changes_its_word_does() {
    let Some(site) = watchable("tmpfs") else {
        return;
    };
    let shuffle = registered_shuffle(&site, APP);
    let answer = write(site.outside.join("answer"), "NO-APPLICATIONS");
    let watcher = on_trial(
        &site,
        &format!("active-apps-command = 'cat {}'", text(&answer)),
    );
    watcher.wait_for("would-delete", &shuffle);
    fs::remove_file(&answer).unwrap();
    wait_for_a_turn(&site, &watcher);
    wait_for_a_turn(&site, &watcher);
    assert_eq!(json!(watcher.events_of("came-back")), json!([]));
    write(&answer, APP);
    let line = watcher.wait_for("came-back", &shuffle);
    assert_says(line["sign_of_life"].as_str().unwrap(), &["had not ended"]);
}

#[test]
fn a_watch_that_deletes_has_no_trial_on_record() {
    let Some(site) = watchable("tmpfs") else {
        return;
    };
    blockmgr(&site.root, 1);
    let watcher = Watcher::start(&site, &["--delete"]);
    watcher.line("watched", |line| line["mode"] == "delete");
    assert_eq!(report_on(&site, &watcher.events, &[])["trial"], json!(null));
}

#[test]
fn a_read_counts_on_a_noatime_disk_though_the_directory_then_goes() {
    let Some(mut site) = watchable("tmpfs") else {
        return;
    };
    let disk = site.root.join("disk");
    site.mount("-t tmpfs -o noatime", "none".as_ref(), &disk);
    let [read, only_removed] = [(); 2].map(|()| blockmgr_with_shuffle(&disk));
    let config = configure(&site, "no-shuffle-service = true");
    let watcher = Watcher::with_only(&site, &[text(&disk), "--config", text(&config)]);
    watcher.wait_for("would-delete", &read);
    sh(
        r#"cat "$1"/*/*.data >/dev/null; du "$2"; rm -r "$1" "$2""#,
        &[&read, &only_removed],
    );
    let events = watcher.events.clone();
    watcher.stop();
    let trial = &report_on(&site, &events, &[])["trial"];
    assert_eq!(
        [&trial["came_back"], &trial["returns"][0]["path"]],
        [&json!(1), &json!(read)]
    );
}

#[test]
fn what_the_guard_would_have_reclaimed_before_its_age_is_on_trial_too() {
    let Some(site) = watchable("tmpfs") else {
        return;
    };
    let watcher = Watcher::start(&site, &[FLOOR, "--min-age=1h"]);
    let Filler { maker, dir } = Filler::driver(&site, &watcher, "killed").holding(20);
    drop(maker);
    watcher.wait_for("would-delete", &dir);
    assert!(exists(&dir));
}
