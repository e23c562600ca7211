//! Who took directories from running jobs.

use super::basis::Source;
use super::{application, or_blank};
use crate::commands::report::answers::fleet::{
    FleetReport, LiveRemoval, LiveRemovals, RemoverGroup,
};
use crate::commands::report::layout::{Listing, Section};
use crate::output::table::{Cell, Column, left, right};
use crate::output::words::counted;
use crate::records::events::event::Actor;

const TITLE: &str = "Who removed live directories";
const REMOVER_COLUMNS: [Column; 6] = [
    left("Program"),
    left("Started by"),
    right("Uid"),
    right("Directories"),
    right("Nodes"),
    left("Last"),
];
const COLUMNS: [Column; 7] = [
    left("Time"),
    left("Node"),
    left("Application"),
    left("Id").only_if_verbose(),
    left("Removed by"),
    left("Started by").only_if_verbose(),
    left("Directory").only_if_verbose(),
];
const NOT_KNOWN: &str = "not known";

fn process(actor: &Option<Actor>) -> Cell {
    Cell::text(match actor {
        Some(Actor {
            pid,
            command: Some(command),
            ..
        }) => format!("{command} (pid {pid})"),
        Some(Actor { pid, .. }) => format!("pid {pid}"),
        None => NOT_KNOWN.into(),
    })
}

pub fn live_removals(report: &FleetReport) -> Section {
    if let Some(section) = Source::Events.lacking(TITLE, report) {
        return section;
    }
    let LiveRemovals {
        directories,
        gaps,
        removers,
        latest,
    } = &report.live_removals;
    let or_unknown = |text: &Option<String>| text.clone().unwrap_or(NOT_KNOWN.into());
    let mut lead = match directories {
        0 => "No directory was seen to be taken from a running job.".into(),
        _ => format!("Running jobs lost {}.", counted(*directories, "directory")),
    };
    if *gaps > 0 {
        lead += &format!(
            " The events have {}, so there may be more.",
            counted(*gaps, "gap")
        );
    }
    if !report.filters.users.is_empty() {
        lead += " That is of every user's jobs, since these events name no user.";
    }
    let remover_row = |remover: &RemoverGroup| {
        vec![
            Cell::text(or_unknown(&remover.command)),
            Cell::text(or_unknown(&remover.parent_command)),
            (remover.uid).map_or(Cell::figure(-1.0, "?"), |uid| Cell::count(uid.into())),
            Cell::count(remover.directories),
            Cell::count(remover.nodes as u64),
            Cell::time(remover.last_time),
        ]
    };
    let row = |removal: &LiveRemoval| {
        let cells = vec![
            Cell::text(&removal.host),
            Cell::text(application(&removal.app_name, &removal.app_id)),
            or_blank(&removal.app_id),
            process(&removal.remover),
            process(&removal.parent),
            Cell::text(&removal.path),
        ];
        (removal.time, cells)
    };
    Section {
        title: TITLE,
        lead,
        basis: Source::Events.basis(report),
        tables: vec![
            Listing::ranked("By program", &REMOVER_COLUMNS, removers, remover_row),
            Listing::dated("Each removal", &COLUMNS, latest, row),
        ],
        ..Section::default()
    }
}
