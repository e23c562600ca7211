//! Says whose a directory is, what became of it, and what would help. `explain` prints this, and `top` and
//! `logs` show parts of it.

pub mod advice;
pub mod answer;
pub mod application;
pub mod explanation;
pub mod fate;
pub mod gather;
pub mod lookup;
pub mod path;
pub mod question;
pub mod subject;
pub mod troubles;
