//! A table that may have a hundred thousand rows. `comfy-table`, which lays out all the others, would
//! take longer for these than the scan does, and kilobytes for each.

use super::column::Column;
use crate::model::WORTH_THREADS;
use rayon::prelude::*;
use std::io::{self, Write};
use unicode_width::UnicodeWidthStr;

const ROWS_PER_BATCH: usize = 512;
/// Separates the stored cells. No cell contains it, since all are printable.
const END_OF_CELL: char = '\n';

/// A table whose cells are stored end to end as plain text.
pub struct LongTable<const N: usize> {
    batches: Vec<RowBatch<N>>,
}

struct RowBatch<const N: usize> {
    text: String,
    widths: [usize; N],
}

/// The columns that `cell` takes on a terminal. It is printable, so each ASCII character takes one.
fn width(cell: &str) -> usize {
    if cell.is_ascii() {
        cell.len()
    } else {
        cell.width()
    }
}

impl<const N: usize> LongTable<N> {
    pub fn new<T: Sync>(rows: &[T], cells: impl Fn(&T) -> [String; N] + Sync) -> Self {
        let batch = |rows: &[T]| {
            let (mut text, mut widths) = (String::new(), [0; N]);
            for row in rows {
                for (cell, widest) in cells(row).iter().zip(&mut widths) {
                    *widest = width(cell).max(*widest);
                    text.push_str(cell);
                    text.push(END_OF_CELL);
                }
            }
            text.shrink_to_fit();
            RowBatch { text, widths }
        };
        let batches = if rows.len() < WORTH_THREADS {
            vec![batch(rows)]
        } else {
            rows.par_chunks(ROWS_PER_BATCH).map(batch).collect()
        };
        Self { batches }
    }

    /// The width of each column: that of its widest cell, or of its heading.
    pub fn widths(&self, header: &[Column; N]) -> [usize; N] {
        std::array::from_fn(|column| {
            let of_batches = self.batches.iter().map(|batch| batch.widths[column]);
            of_batches.fold(header[column].heading.len(), usize::max)
        })
    }

    pub fn rows(&self) -> impl Iterator<Item = [&str; N]> {
        let batches = self.batches.iter();
        // The pattern is an array because, for cells this short, that is faster to search for than a `char`.
        let cells = batches.flat_map(|batch| batch.text.split_terminator([END_OF_CELL]));
        let mut cells = cells.peekable();
        std::iter::from_fn(move || {
            cells.peek()?;
            Some(std::array::from_fn(|_| cells.next().unwrap_or_default()))
        })
    }
}

/// Writes one row after another.
pub struct LineWriter<'a, const N: usize> {
    header: &'a [Column; N],
    widths: [usize; N],
    columns: &'a [usize],
    text: String,
}

impl<'a, const N: usize> LineWriter<'a, N> {
    /// `columns` are the indices of the columns to show.
    pub fn new(header: &'a [Column; N], widths: [usize; N], columns: &'a [usize]) -> Self {
        Self {
            header,
            widths,
            columns,
            text: String::new(),
        }
    }

    /// Writes one row. `paint` returns a cell with its colour, or `None` if it has none.
    pub fn write(
        &mut self,
        out: &mut dyn Write,
        cells: [&str; N],
        paint: impl Fn(usize, &str) -> Option<String>,
    ) -> io::Result<()> {
        self.text.clear();
        for &column in self.columns {
            let cell = cells[column];
            let spare = self.widths[column].saturating_sub(width(cell));
            let is_right_aligned = self.header[column].is_right_aligned;
            let before = if is_right_aligned { spare } else { 0 };
            self.text.extend(std::iter::repeat_n(' ', before));
            self.text
                .push_str(paint(column, cell).as_deref().unwrap_or(cell));
            self.text
                .extend(std::iter::repeat_n(' ', spare - before + 1));
        }
        self.text.truncate(self.text.trim_end().len());
        self.text.push('\n');
        out.write_all(self.text.as_bytes())
    }
}
