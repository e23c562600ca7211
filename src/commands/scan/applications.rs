//! The table of applications.

use crate::model::{printable, size_text};
use crate::output::long_lists::{shown_of, write_rest};
use crate::output::rows::applications::Application;
use crate::output::style::{LEAST_COLUMNS, Look, column_width};
use crate::output::words::{head, known_size, tail};
use std::io::{self, Write};
use unicode_width::UnicodeWidthStr;

const ON_A_TERMINAL: usize = 10;
const USER_WIDTH: usize = 12;

/// What its row has no column for.
fn notes(row: &Application, name_width: usize) -> String {
    let name = row
        .whose
        .app_name
        .map(printable)
        .filter(|name| name.width() > name_width);
    let driver = row.owner.driver_in_words().map(printable);
    let pods = row.owner.pods_in_words(None).map(printable);
    // A few empty folders with another verdict are not worth a line.
    let others = row
        .verdicts()
        .into_iter()
        .skip(1)
        .filter(|(_, bytes)| *bytes > row.amount.bytes / 20);
    let others: Vec<_> = others
        .map(|(verdict, bytes)| format!("{} is {verdict}", size_text(bytes)))
        .collect();
    let others = (!others.is_empty()).then(|| format!("of this, {}", others.join(", ")));
    Vec::from_iter([name, driver, pods, others].into_iter().flatten()).join("; ")
}

pub fn write(out: &mut dyn Write, all: &[Application], look: Look) -> io::Result<()> {
    let (rows, rest) = all.split_at(shown_of(all.len(), ON_A_TERMINAL, look));
    let user_width = USER_WIDTH + (look.columns - LEAST_COLUMNS) / 4;
    let mut cells: Vec<_> = rows
        .iter()
        .map(|row| {
            let size = known_size(row.amount.bytes, row.amount.files, row.measured);
            [
                size,
                row.id(),
                String::new(),
                tail(row.user, user_width),
                row.verdicts()[0].0.to_string(),
            ]
        })
        .collect();
    let header = [">SIZE", "APPLICATION", "NAME", "USER", "VERDICT"];
    let width_of = |column| column_width(&header, &cells, column);
    let (indent, taken) = (
        width_of(0) + 1,
        [0, 1, 3, 4].map(width_of).iter().sum::<usize>() + 4,
    );
    let name_width = look.columns.saturating_sub(taken).max("NAME".len());
    for (cells, row) in cells.iter_mut().zip(rows) {
        cells[2] = head(row.whose.app_name.unwrap_or("-"), name_width);
        cells[4] = look.by_verdict(row.verdicts()[0].0, &cells[4]);
    }
    let longest_name = column_width(&header, &cells, 2);
    let left = look.columns.saturating_sub(taken + longest_name + 2);
    let lines = look.table(&header, 1, cells);
    writeln!(out, "{}", lines[0])?;
    for (line, row) in lines[1..].iter().zip(rows) {
        let notes = notes(row, name_width);
        if notes.is_empty() {
            writeln!(out, "{line}")?;
        } else if notes.width() <= left {
            let gap = "VERDICT".len() - row.verdicts()[0].0.to_string().len();
            writeln!(out, "{line}{:gap$}  {}", "", look.dim(notes))?;
        } else {
            writeln!(out, "{line}")?;
            look.write_wrapped(out, indent, &look.dim(notes))?;
        }
    }
    let rest = Vec::from_iter(rest.iter().map(|row| row.amount.bytes));
    write_rest(out, &rest, "application", look)
}
