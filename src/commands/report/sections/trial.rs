//! What would have been deleted, and whether any of it came back to life.

use super::basis::Source;
use super::{application, brief, or_blank};
use crate::commands::report::answers::fleet::FleetReport;
use crate::commands::report::charts::Chart;
use crate::commands::report::layout::{Listing, Section};
use crate::diagnose::remedy::Remedy;
use crate::model::size_text;
use crate::output::table::{Cell, Column, left, right};
use crate::output::words::counted;
use crate::records::events::history::TrialLine;
use crate::records::journal::line::Operation;
use std::cmp::Reverse;

const TITLE: &str = "Trial";

fn columns(last: &'static str, directory: Column) -> [Column; 8] {
    [
        left("Time"),
        left("Node"),
        right("Size"),
        left("Application"),
        left("Id").only_if_verbose(),
        left("User").only_if_verbose(),
        left(last),
        directory,
    ]
}

fn why(line: &TrialLine) -> String {
    let reason = brief(line.proof.first().map_or("", |code| code));
    match (&line.sign_of_life, line.action) {
        (Some(sign), _) => sign.clone(),
        (None, Operation::Trim) => format!("spills: {reason}"),
        (None, Operation::Delete) => reason.into(),
    }
}

pub fn trial(report: &FleetReport) -> Section {
    let Some(trial) = &report.trial else {
        return Source::Trial.lacking(TITLE, report).unwrap_or_default();
    };
    let would = format!(
        "{} in {} would have gone.",
        size_text(trial.bytes),
        counted(trial.directories, "directory")
    );
    let lead = match (trial.directories, trial.came_back) {
        (0, 0) => {
            "Nothing would have gone, so this trial shows nothing about the safety of deleting."
                .into()
        }
        (0, count) => format!(
            "{} that would have gone before this period came back to life in it.",
            counted(count, "directory")
        ),
        (_, 0) => format!("{would} None of it was seen to come back to life."),
        (_, count) => format!("{would} {} came back to life.", counted(count, "directory")),
    };
    let row = |line: &TrialLine| {
        let cells = vec![
            Cell::text(&line.host),
            Cell::size(line.bytes),
            Cell::text(application(&line.app_name, &line.app_id)),
            or_blank(&line.app_id),
            Cell::text(&line.submitter),
            Cell::text(why(line)),
            Cell::text(&line.path),
        ];
        (line.time, cells)
    };
    let mut reasons = Vec::from_iter(&trial.by_reason);
    reasons.sort_by_key(|(_, bytes)| Reverse(**bytes));
    let bars = reasons
        .iter()
        .map(|(code, bytes)| (brief(code).into(), Cell::size(**bytes)));
    Section {
        title: TITLE,
        lead,
        basis: Source::Trial.basis(report),
        remedy: (trial.came_back > 0).then(|| {
            Remedy::words("Before you set `delete = true`, find out what used them, and protect them with `exclude`, `keep-app` or a longer `min-age`")
        }),
        charts: vec![Chart::bars("What would have gone, by reason", bars)],
        tables: vec![
            Listing::dated("What came back to life", &columns("Sign of life", left("Directory")), &trial.returns, row),
            Listing::dated("What would have gone", &columns("Why", left("Directory").only_if_verbose()), &trial.latest, row),
        ],
    }
}
