//! Verdicts to a plan, and the plan to removals and a journal. Nothing else deletes scratch.

pub mod scope;
pub mod steps;
