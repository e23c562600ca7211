//! A table as data.

use super::cell::Cell;
use super::column::Column;

pub struct Table {
    pub columns: Vec<Column>,
    /// Each has one cell for each column.
    pub rows: Vec<Vec<Cell>>,
}

impl Table {
    pub fn new(
        columns: &[Column],
        rows: impl IntoIterator<Item = impl IntoIterator<Item = impl Into<Cell>>>,
    ) -> Self {
        let rows = rows.into_iter();
        Self {
            columns: columns.into(),
            rows: rows
                .map(|row| row.into_iter().map(Into::into).collect())
                .collect(),
        }
    }
}
