//! What an unattended `clean` needs.

use crate::support::site::*;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use std::fs::{self, File};

#[test]
fn until_free_takes_the_oldest_first_and_then_names_who_holds_the_rest() {
    if !is_root() {
        return;
    }
    Site::everywhere(|site| {
        let dirs = [2, 9, 5].map(|days| {
            let dir = blockmgr(&site.root, 0);
            write(dir.join("00/broadcast_0"), vec![1; 4 << 20]);
            age(&dir, days);
            dir
        });
        let live = blockmgr(&site.appcache(YARN_APP), 200);
        site.hand_over();
        let _user = Running::idle(|sleep| site.as_user(sleep).current_dir(&live));
        sh(r#"sync -f "$1""#, &[&site.root]);
        let free = site.scan(&[])["filesystems"][0]["free_bytes"]
            .as_u64()
            .unwrap();
        let left = || dirs.each_ref().map(|dir| exists(dir));

        site.delete(&["--until-free", "1%"]);
        assert_eq!(left(), [true; 3]);
        let goal = (free + (6 << 20)).to_string();
        assert_eq!(
            site.on_root(&["clean", "--until-free", &goal])
                .exits(0)
                .json()["totals"]["planned"],
            2
        );
        site.delete(&["--until-free", &goal]);
        assert_eq!(left(), [true, false, false]);
        let done = site
            .run(&[
                "clean",
                "-q",
                "--delete",
                "--until-free",
                "100%",
                text(&site.root),
            ])
            .exits(1);
        assert!(
            done.out.contains(&format!("{YARN_APP} (in-use)")),
            "{}",
            done.out
        );
        assert_eq!((left(), exists(&live)), ([false; 3], true));
    });
}

#[test]
fn until_free_judges_each_filesystem_on_its_own() {
    if is_root() {
        let [full, roomy] = [(); 2].map(|()| Site::on_filesystem("tmpfs"));
        let dirs = [&full, &roomy].map(|site| blockmgr(&site.root, 1));
        write(dirs[0].join("00/broadcast_9"), vec![1; 20 << 20]);
        full.delete(&["--until-free", "50 %", text(&roomy.root)]);
        assert_eq!(dirs.map(|dir| exists(&dir)), [false, true]);
    }
}

#[test]
fn the_journal_gets_a_line_for_each_action_and_its_failure_stops_nothing() {
    Site::everywhere(|site| {
        let journal = write(
            site.outside.join("journal"),
            r#"{"schema_version":1,"cut sho"#,
        );
        let dir = blockmgr(&site.sandbox(0), 2);
        site.hand_over();
        let bytes = du_bytes(&dir);
        site.on_root(&["clean", "--journal", text(&journal)])
            .exits(0);
        site.delete(&["--journal", text(&journal)]);
        let written = fs::read_to_string(&journal).unwrap();
        let [_, line] = written.lines().collect::<Vec<_>>()[..] else {
            panic!("{written}")
        };
        let line: Value = serde_json::from_str(line).unwrap();
        let uid = site.uid.unwrap_or(rustix::process::geteuid().as_raw());
        let fields =
            ["schema_version", "path", "action", "result", "uid", "bytes"].map(|key| &line[key]);
        assert_eq!(json!(fields), json!([1, dir, "delete", "done", uid, bytes]));
        assert_eq!(line["proof"][0]["code"], "sandbox-dead");
        assert!(chrono::DateTime::parse_from_rfc3339(line["time"].as_str().unwrap()).is_ok());

        let planted = site.outside.join("planted");
        std::os::unix::fs::symlink(&journal, &planted).unwrap();
        for broken in ["/dev/full", "/no/such/journal", text(&planted)] {
            let dir = blockmgr(&site.root, 1);
            site.hand_over();
            site.on_root(&["clean", "--delete", "--journal", broken])
                .exits(3)
                .complains("cannot write the journal");
            assert!(!exists(&dir));
        }
        assert_eq!(fs::read_to_string(&journal).unwrap(), written);
    });
}

#[test]
fn quiet_prints_nothing_when_all_is_well_and_the_rate_is_a_cap() {
    let site = Site::new();
    let (dir, unknown) = (
        blockmgr(&site.root, 16),
        blockmgr_with_shuffle(&site.executor_dir()),
    );
    let start = std::time::Instant::now();
    let done = site
        .run(&[
            "clean",
            "-q",
            "--delete",
            "--min-age=0",
            "--rate=48",
            text(&site.root),
        ])
        .exits(0);
    // 25 removals have 24 gaps. Only a floor is asserted, which no slow machine can break.
    assert!(start.elapsed().as_millis() >= 500);
    assert_eq!(
        (done.out + &done.err, exists(&dir), exists(&unknown)),
        (String::new(), false, true)
    );
}

#[test]
fn a_hard_linked_file_is_freed_only_with_its_last_name() {
    Site::everywhere(|site| {
        let dirs = [(); 2].map(|()| blockmgr(&site.root, 1));
        let [shared, kept] = ["broadcast_8", "broadcast_9"]
            .map(|name| write(dirs[0].join("00").join(name), vec![1; 1 << 20]));
        fs::hard_link(shared, dirs[1].join("00/broadcast_8")).unwrap();
        fs::hard_link(&kept, site.outside.join("kept")).unwrap();
        site.hand_over();
        let freed = du_bytes(&dirs[0]) + du_bytes(&dirs[1]) - 2 * du_bytes(&kept);
        assert_eq!(site.on_root(&["clean"]).json()["totals"]["bytes"], freed);
        assert_eq!(site.delete(&[])["totals"]["bytes"], freed);
    });
}

#[test]
fn a_file_that_is_opened_during_the_removal_is_not_counted_as_freed() {
    Site::everywhere(|site| {
        let dir = blockmgr(&site.root, 0);
        (0..6).for_each(|number| {
            drop(write(
                dir.join(format!("00/broadcast_{number}")),
                vec![1; 1 << 20],
            ))
        });
        site.hand_over();
        let before = du_bytes(&dir);
        let clean = site.start_deleting(&dir, &["--min-age=0", "--rate=10"]);
        kill_process(Pid::from_child(&clean), Signal::STOP).unwrap();
        let last = dir
            .join("00")
            .read_dir()
            .unwrap()
            .last()
            .unwrap()
            .unwrap()
            .path();
        let (held, _reader) = (
            du_bytes(&last),
            Running::idle(|sleep| site.as_user(sleep).stdin(File::open(&last).unwrap())),
        );
        kill_process(Pid::from_child(&clean), Signal::CONT).unwrap();
        let totals = Done::from(clean.wait_with_output().unwrap())
            .exits(0)
            .json()["totals"]
            .take();
        assert_eq!(
            json!([totals["bytes"], totals["retained_bytes"]]),
            json!([before - held, held])
        );
    });
}

#[test]
fn every_keeps_cleaning_until_it_is_told_to_stop() {
    let site = Site::new();
    let mut clean = Running(
        site.command(&[
            "clean",
            "-q",
            "--delete",
            "--min-age=0",
            "--every=100ms",
            text(&site.root),
        ])
        .spawn()
        .unwrap(),
    );
    for _ in 0..2 {
        let staged = blockmgr(&site.outside, 1);
        let dir = site.root.join(name_of(&staged));
        fs::rename(staged, &dir).unwrap();
        wait_for("the next turn", || !exists(&dir));
    }
    kill_process(Pid::from_child(&clean.0), Signal::TERM).unwrap();
    assert!(matches!(clean.0.wait().unwrap().code(), Some(0 | 143)));
}

#[test]
fn until_free_keeps_going_on_a_disk_that_a_job_fills() {
    if !is_root() {
        return;
    }
    Site::everywhere(|site| {
        let dirs: Vec<_> = (0..60).map(|_| blockmgr(&site.root, 4)).collect();
        site.hand_over();
        sh(r#"sync -f "$1""#, &[&site.root]);
        let free = site.scan(&[])["filesystems"][0]["free_bytes"]
            .as_u64()
            .unwrap();
        // The command stands for a job that writes after the listing. A wait for each orphan would time out.
        let job = format!(
            "head -c 900K /dev/zero > {0}/job && sync -f {0}",
            text(&site.outside)
        );
        let goal = (free + 40_000).to_string();
        site.delete(&[
            "--until-free",
            &goal,
            "--timeout=40s",
            "--active-apps-command",
            &job,
        ]);
        let gone = dirs.iter().filter(|dir| !exists(dir)).count();
        assert!(gone >= 20, "{gone}");
    });
}

#[test]
fn until_free_counts_inodes() {
    if !is_root() {
        return;
    }
    for goal in ["5%", "10M"] {
        let site = Site::on_filesystem("tmpfs");
        let dirs = [9, 5, 2].map(|days| {
            let dir = blockmgr(&site.root, 0);
            (0..600).for_each(|number| drop(write(dir.join(format!("00/broadcast_{number}")), "")));
            age(&dir, days);
            dir
        });
        let use_up_inodes = |prefix: &str| {
            let made =
                (0..).map(|number| File::create(site.outside.join(format!("{prefix}{number}"))));
            made.take_while(Result::is_ok).count()
        };
        use_up_inodes("a");
        let plan = site
            .on_root(&["clean", "--until-free", goal])
            .exits(0)
            .json();
        assert_eq!(plan["totals"]["planned"], 2);
        site.delete(&["--until-free", goal]);
        assert_eq!(dirs.each_ref().map(|dir| exists(dir)), [false, false, true]);
        use_up_inodes("b");
        let done = site
            .run(&[
                "clean",
                "-q",
                "--delete",
                "--until-free",
                goal,
                text(&site.root),
            ])
            .exits(1);
        assert!(
            done.out
                .contains("has 602 inodes free without its orphans, and 1000 are wanted"),
            "{}",
            done.out
        );
    }
}

#[test]
fn a_bare_small_number_means_bytes_and_says_so() {
    let site = Site::new();
    let dir = blockmgr(&site.root, 1);
    let clean = |goal| {
        site.on_root(&["clean", "-q", "--delete", "--until-free", goal])
            .exits(0)
    };
    clean("20").complains("--until-free 20 means 20 bytes");
    clean("0.2").complains("means 0 bytes");
    assert_eq!(
        clean("20B").err + &clean("2000000").err + &clean("0").err,
        ""
    );
    assert!(exists(&dir));
}

#[test]
fn a_hangup_stops_nothing_under_nohup() {
    let mut site = Site::new();
    let dir = blockmgr(&site.root, 16);
    site.wrapper = vec!["nohup".into()];
    let clean = site.start_deleting(&dir, &["--min-age=0", "--rate=40"]);
    kill_process(Pid::from_child(&clean), Signal::HUP).unwrap();
    Done::from(clean.wait_with_output().unwrap()).exits(0);
    assert!(!exists(&dir));
}
