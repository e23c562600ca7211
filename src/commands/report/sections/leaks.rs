//! Which applications and users leak most.

use super::application;
use super::basis::Source;
use crate::commands::report::answers::fleet::{ApplicationLeak, FleetReport, LeakTotals, UserLeak};
use crate::commands::report::charts::Chart;
use crate::commands::report::layout::{Listing, Section};
use crate::model::size_text;
use crate::output::table::{Cell, Column, left, right};

const TITLE: &str = "Who leaks most";

fn columns(first: &'static str) -> [Column; 5] {
    [
        left(first),
        right("Leaked"),
        right("On disk"),
        right("Deleted"),
        right("Directories"),
    ]
}

fn name(leak: &ApplicationLeak) -> &str {
    application(&leak.app_name, &leak.app_id)
}

pub fn leaks(report: &FleetReport) -> Section {
    let (sources, applications, users) = (
        &report.coverage,
        &report.leaks.applications,
        &report.leaks.users,
    );
    if let Some(section) = Source::Scans
        .lacking(TITLE, report)
        .filter(|_| sources.journals.is_none())
    {
        return section;
    }
    let mut lead = String::from(
        "A leak is what a job left behind: dead on disk, or deleted by sparkdirs. It is not what the job needed.",
    );
    let named = applications
        .rows
        .iter()
        .find(|it| it.app_name.is_some() || it.app_id.is_some());
    if let Some(it) = named {
        lead += &format!(
            " The application that leaks most is {}, with {}.",
            name(it),
            size_text(it.leak.bytes)
        );
    }
    lead += &match users.rows.first() {
        Some(it) => format!(
            " The user who leaks most is {}, with {}.",
            it.user,
            size_text(it.leak.bytes)
        ),
        None => " None is on record.".into(),
    };
    let row = |name: &str, leak: &LeakTotals| {
        vec![
            Cell::text(name),
            Cell::size(leak.bytes),
            super::or_no_data(sources.scans.map(|_| Cell::size(leak.on_disk_bytes))),
            super::or_no_data(sources.journals.map(|_| Cell::size(leak.deleted_bytes))),
            Cell::count(leak.directories),
        ]
    };
    let bar = |name: &str, leak: &LeakTotals| (name.to_owned(), Cell::size(leak.bytes));
    Section {
        title: TITLE,
        lead,
        basis: [Source::Scans, Source::Journals]
            .map(|it| it.basis(report))
            .join(" ")
            .trim()
            .into(),
        remedy: None,
        charts: vec![
            Chart::bars(
                "Applications",
                applications.rows.iter().map(|it| bar(name(it), &it.leak)),
            ),
            Chart::bars("Users", users.rows.iter().map(|it| bar(&it.user, &it.leak))),
        ],
        tables: vec![
            Listing::ranked(
                "By application",
                &columns("Application"),
                applications,
                |it| row(name(it), &it.leak),
            ),
            Listing::ranked("By user", &columns("User"), users, |it: &UserLeak| {
                row(&it.user, &it.leak)
            }),
        ],
    }
}
