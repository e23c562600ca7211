//! What `report` adds up and ranks, from what the binary itself writes.

use super::{as_of, column, hours_ago, released, report, save};
use crate::support::site::*;
use crate::support::standins::{master, registered_shuffle};
use serde_json::{Value, json};
use std::fs;

#[test]
fn with_no_argument_it_is_this_nodes_scan_journal_and_events() {
    let site = Site::new();
    let config = format!(
        "version = 1\nroots = [{:?}]\nmin-age = '0'\njournal = 'journal'\nevents = 'events'",
        site.root
    );
    let config = write(site.outside.join("config"), config);
    chmod(&config, 0o644);
    let with_config = ["--config", text(&config)];
    // It goes with the two folders of the Worker's that hold it.
    let served = du_bytes(registered_shuffle(&site, APP).ancestors().nth(2).unwrap());
    let deleted = du_bytes(&blockmgr(&site.root, 3));
    site.run(&[&["clean", "--delete"], &with_config[..]].concat())
        .exits(0);
    sh(
        r#"mv "$1/journal" "$1/journal.1" && gzip "$1/journal.1""#,
        &[&site.outside],
    );
    write(site.outside.join("journal"), released("journal.jsonl"));
    let dead = du_bytes(&blockmgr(&site.root, 5));

    let found = report(&site, &with_config).exits(0).json();
    assert_eq!(
        (column(&found["nodes"], "host"), &found["nodes"][0]["stale"]),
        (json!([found["host"]]), &json!(false))
    );
    assert_eq!(
        column(&found["deleted"]["latest"], "bytes"),
        json!([deleted, 8192])
    );
    assert_eq!(
        found["deleted"]["latest"][0]["proof"][0]["code"],
        "no-creator"
    );
    assert_eq!(
        (
            &found["stuck"]["served_bytes"],
            &found["nodes"][0]["reclaimable_bytes"]
        ),
        (&json!(served), &json!(dead))
    );
    assert_eq!(
        found["stuck"]["settings"][0]["flags"],
        json!(["--spark-master"])
    );
    let recent = report(&site, &[&with_config[..], &["--since=1h"]].concat())
        .exits(0)
        .json();
    assert_eq!(recent["deleted"]["bytes"], deleted);

    let words = site
        .run(&[&["report"], &with_config[..]].concat())
        .exits(0)
        .out
        .replace('\n', " ");
    assert!(
        words.contains("would free the most is --spark-master")
            && words.contains("No event was read"),
        "{words}"
    );
    report(
        &site,
        &[&with_config[..], &["--events", "mistyped"]].concat(),
    )
    .exits(3)
    .complains("mistyped");
}

#[test]
fn each_byte_counts_once_and_each_node_by_its_latest_scan() {
    let site = Site::new();
    let nested = site.executor_dir();
    blockmgr(&nested, 4);
    let nested = nested.parent().unwrap().with_file_name(named("spark"));
    write(nested.join(named("spark")).join("a.jar"), [1; 9000]);
    blockmgr(&site.root, 2);
    let before = site.scan(&["--no-shuffle-service"]);
    let dead = before["totals"]["reclaimable_bytes"].as_u64().unwrap();
    assert!(
        rows(&before["directories"])
            .iter()
            .any(|row| row["parent"].is_string() && row["verdict"] == "orphan")
    );
    let journal = site.home.path().join("journal");
    site.delete(&["--no-shuffle-service", "--journal", text(&journal)]);
    let lines = fs::read_to_string(journal).unwrap();
    let lines = Vec::from_iter(
        lines
            .lines()
            .map(|line| as_of(&serde_json::from_str(line).unwrap(), "cleaned", 1)),
    );
    let after = site.scan(&[]);

    // `cleaned` was scanned and then cleaned, and its journal was gathered twice.
    save(&site, "cleaned.json", &[as_of(&before, "cleaned", 2)]);
    sh(
        r#"gzip -c "$1" > "$1.1.gz""#,
        &[&save(&site, "cleaned/sparkdirs.jsonl", &lines)],
    );
    save(&site, "a-dirty.json", &[as_of(&before, "dirty", 3)]);
    save(&site, "z-dirty.json", &[as_of(&after, "dirty", 50)]);
    save(
        &site,
        "appended.jsonl",
        &[as_of(&before, "quiet", 80), as_of(&after, "quiet", 30)],
    );
    let found = report(
        &site,
        &[
            text(&site.outside),
            text(&site.outside.join("cleaned.json")),
        ],
    )
    .exits(0)
    .json();

    let totals = &found["totals"];
    assert_eq!(
        (&totals["nodes"], &totals["superseded_scans"]),
        (&json!(3), &json!(2))
    );
    assert_eq!(
        (
            &totals["by_verdict"]["orphan"]["bytes"],
            &found["deleted"]["bytes"]
        ),
        (&json!(2 * dead), &json!(dead))
    );
    let leak = &found["leaks"]["users"][0];
    assert_eq!(
        [
            &leak["bytes"],
            &leak["on_disk_bytes"],
            &leak["deleted_bytes"]
        ],
        [2 * dead, dead, dead]
    );
    assert_eq!(found["leaks"]["applications"][0]["bytes"], 2 * dead);
    assert_eq!(
        found["deleted"]["directories"],
        before["totals"]["directories"]
    );
    let stale = |found: &Value| {
        Vec::from_iter(
            rows(&found["nodes"])
                .iter()
                .filter(|node| node["stale"] == true)
                .map(|node| node["host"].clone()),
        )
    };
    assert_eq!(stale(&found), ["quiet"]);
    assert_eq!(
        stale(&report(&site, &[text(&site.outside), "--stale-after=150m"]).json()).len(),
        2
    );
}

#[test]
fn nodes_leaks_and_settings_are_ranked() {
    let site = Site::new();
    blockmgr(&site.root, 1);
    let scan = site.scan(&[]);
    let node = |host: &str,
                (used, inodes): (u64, u64),
                (name, user, bytes): (&str, &str, u64),
                steps: Value| {
        let mut scan = as_of(&scan, host, 0);
        scan["filesystems"] = json!([
            {"path": "/", "used_bytes": 1, "free_bytes": 99, "inodes": 0, "free_inodes": 0},
            {"path": "/data", "used_bytes": used, "free_bytes": 100 - used, "inodes": 100, "free_inodes": 100 - inodes},
        ]);
        let mut shared = scan["directories"][0].clone();
        let row = &mut scan["directories"][0];
        (row["app_name"], row["submitter"], row["own_bytes"]) =
            (name.into(), user.into(), bytes.into());
        (shared["path"], shared["verdict"], shared["own_bytes"]) =
            ("/nfs/x".into(), "unknown".into(), 1000.into());
        shared["reasons"][0]["code"] = "network-filesystem".into();
        scan["directories"].as_array_mut().unwrap().push(shared);
        scan["next_steps"] = steps;
        save(&site, &format!("{host}.json"), &[scan]);
    };
    let step = |flags: &str, bytes: u64| json!({"flags": Vec::from_iter(flags.split_whitespace()), "bytes": bytes, "certain": !flags.contains("http")});
    node(
        "a",
        (50, 1),
        ("etl", "ann", 30),
        json!([
            step("", 999),
            step("--trim", 50),
            step("--yarn-rm http://x", 20)
        ]),
    );
    node(
        "b",
        (10, 97),
        ("etl", "bob", 30),
        json!([step(
            "--yarn-rm http://y --yarn-rm http://z --min-age 0",
            40
        )]),
    );
    node(
        "c",
        (90, 1),
        ("ml", "bob", 40),
        json!([step("--min-age 0", 5)]),
    );
    let found = report(&site, &[text(&site.outside)]).exits(0).json();
    assert_eq!(column(&found["nodes"], "host"), json!(["b", "c", "a"]));
    let (applications, users) = (&found["leaks"]["applications"], &found["leaks"]["users"]);
    assert_eq!(
        (
            column(applications, "app_name"),
            column(applications, "bytes")
        ),
        (json!(["etl", "ml"]), json!([60, 40]))
    );
    assert_eq!(
        (column(users, "user"), column(users, "bytes")),
        (json!(["bob", "ann"]), json!([70, 30]))
    );
    let stuck = &found["stuck"];
    assert_eq!(
        stuck["settings"][0],
        json!({"flags": ["--yarn-rm"], "bytes": 60, "certain": false, "nodes": 2})
    );
    assert_eq!(
        (column(&stuck["settings"], "bytes"), &stuck["unknown_bytes"]),
        (json!([60, 50, 5]), &json!(1000))
    );
}

#[test]
fn it_says_who_removed_live_directories() {
    let site = Site::new();
    let released = String::from_utf8(released("events.jsonl")).unwrap();
    let harmless: Value = serde_json::from_str(released.lines().last().unwrap()).unwrap();
    let loss = |host, hours, program: &str| {
        let mut event = as_of(&harmless, host, hours);
        event["removal"] = json!({"by": "other", "live": true, "taken_from": 7, "remover": {"pid": 9, "command": program, "uid": 0}, "parent": null});
        event
    };
    let other =
        |kind| json!({"schema_version": 1, "time": hours_ago(0), "host": "a", "event": kind});
    save(
        &site,
        "events",
        &[
            harmless.clone(),
            loss("a", 1, "tmpreaper"),
            loss("b", 2, "tmpreaper"),
            loss("a", 30, "rm"),
            other("overflow"),
            other("of-a-later-release"),
        ],
    );
    let all = report(&site, &[text(&site.outside)]).exits(0).json();
    let removals = &all["live_removals"];
    assert_eq!(
        [
            &removals["directories"],
            &removals["gaps"],
            &removals["removers"][0]["nodes"]
        ],
        [3, 1, 2]
    );
    assert_eq!(
        column(&removals["removers"], "command"),
        json!(["tmpreaper", "rm"])
    );
    assert_eq!(column(&all["nodes"], "stale"), json!([true, true, true]));
    let recent = report(&site, &[text(&site.outside), "--since=1d"])
        .exits(0)
        .json();
    assert_eq!(
        column(&recent["live_removals"]["latest"], "host"),
        json!(["a", "b"])
    );
}

#[test]
fn what_two_nodes_see_on_a_network_filesystem_is_one_leak() {
    let site = Site::new();
    let dead = du_bytes(&blockmgr(&site.root, 2));
    let mut scan = site.scan(&[]);
    assert_eq!(scan["filesystems"][0]["network"], false);
    scan["filesystems"][0]["network"] = true.into();
    save(
        &site,
        "scans",
        &[as_of(&scan, "a", 0), as_of(&scan, "b", 0)],
    );
    let found = report(&site, &[text(&site.outside)]).exits(0).json();
    assert_eq!(
        [
            &found["totals"]["bytes"],
            &found["leaks"]["users"][0]["bytes"]
        ],
        [dead, dead]
    );
}

#[test]
fn a_workers_root_is_said_to_have_gone_for_the_reason_of_the_shuffle_in_it() {
    let site = Site::new();
    let (shuffle, journal) = (
        du_bytes(&registered_shuffle(&site, APP)),
        site.outside.join("journal"),
    );
    let ended = master(json!([]), json!([{"id": APP, "state": "FINISHED"}]));
    site.delete(&["--spark-master", &ended, "--journal", text(&journal)]);
    let deleted = &report(&site, &[text(&journal)]).exits(0).json()["deleted"];
    assert_eq!(deleted["latest"][0]["proof"][0]["code"], "app-ended");
    assert!(deleted["by_reason"]["app-ended"]["bytes"].as_u64() >= Some(shuffle));
}
