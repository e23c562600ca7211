//! The columns of a table.

#[derive(Clone, Copy)]
pub struct Column {
    pub heading: &'static str,
    pub is_right_aligned: bool,
    /// Whether it is left out of text output unless `-v` is given.
    pub is_detail: bool,
}

pub const fn left(heading: &'static str) -> Column {
    Column {
        heading,
        is_right_aligned: false,
        is_detail: false,
    }
}

/// A right-aligned column, for figures.
pub const fn right(heading: &'static str) -> Column {
    Column {
        is_right_aligned: true,
        ..left(heading)
    }
}

impl Column {
    pub const fn only_if_verbose(self) -> Self {
        Self {
            is_detail: true,
            ..self
        }
    }
}
