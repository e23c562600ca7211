//! One cell of a table, or the figure of one bar.

use crate::model::{Time, printable, size_text};

pub struct Cell {
    /// The text to show, which is already safe to print.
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

    /// A cell that shows `text` and sorts by `number`.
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

    /// A percentage, rounded up as `df` does.
    pub fn percent(percent: f64) -> Self {
        Self::figure(percent, format!("{}%", percent.ceil()))
    }

    /// Shows a time in UTC as `2026-01-31 23:59:00`.
    pub fn time(time: Time) -> Self {
        Self::text(time.rfc3339().trim_end_matches('Z').replace('T', " "))
    }

    /// The same, without the seconds.
    pub fn minute(time: Time) -> Self {
        Self::text(&Self::time(time).text[.."2026-01-31 23:59".len()])
    }
}

/// Takes the text as it is. The caller has made it printable, and may have coloured it or marked it up.
impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self { text, number: None }
    }
}
