//! Evidence that is out of sight is a doubt, and costs only what it could have spoken for.

use crate::support::site::*;
use std::path::{Path, PathBuf};

/// A block directory in `local`, and the sandbox under `work` whose log says that it registered.
fn served(site: &Site) -> (PathBuf, PathBuf) {
    let dir = blockmgr_with_shuffle(&site.root.join("local"));
    let sandbox = site.root.join(format!("work/{APP}/0"));
    write(sandbox.join("stderr"), executor_log(&[&dir], true));
    (dir, sandbox)
}

/// Root can read anything, so the binary runs as someone else.
fn unprivileged_site() -> Site {
    let mut site = Site::new();
    site.uid = rustix::process::geteuid().is_root().then_some(JOB_UID);
    site
}

#[test]
fn an_unreadable_sandbox_or_any_folder_above_it_is_a_gap() {
    for levels_up in 0..3 {
        let site = unprivileged_site();
        let (dir, sandbox) = served(&site);
        site.hand_over();
        chmod(sandbox.ancestors().nth(levels_up).unwrap(), 0);
        assert_eq!(site.verdict(&dir, &[]), "unknown/source-unreadable");
        let (local, work) = (site.root.join("local"), site.root.join("work"));
        let done = site
            .run(&[
                "scan",
                "--json",
                "--min-age=0",
                text(&local),
                "--log",
                text(&work),
            ])
            .exits(3);
        assert_eq!(verdict_in(&done.json(), &dir), "unknown/source-unreadable");
    }
}

#[test]
fn a_strangers_unreadable_folder_is_no_gap() {
    if is_root() {
        let site = unprivileged_site();
        let dir = blockmgr_with_shuffle(&site.root);
        site.hand_over();
        for (name, owner) in [("private", 0), ("work", OTHER_UID)] {
            sh(
                &format!(r#"mkdir -m 700 "$1" && chown {owner} "$1""#),
                &[&site.root.join(name)],
            );
        }
        assert_eq!(site.verdict(&dir, &[]), "orphan/no-creator");
    }
}

#[test]
fn an_exclusion_hides_no_log_however_deep() {
    let site = Site::new();
    let dir = blockmgr_with_shuffle(&site.root.join("local"));
    write(site.sandbox(0).join("stderr"), executor_log(&[&dir], true));
    for pattern in ["slaves", "frameworks", "runs"] {
        assert_eq!(
            site.verdict(&dir, &["--exclude", pattern]),
            "served/registered"
        );
    }
}

#[test]
fn a_log_flag_adds_to_the_configs_logs() {
    let site = Site::new();
    let (dir, sandbox) = served(&site);
    std::fs::rename(site.root.join("work"), site.outside.join("work")).unwrap();
    assert!(!exists(&sandbox));
    let config = write(
        site.outside.join("sparkdirs.toml"),
        "version = 1\nlog = \"work\"",
    );
    chmod(&config, 0o644);
    let other = write(site.outside.join("job.txt"), "hello\n");
    assert_eq!(
        site.verdict(&dir, &["--config", text(&config), "--log", text(&other)]),
        "served/registered"
    );
}

#[test]
fn an_emptied_write_ahead_log_is_a_gap() {
    let site = Site::new();
    let dir = blockmgr_with_shuffle(&site.root);
    let fixture =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/db/registeredExecutors.ldb");
    sh(r#"cp -r "$1" "$2""#, &[&fixture, &site.root]);
    assert_eq!(site.verdict(&dir, &[]), "orphan/no-creator");
    sh(r#"truncate -s 0 "$1"/*.ldb/*.log"#, &[&site.root]);
    assert_eq!(site.verdict(&dir, &[]), "unknown/source-unreadable");
}

#[test]
fn a_list_that_omits_an_application_which_runs_here_ends_nothing() {
    let site = Site::new();
    let dir = blockmgr_with_shuffle(&site.appcache(YARN_APP));
    let _container =
        Running::idle(|sleep| sleep.env("CONTAINER_ID", "container_1700000000000_0043_01_000002"));
    let verdict = |command| site.verdict(&dir, &["--active-apps-command", command]);
    assert_eq!(verdict("true"), "unknown/service-may-restart");
    assert_eq!(
        verdict("echo application_1700000000000_0043"),
        "orphan/app-ended"
    );
}

#[test]
fn a_list_of_applications_says_nothing_of_a_driver() {
    let site = Site::new();
    let driver = site.root.join("work/driver-20260101000000-0001");
    write(driver.join("stderr"), "failed");
    let scan = site.scan(&["--active-apps-command", NOTHING_RUNS]);
    assert_eq!(verdict_in(&scan, &driver), "unknown/app-not-ended");
    let message = row(&scan["leftovers"], &driver)["reasons"][0]["message"].to_string();
    assert!(
        message.contains("pass --spark-master") && !message.contains("--active-apps-command"),
        "{message}"
    );
}

#[test]
fn a_remedy_never_asks_for_a_flag_that_is_set_or_that_cannot_help() {
    let site = Site::new();
    let dir = blockmgr_with_shuffle(&site.appcache(YARN_APP));
    let remedy = |args: &[&str]| {
        let told = site
            .run(&[&["explain", "--json", text(&dir)], args].concat())
            .json();
        told["remedies"][0].as_str().unwrap().to_owned()
    };
    let unaided = remedy(&[]);
    assert!(
        unaided.contains("--yarn-rm") && !unaided.contains("--spark-master"),
        "{unaided}"
    );
    for flags in [
        ["--active-apps-command", &format!("echo {YARN_APP}")],
        ["--yarn-rm", "http://127.0.0.1:1"],
    ] {
        let remedy = remedy(&flags);
        assert!(
            !remedy.contains("--yarn-rm") && !remedy.contains("--active-apps-command"),
            "{remedy}"
        );
    }
}
