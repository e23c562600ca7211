//! What one application holds, and what would make it hold less.
//!
//! `find` turns a word into an application, and `profile` collects what its live JVMs say. `holdings` divides its
//! bytes, and `stages` says which stage wrote them. `actions` are the commands that help now, among them a
//! `stop`, and `advice` the settings for next time. `history` is what the journal and the events know,
//! with the peaks of its `past_runs`. `paragraph` and `report` put these together.

pub mod actions;
mod advice;
pub mod find;
mod history;
pub mod holdings;
mod jcmd;
mod paragraph;
mod past_runs;
pub mod profile;
pub mod report;
pub mod stages;
pub mod stop;
