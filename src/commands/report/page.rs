//! The report as one HTML file. Job users choose the names in it, so all text goes through the template's
//! escaping, and the page's own policy forbids every fetch and every script but ours.

use super::answers::fleet::FleetReport;
use super::layout::{Listing, Section};
use super::sections::{headline, tiles};
use crate::model::{Problem, printable};
use crate::output::table::{Cell, left};
use maud::{DOCTYPE, Markup, PreEscaped, html};

pub fn render(report: &FleetReport, sections: &[Section], problems: &[Problem]) -> String {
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
                    p { (printable(headline(report))) " Made by sparkdirs at " (Cell::time(report.now).text) " UTC." }
                    dl { @for tile in tiles(report) {
                        div {
                            dt { (tile.label) }
                            dd.none[tile.figure.is_none()] { (tile.figure.as_deref().unwrap_or("no data")) }
                            dd.basis { (tile.basis) }
                        }
                    } }
                    nav { @for (number, section) in sections() { a href={ "#s" (number) } { (section.title) } } }
                }
                // The script shows it, since it does nothing without one.
                search hidden {
                    input type="search" aria-label="Filter the tables" placeholder="Filter the tables by job, id, user or node";
                    output {}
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
        tables: vec![Listing::whole(
            "Files",
            &[left("File"), left("Why")],
            problems.iter().map(row),
        )],
        ..Section::default()
    })
}

fn section(number: usize, section: &Section) -> Markup {
    html! {
        section id={ "s" (number) } {
            h2 { (section.title) }
            p { (printable(&section.lead)) " " span.basis { (section.basis) } }
            @if let Some(remedy) = &section.remedy {
                p { (printable(remedy.sentence())) }
                @if let Some(command) = &remedy.command { pre { (printable(command)) } }
            }
            div.charts { @for chart in &section.charts { (chart.html()) } }
            @for listing in section.tables.iter().filter(|it| !it.table.rows.is_empty()) {
                div.listing {
                    h3 { (listing.caption) }
                    (listing.table.html())
                    @if let Some(cut) = &listing.cut { p.cut { (cut) } }
                }
            }
        }
    }
}
