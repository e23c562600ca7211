//! What `watch` keeps on record, as `report` and `explain` then tell it.

mod keeping;
mod peaks;
mod switch;
mod trial;

use crate::support::site::*;
use crate::support::watcher::Watcher;
use serde_json::Value;
use std::path::{Path, PathBuf};

const MIB: u64 = 1 << 20;

/// The report on an events file and on what it was rotated into.
fn report_on(site: &Site, events: &Path, args: &[&str]) -> Value {
    let nothing = write(site.home.path().join("nothing.jsonl"), "");
    let words = ["report", "--json", text(&nothing), "--events", text(events)];
    site.run(&[&words, args].concat()).exits(0).json()
}

#[track_caller]
fn assert_near(bytes: &Value, mebibytes: u64) {
    let (bytes, truth) = (bytes.as_u64().unwrap(), mebibytes * MIB);
    assert!(
        bytes.abs_diff(truth) < truth / 10,
        "{bytes} for {mebibytes} MiB"
    );
}

/// Writes the config in one step, with these keys besides the root.
fn configure(site: &Site, keys: &str) -> PathBuf {
    let (new, config) = (site.outside.join("new"), site.outside.join("config"));
    write(
        &new,
        format!(
            "version = 1\nroots = [{:?}]\nmin-age = '0'\n{keys}",
            site.root
        ),
    );
    chmod(&new, 0o644);
    std::fs::rename(new, &config).unwrap();
    config
}

impl Watcher {
    /// Waits for a line of this kind that `is_it` accepts.
    fn line(&self, kind: &str, is_it: impl Fn(&Value) -> bool) -> Value {
        let find = || self.events_of(kind).into_iter().find(&is_it);
        wait_for(kind, || find().is_some());
        find().unwrap()
    }

    fn sees_a_peak_of(&self, mebibytes: u64) {
        self.line("usage", |line| {
            line["peak_bytes"].as_u64().unwrap() / MIB == mebibytes
        });
    }
}
