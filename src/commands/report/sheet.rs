//! What a report is laid out in, and how that is printed as text. The page shows the same.

use crate::model::{printable, size_text};
use crate::output::style::Look;
use crate::output::words::head;
use std::io::{self, Write};

/// Without `-v`.
const ROWS_SHOWN: usize = 10;
const WIDEST_CELL: usize = 40;

pub struct Section {
    pub title: &'static str,
    /// The answer, in a sentence or two.
    pub lead: String,
    pub charts: Vec<Chart>,
    pub tables: Vec<Table>,
}

pub struct Table {
    /// A heading that starts with `+` is left out of the text unless `-v` is given, and then one that starts
    /// with `>` aligns its column right.
    pub header: &'static [&'static str],
    pub rows: Vec<Vec<Cell>>,
}

pub struct Chart {
    pub title: &'static str,
    /// Each with its label.
    pub bars: Vec<(String, Cell)>,
    /// What a full bar stands for, if not for the longest.
    pub whole: Option<f64>,
}

pub struct Cell {
    /// Printable.
    pub text: String,
    /// What it sorts by, and a bar's length.
    pub number: Option<f64>,
}

impl Cell {
    pub fn text(text: impl AsRef<str>) -> Self {
        Self {
            text: printable(text.as_ref()),
            number: None,
        }
    }

    pub fn figure(number: f64, text: impl ToString) -> Self {
        Self {
            text: text.to_string(),
            number: Some(number),
        }
    }

    pub fn size(bytes: u64) -> Self {
        Self::figure(bytes as f64, size_text(bytes))
    }

    pub fn count(count: u64) -> Self {
        Self::figure(count as f64, count)
    }

    /// Rounded up, as `df` does.
    pub fn percent(percent: f64) -> Self {
        Self::figure(percent, format!("{}%", percent.ceil()))
    }

    /// `time` is RFC 3339 in UTC.
    pub fn time(time: &str) -> Self {
        Self::text(time.trim_end_matches('Z').replace('T', " "))
    }
}

pub fn write(
    out: &mut dyn Write,
    headline: &str,
    sections: &[Section],
    look: Look,
) -> io::Result<()> {
    look.write_wrapped(out, 0, headline)?;
    for section in sections {
        writeln!(out, "\n{}", look.bold(section.title))?;
        look.write_wrapped(out, 0, &printable(&section.lead))?;
        for table in section
            .tables
            .iter()
            .filter(|table| !table.rows.is_empty() && !look.quiet)
        {
            writeln!(out)?;
            write_table(out, table, look)?;
        }
    }
    Ok(())
}

fn write_table(out: &mut dyn Write, table: &Table, look: Look) -> io::Result<()> {
    let is_shown = |heading: &&str| look.verbose || !heading.starts_with('+');
    let header = table.header.iter().copied().filter(is_shown);
    let header =
        Vec::from_iter(header.map(|heading| heading.trim_start_matches('+').to_uppercase()));
    let (most, widest) = if look.verbose {
        (usize::MAX, usize::MAX)
    } else {
        (ROWS_SHOWN, WIDEST_CELL)
    };
    let rows = table.rows.iter().take(most).map(|row| {
        let cells = table
            .header
            .iter()
            .zip(row)
            .filter(|(heading, _)| is_shown(heading));
        Vec::from_iter(cells.map(|(_, cell)| head(&cell.text, widest)))
    });
    for line in look.table(&Vec::from_iter(header.iter().map(String::as_str)), 2, rows) {
        writeln!(out, "{line}")?;
    }
    match table.rows.len().saturating_sub(most) {
        0 => Ok(()),
        more => writeln!(
            out,
            "{}",
            look.dim(format!("and {more} more, which -v and --html show"))
        ),
    }
}
