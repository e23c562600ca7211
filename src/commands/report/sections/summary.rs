//! What a report opens with: its first sentences, and the page's few large figures.

use super::basis::{in_words, minute};
use crate::commands::report::answers::coverage::Coverage;
use crate::commands::report::answers::fleet::FleetReport;
use crate::model::size_text;
use crate::output::words::counted;

pub struct Tile {
    pub label: &'static str,
    /// `None` if there is no data.
    pub figure: Option<String>,
    pub basis: String,
}

pub fn headline(report: &FleetReport) -> String {
    let (totals, filters) = (&report.totals, &report.filters);
    let mut words = counted(totals.nodes, "node");
    let (scratch, reclaimable) = (
        size_text(totals.scratch.bytes),
        size_text(totals.reclaimable_bytes),
    );
    words += &match report.coverage.scans {
        None => ", and no scan.".into(),
        Some(scans) if scans.nodes < totals.nodes => format!(
            ". The {} with a scan had {scratch} of scratch, of which {reclaimable} is reclaimable.",
            scans.nodes
        ),
        Some(_) => format!(
            ", with {scratch} of scratch when scanned, of which {reclaimable} is reclaimable."
        ),
    };
    if totals.superseded_scans > 0 {
        let older = counted(totals.superseded_scans, "older scan");
        words += &format!(" Only each node's latest scan counts, which leaves out {older}.");
    }
    let mut incomplete = report.nodes.iter().filter(|node| node.scan_errors > 0);
    if let Some(first) = incomplete.next() {
        let others = match incomplete.count() {
            0 => String::new(),
            more => format!(" and of {more} more"),
        };
        words += &format!(
            " The scan of {}{others} could not read everything, so the figures may be too low.",
            first.host
        );
    }
    for (noun, named) in [
        ("application", &filters.apps),
        ("user", &filters.users),
        ("node", &filters.hosts),
    ] {
        if !named.is_empty() {
            words += &format!(" Only the {noun} {} counts.", named.join(" or "));
        }
    }
    words.extend(
        report
            .since
            .map(|since| format!(" What happened before {} UTC is left out.", minute(since))),
    );
    words
}

pub fn tiles(report: &FleetReport) -> Vec<Tile> {
    let (totals, stuck, sources) = (&report.totals, &report.stuck, &report.coverage);
    let tile = |label, coverage: Option<Coverage>, figure: String| Tile {
        label,
        figure: coverage.map(|_| figure),
        basis: coverage.map_or(format!("0 of {}", counted(totals.nodes, "node")), |it| {
            in_words(it, report)
        }),
    };
    let (deleted, trial) = (&report.deleted.totals, report.trial.as_ref());
    let highest = report
        .usage
        .rows
        .first()
        .map(|it| size_text(it.totals.peak_bytes));
    let came_back = trial.map(|it| format!("{} of {}", it.came_back, it.directories));
    vec![
        tile(
            "Times a disk ran low",
            sources.history,
            report.shortages.count.to_string(),
        ),
        tile(
            "Highest peak of a job on one node",
            sources.history,
            highest.unwrap_or("no run".into()),
        ),
        tile(
            "Reclaimable",
            sources.scans,
            size_text(totals.reclaimable_bytes),
        ),
        tile(
            "Stuck",
            sources.scans,
            size_text(stuck.unknown_bytes.saturating_add(stuck.served_bytes)),
        ),
        match report.since {
            Some(_) => tile("Deleted", sources.journals, size_text(deleted.all.bytes)),
            None => tile(
                "Deleted in 24 hours",
                sources.journals_last_24_hours,
                size_text(deleted.last_24_hours.bytes),
            ),
        },
        tile(
            "Came back to life in a trial",
            sources.trial,
            came_back.unwrap_or_default(),
        ),
        tile(
            "Live directories lost",
            sources.events,
            report.live_removals.directories.to_string(),
        ),
        Tile {
            label: "Stale nodes",
            figure: Some(format!("{} of {}", totals.stale_nodes, totals.nodes)),
            basis: "of those that a file names".into(),
        },
    ]
}
