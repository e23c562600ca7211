//! Holds the shape of `src/` that `docs/architecture.md` describes.

mod imports;

use imports::Imports;
use std::collections::BTreeSet;
use std::path::Path;

/// Each part of `src/` may import only from those before it.
const ORDER: [&str; 23] = [
    "named.rs",
    "testing.rs",
    "spark",
    "model",
    "fs",
    "host",
    "inventory",
    "evidence",
    "verdict",
    "study",
    "output",
    "records",
    "monitor",
    "checks",
    "metrics",
    "diagnose",
    "reclaim",
    "guard",
    "commands",
    "cli",
    "simulator",
    "fuzzing.rs",
    "lib.rs",
];

fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Each pair of a file and a file that it imports for which `is_wrong` holds.
fn offences(is_wrong: impl Fn(&str, &str) -> bool) -> Vec<String> {
    let all = imports::read(&project().join("src"));
    let pairs = all
        .iter()
        .flat_map(|(file, imported)| imported.iter().map(move |other| (file, other)));
    let wrong = pairs.filter(|(file, other)| is_wrong(file, other));
    wrong
        .map(|(file, other)| format!("{file} imports {other}"))
        .collect()
}

fn part_of(file: &str) -> &str {
    file.split('/').next().unwrap()
}

fn rank(file: &str) -> usize {
    let position = ORDER.iter().position(|part| *part == part_of(file));
    position.unwrap_or_else(|| panic!("{file} has no place in ORDER"))
}

fn command_of(file: &str) -> Option<&str> {
    file.strip_prefix("commands/")?.split(['/', '.']).next()
}

#[test]
fn each_folder_imports_only_from_those_before_it() {
    assert_eq!(offences(|file, other| rank(other) > rank(file)), [""; 0]);
}

#[test]
fn no_command_but_demo_imports_another() {
    let crosses = |file: &str, other: &str| match (command_of(file), command_of(other)) {
        (Some(own), Some(theirs)) => own != theirs && own != "demo",
        _ => false,
    };
    assert_eq!(offences(crosses), [""; 0]);
}

#[test]
fn the_verdict_imports_nothing_that_does_io() {
    let is_pure = |file: &str| rank(file) <= rank("model") || part_of(file) == "verdict";
    assert_eq!(
        offences(|file, other| part_of(file) == "verdict" && !is_pure(other)),
        [""; 0]
    );
}

#[test]
fn only_reclaiming_removes_and_it_takes_no_snapshot() {
    let is_wrong = |file: &str, other: &str| match part_of(file) {
        "reclaim" => other == "study/snapshot.rs" || part_of(other) == "monitor",
        _ => other == "fs/remove.rs",
    };
    assert_eq!(offences(is_wrong), [""; 0]);
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let all = imports::read(&project().join("src"));
    assert_eq!(imports::circles(&all), BTreeSet::new());
}

#[test]
fn the_manual_lists_the_folders_in_this_order() {
    let manual = std::fs::read_to_string(project().join("docs/architecture.md")).unwrap();
    let rows = manual
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split_once("/` |"));
    let folders = ORDER.into_iter().filter(|part| !part.ends_with(".rs"));
    assert_eq!(
        Vec::from_iter(rows.map(|(folder, _)| folder)),
        Vec::from_iter(folders)
    );
}

#[test]
fn imports_are_followed_through_exports_and_paths() {
    let src = tempfile::tempdir().unwrap();
    std::fs::create_dir(src.path().join("a")).unwrap();
    for (file, text) in [
        ("lib.rs", "mod a; mod b;"),
        ("a/mod.rs", "mod x; mod y; pub use x::X; pub use y::*;"),
        ("a/x.rs", "pub struct X; fn f() { crate::b::g() }"),
        ("a/y.rs", "pub struct Y; mod tests { use crate::b::g; }"),
        ("b.rs", "use crate::a::{X, Y}; pub fn g() {}"),
    ] {
        std::fs::write(src.path().join(file), text).unwrap();
    }
    let all: Imports = imports::read(src.path());
    assert_eq!(Vec::from_iter(&all["b.rs"]), ["a/x.rs", "a/y.rs"]);
    assert_eq!(imports::circles(&all), [["a/x.rs", "b.rs"].into()].into());
}
