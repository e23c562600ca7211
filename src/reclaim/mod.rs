//! Verdicts to a plan, and the plan to removals and a journal. Nothing else deletes scratch.

pub mod action;
pub mod chosen;
pub mod cleaning;
pub mod execute;
pub mod journal_line;
pub mod lent;
pub mod options;
pub mod pace;
pub mod passed_over;
pub mod plan;
pub mod recheck;
pub mod removal;
pub mod report;
pub mod scope;
pub mod shortfall;
pub mod steps;
pub mod trim;
pub mod turn;
