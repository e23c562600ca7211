//! Which nodes are closest to full, and which are stale.

use super::{NO_SCAN, chart, has_scans};
use crate::commands::report::answers::{DiskUsage, FleetReport, NodeSummary};
use crate::commands::report::layout::{Chart, Section};
use crate::model::short_duration;
use crate::output::table::{Cell, Table, left, right};
use crate::output::words::counted;
use std::cmp::Reverse;

const NEARLY_FULL: f64 = 90.0;

fn scanned(node: &NodeSummary) -> Cell {
    match (node.age, &node.scan_time) {
        (Some(age), _) => Cell::figure(age.as_secs_f64(), format!("{} ago", short_duration(age))),
        (None, Some(_)) => Cell::figure(-1.0, "in the future"),
        (None, None) => Cell::figure(f64::from(u32::MAX), "never"),
    }
}

pub fn fullest(report: &FleetReport) -> Section {
    let nodes = Vec::from_iter(
        report
            .nodes
            .iter()
            .filter_map(|node| Some((node, node.fullest.as_ref()?))),
    );
    let within = |low: f64, high: f64| {
        nodes
            .iter()
            .filter(|(_, disk)| (low..high).contains(&disk.fullness()))
            .count()
    };
    let lead = match nodes.first() {
        None if has_scans(report) => {
            "No scan found a filesystem with Spark's directories on it.".into()
        }
        None => NO_SCAN.into(),
        Some((node, disk)) => format!(
            "The fullest is {}, at {}{} on {}. Nodes at {NEARLY_FULL}% or more: {}.",
            node.host,
            Cell::percent(disk.fullness()).text,
            if disk.inodes_used_percent > disk.used_percent {
                " of its inodes"
            } else {
                ""
            },
            disk.path,
            within(NEARLY_FULL, f64::INFINITY)
        ),
    };
    let row = |(node, disk): &(&NodeSummary, &DiskUsage)| {
        vec![
            Cell::text(&node.host),
            Cell::text(&disk.path),
            Cell::percent(disk.used_percent),
            Cell::percent(disk.inodes_used_percent),
            Cell::size(disk.free_bytes),
            Cell::size(node.scratch_bytes),
            Cell::size(node.reclaimable_bytes),
            Cell::size(node.stuck_bytes),
            Cell::size(node.deleted_bytes),
            Cell::count(node.scan_errors as u64),
            scanned(node),
        ]
    };
    let tenths = (0..10).rev().map(|tenth| {
        let low = f64::from(tenth * 10);
        let high = if tenth == 9 {
            f64::INFINITY
        } else {
            low + 10.0
        };
        (
            format!("{low} to {}%", low + 10.0),
            Cell::count(within(low, high) as u64),
        )
    });
    let worst = nodes
        .iter()
        .map(|(node, disk)| (node.host.clone(), Cell::percent(disk.fullness())));
    Section {
        title: "Closest to full",
        lead,
        charts: vec![
            Chart {
                whole: Some(100.0),
                ..chart("The fullest nodes, in bytes or inodes", worst)
            },
            chart("Nodes, by how full they are", tenths),
        ],
        tables: vec![Table {
            columns: vec![
                left("Node"),
                left("Filesystem"),
                right("Use"),
                right("Inodes"),
                right("Free"),
                right("Scratch").only_if_verbose(),
                right("Reclaimable"),
                right("Stuck").only_if_verbose(),
                right("Deleted").only_if_verbose(),
                right("Errors").only_if_verbose(),
                right("Scanned"),
            ],
            rows: nodes.iter().map(row).collect(),
        }],
    }
}

pub fn stale(report: &FleetReport) -> Section {
    let mut nodes = Vec::from_iter(report.nodes.iter().filter(|node| node.stale));
    nodes.sort_by_key(|node| (node.age.is_some(), Reverse(node.age), &node.host));
    let row = |node: &&NodeSummary| {
        vec![
            Cell::text(&node.host),
            scanned(node),
            Cell::text(node.scan_file.as_deref().unwrap_or_default()),
        ]
    };
    Section {
        title: "Stale nodes",
        lead: match nodes.len() {
            0 if !has_scans(report) => NO_SCAN.into(),
            0 => "Every node has a recent scan.".into(),
            stale => format!(
                "There is no recent scan of {}. An old scan's figures still count above.",
                counted(stale, "node")
            ),
        },
        charts: Vec::new(),
        tables: vec![Table {
            columns: vec![
                left("Node"),
                right("Scanned"),
                left("File").only_if_verbose(),
            ],
            rows: nodes.iter().map(row).collect(),
        }],
    }
}
