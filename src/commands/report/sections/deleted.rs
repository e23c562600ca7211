//! What sparkdirs deleted, and why.

use super::{application, brief, chart};
use crate::commands::report::answers::{Deleted, DirectoryTotal, FleetReport, MOST_LISTED};
use crate::commands::report::layout::Section;
use crate::model::size_text;
use crate::output::table::{Cell, Table, left, right};
use crate::output::words::counted;
use std::cmp::Reverse;

pub fn deleted(report: &FleetReport) -> Section {
    let Deleted {
        all,
        last_24_hours,
        failures,
        by_reason,
        by_day,
        latest,
    } = &report.deleted;
    let freed = |amount: &DirectoryTotal| {
        format!(
            "{} from {}",
            size_text(amount.bytes),
            counted(amount.directories, "directory")
        )
    };
    let mut lead = match &report.since {
        _ if report.totals.journal_lines == 0 => {
            "No deletion is on record: the journal is empty, or none was given. `clean --journal FILE` writes one.".into()
        }
        Some(since) => format!("Since {} UTC, sparkdirs has freed {}.", Cell::time(since).text, freed(all)),
        None => format!("In the last 24 hours sparkdirs freed {}, and in all {}. Times are in UTC.", freed(last_24_hours), freed(all)),
    };
    if *failures > 0 {
        lead += &format!(" {} failed.", counted(*failures, "removal"));
    }
    if latest.len() == MOST_LISTED {
        lead += &format!(" Only the newest {MOST_LISTED} are listed.");
    }
    let mut reasons = Vec::from_iter(by_reason);
    reasons.sort_by_key(|(_, amount)| Reverse(amount.bytes));
    let reason_rows = reasons.iter().map(|(code, amount)| {
        vec![
            Cell::size(amount.bytes),
            Cell::count(amount.directories),
            Cell::text(code),
            Cell::text(brief(code)),
        ]
    });
    let latest_rows = latest.iter().map(|deletion| {
        let code = deletion.proof.first().map_or("", |ground| &ground.code);
        let messages = Vec::from_iter(deletion.proof.iter().map(|ground| &*ground.message));
        let why = match (&*deletion.action, &*deletion.result) {
            (_, "failed") => format!("in part: {}", brief(code)),
            ("trim", _) => format!("spills: {}", brief(code)),
            _ => brief(code).into(),
        };
        vec![
            Cell::time(&deletion.time),
            Cell::text(&deletion.host),
            Cell::size(deletion.bytes),
            Cell::text(application(&deletion.app_name, &deletion.app_id)),
            Cell::text(&deletion.user),
            Cell::text(why),
            Cell::text(&deletion.path),
            Cell::text(messages.join("; ")),
        ]
    });
    let days = by_day
        .iter()
        .rev()
        .map(|(day, amount)| (day.clone(), Cell::size(amount.bytes)));
    let whys = reasons
        .iter()
        .map(|(code, amount)| (brief(code).into(), Cell::size(amount.bytes)));
    Section {
        title: "Deleted",
        lead,
        charts: vec![chart("By day", days), chart("By reason", whys)],
        tables: vec![
            Table {
                columns: vec![
                    right("Freed"),
                    right("Directories"),
                    left("Code"),
                    left("Why"),
                ],
                rows: reason_rows.collect(),
            },
            Table {
                columns: vec![
                    left("Time"),
                    left("Node"),
                    right("Freed"),
                    left("Application"),
                    left("User").only_if_verbose(),
                    left("Why"),
                    left("Directory").only_if_verbose(),
                    left("Proof").only_if_verbose(),
                ],
                rows: latest_rows.collect(),
            },
        ],
    }
}
