//! Which filesystems are closest to full, and what to do about each.

use super::basis::Source;
use super::nodes::age;
use super::or_no_data;
use crate::commands::report::answers::fleet::{FilesystemSummary, FleetReport};
use crate::commands::report::charts::Chart;
use crate::commands::report::layout::{Listing, Section};
use crate::diagnose::remedy::Remedy;
use crate::model::{printable, size_text};
use crate::output::table::{Cell, Column, left, right};
use crate::output::words::{counted, how_often};
use crate::records::events::history::LOW_PERCENT;

const TITLE: &str = "Closest to full";
const COLUMNS: [Column; 10] = [
    left("Node"),
    left("Filesystem"),
    right("Use"),
    right("Inodes").only_if_verbose(),
    right("Free"),
    right("Measured"),
    right("Peak"),
    right("Reclaimable"),
    right("Deleted since").only_if_verbose(),
    left("Command").only_if_verbose(),
];

pub fn fullest(report: &FleetReport) -> Section {
    let disks = &report.filesystems;
    let Some(first) = disks.rows.first() else {
        return Source::Scans.lacking(TITLE, report).unwrap_or(Section {
            title: TITLE,
            lead: "No scan found a filesystem with Spark's directories on it.".into(),
            ..Section::default()
        });
    };
    let row = |disk: &FilesystemSummary| {
        let mut measured = age(disk.time, report);
        measured.text += if disk.stale { ", stale" } else { "" };
        vec![
            Cell::text(&disk.host),
            Cell::text(&disk.usage.path),
            Cell::percent(disk.usage.used_percent),
            Cell::percent(disk.usage.inodes_used_percent),
            Cell::size(disk.usage.free_bytes),
            measured,
            or_no_data(disk.peak_percent.map(Cell::percent)),
            or_no_data(disk.reclaimable_bytes.map(Cell::size)),
            or_no_data(disk.deleted_since_bytes.map(Cell::size)),
            Cell::text(&disk.command),
        ]
    };
    let bar = |disk: &FilesystemSummary| {
        (
            format!("{} {}", disk.host, disk.usage.path),
            Cell::percent(disk.usage.fullness()),
        )
    };
    let fresh = disks.rows.iter().filter(|disk| !disk.stale);
    Section {
        title: TITLE,
        lead: lead(first, report),
        basis: basis(report),
        remedy: Some(remedy(first)),
        charts: vec![
            Chart::bars("The fullest disks, in bytes or inodes", fresh.map(bar)).in_percent(),
        ],
        tables: vec![Listing::ranked("Filesystems", &COLUMNS, disks, row)],
    }
}

fn how_full(disk: &FilesystemSummary, report: &FleetReport) -> String {
    let usage = &disk.usage;
    let of_what = if usage.inodes_used_percent > usage.used_percent {
        " of its inodes"
    } else {
        ""
    };
    let (percent, when) = (
        Cell::percent(usage.fullness()).text,
        age(disk.time, report).text,
    );
    format!(
        "{} on {}, at {percent}{of_what}, {when}",
        usage.path, disk.host
    )
}

fn lead(first: &FilesystemSummary, report: &FleetReport) -> String {
    if first.stale {
        return format!(
            "No figure is recent. The fullest was {}.",
            how_full(first, report)
        );
    }
    let mut lead = format!(
        "The fullest is {}. At {LOW_PERCENT}% or more when last measured: {}.",
        how_full(first, report),
        counted(report.totals.nearly_full_filesystems, "filesystem")
    );
    // One moment says nothing of the night before.
    lead += &match (report.coverage.history, report.shortages.count) {
        (None, _) => " How full they were at other times is not known.".into(),
        (Some(_), 0) => String::new(),
        (Some(_), count) => format!(" In the history, a disk ran low {}.", how_often(count)),
    };
    let fullest_stale = report.filesystems.rows.iter().find(|disk| disk.stale);
    let is_notable = |disk: &&FilesystemSummary| {
        disk.usage.fullness() >= LOW_PERCENT.min(first.usage.fullness())
    };
    lead.extend(fullest_stale.filter(is_notable).map(|disk| {
        format!(
            " Stale figures are not counted, such as {}.",
            how_full(disk, report)
        )
    }));
    lead
}

fn basis(report: &FleetReport) -> String {
    let nodes = report
        .nodes
        .iter()
        .filter(|node| node.fullest.is_some() || node.history.is_some());
    let whose = if report.filters.is_of_jobs() {
        ", and everyone's bytes"
    } else {
        ""
    };
    format!(
        "This covers {} of {}{whose}.",
        nodes.count(),
        counted(report.totals.nodes, "node")
    )
}

fn remedy(disk: &FilesystemSummary) -> Remedy {
    let text = match disk.reclaimable_bytes {
        Some(bytes) if disk.command.contains("sparkdirs clean") => {
            format!("To free {} of dead scratch there", size_text(bytes))
        }
        _ => "To see what fills it now, and what would help".into(),
    };
    Remedy::command(text, printable(&disk.command))
}
