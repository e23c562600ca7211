//! `clean` finishes whatever the tree, and can be killed at any point.

use crate::support::site::*;
use rustix::fs::{Mode, OFlags, mkdirat, openat};
use rustix::process::{Pid, Signal, kill_process};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Write;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

fn nest(top: &Path, levels: usize) {
    let mut dir = OwnedFd::from(File::open(top).unwrap());
    for _ in 0..levels {
        mkdirat(&dir, "side", Mode::RWXU).unwrap();
        mkdirat(&dir, "a-long-name", Mode::RWXU).unwrap();
        dir = openat(
            &dir,
            "a-long-name",
            OFlags::DIRECTORY | OFlags::CLOEXEC,
            Mode::empty(),
        )
        .unwrap();
    }
}

#[test]
fn odd_names_odd_files_read_only_and_deep_directories_all_go_with_64_descriptors() {
    Site::everywhere(|site| {
        let base = site.root.join(OsStr::from_bytes(b"\xff\n\x1b[2J"));
        let dirs = [(); 12].map(|()| blockmgr(&base, 8));
        let odd = dirs[0].join("00");
        write(
            odd.join(OsStr::from_bytes(b"\xfe\n\x1b]0;x\x07"))
                .join("-rf"),
            "x",
        );
        for kind in [rustix::fs::FileType::Fifo, rustix::fs::FileType::Socket] {
            rustix::fs::mknodat(
                rustix::fs::CWD,
                odd.join(format!("{kind:?}")),
                kind,
                Mode::RUSR,
                0,
            )
            .unwrap();
        }
        nest(&odd, 1100);
        site.hand_over();
        [&odd, &dirs[0]]
            .into_iter()
            .for_each(|dir| chmod(dir, 0o500));
        site.wrapper = ["sh", "-c", r#"ulimit -n 64 && exec "$@""#, "sh"]
            .map(Into::into)
            .into();

        let plan = site
            .run(&["clean", "-v", "--min-age=0", text(&site.root)])
            .exits(0)
            .out;
        assert!(
            plan.contains(r"\n\u{1b}[2J") && !plan.contains('\u{1b}'),
            "{plan}"
        );
        let report = site.delete(&[]);
        assert!(
            report["actions"][0]["path_bytes"]
                .as_str()
                .unwrap()
                .contains("2fff0a1b")
        );
        assert_eq!(base.read_dir().unwrap().count(), 0);
    });
}

#[test]
fn nesting_past_the_limit_is_refused_and_costs_only_that_directory() {
    let site = Site::new();
    let (deep, plain) = (blockmgr(&site.root, 1), blockmgr(&site.root, 1));
    nest(&deep.join("00"), 2100);
    site.on_root(&["clean", "--delete"])
        .exits(3)
        .complains("limit of 2048 levels");
    assert_eq!(
        [exists(&deep.join("00/broadcast_0")), exists(&plain)],
        [true, false]
    );
    sh(r#"rm -r "$1""#, &[&deep]);
}

#[test]
fn a_million_entries_in_one_directory() {
    if is_root() {
        let mut site = Site::new();
        let root = site.root.clone();
        site.mount("-t tmpfs -o nr_inodes=1100000", Path::new("none"), &root);
        let dir = blockmgr(&root, 1);
        let sub_dir = File::open(dir.join("00")).unwrap();
        for number in 1..1_000_000 {
            rustix::fs::mknodat(
                &sub_dir,
                format!("broadcast_{number}"),
                rustix::fs::FileType::RegularFile,
                Mode::RUSR,
                0,
            )
            .unwrap();
        }
        drop(sub_dir);
        assert_eq!(site.delete(&[])["totals"]["files"], 1_000_000);
        assert!(!exists(&dir));
    }
}

#[test]
fn an_immutable_file_costs_that_entry_only() {
    if !is_root() {
        return;
    }
    Site::everywhere(|site| {
        let (dir, other) = (blockmgr(&site.root, 16), blockmgr(&site.root, 1));
        let stuck = dir.join("03/broadcast_3");
        site.hand_over();
        sh(r#"chattr +i "$1""#, &[&stuck]);
        let before = du_bytes(&dir);
        let done = site.on_root(&["clean", "--delete"]);
        sh(r#"chattr -i "$1""#, &[&stuck]);
        let done = done.exits(3);
        done.complains("broadcast_3: cannot remove: Operation not permitted");
        assert_eq!(
            row(&done.json()["actions"], &dir)["bytes"],
            before - du_bytes(&dir)
        );
        assert_eq!(sh(r#"find "$1" -type f"#, &[&dir]).trim(), text(&stuck));
        assert!(!exists(&other));
    });
}

#[test]
fn an_io_error_costs_that_entry_only() {
    if has("strace") {
        Site::everywhere(|site| {
            let dir = blockmgr(&site.root, 16);
            site.hand_over();
            site.inject("unlinkat", "error=EIO:when=1");
            site.on_root(&["clean", "--delete", "--threads=1"])
                .exits(3)
                .complains("Input/output error");
            assert_eq!(sh(r#"find "$1" -type f"#, &[&dir]).lines().count(), 1);
        });
    }
}

#[test]
fn after_sigkill_at_any_point_the_next_run_finishes_at_the_default_age() {
    if !has("strace") {
        return;
    }
    Site::everywhere(|site| {
        // Three files, three sub-directories and three scratch directories.
        for unlinks in 1..=9 {
            let executor = site.executor_dir();
            blockmgr(&executor, 3);
            site.hand_over();
            age(&site.root, 2);
            let clean = ["clean", "--delete", "--threads=1", text(&site.root)].map(String::from);
            site.inject(
                "unlinkat",
                &format!("error=EINTR:signal=KILL:when={unlinks}"),
            );
            site.wrapper.retain(|word| word != "--seccomp-bpf");
            assert_ne!(
                site.run(&clean.each_ref().map(String::as_str)).code,
                Some(0)
            );
            assert!(exists(executor.parent().unwrap()));
            site.wrapper.clear();
            site.run(&clean.each_ref().map(String::as_str)).exits(0);
            assert_eq!(
                site.root.read_dir().unwrap().count(),
                0,
                "killed at unlink {unlinks}"
            );
        }
    });
}

#[test]
fn sigint_and_sigterm_stop_it_and_it_reports_what_was_done() {
    Site::everywhere(|site| {
        let (first, second) = (blockmgr(&site.root, 600), blockmgr(&site.root, 1));
        age(&first, 2);
        site.hand_over();
        for signal in [Signal::INT, Signal::TERM] {
            let before = du_bytes(&first);
            // Only `stat`, because opening or naming the directory would keep it.
            let files = || {
                (0..600)
                    .filter(|number| {
                        exists(&first.join(format!("{:02x}/broadcast_{number}", number % 8)))
                    })
                    .count()
            };
            let (files_before, clean) = (
                files(),
                site.start_deleting(&first, &["--min-age=0", "--rate=20"]),
            );
            wait_for("a removal", || files() < files_before);
            kill_process(Pid::from_child(&clean), signal).unwrap();
            let report = Done::from(clean.wait_with_output().unwrap())
                .exits(128 + signal.as_raw())
                .json();
            assert_eq!(
                (&report["interrupted"], &report["totals"]["bytes"]),
                (&true.into(), &(before - du_bytes(&first)).into())
            );
            assert_eq!(
                [&first, &second].map(|dir| &row(&report["actions"], dir)["result"]),
                ["failed", "skipped"]
            );
        }
    });
}

#[test]
fn two_runs_at_once_neither_fail_nor_count_twice() {
    Site::everywhere(|site| {
        let dirs = [(); 20].map(|()| blockmgr(&site.root, 30));
        site.hand_over();
        let total: u64 = dirs.iter().map(|dir| du_bytes(dir)).sum();
        let runs = [(); 2].map(|()| {
            site.command(&[
                "clean",
                "--delete",
                "--json",
                "--min-age=0",
                "--rate=2000",
                text(&site.root),
            ])
            .spawn()
            .unwrap()
        });
        let freed = runs.map(|run| {
            Done::from(run.wait_with_output().unwrap()).exits(0).json()["totals"]["bytes"]
                .as_u64()
                .unwrap()
        });
        assert_eq!(
            (freed[0] + freed[1], site.root.read_dir().unwrap().count()),
            (total, 0)
        );
    });
}

#[test]
fn it_works_and_resumes_with_no_block_and_no_inode_free() {
    if !is_root() {
        return;
    }
    Site::everywhere(|site| {
        let dirs = [(); 2].map(|()| blockmgr(&site.root, 40));
        age(&dirs[0], 3);
        age(&dirs[1], 2);
        site.hand_over();
        let mut ballast = File::create(site.outside.join("ballast")).unwrap();
        for size in [1 << 24, 1 << 20, 1 << 12] {
            while rustix::fs::fallocate(
                &ballast,
                rustix::fs::FallocateFlags::empty(),
                ballast.metadata().unwrap().len(),
                size,
            )
            .is_ok()
            {}
        }
        (0..)
            .take_while(|number| File::create(site.outside.join(number.to_string())).is_ok())
            .count();
        std::io::Seek::seek(&mut ballast, std::io::SeekFrom::End(0)).unwrap();
        while ballast.write_all(&[1; 1024]).is_ok() {}
        drop(ballast);
        assert!(File::create(site.outside.join("one more")).is_err());

        let journal = site.outside.join("journal");
        let mut killed = site.start_deleting(&dirs[0], &["--rate=5"]);
        killed.kill().unwrap();
        killed.wait().unwrap();
        let mut clean = site.command(&[
            "clean",
            "--delete",
            "--journal",
            text(&journal),
            text(&site.root),
        ]);
        Done::from(clean.env("TMPDIR", &site.outside).output().unwrap()).exits(0);
        assert_eq!(
            (
                site.root.read_dir().unwrap().count(),
                fs::read_to_string(journal).unwrap().lines().count()
            ),
            (0, 2)
        );
    });
}

#[test]
fn what_is_written_after_a_removal_began_must_age_like_anything_else() {
    let site = Site::new();
    let dir = blockmgr(&site.root, 1);
    // On a kernel with coarse times, the mark must fall in a later tick than the last name.
    std::thread::sleep(std::time::Duration::from_millis(20));
    chmod(&dir, 0o5755);
    assert_eq!(site.verdict(&dir, &["--min-age=1h"]), "orphan/no-creator");
    std::thread::sleep(std::time::Duration::from_millis(20));
    write(dir.join("00/broadcast_1"), "new");
    assert_eq!(site.verdict(&dir, &["--min-age=1h"]), "recent/too-young");
}
