//! `watch --events`, the warning about a live JVM's loss, and the story that `explain` tells.

use crate::support::site::*;
use crate::support::standins::SUBMIT;
use crate::support::watcher::*;
use serde_json::{Value, json};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

fn kinds(lines: &[Value]) -> Vec<&str> {
    Vec::from_iter(lines.iter().map(|line| line["event"].as_str().unwrap()))
}

#[test]
fn a_live_jvms_loss_is_named_at_once_counted_and_explained() {
    let Some(site) = watchable("ext4") else {
        return;
    };
    let textfile = site.home.path().join("textfile");
    let publish = ["--textfile", text(&textfile)];
    let (watcher, mut victim) = (
        Watcher::start(&site, &publish),
        Maker::driver(&site, "nightly"),
    );
    let dir = watcher.sees(&mut victim, &site.root, "blockmgr");
    let mut reaper = Maker::start(Command::new("perl").args([OBEY, "s3cret"]));
    reaper.run(&format!("rmdir '{}' or die", text(&dir)));

    let removal = &watcher.wait_for("removed", &dir)["removal"];
    assert_eq!(
        removal["remover"],
        json!({"pid": reaper.pid(), "command": "perl", "uid": 0})
    );
    assert_eq!(
        (&removal["by"], &removal["live"], &removal["parent"]["pid"]),
        (&json!("other"), &json!(true), &json!(std::process::id()))
    );
    let blame = format!(
        "was removed from under live JVM {} of job nightly by pid {} (perl, user root)",
        victim.pid(),
        reaper.pid()
    );
    let is_counted = || {
        fs::read_to_string(&textfile)
            .is_ok_and(|text| text.contains("\nsparkdirs_watch_live_removals 1\n"))
    };
    wait_for("the count", is_counted);
    let events = watcher.events.clone();
    assert!(watcher.stop().contains(&format!("{} {blame}", text(&dir))));
    assert!(!fs::read_to_string(&events).unwrap().contains("s3cret"));

    for what in [text(&dir), &name_of(&dir)[..17]] {
        let told = site
            .run(&[
                "explain",
                "--json",
                what,
                text(&site.root),
                "--events",
                text(&events),
            ])
            .exits(0)
            .json();
        assert_eq!(kinds(rows(&told["story"])), ["made", "removed"]);
        assert!(
            told["fate"]["message"].as_str().unwrap().contains(&blame),
            "{told}"
        );
    }

    // The count outlasts a clean that writes the same file, and a restart keeps the clean's figures.
    site.delete(&publish);
    assert!(is_counted());
    assert!(
        site.run(&[&["metrics", "--json", text(&site.root)], &publish[..]].concat())
            .out
            .contains("sparkdirs_watch_live_removals")
    );
    let before = fs::read_to_string(&textfile).unwrap();
    let written = || fs::metadata(&textfile).unwrap().modified().unwrap();
    let (written_before, restarted) = (written(), Watcher::start(&site, &publish));
    wait_for("its first reading of the disks", || {
        written() != written_before
            && fs::read_to_string(&textfile)
                .is_ok_and(|text| text.contains("\nsparkdirs_watch_scratch_growth_"))
    });
    restarted.stop();
    let after = fs::read_to_string(&textfile).unwrap();
    assert!(is_counted() && after.contains("sparkdirs_last_clean_success 1"));
    // The time to full is there only while the disk is filling.
    let count = |text: &str| {
        let is_always_there = |line: &&str| !line.contains("_seconds_to_full");
        text.lines().filter(is_always_there).count()
    };
    assert_eq!(count(&before), count(&after), "{before}\n{after}");
}

#[test]
fn what_a_jvm_removes_itself_or_has_left_behind_is_no_loss() {
    let Some(site) = watchable("tmpfs") else {
        return;
    };
    let (watcher, mut maker) = (Watcher::start(&site, &[]), Maker::driver(&site, "a"));
    let dirs = [(); 4].map(|()| watcher.sees(&mut maker, &site.root, "blockmgr"));
    let [own, by_child, by_quick_child, left] = dirs.each_ref().map(|dir| text(dir));
    maker.run(&format!("rmdir '{own}' or die"));
    maker.run(&format!("unless (fork) {{ rmdir '{by_child}'; exit }}"));
    watcher.wait_for("removed", &dirs[1]);
    // This is how Spark does it.
    watcher.while_paused(|| maker.run(&format!("system 'rm', '-rf', '{by_quick_child}'")));
    watcher.wait_for("removed", &dirs[2]);
    drop(maker);
    watcher.wait_for("maker-ended", &dirs[3]);
    fs::remove_dir(left).unwrap();

    let removals = dirs
        .each_ref()
        .map(|dir| watcher.wait_for("removed", dir)["removal"].clone());
    assert_eq!(
        removals.each_ref().map(|removal| &removal["by"]),
        ["maker", "maker", "unknown", "other"]
    );
    assert!(removals.iter().all(|removal| removal["live"] == false));
    let told = site
        .run(&["explain", left, "--events", text(&watcher.events)])
        .exits(0)
        .out;
    let story = [
        "it was made by pid",
        "it was left behind when pid",
        "it was removed by pid",
    ];
    assert!(
        story.map(|words| told.rfind(words).unwrap()).is_sorted(),
        "{told}"
    );
    assert_eq!(watcher.stop().lines().count(), 1);
}

#[test]
fn a_remover_that_is_gone_before_it_is_read_is_blamed_if_it_was_no_child_of_the_jvm() {
    let Some(site) = watchable("tmpfs") else {
        return;
    };
    let (watcher, mut maker) = (Watcher::start(&site, &[]), Maker::driver(&site, "a"));
    let root = watcher.sees(&mut maker, &site.root, "spark");
    let nested = watcher.sees(&mut maker, &root, "spark");
    let pid = watcher.while_paused(|| sh(r#"echo $$; exec rm -rf "$1""#, &[&root]));
    for dir in [nested, root] {
        let removal = &watcher.wait_for("removed", &dir)["removal"];
        assert_eq!(removal["remover"]["pid"].to_string(), pid.trim());
        assert_eq!(
            (&removal["remover"]["command"], &removal["live"]),
            (&json!(null), &json!(true))
        );
    }
}

#[test]
fn a_jvm_that_is_older_than_watch_is_guarded_by_inference() {
    let Some(site) = watchable("tmpfs") else {
        return;
    };
    let [robbed, tidied, dead] = [(); 3].map(|()| blockmgr(&site.root, 0));
    let log = write(
        site.outside.join("live.log"),
        executor_log(&[&robbed, &tidied], false),
    );
    let appended = fs::File::options().append(true).open(log).unwrap();
    let mut jvm = Maker::jvm(&site, &[SUBMIT], |command| command.stderr(appended));
    let watcher = Watcher::start(&site, &[]);
    jvm.run(&format!("rmdir '{}' or die", text(&tidied)));
    let impostor = site.outside.join("sparkdirs");
    std::os::unix::fs::symlink("/usr/bin/perl", &impostor).unwrap();
    let mut reaper = Maker::start(Command::new(impostor).arg(OBEY));
    reaper.run(&format!(
        "rmdir or die for '{}', '{}'",
        text(&robbed),
        text(&dead)
    ));
    let removals =
        [robbed, tidied, dead].map(|dir| watcher.wait_for("removed", &dir)["removal"].clone());
    assert_eq!(
        removals.each_ref().map(|removal| &removal["taken_from"]),
        [&json!(jvm.pid()), &json!(null), &json!(null)]
    );
    assert_eq!(removals[0]["by"], "other");
    assert_eq!(watcher.stop().matches("from under live JVM").count(), 1);
}

#[test]
fn a_remover_is_known_by_what_it_removed_first() {
    let Some(site) = watchable("tmpfs") else {
        return;
    };
    let (watcher, mut maker) = (Watcher::start(&site, &[]), Maker::driver(&site, "a"));
    let mut reaper = Maker::start(Command::new("perl").arg(OBEY));
    // It is remembered for only a moment, which a busy machine can outlast.
    wait_for("a remover that is remembered", || {
        let dir = watcher.sees(&mut maker, &site.root, "blockmgr");
        fs::create_dir(dir.join("0c")).unwrap();
        reaper.run(&format!("rmdir '{}/0c' or die", text(&dir)));
        watcher.sees(&mut maker, &site.root, "spark");
        watcher.while_paused(|| {
            reaper.run(&format!("rmdir '{}' or die", text(&dir)));
            reaper = Maker::start(Command::new("perl").arg(OBEY));
        });
        watcher.wait_for("removed", &dir)["removal"]["remover"]["command"] == "perl"
    });
}

#[test]
fn what_the_dead_have_left_makes_room_for_the_living() {
    let Some(site) = watchable("tmpfs") else {
        return;
    };
    let deep = site.root.join(vec!["d".repeat(250); 14].join("/"));
    fs::create_dir_all(&deep).unwrap();
    let (watcher, mut leaker) = (Watcher::start(&site, &[]), Maker::driver(&site, "a"));
    let leaked = Vec::from_iter((0..900).map(|_| leaker.make(&deep, "blockmgr")));
    wait_for("the stamps", || leaked.iter().all(|dir| is_stamped(dir)));
    assert!(watcher.err().contains("too many are in use"));
    drop(leaker);
    let mut victim = Maker::driver(&site, "b");
    wait_for("a warning", || {
        let dir = victim.make(&site.root, "blockmgr");
        wait_for("the stamp", || is_stamped(&dir));
        fs::remove_dir(dir).unwrap();
        watcher.err().contains("from under live JVM")
    });
}

#[test]
fn names_stay_text() {
    let Some(site) = watchable("tmpfs") else {
        return;
    };
    let folder = site.root.join(OsStr::from_bytes(b"a\n\x1b[2J\xff"));
    fs::create_dir(&folder).unwrap();
    let (watcher, mut maker) = (
        Watcher::start(&site, &["-v"]),
        Maker::driver(&site, "b\n\x1b[2J"),
    );
    let dir = watcher.sees(&mut maker, &folder, "blockmgr");
    fs::remove_dir(&dir).unwrap();
    assert!(watcher.wait_for("removed", &dir)["path_bytes"].is_string());
    let told = site
        .run(&[
            "explain",
            &name_of(&dir)[..17],
            "--events",
            text(&watcher.events),
        ])
        .exits(0)
        .out;
    let (lines, said) = (fs::read_to_string(&watcher.events).unwrap(), watcher.stop());
    assert!(
        lines
            .lines()
            .all(|line| line.starts_with('{') && line.ends_with('}'))
    );
    assert_eq!(said.lines().count(), 3);
    assert!(![told, lines, said].concat().contains('\x1b'));
}

#[test]
fn the_file_is_rotated_by_watch_or_by_anyone_and_no_link_is_followed() {
    let Some(site) = watchable("tmpfs") else {
        return;
    };
    let [events, older, canary] =
        ["events", "events.1", "canary"].map(|name| site.home.path().join(name));
    write(&canary, "");
    std::os::unix::fs::symlink(&canary, &events).unwrap();
    site.run(&["watch", text(&site.root), "--events", text(&events)])
        .exits(2)
        .complains("it is a link");
    fs::rename(&events, &older).unwrap();

    let (watcher, mut maker) = (Watcher::start(&site, &[]), Maker::driver(&site, "a"));
    let dir = watcher.sees(&mut maker, &site.root, "blockmgr");
    sh(r#"truncate -s 32M "$1""#, &[&events]);
    drop(maker);
    wait_for("the rotation", || !older.is_symlink());
    watcher.wait_for("maker-ended", &dir);
    sh(r#"mv "$1" "$1.2" && gzip "$1.2""#, &[&events]);
    fs::remove_dir(&dir).unwrap();
    watcher.wait_for("removed", &dir);
    assert_eq!(
        (watcher.lines().len(), canary.metadata().unwrap().len()),
        (1, 0)
    );
    let told = site
        .run(&["explain", "--json", text(&dir), "--events", text(&events)])
        .exits(0)
        .json();
    assert_eq!(
        kinds(rows(&told["story"])),
        ["made", "maker-ended", "removed"]
    );
}

#[test]
fn a_user_who_makes_directories_in_a_loop_neither_fills_the_file_nor_hides_another_user() {
    let Some(site) = watchable("tmpfs") else {
        return;
    };
    // Long paths make each line cost more.
    let deep = site.root.join(vec!["d".repeat(250); 14].join("/"));
    fs::create_dir_all(&deep).unwrap();
    chmod(&deep, 0o1777);
    let watcher = Watcher::start(&site, &[]);
    let mut flooder = Maker::jvm(&site, &[SUBMIT], |command| command.uid(JOB_UID));
    const ROUNDS: u64 = 3000;
    let name = "blockmgr-%08x-0000-0000-0000-000000000000";
    flooder.run(&format!(
        "chdir '{}'; for $n (1..{ROUNDS}) {{ $_ = sprintf '{name}', $n; mkdir and rmdir or die $! }}",
        text(&deep)
    ));
    let mut other = Maker::driver(&site, "a");
    let dir = other.make(&site.root, "blockmgr");
    wait_for("the stamp", || is_stamped(&dir));
    watcher.wait_for("made", &dir);
    let events = watcher.events.clone();
    watcher.stop();

    let text = fs::read_to_string(events).unwrap();
    let lines = text
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let (dropped, written): (Vec<_>, Vec<_>) = lines
        .filter(|line| line["uid"] == JOB_UID)
        .partition(|line| line["event"] == "dropped");
    let dropped: u64 = dropped
        .iter()
        .map(|line| line["lines"].as_u64().unwrap())
        .sum();
    assert_eq!(dropped + written.len() as u64, 2 * ROUNDS);
    assert!(text.len() < 3 << 20, "{} bytes", text.len());
}

/// These lines were written by the first release that had `watch`.
#[test]
fn version_1_is_read_as_saved_and_later_lines_are_passed_over() {
    let site = Site::new();
    let released = include_str!("../../../data/version-1/events.jsonl");
    let first: Value = serde_json::from_str(released.lines().next().unwrap()).unwrap();
    let path = first["path"].as_str().unwrap();
    let explain = |content: String| {
        let events = write(site.outside.join("events"), content);
        site.run(&["explain", "--json", path, "--events", text(&events)])
    };
    let later = [
        json!({"schema_version": 2, "event": "made", "path": path}),
        json!({"schema_version": 1, "event": "moved", "path": path}),
    ];
    for content in [
        released.into(),
        format!("\u{feff}{}", released.replace('\n', "\r\n")),
        format!("{released}{}\n{}\n", later[0], later[1]),
    ] {
        let told = explain(content).exits(0).json();
        assert_eq!(
            kinds(rows(&told["story"])),
            ["made", "maker-ended", "removed"]
        );
    }
    explain(format!("{released}{{\"path\":\"{path}"))
        .exits(3)
        .complains("is damaged");
    explain(format!(
        "{released}{{\"schema_version\":1,\"path\":\"{path}"
    ))
    .exits(0);
    assert!(
        explain("a log\n".into())
            .exits(3)
            .err
            .contains("no line that `watch` wrote")
    );
}
