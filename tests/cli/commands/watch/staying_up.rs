//! `watch` goes on working when its surroundings fail, and says so when it cannot.

use crate::support::fillers::{Filler, free_mebibytes};
use crate::support::site::*;
use crate::support::watcher::*;
use std::io::{Read, Write};
use std::time::{Duration, Instant};

const DELETING: [&str; 3] = ["--delete", "--min-age", "0"];

#[test]
fn outputs_that_nobody_reads_stop_neither_stamps_nor_deletions() {
    let Some(site) = watchable("tmpfs") else {
        return;
    };
    let (mut reader, mut pipe) = std::io::pipe().unwrap();
    rustix::io::ioctl_fionbio(&pipe, true).unwrap();
    while pipe.write(b"\n").is_ok() {}
    rustix::io::ioctl_fionbio(&pipe, false).unwrap();
    let first = blockmgr(&site.root, 1);
    let watch = site
        .command(&[&["watch", "-v", text(&site.root)], &DELETING[..]].concat())
        .stdout(pipe.try_clone().unwrap())
        .stderr(pipe)
        .spawn();
    let _watch = Running(watch.unwrap());
    wait_for("the first turn", || !exists(&first));
    let mut last = first;
    for _ in 0..3 {
        let mut maker = Maker::driver(&site, "etl");
        last = maker.make(&site.root, "blockmgr");
        wait_for("the stamp", || is_stamped(&last));
        drop(maker);
        wait_for("the deletion", || !exists(&last));
    }
    let mut said = String::new();
    wait_for("what it had to say", || {
        let mut piece = [0; 4096];
        let length = reader.read(&mut piece).unwrap();
        said += &String::from_utf8_lossy(&piece[..length]);
        said.contains(name_of(&last))
    });
}

#[test]
fn more_makers_than_descriptors_are_all_stamped_and_followed() {
    let Some(mut site) = watchable("tmpfs") else {
        return;
    };
    site.wrapper = ["timeout", "300", "prlimit", "--nofile=80:80"]
        .map(Into::into)
        .into();
    let watcher = Watcher::start(&site, &DELETING);
    let mut jobs = Vec::from_iter((0..90).map(|_| {
        let mut maker = Maker::driver(&site, "etl");
        (watcher.sees(&mut maker, &site.root, "blockmgr"), maker)
    }));
    for position in [89, 0] {
        let (dir, _) = jobs.remove(position);
        wait_for("the deletion", || !exists(&dir));
    }
    assert!(jobs.iter().all(|(dir, _)| is_stamped(dir)));
    watcher.stop();
}

#[test]
fn a_root_that_is_made_later_is_cleaned_when_its_first_job_dies() {
    let Some(site) = watchable("tmpfs") else {
        return;
    };
    let late = site.root.join("late");
    let watcher = Watcher::with_only(&site, &[&[text(&late)], &DELETING[..]].concat());
    let mut maker = Maker::driver(&site, "etl");
    maker.mkdir(&late);
    let dir = watcher.sees(&mut maker, &late, "blockmgr");
    drop(maker);
    wait_for("the deletion", || !exists(&dir));
}

#[test]
fn a_root_in_a_btrfs_subvolume_has_stamps_that_outlast_a_restart() {
    let Some(mut site) = watchable("tmpfs").filter(|_| has("mkfs.btrfs")) else {
        return;
    };
    let (image, disk) = (site.home.path().join("btrfs"), site.root.clone());
    sh(r#"truncate -s 120M "$1" && mkfs.btrfs -q "$1""#, &[&image]);
    site.mount("-o loop", &image, &disk);
    let root = disk.join("subvolume");
    sh(r#"btrfs subvolume create "$1""#, &[&root]);
    let (watcher, mut maker) = (
        Watcher::with_only(&site, &[text(&root)]),
        Maker::driver(&site, "etl"),
    );
    let dir = watcher.sees(&mut maker, &root, "blockmgr");
    assert!(is_stamped(&dir));
    watcher.stop();

    let watcher = Watcher::with_only(&site, &[text(&root)]);
    std::fs::remove_dir(&dir).unwrap();
    assert_eq!(watcher.wait_for("removed", &dir)["removal"]["live"], true);
}

#[test]
fn it_is_unhealthy_while_a_root_cannot_be_watched() {
    let Some(mut site) = watchable("tmpfs") else {
        return;
    };
    let other = site.outside.join("other");
    site.mount("-t ramfs", "none".as_ref(), &other);
    let watcher = Watcher::start(&site, &[text(&other), "--listen", "127.0.0.1:0"]);
    watcher.wait_for_health("a root cannot be watched");
    assert!(watcher.err().contains("(ramfs) cannot be watched"));
    sh(r#"umount "$1""#, &[&other]);
    watcher.wait_for_health("ok");
}

#[test]
fn it_is_unhealthy_from_a_stamp_that_fails_until_one_is_written() {
    let Some(site) = watchable("ext4").filter(|_| has("chattr")) else {
        return;
    };
    let watcher = Watcher::start(&site, &["--listen", "127.0.0.1:0"]);
    let mut maker = Maker::driver(&site, "etl");
    watcher.while_paused(|| sh(r#"chattr +i "$1""#, &[&maker.make(&site.root, "blockmgr")]));
    watcher.wait_for_health("without a stamp");
    maker.make(&site.root, "blockmgr");
    watcher.wait_for_health("ok");
    assert!(watcher.stop().contains("cannot stamp it"));
}

#[test]
fn it_is_unhealthy_while_it_cannot_reclaim() {
    let Some(site) = watchable("tmpfs") else {
        return;
    };
    let (dir, log) = (blockmgr(&site.root, 1), site.outside.join("missing.log"));
    let flags = ["--listen=127.0.0.1:0", "--every=100ms", "--log", text(&log)];
    let watcher = Watcher::start(&site, &[&DELETING[..], &flags].concat());
    watcher.wait_for_health("could not reclaim");
    wait_for("the cause", || watcher.err().contains("missing.log"));
    assert!(exists(&dir));
    write(&log, "\n");
    watcher.wait_for_health("ok");
    wait_for("the deletion", || !exists(&dir));
}

#[test]
fn lines_that_a_full_disk_has_torn_do_not_damage_the_events() {
    let Some(mut site) = watchable("tmpfs") else {
        return;
    };
    let records = site.outside.join("records");
    site.mount("-t tmpfs -o size=8k", "none".as_ref(), &records);
    let (events, filler) = (records.join("events"), write(records.join("filler"), "x"));
    let watcher = Watcher::recording_in(&site, &events, &[text(&site.root)]);
    let mut maker = Maker::driver(&site, "etl");
    wait_for("the disk to fill", || {
        let dir = maker.make(&site.root, "blockmgr");
        wait_for("the stamp", || is_stamped(&dir));
        watcher.err().contains("cannot write the events")
    });
    assert!(!std::fs::read(&events).unwrap().ends_with(b"\n"));
    std::fs::remove_file(filler).unwrap();
    watcher.sees(&mut maker, &site.root, "blockmgr");
    watcher.stop();

    // Every line has this in it, so the torn one is parsed too.
    site.on_root(&["explain", "--events", text(&events), "etl"])
        .exits(0);
    let report = site.run(&["report", "--json", text(&events)]).exits(0);
    report.complains("left out 1 line that a full disk had cut short");
    assert_eq!(report.json()["errors"], serde_json::json!([]));
}

#[test]
fn the_time_to_full_follows_a_sudden_runaway() {
    let Some(site) = watchable("tmpfs") else {
        return;
    };
    let watcher = Watcher::start(&site, &["--listen=127.0.0.1:0"]);
    let job = Filler::driver(&site, &watcher, "etl");
    // After this much calm, the mean over all the readings would be out by more than twice.
    std::thread::sleep(Duration::from_secs(12));
    let (start, _job) = (Instant::now(), job.running_away());
    wait_for("8 MiB", || free_mebibytes(&site.root) < 24);
    let (figures, really_left) = (watcher.page("/metrics"), 3 * start.elapsed().as_secs());
    let gauge = figures
        .lines()
        .find(|line| line.starts_with("sparkdirs_watch_filesystem_seconds_to_full"));
    let said: u64 = gauge.unwrap().rsplit(' ').next().unwrap().parse().unwrap();
    println!("it said {said} s, with {really_left} s left");
    assert!((really_left / 2..really_left * 2).contains(&said));
}
