//! Cuts a long list short on a terminal, and says what was left out.

use super::style::TextStyle;
use super::words::counted;
use crate::model::size_text;
use std::io::{self, Write};

/// How many of `all` rows to show: the first few on a terminal, and every row in a pipe or with `-v`. A
/// single extra row is shown too, since a line about it would take as much space.
pub fn rows_to_show(all: usize, on_a_terminal: usize, style: TextStyle) -> usize {
    if style.is_terminal && !style.verbose && all > on_a_terminal + 1 {
        on_a_terminal
    } else {
        all
    }
}

/// Ends a list: a line that sums up the rows left out, if any were, and then a blank line. `rest` has the
/// bytes of each such row.
pub fn write_omitted_rows(
    out: &mut dyn Write,
    rest: &[u64],
    noun: &str,
    style: TextStyle,
) -> io::Result<()> {
    if !rest.is_empty() {
        let (size, count) = (
            size_text(rest.iter().sum()),
            counted(rest.len(), &format!("more {noun}")),
        );
        writeln!(
            out,
            "{}",
            style.dim(format!("and {size} in {count}: -v or a pipe lists all"))
        )?;
    }
    writeln!(out)
}
