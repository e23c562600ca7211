//! Each application's peak, and the times that a disk ran low.

use super::{assert_near, report_on};
use crate::support::fillers::*;
use crate::support::site::*;
use crate::support::watcher::*;
use serde_json::json;
use std::fs;

/// Ends it as a job does that cleans up after itself.
fn end(job: Filler) {
    let Filler { mut maker, .. } = job;
    maker.run(r#"system "rm", "-r", $dir"#);
}

#[test]
fn two_runs_that_have_gone_have_their_peaks_a_trend_and_a_size() {
    let Some(site) = watchable("tmpfs") else {
        return;
    };
    let watcher = Watcher::start(&site, &[]);
    for mebibytes in [4, 6] {
        let job = Filler::driver(&site, &watcher, "nightly").holding(mebibytes);
        watcher.sees_a_peak_of(mebibytes as u64);
        end(job);
    }
    let events = watcher.events.clone();
    watcher.stop();
    let found = report_on(&site, &events, &[]);
    let [usage] = rows(&found["usage"]) else {
        panic!("{found}")
    };
    assert_eq!(
        [
            &usage["app_name"],
            &usage["runs"],
            &usage["trend_percent"],
            &found["usage_by_user"][0]["runs"]
        ],
        [&json!("nightly"), &json!(2), &json!(50.0), &json!(2)]
    );
    assert_near(&usage["peak_bytes"], 6);
    assert_near(&usage["peak_contents"]["cached"], 6);
    assert!(usage["byte_hours"].as_u64() > Some(0) && found["shortages"]["count"] == 0);
    assert_says(
        usage["suggestion"]["basis"].as_str().unwrap(),
        &["2 runs, plus 50%"],
    );
    let said = site.run(&[
        "explain",
        "nightly",
        text(&site.root),
        "--events",
        text(&events),
    ]);
    assert_says(
        &said.exits(0).out,
        &["2 runs", "a peak of 6 MiB", "100% cached"],
    );
}

#[test]
fn executors_of_one_application_add_up_and_each_has_its_own_peak() {
    let Some(site) = watchable("tmpfs") else {
        return;
    };
    let watcher = Watcher::start(&site, &[]);
    let _executors = [("1", 3), ("2", 5)].map(|(id, mebibytes)| {
        let maker = Maker::jvm(
            &site,
            &[EXECUTOR, "--app-id", APP, "--executor-id", id],
            |it| it,
        );
        Filler::of(maker, &watcher, &site.root).holding(mebibytes)
    });
    watcher.sees_a_peak_of(8);
    let usage = &report_on(&site, &watcher.events, &["--app", APP])["usage"][0];
    assert_eq!(
        (&usage["runs"], &usage["peak_app_id"]),
        (&json!(1), &json!(APP))
    );
    assert_near(&usage["executor_peak_bytes"], 5);
}

#[test]
fn a_disk_that_fills_twice_is_on_record_twice_with_no_floor_and_explains_a_jobs_end() {
    let Some(site) = watchable("tmpfs") else {
        return;
    };
    let watcher = Watcher::start(&site, &[]);
    let _server = Filler::driver(&site, &watcher, "sql-server").holding(20);
    for (count, name) in [(1, "first"), (2, "second")] {
        let job = Filler::driver(&site, &watcher, name).holding(13);
        watcher.line("shortage", |line| {
            line["holders"][1]["app_name"] == name && line["full_until"].is_string()
        });
        end(job);
        watcher.line("usage", |line| {
            line["app_name"] == name && line["ended"] == true
        });
        let has_ended = |line: &&serde_json::Value| line["ended"] == true;
        wait_for("room", || {
            watcher
                .events_of("shortage")
                .iter()
                .filter(has_ended)
                .count()
                == count
        });
    }
    let found = report_on(&site, &watcher.events, &["--since=7d"]);
    let shortages = &found["shortages"];
    assert_eq!([&shortages["count"], &shortages["full"]], [2, 2]);
    assert_eq!(shortages["latest"][0]["holders"][1]["app_name"], "second");
    assert_eq!(
        report_on(&site, &watcher.events, &["--app=first"])["shortages"]["count"],
        1
    );
    let said = site.run(&[
        "explain",
        "first",
        text(&site.root),
        "--events",
        text(&watcher.events),
    ]);
    assert_says(
        &said.exits(0).out,
        &[
            "It ended at about",
            "was full: sql-server (root) held 20 MiB",
        ],
    );
}

#[test]
fn a_shortage_lists_what_the_guard_did() {
    let Some(site) = watchable("tmpfs") else {
        return;
    };
    let watcher = Watcher::start(&site, &[FLOOR, "--may=stop"]);
    let mut runaway = Filler::driver(&site, &watcher, "runaway").running_away();
    runaway.wait_for_its_end();
    watcher.step("stop");
    fs::remove_dir_all(&runaway.dir).unwrap();
    let events = watcher.events.clone();
    watcher.stop();
    let shortages = &report_on(&site, &events, &[])["shortages"];
    let shortage = &shortages["latest"][0];
    assert_eq!(
        (&shortages["count"], &shortage["holders"][0]["app_name"]),
        (&json!(1), &json!("runaway"))
    );
    let steps = rows(&shortage["guard"]);
    assert_eq!(
        (&steps[0], steps.last()),
        (
            &json!("would collect runaway"),
            Some(&json!("stop runaway"))
        )
    );
}

#[test]
fn a_shortage_over_a_restart_is_one_and_is_not_blamed_on_a_job_that_had_gone() {
    let Some(site) = watchable("tmpfs") else {
        return;
    };
    let first = Watcher::start(&site, &[]);
    let job = Filler::driver(&site, &first, "early").holding(2);
    first.sees_a_peak_of(2);
    end(job);
    // The job's last sample and the shortage must lie in different seconds.
    std::thread::sleep(std::time::Duration::from_millis(2100));
    fill(site.root.join("other"), 30);
    first.line("shortage", |_| true);
    let disk = &report_on(&site, &first.events, &[])["filesystems"][0];
    assert!(disk["used_percent"].as_f64() > Some(90.0), "{disk}");
    first.stop();
    let second = Watcher::start(&site, &[]);
    sh(r#"! cat /dev/zero >"$1/more""#, &[&site.root]);
    second.line("shortage", |line| line["full_from"].is_string());
    let shortages = &report_on(&site, &second.events, &[])["shortages"];
    assert_eq!([&shortages["count"], &shortages["full"]], [1, 1]);
    let said = site.run(&[
        "explain",
        "--json",
        "early",
        text(&site.root),
        "--events",
        text(&second.events),
    ]);
    assert_eq!(said.exits(0).json()["shortages"], json!([]));
}

#[test]
fn a_directory_that_was_surveyed_just_before_it_got_its_stamp_is_soon_its_jobs() {
    let Some(site) = watchable("tmpfs") else {
        return;
    };
    let first = Watcher::start(&site, &[]);
    let job = Filler::driver(&site, &first, "late").holding(2);
    let events = first.events.clone();
    first.stop();
    fs::remove_file(events).unwrap();
    let stamps =
        [STAMP, "security.sparkdirs.job"].map(|name| (name, attribute(&job.dir, name).unwrap()));
    stamps
        .iter()
        .for_each(|(name, _)| rustix::fs::removexattr(&job.dir, *name).unwrap());
    let second = Watcher::start(&site, &[]);
    second.line("watched", |line| line["peak_scratch_bytes"] != 0);
    let start = std::time::Instant::now();
    for (name, value) in &stamps {
        rustix::fs::setxattr(&job.dir, *name, value, rustix::fs::XattrFlags::empty()).unwrap();
    }
    second.sees_a_peak_of(2);
    // After a minute it would have been surveyed again in any case.
    assert!(start.elapsed().as_secs() < 45);
}
