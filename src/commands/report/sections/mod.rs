//! The answers in words, tables and charts: one section for each question.

mod basis;
mod deleted;
mod disks;
mod leaks;
mod nodes;
mod removals;
mod shortages;
mod stuck;
mod summary;
mod trial;
mod usage;

pub use summary::{headline, tiles};

use super::answers::fleet::FleetReport;
use super::layout::Section;
use crate::model::Code;
use crate::named::Named;
use crate::output::table::Cell;
use crate::output::words::NO_KNOWN_APPLICATION;

pub fn of(report: &FleetReport) -> Vec<Section> {
    vec![
        disks::fullest(report),
        shortages::shortages(report),
        usage::usage(report),
        trial::trial(report),
        deleted::deleted(report),
        leaks::leaks(report),
        stuck::stuck(report),
        removals::live_removals(report),
        nodes::what_each_gave(report),
    ]
}

/// A reason code in a few words, or the code itself if this release does not know it.
fn brief(code: &str) -> &str {
    Code::from_name(code).map_or(code, |code| code.brief())
}

fn application<'a>(name: &'a Option<String>, id: &'a Option<String>) -> &'a str {
    name.as_deref()
        .or(id.as_deref())
        .unwrap_or(NO_KNOWN_APPLICATION)
}

/// The cell of a figure that may not be known. It sorts below any that is.
fn or_no_data(figure: Option<Cell>) -> Cell {
    figure.unwrap_or(Cell::figure(-1.0, "no data"))
}

fn or_blank(text: &Option<String>) -> Cell {
    Cell::text(text.as_deref().unwrap_or_default())
}
