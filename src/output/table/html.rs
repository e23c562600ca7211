//! Writes a table as HTML, for the style sheet and the script of `report`'s page.

use super::rows::Table;
use maud::{Markup, html};

/// A cell with more bytes of text than this may wrap.
const SHORT_TEXT: usize = 40;

/// About as many rows as `page.css` leaves room for. A longer table gets a note, because some browsers show
/// no scroll bar.
const ROWS_IN_VIEW: usize = 12;

impl Table {
    /// Renders the table as HTML, with every cell escaped.
    pub fn html(&self) -> Markup {
        html! {
            div.table tabindex="0" {
                table {
                    thead { tr { @for column in &self.columns {
                        th.number[column.is_right_aligned] scope="col" { button { (column.heading) } }
                    } } }
                    tbody { @for row in &self.rows { tr { @for (column, cell) in self.columns.iter().zip(row) {
                        td.long[cell.text.len() > SHORT_TEXT] data-label=(column.heading) data-number=[cell.number] { (cell.text) }
                    } } } }
                }
            }
            small.count {}
            @if self.rows.len() > ROWS_IN_VIEW { small.scrolls { (self.rows.len()) " rows. Scroll the table for the rest." } }
        }
    }
}
