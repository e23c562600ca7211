//! What sparkdirs deleted, and why.

use super::basis::Source;
use super::{application, brief, or_blank};
use crate::commands::report::answers::fleet::{Deletion, DirectoryTotal, FleetReport};
use crate::commands::report::charts::Chart;
use crate::commands::report::layout::{Listing, Section};
use crate::commands::report::selection::{DAY, is_in_the_future};
use crate::model::{Time, size_text};
use crate::output::table::{Cell, Column, left, right};
use crate::output::words::counted;
use std::cmp::Reverse;

const TITLE: &str = "Deleted";
const REASON_COLUMNS: [Column; 4] = [
    right("Freed"),
    right("Directories"),
    left("Code"),
    left("Why"),
];
const COLUMNS: [Column; 9] = [
    left("Time"),
    left("Node"),
    right("Freed"),
    left("Application"),
    left("Id").only_if_verbose(),
    left("User").only_if_verbose(),
    left("Why"),
    left("Directory").only_if_verbose(),
    left("Proof").only_if_verbose(),
];

fn freed(amount: &DirectoryTotal) -> String {
    format!(
        "{} from {}",
        size_text(amount.bytes),
        counted(amount.directories, "directory")
    )
}

fn row(deletion: &Deletion) -> (Time, Vec<Cell>) {
    let code = deletion.proof.first().map_or("", |ground| &ground.code);
    let messages = Vec::from_iter(deletion.proof.iter().map(|ground| &*ground.message));
    let why = match (&*deletion.action, &*deletion.result) {
        (_, "failed") => format!(
            "failed: {}",
            deletion
                .message
                .as_deref()
                .unwrap_or("no cause is on record")
        ),
        ("trim", _) => format!("spills: {}", brief(code)),
        _ => brief(code).into(),
    };
    let cells = vec![
        Cell::text(&deletion.host),
        Cell::size(deletion.bytes),
        Cell::text(application(&deletion.app_name, &deletion.app_id)),
        or_blank(&deletion.app_id),
        Cell::text(&deletion.user),
        Cell::text(why),
        Cell::text(&deletion.path),
        Cell::text(messages.join("; ")),
    ];
    (deletion.time, cells)
}

pub fn deleted(report: &FleetReport) -> Section {
    if let Some(section) = Source::Journals.lacking(TITLE, report) {
        return section;
    }
    let totals = &report.deleted.totals;
    let mut lead = format!("sparkdirs freed {}.", freed(&totals.all));
    if let Some(recent) = report
        .coverage
        .journals_last_24_hours
        .filter(|_| report.since.is_none())
    {
        let (nodes, amount) = (counted(recent.nodes, "node"), freed(&totals.last_24_hours));
        lead += &format!(" In the last 24 hours, on {nodes}, it freed {amount}.");
    }
    if totals.failures > 0 {
        lead += &format!(" {} failed.", counted(totals.failures, "removal"));
    }
    let mut reasons = Vec::from_iter(&totals.by_reason);
    reasons.sort_by_key(|(_, amount)| Reverse(amount.bytes));
    let reason_rows = reasons.iter().map(|(code, amount)| {
        vec![
            Cell::size(amount.bytes),
            Cell::count(amount.directories),
            Cell::text(code),
            Cell::text(brief(code)),
        ]
    });
    let days = totals.by_day.iter().filter_map(|(day, amount)| {
        let start = Time::parse(&format!("{day}T00:00:00Z")).ok();
        Some((
            start.filter(|start| !is_in_the_future(*start, report.now))?,
            Cell::size(amount.bytes),
        ))
    });
    let whys = reasons
        .iter()
        .map(|(code, amount)| (brief(code).into(), Cell::size(amount.bytes)));
    Section {
        title: TITLE,
        lead,
        basis: Source::Journals.basis(report),
        remedy: None,
        charts: vec![
            Chart::over_time("Freed, by day", DAY, days),
            Chart::bars("Freed, by reason", whys),
        ],
        tables: vec![
            Listing::whole("By reason", &REASON_COLUMNS, reason_rows),
            Listing::dated("Each deletion", &COLUMNS, &report.deleted.latest, row),
        ],
    }
}
