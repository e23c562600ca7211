//! The flags that are config keys too. Each is declared once, in [`shared`] or in [`groups`].
//!
//! One declaration gives the flag, its key, the way in which the two are merged, and its place in a
//! suggested `clean`. [`declare`] has the form.

mod address;
pub mod declare;
pub mod groups;
pub mod shared;
mod suggest;
mod value;
