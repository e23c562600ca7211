//! The table of pods.

use crate::model::size_text;
use crate::output::long_lists::{rows_to_show, write_omitted_rows};
use crate::output::rows::pods::PodStorage;
use crate::output::style::TextStyle;
use crate::output::table::{Table, left, right};
use crate::output::words::{known_size, tail};
use std::io::{self, Write};

/// How many rows a terminal shows.
const ON_A_TERMINAL: usize = 5;

/// What the columns of figures take at most.
const FIGURES_WIDTH: usize = 33;

pub fn write(out: &mut dyn Write, all: &[PodStorage], style: TextStyle) -> io::Result<()> {
    let (rows, rest) = all.split_at(rows_to_show(all.len(), ON_A_TERMINAL, style));
    let size = |bytes: Option<u64>| bytes.map_or("-".into(), size_text);
    let cells = rows.iter().map(|row| {
        [
            tail(&row.pod.to_string(), style.columns - FIGURES_WIDTH),
            known_size(row.ephemeral_bytes, row.ephemeral_bytes, row.measured),
            size(row.limit_bytes),
            size(row.room()),
        ]
    });
    Table::new(
        &[
            left("POD"),
            right("EPHEMERAL"),
            right("LIMIT"),
            right("ROOM"),
        ],
        cells,
    )
    .write(out, style)?;
    for warning in rows.iter().filter_map(PodStorage::warning) {
        style.write_wrapped(out, 0, &style.alarm(warning))?;
    }
    let rest = Vec::from_iter(rest.iter().map(|row| row.ephemeral_bytes));
    write_omitted_rows(out, &rest, "pod", style)
}
