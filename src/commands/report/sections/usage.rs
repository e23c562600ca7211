//! How much each application and each user needs.

use super::basis::{Source, minute};
use super::or_blank;
use crate::commands::report::answers::fleet::FleetReport;
use crate::commands::report::answers::history::{ApplicationUsage, UsageTotals};
use crate::commands::report::charts::Chart;
use crate::commands::report::layout::{Listing, Section};
use crate::model::size_text;
use crate::output::table::{Cell, Column, left, right};

const TITLE: &str = "What each job needs";
/// How many recurring jobs get a chart of their runs.
const CHARTS: usize = 5;
const TOTALS: [Column; 9] = [
    left("User"),
    right("Runs"),
    right("Node peak"),
    right("Executor peak"),
    right("Byte-hours"),
    left("Made of"),
    left("Peak at").only_if_verbose(),
    left("Peak on").only_if_verbose(),
    left("Peak's id").only_if_verbose(),
];
const SIZES: [Column; 6] = [
    left("Application"),
    left("User").only_if_verbose(),
    right("Trend"),
    right("Each executor"),
    right("Each node"),
    left("Basis"),
];

fn name(usage: &ApplicationUsage) -> &str {
    usage.app_name.as_deref().unwrap_or("no known name")
}

fn totals(totals: &UsageTotals) -> Vec<Cell> {
    vec![
        Cell::text(&totals.submitter),
        Cell::count(totals.runs),
        Cell::size(totals.peak_bytes),
        Cell::size(totals.executor_peak_bytes),
        Cell::figure(
            totals.byte_hours as f64,
            format!("{}·h", size_text(totals.byte_hours)),
        ),
        Cell::text(totals.peak_contents.in_words()),
        Cell::minute(totals.peak_time),
        Cell::text(&totals.peak_host),
        or_blank(&totals.peak_app_id),
    ]
}

fn size_row(usage: &ApplicationUsage) -> Option<Vec<Cell>> {
    let (trend, suggestion) = usage.trend_percent.zip(usage.suggestion.as_ref())?;
    Some(vec![
        Cell::text(name(usage)),
        Cell::text(&usage.totals.submitter),
        Cell::figure(trend, format!("{trend:+}%")),
        Cell::size(suggestion.executor_bytes),
        Cell::size(suggestion.node_bytes),
        Cell::text(&suggestion.basis),
    ])
}

pub fn usage(report: &FleetReport) -> Section {
    if let Some(section) = Source::History.lacking(TITLE, report) {
        return section;
    }
    let all = &report.usage.rows;
    let lead = match all.first() {
        None => "No run is on record.".into(),
        Some(top @ ApplicationUsage { totals, .. }) => format!(
            "The highest peak is that of {} ({}): {} on {} at {}. Peaks are sampled, so one of a few seconds may be missing.",
            name(top),
            totals.submitter,
            size_text(totals.peak_bytes),
            totals.peak_host,
            minute(totals.peak_time)
        ),
    };
    let bars = all.iter().map(|it| {
        (
            format!("{} ({})", name(it), it.totals.submitter),
            Cell::size(it.totals.peak_bytes),
        )
    });
    let recurring = all.iter().filter(|it| it.suggestion.is_some());
    let runs = recurring.take(CHARTS).map(|it| {
        let peaks = it
            .recent_runs
            .iter()
            .map(|run| (run.began, Cell::size(run.peak_bytes)));
        Chart::in_order(
            format!(
                "{}: the peaks of its last {} runs",
                name(it),
                it.recent_runs.len()
            ),
            peaks,
        )
    });
    let columns = [&[left("Application")][..], &TOTALS].concat();
    let row = |it: &ApplicationUsage| {
        [Cell::text(name(it))]
            .into_iter()
            .chain(totals(&it.totals))
            .collect()
    };
    Section {
        title: TITLE,
        lead,
        basis: Source::History.basis(report),
        remedy: None,
        charts: [Chart::bars("The highest peaks on one node", bars)]
            .into_iter()
            .chain(runs)
            .collect(),
        tables: vec![
            Listing::ranked("By application", &columns, &report.usage, row),
            Listing {
                cut: (report.usage.left_out() > 0)
                    .then(|| "Only those in the list above are here.".into()),
                ..Listing::whole(
                    "Room to give those that recur",
                    &SIZES,
                    all.iter().filter_map(size_row),
                )
            },
            Listing::ranked(
                "By user, with the peak of the largest run",
                &TOTALS,
                &report.usage_by_user,
                totals,
            ),
        ],
    }
}
