//! Turns verdicts into a plan, and the plan into removals and a journal. Nothing else deletes scratch.
//!
//! `cleaning` runs one `clean`: `plan` chooses the actions, and `execute` carries them out. For each,
//! `recheck` proves again that the directory is dead, and `removal` deletes what the proof covers.
//! `shortfall` and `steps` say what is left. The ways in are `turn` for `clean` and `watch`, `chosen` for
//! `top`, and `lent` for `run`.

pub mod action;
pub mod chosen;
pub mod cleaning;
pub mod execute;
pub mod journal_line;
pub mod lent;
pub mod options;
pub mod passed_over;
pub mod plan;
pub mod rate_limiter;
pub mod recheck;
pub mod removal;
pub mod report;
pub mod scope;
pub mod shortfall;
pub mod steps;
pub mod trim;
pub mod turn;
