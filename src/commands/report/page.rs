//! The report as one HTML file. Job users choose the names in it, so all text goes through the template's
//! escaping, and the page's own policy forbids every fetch and every script but ours.

use super::answers::FleetReport;
use super::layout::{Chart, Section};
use super::sections::headline;
use crate::model::{Problem, Time, Verdict, printable, size_text};
use crate::output::table::{Cell, Table, left};
use maud::{DOCTYPE, Markup, PreEscaped, html};

pub fn render(
    report: &FleetReport,
    sections: &[Section],
    problems: &[Problem],
    now: Time,
) -> String {
    let nonce = uuid::Uuid::new_v4().simple().to_string();
    let policy = format!(
        "default-src 'none'; img-src data:; style-src 'nonce-{nonce}'; script-src 'nonce-{nonce}'"
    );
    let skipped = skipped(problems);
    let sections = || sections.iter().chain(&skipped).enumerate();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(policy);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "sparkdirs report" }
                // An empty icon keeps a browser from asking the server for one.
                link rel="icon" href="data:,";
                style nonce=(nonce) { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header {
                    h1 { "Spark scratch" }
                    p { (headline(report)) " Made by sparkdirs at " (Cell::time(&now.rfc3339()).text) " UTC." }
                    (tiles(report))
                    nav { @for (number, section) in sections() { a href={ "#s" (number) } { (section.title) } } }
                }
                @for (number, it) in sections() { (section(number, it)) }
                script nonce=(nonce) { (PreEscaped(include_str!("page.js"))) }
            }
        }
    };
    page.into_string() + "\n"
}

fn skipped(problems: &[Problem]) -> Option<Section> {
    let row = |problem: &Problem| {
        vec![
            Cell::text(problem.path.to_string_lossy()),
            Cell::text(&problem.message),
        ]
    };
    (!problems.is_empty()).then(|| Section {
        title: "Not read",
        lead: "The figures above leave these out.".into(),
        charts: Vec::new(),
        tables: vec![Table {
            columns: vec![left("File"), left("Why")],
            rows: problems.iter().map(row).collect(),
        }],
    })
}

fn tiles(report: &FleetReport) -> Markup {
    let (totals, stuck) = (&report.totals, &report.stuck);
    let or_dash = |was_read: bool, text: String| if was_read { text } else { "–".into() };
    let tiles = [
        (
            "Reclaimable",
            size_text(totals.by_verdict[&Verdict::Orphan].bytes),
        ),
        (
            "Stuck",
            size_text(stuck.unknown_bytes.saturating_add(stuck.served_bytes)),
        ),
        (
            "Deleted in 24 hours",
            or_dash(
                totals.journal_lines > 0,
                size_text(report.deleted.last_24_hours.bytes),
            ),
        ),
        (
            "Live directories lost",
            or_dash(
                totals.event_lines > 0,
                report.live_removals.directories.to_string(),
            ),
        ),
        (
            "Stale nodes",
            format!("{} of {}", totals.stale_nodes, totals.nodes),
        ),
    ];
    html! { dl { @for (what, figure) in tiles { div { dt { (what) } dd { (figure) } } } } }
}

fn section(number: usize, section: &Section) -> Markup {
    html! {
        section id={ "s" (number) } {
            h2 { (section.title) }
            p { (printable(&section.lead)) }
            div.charts { @for it in &section.charts { (chart(it)) } }
            @for it in section.tables.iter().filter(|table| !table.rows.is_empty()) { (it.html()) }
        }
    }
}

fn chart(chart: &Chart) -> Markup {
    let length = |cell: &Cell| cell.number.unwrap_or_default();
    let longest = chart
        .bars
        .iter()
        .map(|(_, cell)| length(cell))
        .fold(0.0, f64::max);
    let whole = chart.whole.unwrap_or(longest);
    html! {
        @if longest > 0.0 {
            figure {
                figcaption { (chart.title) }
                @for (label, cell) in &chart.bars {
                    span title=(printable(label)) { (printable(label)) }
                    svg height="14" aria-hidden="true" {
                        rect height="14" rx="2" width=(format!("{:.1}%", length(cell) / whole * 100.0)) {}
                    }
                    b { (cell.text) }
                }
            }
        }
    }
}
