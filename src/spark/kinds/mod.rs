//! The kinds of scratch directory and leftover, and how to recognise them.

mod in_text;
mod table;

pub use super::contents::{Contains, Inside};
pub use in_text::*;
pub use table::*;
