//! The sections of a report, and how they are printed as text. The page shows the same.

use crate::model::printable;
use crate::output::style::TextStyle;
use crate::output::table::{Cell, Table};
use crate::output::words::head;
use std::io::{self, Write};

/// How many rows of a table are shown without `-v`.
const ROWS_SHOWN: usize = 10;
const WIDEST_CELL: usize = 40;

pub struct Section {
    pub title: &'static str,
    /// The answer, in a sentence or two.
    pub lead: String,
    pub charts: Vec<Chart>,
    pub tables: Vec<Table>,
}

pub struct Chart {
    pub title: &'static str,
    /// Each bar's label and value.
    pub bars: Vec<(String, Cell)>,
    /// The value of a full bar, or `None` to use the longest bar's.
    pub whole: Option<f64>,
}

pub fn write(
    out: &mut dyn Write,
    headline: &str,
    sections: &[Section],
    style: TextStyle,
) -> io::Result<()> {
    style.write_wrapped(out, 0, headline)?;
    for section in sections {
        writeln!(out, "\n{}", style.bold(section.title))?;
        style.write_wrapped(out, 0, &printable(&section.lead))?;
        for table in section
            .tables
            .iter()
            .filter(|table| !table.rows.is_empty() && !style.quiet)
        {
            writeln!(out)?;
            write_table(out, table, style)?;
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
    let cut = |row: &Vec<Cell>| Vec::from_iter(row.iter().map(|cell| head(&cell.text, widest)));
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
