//! What version 1 of each format looked like when it was released must still open, and still be written.

use crate::support::site::*;
use serde_json::Value;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

fn released(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/data/version-1")
        .join(name)
}

/// The path of every field, with a list's items taken together.
fn fields(value: &Value) -> BTreeSet<String> {
    match value {
        Value::Object(object) => {
            let nested = object.iter().flat_map(|(key, value)| {
                fields(value)
                    .into_iter()
                    .map(move |below| format!("{key}.{below}"))
            });
            nested.chain(object.keys().cloned()).collect()
        }
        Value::Array(items) => items.iter().flat_map(fields).collect(),
        _ => BTreeSet::new(),
    }
}

#[track_caller]
fn assert_has_all_fields_of(then: &str, now: &Value) {
    let (then, now) = (fields(&serde_json::from_str(then).unwrap()), fields(now));
    assert!(
        then.len() > 5 && then.is_subset(&now),
        "{:?}",
        then.difference(&now)
    );
}

#[test]
fn reports_and_the_journal_keep_every_released_field() {
    let site = Site::new();
    let (served, dead) = (blockmgr_with_shuffle(&site.root), blockmgr(&site.root, 1));
    write(
        site.root.join(format!("work/{APP}/0/stderr")),
        executor_log(&[&served], true),
    );
    let read = |name: &str| std::fs::read_to_string(released(name)).unwrap();
    for command in ["scan", "logs", "check", "metrics", "clean"] {
        assert_has_all_fields_of(
            &read(&format!("{command}.json")),
            &site.on_root(&[command]).json(),
        );
    }
    assert_has_all_fields_of(
        &read("explain.json"),
        &site.run(&["explain", "--json", text(&served)]).json(),
    );

    let (old_lines, journal) = (read("journal.jsonl"), site.outside.join("journal"));
    site.delete(&["--journal", text(&write(&journal, &old_lines))]);
    let lines = std::fs::read_to_string(journal).unwrap();
    let new_line: Value = serde_json::from_str(lines.strip_prefix(&old_lines).unwrap()).unwrap();
    assert_eq!(new_line["path"], text(&dead));
    assert_has_all_fields_of(&old_lines, &new_line);
}

#[test]
fn a_released_config_and_rules_file_still_mean_the_same() {
    let site = Site::new();
    let (kept, dead) = (
        blockmgr(&site.root.join("keep"), 1),
        blockmgr(&site.root, 1),
    );
    let config = write(
        site.root.join("sparkdirs.toml"),
        std::fs::read(released("config.toml")).unwrap(),
    );
    chmod(&config, 0o644);
    let check = site
        .on_root(&["check", "--rules", text(&released("rules.toml"))])
        .exits(1)
        .json();
    let broken: BTreeSet<_> = rows(&check["violations"])
        .iter()
        .filter_map(|violation| violation["rule"].as_str())
        .collect();
    assert!(
        broken.is_superset(&["no-orphans", "max-files", "forbid"].into()),
        "{broken:?}"
    );
    site.run(&["clean", "--delete", "--config", text(&config)])
        .exits(0);
    assert_eq!(
        [
            exists(&kept),
            exists(&dead),
            exists(&site.root.join("journal.jsonl"))
        ],
        [true, false, true]
    );
}

#[test]
fn a_released_history_still_gives_its_peaks_its_shortage_and_its_trial() {
    let history = released("history.jsonl");
    let found = Site::new()
        .run(&["report", "--json", text(&history)])
        .exits(0)
        .json();
    assert_eq!(
        [
            &found["usage"][0]["peak_bytes"],
            &found["shortages"]["count"],
            &found["trial"]["directories"],
            &found["trial"]["came_back"]
        ],
        [15 << 20, 1, 2, 1]
    );
}
