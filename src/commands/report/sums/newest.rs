//! A list that keeps only its newest rows, and counts the rest.

use crate::commands::report::answers::coverage::Listed;
use crate::model::Time;
use std::cmp::Reverse;

/// A row with a time. `rank` orders those of one second, so that the order of the files does not matter.
pub trait Dated {
    fn time(&self) -> Time;
    fn rank(&self) -> [&str; 2];
}

pub struct Newest<T> {
    pub rows: Vec<T>,
    total: u64,
}

impl<T> Default for Newest<T> {
    fn default() -> Self {
        Self {
            rows: Vec::new(),
            total: 0,
        }
    }
}

impl<T: Dated> Newest<T> {
    pub fn push(&mut self, row: T, most: usize) {
        self.total += 1;
        self.rows.push(row);
        if self.rows.len() / 2 > most {
            self.cut(most);
        }
    }

    fn cut(&mut self, most: usize) {
        (self.rows)
            .sort_by(|a, b| (Reverse(a.time()), a.rank()).cmp(&(Reverse(b.time()), b.rank())));
        self.rows.truncate(most);
    }

    pub fn finish(mut self, most: usize) -> Listed<T> {
        self.cut(most);
        Listed {
            rows: self.rows,
            total: self.total,
        }
    }
}
