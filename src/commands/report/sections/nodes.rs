//! What each node gave, and which are stale.

use super::basis::period_in_words;
use crate::commands::report::answers::coverage::{Coverage, Period};
use crate::commands::report::answers::fleet::{FleetReport, NodeSummary};
use crate::commands::report::layout::{Listing, Section};
use crate::commands::report::sections::or_no_data;
use crate::commands::report::selection::is_in_the_future;
use crate::model::{Time, short_duration};
use crate::output::table::{Cell, Column, left, right};
use crate::output::words::counted;

const COLUMNS: [Column; 10] = [
    left("Node"),
    right("Scanned"),
    right("Scratch"),
    right("Stuck").only_if_verbose(),
    right("Deleted"),
    right("Errors").only_if_verbose(),
    left("Journal").only_if_verbose(),
    left("Events"),
    left("History").only_if_verbose(),
    left("File").only_if_verbose(),
];

pub fn age(time: Time, report: &FleetReport) -> Cell {
    if is_in_the_future(time, report.now) {
        return Cell::figure(-1.0, "in the future");
    }
    let age = report.now.since(time);
    Cell::figure(age.as_secs_f64(), format!("{} ago", short_duration(age)))
}

pub fn what_each_gave(report: &FleetReport) -> Section {
    let (all, sources) = (report.totals.nodes, &report.coverage);
    let without = |coverage: Option<Coverage>| all - coverage.map_or(0, |it| it.nodes);
    let lacks = [
        (report.totals.stale_nodes, "recent scan"),
        (without(sources.journals), "journal"),
        (without(sources.events), "events"),
    ];
    let lacks = lacks.iter().filter(|(count, _)| *count > 0);
    let mut sentences = Vec::from_iter(
        lacks.map(|(count, what)| format!("{count} of {} gave no {what}.", counted(all, "node"))),
    );
    if report
        .nodes
        .iter()
        .any(|node| node.stale && node.scan_time.is_some())
    {
        sentences
            .push("An old scan still counts in the scratch, the leaks and what is stuck.".into());
    }
    let mut nodes = Vec::from_iter(&report.nodes);
    nodes.sort_by_key(|node| {
        (
            !node.stale,
            node.events.is_some(),
            node.journal.is_some(),
            node.scan_time,
            &node.host,
        )
    });
    let period =
        |period: Option<Period>| Cell::text(period.map_or("no data".into(), period_in_words));
    let row = |node: &&NodeSummary| {
        let scanned = |cell: Cell| or_no_data(node.scan_time.map(|_| cell));
        vec![
            Cell::text(&node.host),
            (node.scan_time).map_or(Cell::figure(f64::from(u32::MAX), "never"), |time| {
                age(time, report)
            }),
            scanned(Cell::size(node.scratch_bytes)),
            scanned(Cell::size(node.stuck_bytes)),
            or_no_data(node.journal.map(|_| Cell::size(node.deleted_bytes))),
            scanned(Cell::count(node.scan_errors as u64)),
            period(node.journal),
            period(node.events),
            period(node.history),
            super::or_blank(&node.scan_file),
        ]
    };
    Section {
        title: "Stale and silent nodes",
        lead: match sentences.is_empty() {
            true if all == 0 => "No record names a node.".into(),
            true => "Every node gave a recent scan, a journal and events.".into(),
            false => sentences.join(" "),
        },
        tables: vec![Listing::whole(
            "What each node gave",
            &COLUMNS,
            nodes.iter().map(row),
        )],
        ..Section::default()
    }
}
