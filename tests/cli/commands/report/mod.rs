//! `report`, and the helpers that make its input files.

mod finding;
mod inputs;
mod totals;

use crate::support::site::*;
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};

fn report(site: &Site, args: &[&str]) -> Done {
    site.run(&[&["report", "--json"], args].concat())
}

fn hours_ago(hours: u32) -> String {
    sh(&format!("date -u -d '{hours} hours ago' +%FT%TZ"), &[])
        .trim()
        .into()
}

/// `object` as another node would have written it, at another time.
fn as_of(object: &Value, host: &str, hours: u32) -> Value {
    let mut object = object.clone();
    (object["host"], object["time"]) = (host.into(), hours_ago(hours).into());
    object
}

fn save(site: &Site, name: &str, objects: &[Value]) -> PathBuf {
    write(
        site.outside.join(name),
        String::from_iter(objects.iter().map(|object| format!("{object}\n"))),
    )
}

fn released(name: &str) -> Vec<u8> {
    fs::read(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("tests/data/version-1")
            .join(name),
    )
    .unwrap()
}

fn column(list: &Value, field: &str) -> Value {
    rows(list).iter().map(|row| row[field].clone()).collect()
}
