//! The files that `report` reads: old, damaged, stale, hostile or hung.

use super::{as_of, column, released, report, save};
use crate::support::site::*;
use serde_json::json;
use std::fs;

#[test]
fn the_first_releases_files_are_named_for_their_nodes() {
    let site = Site::new();
    for name in ["old.example.com.json", "other/scan.json", "upgraded.json"] {
        write(site.outside.join(name), released("scan.json"));
    }
    sh(
        r#"touch -d '3 days ago' "$1/other/scan.json" "$1/upgraded.json""#,
        &[&site.outside],
    );
    for name in [
        "old.example.com.journal.jsonl",
        "upgraded/sparkdirs.jsonl.1",
    ] {
        write(site.outside.join(name), released("journal.jsonl"));
    }
    save(
        &site,
        "upgraded/scan.json",
        &[as_of(&site.scan(&[]), "ip-10-0-0-1", 0)],
    );
    let found = report(&site, &[text(&site.outside)]).exits(0).json();
    let mut nodes = Vec::from_iter(rows(&found["nodes"]).iter().map(|node| {
        format!(
            "{} {} {} {}",
            node["host"], node["stale"], node["stuck_bytes"], node["deleted_bytes"]
        )
    }));
    nodes.sort();
    assert_eq!(
        nodes,
        [
            r#""ip-10-0-0-1" false 0 8192"#,
            r#""old.example.com" false 12288 8192"#,
            r#""other" true 12288 0"#
        ]
    );
    assert_eq!(
        found["stuck"]["settings"],
        json!([{"flags": ["--spark-master"], "bytes": 24576, "certain": false, "nodes": 2}])
    );
    assert_eq!(
        [
            &found["leaks"]["users"][0]["on_disk_bytes"],
            &found["leaks"]["users"][0]["deleted_bytes"]
        ],
        [8192, 16384]
    );
}

#[test]
fn a_damaged_file_or_line_is_named_and_skipped() {
    let site = Site::new();
    let (scan, line) = (released("scan.json"), released("journal.jsonl"));
    let at = |name: &str| site.outside.join(name);
    write(at("good.json"), &scan);
    write(
        at("torn.jsonl"),
        [&line[1..90], b"\n}\n", &line[..]].concat(),
    );
    sh(
        r#"gzip < "$1/good.json" | head -c 300 > "$1/cut.json.gz"; mkfifo "$1/fifo"; echo page > "$1/index.html"; : > "$1/rotated.jsonl""#,
        &[&site.outside],
    );
    let later =
        String::from_utf8_lossy(&scan).replace(r#""schema_version":1"#, r#""schema_version":2"#);
    let damaged: [(&str, &[u8], &str); 7] = [
        ("half.json", &scan[..500], "cut short"),
        ("empty.json", b"", "empty"),
        ("later.json", later.as_bytes(), "version 2"),
        ("clean.json", &released("clean.json"), "no scan"),
        ("notes.txt", b"one\ntwo\n", "every other line"),
        ("binary", b"{\xff\x00", "not UTF-8"),
        (
            "deep.json",
            &[b"{\"x\":".as_slice(), &[b'['; 100_000]].concat(),
            "cut short",
        ),
    ];
    damaged
        .iter()
        .for_each(|(name, bytes, _)| drop(write(at(name), bytes)));
    let found = report(&site, &[text(&site.outside), "/no/such/file"])
        .exits(3)
        .json();
    let others = [
        ("torn.jsonl", "line 1 was skipped"),
        ("cut.json.gz", "skipped"),
        ("fifo", "not a regular file"),
        ("/no/such/file", "No such file"),
    ];
    for (name, cause) in damaged
        .iter()
        .map(|(name, _, cause)| (*name, *cause))
        .chain(others)
    {
        let message = &row(&found["errors"], &at(name))["message"];
        assert!(
            message.as_str().unwrap().contains(cause),
            "{name}: {message}"
        );
    }
    assert_eq!(
        rows(&found["errors"]).len(),
        damaged.len() + others.len() + 1
    );
    assert_eq!(
        [&found["totals"]["bytes"], &found["deleted"]["bytes"]],
        [20480, 8192]
    );
}

#[test]
fn a_scan_gives_the_same_however_it_was_saved() {
    let site = Site::new();
    blockmgr(&site.root, 3);
    let scan = site.scan(&[]);
    let utf16 = Vec::from_iter(
        format!("\u{feff}{scan}\r\n")
            .encode_utf16()
            .flat_map(u16::to_le_bytes),
    );
    for bytes in [
        format!("\u{feff}{scan:#}").replace('\n', "\r\n").into(),
        utf16,
    ] {
        let file = fs::File::open(write(site.outside.join("scan"), bytes)).unwrap();
        let found = Done::from(
            site.command(&["report", "--json", "-"])
                .stdin(file)
                .output()
                .unwrap(),
        )
        .exits(0)
        .json();
        assert_eq!(found["totals"]["bytes"], scan["totals"]["bytes"]);
    }
}

#[test]
fn hostile_names_and_figures_do_nothing_to_a_terminal_or_a_sum() {
    let site = Site::new();
    blockmgr(&site.root, 1);
    for host in ["\u{1b}[2J\n<script>", "\u{202e}b"] {
        let mut scan = as_of(&site.scan(&[]), host, 99);
        let row = &mut scan["directories"][0];
        (row["app_name"], row["submitter"], row["own_bytes"]) =
            (host.into(), host.into(), u64::MAX.into());
        save(&site, &format!("{}.json", host.len()), &[scan]);
    }
    let page = site.home.path().join("page.html");
    let words = site
        .run(&["report", "-v", text(&site.outside), "--html", text(&page)])
        .exits(0)
        .out;
    let page = fs::read_to_string(page).unwrap();
    assert!(words.contains(r"\u{1b}[2J\n<script>") && page.contains(r"\u{1b}[2J\n&lt;script&gt;"));
    assert!(!(words + &page).contains(['\u{1b}', '\u{202e}']));
}

#[test]
fn a_wrong_clock_a_failed_scan_or_an_old_deletion_does_not_pass_for_the_truth() {
    let site = Site::new();
    blockmgr(&site.root, 2);
    let (mut future, journal) = (
        as_of(&site.scan(&[]), "a", 0),
        site.home.path().join("journal"),
    );
    let earlier = as_of(&future, "a", 6);
    future["time"] = "2200-01-01T00:00:00Z".into();
    site.delete(&["--journal", text(&journal)]);
    let deletion = as_of(
        &serde_json::from_slice(&fs::read(journal).unwrap()).unwrap(),
        "a",
        5,
    );
    let failed = as_of(
        &site.on_root(&["scan", "/no/such/disk"]).exits(3).json(),
        "b",
        0,
    );
    let file = save(
        &site,
        "all",
        &[future.clone(), earlier.clone(), deletion, failed],
    );
    let found = report(&site, &[text(&file), "--since=1h"]).exits(0).json();
    let node = rows(&found["nodes"])
        .iter()
        .find(|node| node["host"] == "a")
        .unwrap();
    assert_eq!(
        (&node["scan_time"], &found["leaks"]["users"]),
        (&earlier["time"], &json!([]))
    );
    let words = site
        .run(&["report", text(&file)])
        .exits(0)
        .out
        .replace('\n', " ");
    assert!(
        words.contains("The scan of b could not read everything"),
        "{words}"
    );
    let alone = save(&site, "future", &[future]);
    assert_eq!(
        report(&site, &[text(&alone)]).json()["nodes"][0]["stale"],
        true
    );

    let before = fs::read(&file).unwrap();
    report(&site, &["--html", text(&file), text(&alone)])
        .exits(2)
        .complains("no page");
    assert_eq!(fs::read(&file).unwrap(), before);
}

#[test]
fn a_node_whose_scan_came_back_empty_is_stale_and_a_disk_is_not_read() {
    let site = Site::new();
    write(site.outside.join("unreachable.json"), "");
    write(site.outside.join("settings.json"), "{}");
    let found = report(&site, &[text(&site.outside), "mistyped.json"])
        .exits(3)
        .json();
    assert_eq!(
        (
            column(&found["nodes"], "host"),
            &found["totals"]["stale_nodes"]
        ),
        (json!(["unreachable"]), &json!(1))
    );
    blockmgr(&site.root, 3);
    report(&site, &[text(&site.root)])
        .exits(3)
        .complains("scan --json PATH");
}

#[test]
fn a_file_that_hangs_costs_only_itself() {
    if is_root() {
        let mut site = Site::new();
        site.kill_after_a_minute();
        let dead = site.root.join("dead");
        let _server = site.mount_dead(&dead);
        std::os::unix::fs::symlink(dead.join("scan"), site.outside.join("a")).unwrap();
        write(site.outside.join("b.json"), released("scan.json"));
        let found = report(&site, &[text(&site.outside), "--threads=1", "--timeout=8s"])
            .exits(3)
            .json();
        assert_eq!(
            column(&found["errors"], "path"),
            json!([site.outside.join("a")])
        );
        assert_eq!(found["totals"]["bytes"], 20480);
    }
}
