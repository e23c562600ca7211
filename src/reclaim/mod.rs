//! Turns verdicts into a plan, and the plan into removals and a journal. Nothing else deletes scratch.
//!
//! `cleaning` runs one `clean`: `plan` chooses the actions, and `execute` carries them out. For each,
//! `recheck` proves again that the directory is dead, and `removal` deletes what the proof covers.
//! `shortfall` says what is left. The ways in are `turn` for `clean` and `watch`, `urgent` for
//! the guard, `chosen` for `top`, and `lent` for `run`.

mod action;
mod action_words;
pub mod chosen;
pub mod cleaning;
mod execute;
mod journal_line;
pub mod lent;
pub mod options;
mod passed_over;
mod plan;
mod rate_limiter;
mod recheck;
mod removal;
pub mod report;
mod shortfall;
pub mod trial;
mod trim;
pub mod turn;
pub mod urgent;
