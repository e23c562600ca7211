//! `--exclude` and `--keep-app` fail closed: what they were meant for stays, or nothing is deleted.

use crate::support::site::*;
use crate::support::watcher::watchable;
use std::path::{Path, PathBuf};

fn config(site: &Site, keys: &str) -> PathBuf {
    let file = write(
        site.outside.join("config.new"),
        format!("version = 1\n{keys}"),
    );
    chmod(&file, 0o644);
    std::fs::rename(file, site.outside.join("config")).unwrap();
    site.outside.join("config")
}

/// A dead executor's directory, whose log gives its application's id and, if there is one, its name.
fn of_application(site: &Site, number: u32, name: Option<&str>) -> PathBuf {
    let dir = blockmgr(&site.root, 1);
    let named = name.map(|name| {
        format!("26/01/01 10:00:00 INFO SparkContext: Submitted application: {name}\n")
    });
    let log = named.unwrap_or_default() + &executor_log(&[&dir], false);
    write(
        site.root
            .join(format!("work/app-20260101000000-000{number}/0/stderr")),
        log,
    );
    dir
}

#[test]
fn a_pattern_that_protects_nothing_refuses_the_run_and_says_what_to_write() {
    let site = Site::new();
    let dir = blockmgr(&site.root.join("kept"), 1);
    let root = text(&site.root);
    write(site.home.path().join("payroll"), "a file where we stand");
    for (pattern, advice) in [
        (
            format!("{root}/kep"),
            format!("'{root}/kep*' for a path that may be absent"),
        ),
        (format!("{root}/ketp"), "write --exclude kept".into()),
        ("payroll".into(), "--keep-app payroll".into()),
        (APP.into(), format!("--keep-app {APP}")),
        (
            format!("{root}/kept,{root}/other"),
            "its own --exclude".into(),
        ),
        (
            format!("{root}/kept/*,{root}/other/*"),
            "its own --exclude".into(),
        ),
        ("~/kept*".into(), "whole path".into()),
        (format!(" {root}/kept*"), "space".into()),
    ] {
        let (flag, file) = (
            format!("--exclude={pattern}"),
            config(&site, &format!("exclude = '{pattern}'")),
        );
        for given in [&[&*flag][..], &["--config", text(&file)]] {
            site.on_root(&[&["clean", "--delete"], given].concat())
                .exits(2)
                .complains(&advice);
            site.on_root(&[&["clean"], given].concat())
                .exits(0)
                .complains("would be refused");
            assert!(exists(&dir));
        }
    }
    // What exists, what may be absent, a kind, and a file in a directory that would not otherwise be walked.
    let busy = blockmgr(&site.root, 0);
    write(busy.join("00/only-here"), "x");
    let _user = Running::idle(|sleep| sleep.current_dir(&busy));
    let sound = [text(&site.outside), "/absent*", "work-dir", "only-here"]
        .map(|it| format!("--exclude={it}"));
    site.delete(&sound.each_ref().map(String::as_str));
    assert!(!exists(&dir));
}

#[test]
fn what_a_pattern_that_matches_nothing_may_be_meant_for_stays() {
    for flag in [
        "--exclude=ROOT/svaed*",
        "--exclude=ROOT/Saved/*",
        "--exclude=/saved/*",
        "--exclude=.*saved.*",
        "--exclude=ROOT/saved/* ROOT/other",
        "--exclude=*SHORT",
        "--exclude=ROOT/blockmgr-SHORT/*",
    ] {
        let site = Site::new();
        let (saved, other) = (
            blockmgr(&site.root.join("saved"), 1),
            blockmgr(&site.root, 1),
        );
        site.delete(&[&flag
            .replace("ROOT", text(&site.root))
            .replace("SHORT", &name_of(&saved)[9..17])]);
        assert_eq!([exists(&saved), exists(&other)], [true, false], "{flag}");
    }
    for flag in [
        "--keep-app=nightly_etl",
        "--keep-app=nightly-elt",
        "--keep-app=nightly-.*",
        "--keep-app=app-20260101000000-001",
        "--exclude=nightly_etl*",
    ] {
        let site = Site::new();
        let dirs = [(1, "nightly-etl"), (2, "another")]
            .map(|(number, name)| of_application(&site, number, Some(name)));
        site.delete(&[flag]);
        assert_eq!(dirs.map(|dir| exists(&dir)), [true, false], "{flag}");
    }
}

#[test]
fn the_second_match_of_an_unquoted_wildcard_is_not_cleaned() {
    let site = Site::new();
    let [first, second] = ["a", "b"].map(|name| site.outside.join(name));
    let dirs = [&first, &second].map(|folder| blockmgr(folder, 1));
    let words = [
        "clean",
        "--delete",
        text(&site.root),
        "--exclude",
        text(&first),
        text(&second),
    ];
    site.run(&words).exits(2).complains("in quotes");
    assert!(dirs.iter().all(|dir| exists(dir)));
}

#[test]
fn an_application_is_kept_with_all_that_could_be_its_own() {
    for (flag, is_nameless_kept) in [
        ("--keep-app=payroll", true),
        ("--keep-app= PAY* ", true),
        ("--keep-app=absent,payroll", true),
        ("--keep-app=0001", true),
        ("--keep-app=app-20260101000000-0001", false),
        ("--exclude=payroll", true),
        ("--exclude=pay*", true),
        ("--exclude=app-20260101000000-0001", false),
    ] {
        let site = Site::new();
        let dirs = [
            of_application(&site, 1, Some("payroll")),
            blockmgr(&site.root, 1),
            of_application(&site, 2, None),
            of_application(&site, 3, Some("another")),
        ];
        site.delete(&[flag]);
        assert_eq!(
            dirs.map(|dir| exists(&dir)),
            [true, true, is_nameless_kept, false],
            "{flag}"
        );
    }
    let site = Site::new();
    let dir = of_application(&site, 1, Some("another"));
    site.on_root(&["clean", "--delete", "--keep-app="])
        .exits(2)
        .complains("is empty");
    site.delete(&["--keep-app=not-here"]);
    assert!(!exists(&dir));
}

#[test]
fn an_executors_directories_are_excluded_together() {
    for by_its_disk in [false, true] {
        let site = Site::new();
        let [one, two] = ["1", "2"].map(|disk| blockmgr_with_shuffle(&site.root.join(disk)));
        write(
            site.root.join(format!("work/{APP}/0/stderr")),
            executor_log(&[&one, &two], false),
        );
        let other = blockmgr_with_shuffle(&site.root.join("2"));
        let pattern = if by_its_disk {
            text(one.parent().unwrap())
        } else {
            &name_of(&one)[..17]
        };
        site.delete(&[&format!("--exclude={pattern}")]);
        assert_eq!(
            [one, two, other].map(|dir| exists(&dir)),
            [true, true, false]
        );
    }
}

#[test]
fn a_path_is_excluded_through_whichever_mount_it_is_spelled() {
    if !is_root() {
        return;
    }
    for (shown, pattern) in [("kept", ""), ("", "kept"), ("", "kep*")] {
        let mut site = Site::new();
        let [kept, other] = ["kept", "other"].map(|folder| blockmgr(&site.root.join(folder), 1));
        let view = site.outside.join("view");
        site.mount("--bind", &site.root.join(shown), &view);
        site.delete(&[&format!("--exclude={}", text(&view.join(pattern)))]);
        assert_eq!(
            [kept, other].map(|dir| exists(&dir)),
            [true, false],
            "{shown} {pattern}"
        );
    }
}

#[test]
fn a_service_obeys_its_config_as_it_is_at_each_turn() {
    for command in ["clean", "watch"] {
        let Some(site) = (if command == "watch" {
            watchable("tmpfs")
        } else {
            Some(Site::new())
        }) else {
            continue;
        };
        let (file, errors) = (config(&site, ""), site.outside.join("errors"));
        let words = [
            command,
            "--delete",
            "-q",
            "--every=100ms",
            "--min-age=0",
            "--config",
            text(&file),
            text(&site.root),
        ];
        let mut service = site.command(&words);
        let _service = Running(
            service
                .stderr(std::fs::File::create(&errors).unwrap())
                .spawn()
                .unwrap(),
        );
        let goes = |dir: &Path| wait_for("a turn", || !exists(dir));
        let complaints = || {
            std::fs::read_to_string(&errors)
                .unwrap()
                .matches("until the config can be read")
                .count()
        };
        goes(&blockmgr(&site.root, 0));

        config(&site, "exclude = ['kept*");
        wait_for("its complaint", || complaints() > 0);
        let (kept, control, before) = (
            blockmgr(&site.root.join("kept"), 0),
            blockmgr(&site.root, 0),
            complaints(),
        );
        wait_for("two more turns", || complaints() > before + 1);
        assert!(exists(&kept) && exists(&control), "{command}");

        config(&site, "exclude = ['kept*']");
        goes(&control);
        goes(&blockmgr(&site.root, 0));
        assert!(exists(&kept), "{command}");
    }
}

#[test]
fn a_path_into_a_container_never_turns_into_the_hosts() {
    if !is_root() {
        return;
    }
    let site = Site::new();
    let (hosts, ready) = (blockmgr(&site.root, 1), site.outside.join("ready"));
    let mut container = std::process::Command::new("unshare");
    let script = r#"mount -t tmpfs none "$1"; touch "$2"; exec sleep 600"#;
    let container = container
        .args(["--mount", "sh", "-ec", script, "sh"])
        .args([&site.root, &ready]);
    let container = Running(container.spawn().unwrap());
    wait_for("its start", || exists(&ready));
    // The second is the very same directory on the host, with other mounts below it.
    for inside in [&site.root, site.root.parent().unwrap()] {
        let path = format!("/proc/{}/root{}", container.0.id(), text(inside));
        let done = site
            .run(&["clean", "--delete", "--min-age=0", &path])
            .exits(3);
        done.complains("another mount namespace");
        assert!(exists(&hosts));
    }
}
