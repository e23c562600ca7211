//! TODO

pub mod calls;
pub mod errand;
pub mod pulse;
pub mod stuck;
pub mod supervisor;
