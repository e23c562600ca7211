//! Each filesystem's latest figures, what is still reclaimable on it, and the command for it.

use super::answers::fleet::{DiskUsage, FilesystemSummary};
use super::selection::Selection;
use super::sums::node::NodeRecords;
use super::sums::scan_summary::{ScanSummary, ScannedDisk};
use crate::fs::host_name;
use crate::model::{Time, shell_word};
use crate::output::paste::same_rights;
use std::collections::BTreeMap;

/// The rows of one node. What `watch` recorded stands in for a scan that is older, or missing.
pub fn of_node(host: &str, node: &NodeRecords, selection: &Selection) -> Vec<FilesystemSummary> {
    let unscanned = |usage: DiskUsage, time: Time| FilesystemSummary {
        host: host.into(),
        usage,
        time,
        stale: selection.is_stale(time),
        peak_percent: None,
        scan_time: None,
        reclaimable_bytes: None,
        deleted_since_bytes: None,
        command: on_node(host, "sparkdirs scan".into()),
    };
    let mut rows = BTreeMap::new();
    if let Some(scan) = &node.latest {
        let deleted = scan.deleted_since(&node.gone);
        for (disk, deleted) in scan.disks.iter().zip(deleted) {
            let reclaimable = disk.orphan_bytes.saturating_sub(deleted.orphan_bytes);
            let is_worth_cleaning = reclaimable > 0 && !selection.is_stale(scan.time);
            let row = FilesystemSummary {
                scan_time: Some(scan.time),
                reclaimable_bytes: Some(reclaimable),
                deleted_since_bytes: node.journal.map(|_| deleted.bytes),
                command: on_node(host, command_for(disk, scan, is_worth_cleaning)),
                ..unscanned(disk.usage.clone(), scan.time)
            };
            rows.insert(disk.usage.path.clone(), row);
        }
    }
    for (path, (time, disk)) in &node.disks {
        let usage = DiskUsage {
            path: path.clone(),
            used_percent: disk.used_percent,
            inodes_used_percent: disk.inodes_used_percent,
            free_bytes: disk.free_bytes,
        };
        let row = rows
            .entry(path.clone())
            .or_insert_with(|| unscanned(usage.clone(), *time));
        if *time > row.time && !selection.is_in_the_future(*time) {
            (row.usage, row.time, row.stale) = (usage, *time, selection.is_stale(*time));
        }
        row.peak_percent = Some(disk.peak_percent.max(row.usage.fullness()));
    }
    rows.into_values().collect()
}

/// The scan's own `clean --delete`, or else a scan, which ends with the commands that help. No `clean` is made up
/// here, since it would lack the flags with which the scan protected something.
fn command_for(disk: &ScannedDisk, scan: &ScanSummary, is_worth_cleaning: bool) -> String {
    match &disk.clean_command {
        Some(command) if is_worth_cleaning => command.trim_start_matches("sudo ").into(),
        _ => {
            let roots = scan
                .roots_on(disk)
                .map(|root| format!(" {}", shell_word(root)));
            format!("sparkdirs scan{}", String::from_iter(roots))
        }
    }
}

/// `command` as it is to be typed on this machine.
fn on_node(host: &str, command: String) -> String {
    if host == host_name() {
        return format!("{}{command}", same_rights());
    }
    // A host's name comes from a file, and must not be taken for an option of ssh.
    let end_of_options = if host.starts_with('-') { "-- " } else { "" };
    format!(
        "ssh {end_of_options}{} {}",
        shell_word(host),
        shell_word(format!("sudo {command}"))
    )
}
