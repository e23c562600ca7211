//! Sorts and filters rows.

use super::rows::{Row, RowKey};
use crate::named::{Named, named_enum};
use std::cmp::{Ordering, Reverse};

/// The rate from which a row that is not Spark's ranks among the applications. Some log always grows a little.
const NOTABLE_RATE: f64 = (1 << 20) as f64;

named_enum! {
    SortColumn {
        Rate = "rate",
        Size = "size",
        Files = "files",
        Name = "name",
        Verdict = "verdict",
    }
}

#[derive(Clone, Copy)]
pub struct SortOrder {
    pub column: SortColumn,
    pub is_reversed: bool,
}

impl SortOrder {
    /// Sorts by `column`. Choosing the same column again reverses the order.
    pub fn choose(&mut self, column: SortColumn) {
        *self = Self {
            column,
            is_reversed: column == self.column && !self.is_reversed,
        };
    }

    pub fn next(&mut self) {
        self.choose(SortColumn::ALL[(self.column as usize + 1) % SortColumn::ALL.len()]);
    }

    /// The rows that pass `filter`, in order, each followed by its children.
    pub fn arrange(self, mut rows: Vec<Row>, filter: &str) -> Vec<Row> {
        rows.sort_by(|a, b| self.compare(a, b));
        let (wanted, mut arranged) = (filter.to_lowercase(), Vec::new());
        for mut row in rows {
            let passes = wanted.is_empty() || mentions(&row, &wanted);
            let children = std::mem::take(&mut row.children);
            let children = self.arrange(children, if passes { "" } else { filter });
            if passes || !children.is_empty() {
                arranged.push(row);
                arranged.extend(children);
            }
        }
        arranged
    }

    fn compare(self, a: &Row, b: &Row) -> Ordering {
        // What shrinks ranks with what stands still, by its size.
        let growth = |row: &Row| row.rate.unwrap_or(0.0).max(0.0);
        let comes_last = |row: &Row| {
            let is_notable = self.column == SortColumn::Rate && growth(row) >= NOTABLE_RATE;
            row.directories.is_empty() && !matches!(row.key, RowKey::Part(_)) && !is_notable
        };
        let verdict = |row: &Row| Reverse(row.verdicts.first().map(|(verdict, _)| *verdict));
        let by_column = match self.column {
            SortColumn::Rate => growth(b).total_cmp(&growth(a)),
            SortColumn::Size => Ordering::Equal,
            SortColumn::Files => b.files.cmp(&a.files),
            SortColumn::Name => a.name.cmp(&b.name),
            SortColumn::Verdict => verdict(a).cmp(&verdict(b)),
        };
        let forwards = by_column
            .then(b.bytes.cmp(&a.bytes))
            .then_with(|| a.name.cmp(&b.name));
        let chosen = if self.is_reversed {
            forwards.reverse()
        } else {
            forwards
        };
        comes_last(a).cmp(&comes_last(b)).then(chosen)
    }
}

/// True if one of the row's texts contains `wanted`, which is in lower case.
fn mentions(row: &Row, wanted: &str) -> bool {
    let verdicts = row.verdicts.iter().map(|(verdict, _)| verdict.name());
    // Other rows' details are not searched: they are the same words for all, or paths with the same start.
    let details =
        matches!(row.key, RowKey::Application(_) | RowKey::Directory(_)).then_some(&*row.details);
    let mut texts = [&*row.name, &row.process]
        .into_iter()
        .chain(details)
        .chain(verdicts);
    texts.any(|text| text.to_lowercase().contains(wanted))
}
