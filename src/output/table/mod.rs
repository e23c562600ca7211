//! One table, with writers for text, Markdown and HTML.
//!
//! A list that may have a hundred thousand rows has the same [`Column`]s, and is laid out by [`long`].

mod cell;
mod column;
mod html;
pub mod long;
mod markdown;
mod rows;
mod text;

pub use cell::Cell;
pub use column::{Column, left, right};
pub use markdown::code;
pub use rows::Table;
