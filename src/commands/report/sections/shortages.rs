//! When the disks ran low, who held them, and what the guard did.

use super::basis::{Source, minute};
use crate::commands::report::answers::fleet::FleetReport;
use crate::commands::report::answers::history::{GuardStep, Hour, Shortage};
use crate::commands::report::charts::Chart;
use crate::commands::report::layout::{Listing, Section};
use crate::model::{HOUR, short_duration};
use crate::output::table::{Cell, Column, left, right};
use crate::output::words::{counted, how_often};

const TITLE: &str = "When disks ran low";
const COLUMNS: [Column; 7] = [
    left("Began"),
    left("Node"),
    left("Filesystem"),
    right("For"),
    left("At worst"),
    left("The guard"),
    left("Who held it"),
];
const STEP_COLUMNS: [Column; 4] = [
    left("Time"),
    left("Node"),
    left("Filesystem").only_if_verbose(),
    left("What"),
];

pub fn shortages(report: &FleetReport) -> Section {
    if let Some(section) = Source::History.lacking(TITLE, report) {
        return section;
    }
    let shortages = &report.shortages;
    let among = if report.filters.is_of_jobs() {
        " with these jobs among its three largest holders"
    } else {
        ""
    };
    let full = match shortages.full {
        0 => "but was not full".into(),
        count => format!("and was full {}", how_often(count)),
    };
    let lead = match shortages.latest.rows.first() {
        None => format!("No disk was seen to run low{among}."),
        Some(Shortage { line, .. }) => format!(
            "A disk ran low {} on {}{among}, {}. The last was {} on {}, which was {} at {}: {}.",
            how_often(shortages.count),
            counted(shortages.nodes, "node"),
            full,
            line.filesystem,
            line.host,
            line.worst_in_words(),
            minute(line.worst_time),
            line.holders_in_words()
        ),
    };
    let row = |Shortage { line, guard }: &Shortage| {
        let length = line.time.since(line.began);
        let or_more = if line.ended { "" } else { " or more" };
        let cells = vec![
            Cell::text(&line.host),
            Cell::text(&line.filesystem),
            Cell::figure(length.as_secs_f64(), short_duration(length) + or_more),
            Cell::text(line.worst_in_words()),
            Cell::text(guard.join(", ")),
            Cell::text(line.holders_in_words()),
        ];
        (line.began, cells)
    };
    let step = |step: &GuardStep| {
        (
            step.time,
            [&step.host, &step.filesystem, &step.text]
                .map(Cell::text)
                .into(),
        )
    };
    let by_hour = |title, figure: fn(&Hour) -> Cell| {
        Chart::over_time(
            title,
            HOUR,
            report.timeline.iter().map(|hour| (hour.time, figure(hour))),
        )
    };
    Section {
        title: TITLE,
        lead,
        basis: Source::History.basis(report),
        remedy: None,
        charts: vec![
            by_hour("The fullest disk, by hour", |hour| {
                Cell::percent(hour.fullest_percent)
            })
            .in_percent(),
            by_hour("The most scratch on one node, by hour", |hour| {
                Cell::size(hour.peak_scratch_bytes)
            }),
            by_hour("The most scratch on the average node, by hour", |hour| {
                Cell::size(hour.mean_peak_scratch_bytes)
            }),
            by_hour("Nodes watched, by hour", |hour| Cell::count(hour.nodes)),
        ],
        tables: vec![
            Listing::dated("Each time", &COLUMNS, &shortages.latest, row),
            Listing::dated(
                "The guard's steps",
                &STEP_COLUMNS,
                &shortages.guard_steps,
                step,
            ),
        ],
    }
}
