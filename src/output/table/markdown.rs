//! Writes a table as Markdown.

use super::column::Column;
use super::rows::Table;
use crate::model::printable;
use std::ffi::OsStr;

/// Rows after this many are only counted, because GitHub shows no page of more than 1 MiB.
const MOST_ROWS: usize = 50;

/// A code span, in which nothing becomes markup, a link or a mention. It may stand in a table's cell.
pub fn code(text: impl AsRef<OsStr>) -> String {
    // Renderers disagree on how a table's bar is escaped, and a backtick would end the span.
    let text = printable(text).replace('|', "\\x7c").replace('`', "\\x60");
    format!("` {text} `")
}

impl Table {
    /// Renders the first [`MOST_ROWS`] rows, and a line that counts the rest. The cells must be Markdown
    /// already. A table with no rows gives an empty string.
    pub fn markdown(&self) -> String {
        if self.rows.is_empty() {
            return String::new();
        }
        let line = |cells: Vec<&str>| format!("| {} |\n", cells.join(" | "));
        let rule = |column: &Column| {
            if column.is_right_aligned {
                "--:"
            } else {
                "---"
            }
        };
        let mut text = line(self.columns.iter().map(|column| column.heading).collect());
        text += &line(self.columns.iter().map(rule).collect());
        for row in self.rows.iter().take(MOST_ROWS) {
            text += &line(row.iter().map(|cell| &*cell.text).collect());
        }
        match self.rows.len().saturating_sub(MOST_ROWS) {
            0 => text + "\n",
            more => format!("{text}\nAnd {more} more.\n\n"),
        }
    }
}
