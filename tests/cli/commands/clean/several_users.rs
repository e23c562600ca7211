//! A machine that several users share.

use crate::support::site::*;
use crate::support::standins::*;
use serde_json::json;
use std::path::Path;

fn give(tree: &Path, uid: u32) {
    sh(&format!(r#"chown -R {uid}:{uid} "$1""#), &[tree]);
}

#[test]
fn a_user_is_promised_their_own_and_the_rest_is_passed_over_in_one_line() {
    if !is_root() {
        return;
    }
    let mut site = Site::new();
    site.uid = Some(JOB_UID);
    chmod(&site.root, 0o1777);
    let [own, readable, private, open_to_all] =
        [3, 40, 50, 60].map(|files| blockmgr(&site.root, files));
    let closed_folder = site.root.join("systemd-private");
    std::fs::create_dir(&closed_folder).unwrap();
    give(&own, JOB_UID);
    for dir in [&readable, &private, &open_to_all] {
        give(dir, OTHER_UID);
    }
    [&private, &closed_folder]
        .into_iter()
        .for_each(|dir| chmod(dir, 0o700));
    sh(r#"chmod -R a+w "$1""#, &[&open_to_all]);
    let run = |args: &[&str]| site.run(&[args, &["--min-age", "0", text(&site.root)]].concat());

    let scan = run(&["scan", "--json"]).exits(3).json();
    assert_eq!(
        scan["next_steps"],
        json!([{"flags": [], "bytes": du_bytes(&own), "certain": true}])
    );
    let unread = row(&scan["directories"], &private);
    assert_eq!(
        json!([unread["measured"], unread["modified"]]),
        json!([false, null])
    );
    let table = run(&["scan"]).out;
    let unread = table
        .lines()
        .find(|line| line.contains(&name_of(&private)[..17]))
        .unwrap();
    assert!(
        Vec::from_iter(unread.split_whitespace()).starts_with(&["?", "?"]),
        "{table}"
    );
    assert!(
        table.contains("not yours to remove") && table.contains(" <"),
        "{table}"
    );
    assert!(!run(&["explain", text(&private)]).out.contains("0 B"));

    // This may hide a log of its owner's, which blocks only what we could not remove anyway.
    give(&closed_folder, OTHER_UID);
    let done = run(&["clean", "--delete"]).exits(0);
    assert_eq!(
        (
            done.err.as_str(),
            done.out.matches("Passed over 4 directories").count()
        ),
        ("", 1),
        "{}",
        done.out
    );
    assert!(!exists(&own) && du_bytes(&open_to_all) > 60 * 5000 && exists(&readable));
    assert_eq!(run(&["clean", "--delete", "-q"]).exits(0).out, "");
}

#[test]
fn many_names_that_fail_in_one_directory_are_one_error() {
    if !is_root() || !has("chattr") || !has("mkfs.ext4") {
        return;
    }
    let mut site = Site::on_filesystem("ext4");
    let dir = blockmgr(&site.root, 40);
    sh(r#"chattr +i "$1"/*/*"#, &[&dir]);
    let done = site.on_root(&["clean", "--delete"]).exits(3);
    done.complains("and 39 more");
    assert_eq!(done.json()["errors"][0]["path"], text(&dir));

    sh(r#"chmod 700 "$1"/*"#, &[&dir]);
    site.uid = Some(JOB_UID);
    site.on_root(&["scan"]).exits(3).complains("and 7 more");
}

#[test]
fn clean_takes_only_the_user_or_application_that_is_asked_for() {
    let site = Site::new();
    let other_app = "app-20260101000000-0002";
    let (first, third) = (
        registered_shuffle(&site, APP),
        blockmgr(&site.appcache(YARN_APP), 1),
    );
    let worker_root = first.ancestors().nth(2).unwrap();
    let second = blockmgr_with_shuffle(&worker_root.join(named("executor")));
    write(
        site.root.join(format!("work/{other_app}/0/stderr")),
        executor_log(&[&second], true),
    );
    let url = master(
        json!([]),
        json!([{"id": APP, "user": "bob"}, {"id": other_app, "name": "second"}]),
    );
    let nobodys = blockmgr(&site.root, 1);
    for (filter, left) in [
        (["--app", "app-20260101000000-0009"], [true, true, true]),
        (["--user", "bob"], [false, true, true]),
        (["--app", "second"], [false, false, true]),
        (["--user", "alice"], [false, false, false]),
    ] {
        let flags = [&filter[..], &["--spark-master", &url]].concat();
        let promised = site.scan(&flags)["next_steps"][0]["bytes"].take();
        assert_eq!(site.delete(&flags)["totals"]["bytes"], promised);
        assert_eq!(
            [&first, &second, &third].map(|dir| exists(dir)),
            left,
            "{filter:?}"
        );
    }
    assert!(exists(&nobodys) && exists(worker_root));
    let suggested = site
        .run(&["scan", "--user", sh("id -u", &[]).trim(), text(&site.root)])
        .exits(0)
        .out;
    assert!(suggested.contains(" --user "), "{suggested}");
}

#[test]
fn logs_are_not_promised_while_a_filter_leaves_their_scratch() {
    if !is_root() {
        return;
    }
    let site = Site::new();
    let dir = blockmgr(&site.root, 1);
    let log = write(
        site.root.join(format!("work/{APP}/0/stderr")),
        executor_log(&[&dir], false),
    );
    give(&site.root.join("work"), OTHER_UID);
    let flags = [
        "--user",
        &OTHER_UID.to_string(),
        "--active-apps-command",
        NOTHING_RUNS,
    ];
    assert_eq!(rows(&site.scan(&flags)["next_steps"]).len(), 1);
    assert_eq!(
        site.delete(&[&flags[..], &["--also"]].concat())["actions"],
        json!([])
    );
    assert!(exists(&log) && exists(&dir));
    site.on_root(&["clean", "--app", ""])
        .exits(2)
        .complains("--app is empty");
    site.on_root(&["clean", "--user", "nobody-at-all"])
        .exits(0)
        .complains("no directory passes");
}
