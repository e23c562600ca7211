//! Who is blamed for a disk that fills, and who is not.

use crate::support::fillers::*;
use crate::support::site::*;
use crate::support::standins::SUBMIT;
use crate::support::watcher::*;
use std::os::unix::process::CommandExt;
use std::process::Command;

const MAY_STOP: [&str; 2] = [FLOOR, "--may=stop"];

#[test]
fn a_small_job_that_grows_is_stopped_beside_a_large_one_that_does_not() {
    let Some(site) = watchable("ext4") else {
        return;
    };
    let watcher = Watcher::start(&site, &MAY_STOP);
    let mut large = Filler::driver(&site, &watcher, "large").holding(10);
    let mut small = Filler::driver(&site, &watcher, "small").running_away();
    small.wait_for_its_end();
    assert!(free_mebibytes(&site.root) > 0 && large.maker.is_alive());
    let stop = watcher.step("stop");
    assert_eq!(
        (&stop["app_name"], &stop["result"]),
        (&"small".into(), &"done".into())
    );
    assert_eq!(watcher.blamed(), [small.maker.pid()]);
    let warning = watcher.events_of("low-space").pop().unwrap();
    assert_eq!(warning["largest"][0]["app_name"], "large");
    assert_eq!(warning["fastest"][0]["app_name"], "small");
}

#[test]
fn two_runaways_are_stopped_one_after_the_other() {
    let Some(site) = watchable("tmpfs") else {
        return;
    };
    let watcher = Watcher::start(&site, &["--keep-free=75%", "--may=stop"]);
    let mut idle = Filler::driver(&site, &watcher, "idle").holding(6);
    let mut both = ["one", "two"].map(|name| Filler::driver(&site, &watcher, name).running_away());
    both.iter_mut().for_each(Filler::wait_for_its_end);
    assert!(free_mebibytes(&site.root) > 0 && idle.maker.is_alive());
    wait_for("both records", || {
        watcher
            .events_of("guard")
            .iter()
            .filter(|line| line["action"] == "stop")
            .count()
            == 2
    });
    let stops = watcher
        .lines()
        .into_iter()
        .filter(|line| line["action"] == "stop");
    let order = Vec::from_iter(stops.map(|line| line["event"].clone()));
    assert_eq!(order, ["guard-begun", "guard", "guard-begun", "guard"]);
}

#[test]
fn a_burst_below_the_floor_gets_a_warning_and_no_more() {
    let Some(site) = watchable("tmpfs") else {
        return;
    };
    let watcher = Watcher::start(&site, &MAY_STOP);
    let mut job = Filler::driver(&site, &watcher, "burst").holding(22);
    wait_for("the warning", || !watcher.events_of("low-space").is_empty());
    // It goes on at a trickle, as any live job does.
    job.maker.run(r#"for (1..25) { open my $f, ">", "$dir/broadcast_$_"; print $f "x"; close $f; select undef, undef, undef, 0.2 }"#);
    assert!(
        job.maker.is_alive() && watcher.blamed().is_empty(),
        "{}",
        watcher.err()
    );
}

#[test]
fn no_job_is_stopped_while_something_else_fills_the_disk() {
    let Some(site) = watchable("tmpfs") else {
        return;
    };
    let watcher = Watcher::start(&site, &MAY_STOP);
    let mut job = Filler::driver(&site, &watcher, "modest").holding(8);
    // A look-alike of scratch that no JVM made, and a plain file. Together they outgrow the job.
    let look_alike = blockmgr(&site.root, 0);
    let _others = [&look_alike, &site.outside].map(|dir| {
        let script = format!("$dir = shift; mkdir qq($dir/00); for (;;) {{ {WRITE} }}");
        Running(
            in_scope(&mut Command::new("perl"))
                .args(["-e", &script])
                .arg(dir)
                .spawn()
                .unwrap(),
        )
    });
    job = job.running_away();
    wait_for("a full disk", || free_mebibytes(&site.root) == 0);
    assert!(
        job.maker.is_alive() && watcher.blamed().is_empty(),
        "{}",
        watcher.err()
    );
    assert!(!watcher.events_of("low-space").is_empty());
}

#[test]
fn a_job_that_uses_up_the_inodes_is_stopped() {
    let Some(site) = watchable("tmpfs") else {
        return;
    };
    let watcher = Watcher::start(&site, &MAY_STOP);
    let mut large = Filler::driver(&site, &watcher, "large").holding(12);
    let mut many = Filler::driver(&site, &watcher, "many");
    many.maker
        .run(r#"for (1..7000) { open my $f, ">", "$dir/rdd_1_$_" }"#);
    many.maker.begin(
        r#"for (;;) { open my $f, ">", "$dir/rdd_2_".$n++; select undef, undef, undef, 0.001 }"#,
    );
    many.wait_for_its_end();
    assert!(rustix::fs::statvfs(&site.root).unwrap().f_favail > 0 && large.maker.is_alive());
    assert_says(
        watcher.step("stop")["reason"].as_str().unwrap(),
        &["inodes free"],
    );
}

#[test]
fn each_disk_has_its_own_culprit_even_one_that_is_mounted_later() {
    let Some(mut site) = watchable("tmpfs") else {
        return;
    };
    let watcher = Watcher::start(&site, &MAY_STOP);
    let mut faster = Filler::driver(&site, &watcher, "faster");
    let second = site.root.join("second");
    site.mount("-t tmpfs -o size=16m", "none".as_ref(), &second);
    wait_for("the new disk to be watched", || {
        let probe = blockmgr(&second, 0);
        std::thread::sleep(std::time::Duration::from_millis(50));
        watcher
            .lines()
            .iter()
            .any(|line| line["path"] == text(&probe))
    });
    let mut runaway = Filler::of(Maker::driver(&site, "runaway"), &watcher, &second)
        .holding(5)
        .running_away();
    faster = faster.holding(7).holding(7);
    runaway.wait_for_its_end();
    assert_eq!(watcher.step("stop")["filesystem"], text(&second));
    assert!(faster.maker.is_alive());
}

#[test]
fn a_spared_culprit_is_reported_and_nobody_is_stopped_in_its_place() {
    for (flag, why) in [
        ("--spare=Night*", "spared, as Night*"),
        ("--spare=root", "as root"),
        ("--keep-app=nightly", "as nightly"),
    ] {
        let Some(site) = watchable("tmpfs") else {
            return;
        };
        let watcher = Watcher::start(&site, &[FLOOR, "--may=cancel,stop", flag]);
        let mut other = Filler::driver(&site, &watcher, "other").holding(13);
        let mut spared = Filler::driver(&site, &watcher, "nightly").running_away();
        let report = watcher.step("would-stop");
        assert_eq!(report["result"], "spared");
        assert_says(report["detail"].as_str().unwrap(), &[why]);
        assert!(spared.maker.is_alive() && other.maker.is_alive());
        assert_eq!(
            (watcher.blamed(), watcher.events_of("guard-begun")),
            (vec![spared.maker.pid()], vec![])
        );
    }
}

#[test]
fn a_job_with_no_known_name_is_spared_by_any_name_and_not_by_another_user() {
    for (flag, action) in [
        ("--spare=sql-server", "would-stop"),
        ("--spare=daemon", "stop"),
    ] {
        let Some(site) = watchable("tmpfs") else {
            return;
        };
        let watcher = Watcher::start(&site, &["--app-limit=2M", "--may=stop", flag]);
        let executor = Maker::jvm(&site, &[EXECUTOR, "--app-id", APP], |java| java);
        let mut job = Filler::of(executor, &watcher, &site.root).holding(3);
        assert_eq!(watcher.step(action)["app_id"], APP);
        assert_eq!(job.maker.is_alive(), action == "would-stop");
    }
}

#[test]
fn a_job_whose_account_has_no_name_is_spared_by_any_user_and_not_by_another_uid() {
    for (flag, action) in [("--spare=daemon", "would-stop"), ("--spare=1", "stop")] {
        let Some(site) = watchable("tmpfs") else {
            return;
        };
        chmod(&site.root, 0o1777);
        let watcher = Watcher::start(&site, &["--app-limit=2M", "--may=stop", flag]);
        let driver = Maker::jvm(&site, &[SUBMIT, "--name", "etl"], |java| java.uid(54_321));
        let mut job = Filler::of(driver, &watcher, &site.root).holding(3);
        assert_eq!(watcher.step(action)["app_name"], "etl");
        assert_eq!(job.maker.is_alive(), action == "would-stop");
    }
}

#[test]
fn a_disk_that_is_smaller_than_the_floor_has_none() {
    let Some(site) = watchable("tmpfs") else {
        return;
    };
    let watcher = Watcher::start(&site, &["--keep-free=40M", "--may=stop"]);
    let mut job = Filler::driver(&site, &watcher, "etl");
    job.maker.run(&format!("for (1..220) {{ {WRITE} }}"));
    assert!(job.maker.is_alive() && watcher.blamed().is_empty());
    assert_says(&watcher.stop(), &["is smaller than --keep-free"]);
}

#[test]
fn only_a_job_over_its_limit_on_all_disks_together_is_stopped_while_there_is_room() {
    let Some(mut site) = watchable("tmpfs") else {
        return;
    };
    let second = site.root.join("second");
    site.mount("-t tmpfs -o size=16m", "none".as_ref(), &second);
    let watcher = Watcher::start(&site, &["--app-limit=5M", "--may=stop"]);
    let mut under = Filler::driver(&site, &watcher, "under").holding(4);
    let over = Filler::driver(&site, &watcher, "over").holding(3);
    let mut over = Filler::of(over.maker, &watcher, &second).holding(3);
    over.wait_for_its_end();
    assert_says(
        watcher.step("stop")["reason"].as_str().unwrap(),
        &["held 6 MiB", "limit of 5 MiB"],
    );
    assert!(under.maker.is_alive());
}
