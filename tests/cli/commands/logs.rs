//! What `logs` reads from Spark's logs.

use crate::support::site::*;
use serde_json::{Value, json};
use std::io::Write;
use std::path::Path;
use std::process::Stdio;

fn summary(logs: &Value, keys: [&str; 3]) -> Vec<Value> {
    rows(&logs["events"])
        .iter()
        .map(|event| json!(keys.map(|key| &event[key])))
        .collect()
}

#[test]
fn every_known_form_of_line_is_read_however_the_file_is_saved() {
    let site = Site::new();
    let cases: Vec<Value> = include_str!("../../data/log-lines.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let expected: Vec<_> = cases
        .iter()
        .filter(|case| case["event"] != "none")
        .map(|case| json!([case["event"], case["path"], case["time"]]))
        .collect();
    assert!(expected.len() > 50);
    for (start, line_end) in [
        (&b""[..], &b"\n"[..]),
        (b"\xef\xbb\xbf", b"\r\n"),
        (b"", b"\n\xff\xfe\0 caf\xe9\n"),
    ] {
        let lines = cases
            .iter()
            .flat_map(|case| [case["line"].as_str().unwrap().as_bytes(), line_end]);
        let log = write(
            site.root.join("any name"),
            [start]
                .into_iter()
                .chain(lines)
                .collect::<Vec<_>>()
                .concat(),
        );
        let found = summary(
            &site.run(&["logs", "--json", text(&log)]).exits(0).json(),
            ["event", "path", "time"],
        );
        found
            .iter()
            .zip(&expected)
            .for_each(|(found, expected)| assert_eq!(found, expected));
        assert_eq!(found.len(), expected.len());
    }
}

#[test]
fn a_sandboxs_logs_are_found_rotated_and_gzipped_and_compared_with_the_disk() {
    let site = Site::new();
    let run = site.sandbox(0);
    let (present, silent) = (blockmgr(&run, 1), blockmgr(&run, 1));
    let (inside, gone) = (
        Path::new("/mnt/mesos/sandbox").join(name_of(&present)),
        run.join(named("blockmgr")),
    );
    write(
        run.join("stderr.2"),
        format!("first\n{}", executor_log(&[&inside], false)),
    );
    sh(r#"gzip "$1/stderr.2" && mkfifo "$1/stderr""#, &[&run]);
    write(run.join("stderr.1"), executor_log(&[&gone], false));

    let logs = site.on_root(&["logs"]).exits(0).json();
    assert_eq!(
        summary(&logs, ["path", "line", "status"]),
        [json!([gone, 1, "missing"]), json!([inside, 2, "present"])]
    );
    assert_eq!(logs["unlogged"], json!([silent]));
    assert_eq!(
        site.run(&["logs", "--json", text(&run.join("stderr.2.gz"))])
            .json()["events"][0]["status"],
        "present"
    );
    site.run(&["logs", text(&run.join("stderr"))])
        .exits(3)
        .complains("not a regular file");
    sh(r#"truncate -s -9 "$1/stderr.2.gz""#, &[&run]);
    site.run(&["logs", text(&run.join("stderr.2.gz"))])
        .exits(3)
        .complains("stderr.2.gz");
}

#[test]
fn an_endless_line_on_standard_input_costs_no_memory() {
    let site = Site::new();
    let mut child = site
        .command(&["logs", "--json", "-"])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = child.stdin.take().unwrap();
    let megabyte = vec![b'x'; 1 << 20];
    (0..96).for_each(|_| input.write_all(&megabyte).unwrap());
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    let kibibytes: u64 = status
        .split("RssAnon:")
        .nth(1)
        .unwrap()
        .split_whitespace()
        .next()
        .unwrap()
        .parse()
        .unwrap();
    input
        .write_all(executor_log(&[&site.root.join(named("blockmgr"))], false).as_bytes())
        .unwrap();
    drop(input);
    let logs = Done::from(child.wait_with_output().unwrap())
        .exits(0)
        .json();
    assert_eq!(
        summary(&logs, ["event", "log", "line"]),
        [json!(["created", "-", 1])]
    );
    assert!(kibibytes < 16 << 10, "{kibibytes} KiB");
}

#[test]
fn log_text_cannot_act_on_a_terminal() {
    let site = Site::new();
    let log = write(
        site.root.join("a\u{1b}[2J.log"),
        executor_log(&[&Path::new("/\u{202e}x").join(named("blockmgr"))], false),
    );
    for format in ["--color=never", "--json"] {
        let out = site.run(&["logs", format, text(&log)]).exits(0).out;
        assert!(
            out.contains("202e") && !out.contains(['\u{1b}', '\u{202e}']),
            "{out}"
        );
    }
}
