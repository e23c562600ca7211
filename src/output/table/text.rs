//! Writes a table as aligned text.

use super::column::Column;
use super::rows::Table;
use crate::output::style::TextStyle;
use comfy_table::{CellAlignment, presets};
use std::io::{self, Write};
use unicode_width::UnicodeWidthStr;

impl Table {
    /// The headings' line in capitals, then one line for each row, with `gap` blanks between columns.
    pub fn lines(&self, style: TextStyle, gap: u16) -> Vec<String> {
        let is_shown = |column: &Column| style.verbose || !column.is_detail;
        let columns = Vec::from_iter(self.columns.iter().copied().filter(is_shown));
        let mut table = comfy_table::Table::new();
        let headings = columns
            .iter()
            .map(|column| style.bold(column.heading.to_uppercase()));
        table.load_style(presets::NOTHING).set_header(headings);
        for row in &self.rows {
            let cells = self
                .columns
                .iter()
                .zip(row)
                .filter(|(column, _)| is_shown(column));
            table.add_row(cells.map(|(_, cell)| &cell.text));
        }
        for (drawn, column) in table.column_iter_mut().zip(columns) {
            drawn.set_padding((0, gap));
            drawn.set_cell_alignment(if column.is_right_aligned {
                CellAlignment::Right
            } else {
                CellAlignment::Left
            });
        }
        table.lines().map(|line| line.trim_end().into()).collect()
    }

    pub fn write(&self, out: &mut dyn Write, style: TextStyle) -> io::Result<()> {
        let lines = self.lines(style, 2);
        lines.iter().try_for_each(|line| writeln!(out, "{line}"))
    }

    /// The width that [`Self::lines`] gives to a column whose cells have no colour.
    pub fn width_of(&self, column: usize) -> usize {
        let widths = self.rows.iter().map(|row| row[column].text.width());
        widths.fold(self.columns[column].heading.len(), usize::max)
    }
}
