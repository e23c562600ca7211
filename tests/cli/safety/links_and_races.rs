//! Nothing outside an orphan is ever touched.

use crate::support::site::*;
use rustix::fs::{CWD, RenameFlags, renameat_with};
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

#[test]
fn links_at_every_level_go_and_what_they_point_to_stays() {
    Site::everywhere_and_on_old_kernels(|site| {
        let precious = blockmgr(&site.outside, 1);
        let canary = precious.join("00/broadcast_0");
        let top = site.root.join(named("spark"));
        let dir = blockmgr(&top, 1);
        for link in [
            top.join("up"),
            top.join(named("blockmgr")),
            dir.join("00/deep"),
        ] {
            symlink(&precious, link).unwrap();
        }
        symlink(&canary, dir.join("00/rdd_0_0")).unwrap();
        let [posing, on_the_way] =
            [named("blockmgr"), "disk2".into()].map(|name| site.root.join(name));
        symlink(&precious, &posing).unwrap();
        symlink(&site.outside, &on_the_way).unwrap();
        site.hand_over();

        site.delete(&[]);
        for spelling in [text(&posing).to_owned(), format!("{}/", text(&posing))] {
            site.run(&["clean", "--delete", "--min-age=0", &spelling])
                .exits(3)
                .complains("is not followed");
        }
        assert_eq!(
            [&top, &posing, &on_the_way, &canary].map(|path| exists(path)),
            [false, true, true, true]
        );
    });
}

#[test]
fn a_directory_that_is_swapped_or_comes_alive_before_its_turn_is_skipped() {
    Site::everywhere_and_on_old_kernels(|site| {
        let first = blockmgr(&site.root, 8);
        age(&first, 3);
        let [swapped, under_swapped, entered, opened, written] =
            ["a", "b", "c", "d", "e"].map(|disk| blockmgr(&site.root.join(disk), 1));
        let decoys = [&swapped, &under_swapped].map(|dir| {
            write(
                site.outside.join(name_of(dir)).join("00/broadcast_0"),
                "canary",
            )
        });
        let other_name = site.outside.join("other-name");
        fs::hard_link(opened.join("00/broadcast_0"), &other_name).unwrap();
        site.hand_over();

        let started = Instant::now();
        let clean = site.start_deleting(&first, &["--min-age=0", "--rate=20"]);
        let cleaner = site.cleaner_in(&clean);
        let signal = |signal| rustix::process::kill_process(cleaner, signal).unwrap();
        signal(rustix::process::Signal::STOP);
        // Evidence is shared for 0.1 s or three times its cost, which on a busy host outlasts `first`.
        let shelf_life = Duration::from_millis(100).max(started.elapsed() * 3);
        std::thread::sleep(shelf_life);
        fs::rename(&swapped, site.root.join("a/moved")).unwrap();
        symlink(site.outside.join(name_of(&swapped)), &swapped).unwrap();
        fs::rename(site.root.join("b"), site.root.join("b-moved")).unwrap();
        symlink(&site.outside, site.root.join("b")).unwrap();
        let _users = [
            Running::idle(|sleep| site.as_user(sleep).current_dir(&entered)),
            Running::idle(|sleep| site.as_user(sleep).stdin(File::open(&other_name).unwrap())),
        ];
        fs::create_dir(written.join("3f")).unwrap();
        signal(rustix::process::Signal::CONT);

        let report = Done::from(clean.wait_with_output().unwrap())
            .exits(0)
            .json();
        assert_eq!(row(&report["actions"], &first)["result"], "done");
        for dir in [&swapped, &under_swapped, &entered, &opened, &written] {
            assert_eq!(row(&report["actions"], dir)["result"], "skipped", "{dir:?}");
            assert!(exists(&dir.join("00/broadcast_0")));
        }
        assert!(decoys.iter().all(|canary| exists(canary)));
    });
}

#[test]
fn ten_thousand_racing_swaps_never_reach_the_canary() {
    Site::everywhere(|site| {
        let canaries = ["broadcast_0", "00/broadcast_0", "inner/file"]
            .map(|name| write(site.outside.join(name), "canary"));
        let (swaps, mut rounds) = (AtomicU32::new(0), 0);
        while swaps.load(Relaxed) < 10_000 || rounds < 5 {
            let dir = blockmgr(&site.root, 40);
            write(dir.join("01/inner/file"), "x");
            // In turn the orphan itself, a directory in it, and one further down.
            let victim = [dir.clone(), dir.join("00"), dir.join("01/inner")][rounds % 3].clone();
            let link = if victim == dir {
                site.root.join(format!("link{rounds}"))
            } else {
                dir.join("01/link")
            };
            symlink(&site.outside, &link).unwrap();
            site.hand_over();
            let stop = AtomicBool::new(false);
            std::thread::scope(|scope| {
                scope.spawn(|| {
                    while !stop.load(Relaxed) {
                        let swapped =
                            renameat_with(CWD, &victim, CWD, &link, RenameFlags::EXCHANGE).is_ok();
                        swaps.fetch_add(swapped.into(), Relaxed);
                    }
                });
                let done = site.on_root(&["clean", "--delete"]);
                stop.store(true, Relaxed);
                assert!(matches!(done.code, Some(0 | 3)), "{}", done.err);
            });
            assert!(canaries.iter().all(|canary| exists(canary)));
            rounds += 1;
        }
    });
}

#[test]
fn a_log_cannot_free_anothers_directory_or_add_a_path() {
    Site::everywhere(|site| {
        let beyond = blockmgr(&site.outside, 1);
        let victim = blockmgr_with_shuffle(&site.executor_dir());
        let forged = site.root.join(format!("work/{APP}/0"));
        let climbing = site.root.join("../outside").join(name_of(&beyond));
        write(
            forged.join("stderr"),
            [&victim, &beyond, &climbing]
                .map(|dir| executor_log(&[dir], false))
                .concat(),
        );
        site.hand_over();
        if is_root() {
            sh(&format!(r#"chown -R {OTHER_UID} "$1""#), &[&forged]);
        } else {
            chmod(&forged.join("stderr"), 0o666);
        }
        site.delete(&[]);
        assert!(exists(&beyond) && exists(&victim));
        site.delete(&["--log", text(&forged.join("stderr"))]);
        assert!(
            exists(&beyond) && !exists(&victim),
            "the operator's word counts, within the roots"
        );
    });
}
