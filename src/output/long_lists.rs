//! Cuts a long list short on a terminal, and says what was left out.

use super::style::TextStyle;
use super::words::counted;
use crate::model::size_text;
use std::io::{self, Write};

/// A terminal gets the first few rows, and a pipe every row. One more row beats a line about it.
pub fn shown_of(all: usize, on_a_terminal: usize, style: TextStyle) -> usize {
    if style.is_terminal && !style.verbose && all > on_a_terminal + 1 {
        on_a_terminal
    } else {
        all
    }
}

/// The line on the rows that a terminal does not get, given the bytes of each.
pub fn write_rest(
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
