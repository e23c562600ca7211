//! Makes up for what the first release did not write.
//!
//! Its scans and journal lines name no host, so a file's name stands in. Its scans have no time, no next steps and
//! no mark on network filesystems, and its journal lines do not list nested directories. The readers give each of
//! those as `None` or `false`.

use super::scans::reader::{ANY_AGE, StoredRow};
use crate::model::{Code, CodeClass, Verdict};
use crate::named::Named;
use crate::spark::layout::Layout;
use regex::Regex;
use std::ffi::OsStr;
use std::path::Path;
use std::sync::LazyLock;

/// Guesses a node's name from a file's path. `worker1.json`, `worker1.journal.jsonl.2.gz` and
/// `worker1/var/log/sparkdirs.jsonl` all give `worker1`.
pub fn node_of(file: &Path) -> String {
    static ENDING: LazyLock<Regex> = LazyLock::new(|| {
        let what = r"((^|[._-])(sparkdirs|scan|journal|events|\d{4}-\d\d-\d\d(T[\d:-]+Z?)?))*";
        Regex::new(&format!(
            r"(?i){what}(\.(jsonl?|ndjson|log|txt)([.-][\d._-]+)?)?(\.(gz|bak|old))*$"
        ))
        .expect("a valid pattern")
    });
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let stem = ENDING.replace(&name, "");
    let mut folders = file.iter().rev().skip(1);
    let folder = folders.find(|folder| !["var", "log", "/"].map(OsStr::new).contains(folder));
    match folder {
        Some(folder) if stem.is_empty() => folder.to_string_lossy().into(),
        _ if stem.is_empty() => name.into(),
        _ => stem.into(),
    }
}

/// The flag that may free a row of a scan that has no next steps. `code` is its deciding reason's.
pub fn next_step_for(row: &StoredRow, verdict: Verdict, code: Code) -> Option<&'static str> {
    if code.class() != CodeClass::EndsWithApplication {
        return (verdict == Verdict::Recent).then_some(ANY_AGE);
    }
    match Layout::from_name(&row.layout.0)? {
        _ if code == Code::AppNotEnded => None,
        Layout::Standalone => Some("--spark-master"),
        Layout::Yarn => Some("--yarn-rm"),
        Layout::Mesos => Some("--mesos-master"),
        Layout::Kubernetes | Layout::Local => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_named_for_its_node() {
        for (file, node) in [
            ("/r/worker1.json", "worker1"),
            ("/r/worker1.example.com.JSON.gz", "worker1.example.com"),
            ("/r/10.0.0.1.json", "10.0.0.1"),
            ("/r/10.0.0.1", "10.0.0.1"),
            ("/r/worker-1.journal.jsonl.2.gz", "worker-1"),
            ("/r/worker-1-events.jsonl-20260101", "worker-1"),
            ("/r/worker1-2026-12-30.json.bak", "worker1"),
            ("/r/worker1/2026-12-30.json", "worker1"),
            ("/r/petscan.json", "petscan"),
            ("/r/worker1/scan.json", "worker1"),
            ("/r/worker1/var/log/sparkdirs-events.jsonl.1", "worker1"),
            ("/var/log/sparkdirs.jsonl", "sparkdirs.jsonl"),
        ] {
            assert_eq!(node_of(Path::new(file)), node, "{file}");
        }
    }
}
