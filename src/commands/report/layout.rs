//! The sections of a report, and how they are printed as text. The page shows the same.

use super::answers::coverage::Listed;
use super::charts::Chart;
use crate::diagnose::remedy::Remedy;
use crate::model::{Time, printable};
use crate::output::style::TextStyle;
use crate::output::table::{Cell, Column, Table};
use crate::output::words::middle_cut;
use std::io::{self, Write};

/// How many rows of a table are shown without `-v`.
const ROWS_SHOWN: usize = 10;
const WIDEST_CELL: usize = 48;

#[derive(Default)]
pub struct Section {
    pub title: &'static str,
    /// The answer, in a sentence or two.
    pub lead: String,
    /// Which nodes and which period the answer covers.
    pub basis: String,
    /// What to do about it.
    pub remedy: Option<Remedy>,
    pub charts: Vec<Chart>,
    pub tables: Vec<Listing>,
}

/// A table, which may lack some of its rows.
pub struct Listing {
    pub caption: &'static str,
    pub table: Table,
    /// Where it ends and how to get the rest, if it is cut.
    pub cut: Option<String>,
}

impl Listing {
    pub fn whole(
        caption: &'static str,
        columns: &[Column],
        rows: impl Iterator<Item = Vec<Cell>>,
    ) -> Self {
        Self {
            caption,
            table: Table::new(columns, rows),
            cut: None,
        }
    }

    /// A list that has the largest first.
    pub fn ranked<T>(
        caption: &'static str,
        columns: &[Column],
        list: &Listed<T>,
        row: impl Fn(&T) -> Vec<Cell>,
    ) -> Self {
        let (listed, total) = (list.rows.len(), list.total);
        Self {
            cut: (list.left_out() > 0)
                .then(|| format!("Only the first {listed} of {total} are listed. {THE_REST}")),
            ..Self::whole(caption, columns, list.rows.iter().map(row))
        }
    }

    /// A list that has the newest first. Each row begins with its time.
    pub fn dated<T>(
        caption: &'static str,
        columns: &[Column],
        list: &Listed<T>,
        row: impl Fn(&T) -> (Time, Vec<Cell>),
    ) -> Self {
        let (listed, total) = (list.rows.len(), list.total);
        let last = list.rows.last().filter(|_| list.left_out() > 0);
        let rows = list.rows.iter().map(&row);
        let rows = rows.map(|(time, cells)| [Cell::time(time)].into_iter().chain(cells).collect());
        Self {
            cut: last.map(|last| {
                let end = Cell::time(row(last).0).text;
                format!(
                    "Only the newest {listed} of {total} are listed, back to {end} UTC. {THE_REST}"
                )
            }),
            ..Self::whole(caption, columns, rows)
        }
    }
}

const THE_REST: &str =
    "For the rest, run `sparkdirs report` with --app, --user or --host, or with --rows 0.";

pub fn write(
    out: &mut dyn Write,
    headline: &str,
    sections: &[Section],
    style: TextStyle,
) -> io::Result<()> {
    style.write_wrapped(out, 0, &printable(headline))?;
    for section in sections {
        writeln!(out, "\n{}", style.bold(section.title))?;
        let words = format!("{} {}", section.lead, section.basis);
        style.write_wrapped(out, 0, &printable(words.trim()))?;
        (section.remedy.iter()).try_for_each(|remedy| remedy.write(out, style))?;
        let tables = section.tables.iter();
        for listing in tables.filter(|it| !it.table.rows.is_empty() && !style.quiet) {
            writeln!(out, "\n{}:", listing.caption)?;
            write_table(out, &listing.table, style)?;
            (listing.cut.iter()).try_for_each(|cut| style.write_wrapped(out, 0, cut))?;
        }
    }
    Ok(())
}

fn write_table(out: &mut dyn Write, table: &Table, style: TextStyle) -> io::Result<()> {
    let (most, widest) = if style.verbose {
        (usize::MAX, usize::MAX)
    } else {
        (ROWS_SHOWN, WIDEST_CELL)
    };
    // The last column shown pushes no other aside, so it stays whole.
    let last = table.columns.iter().rposition(|column| !column.is_detail);
    let cut = |row: &Vec<Cell>| {
        let width = |position| {
            if Some(position) == last {
                usize::MAX
            } else {
                widest
            }
        };
        Vec::from_iter(
            row.iter()
                .enumerate()
                .map(|(position, cell)| middle_cut(&cell.text, width(position))),
        )
    };
    Table::new(&table.columns, table.rows.iter().take(most).map(cut)).write(out, style)?;
    match table.rows.len().saturating_sub(most) {
        0 => Ok(()),
        more => writeln!(
            out,
            "{}",
            style.dim(format!("and {more} more, which -v and --html show"))
        ),
    }
}
