//! The way from roots to verdicts that every command takes, and whose each directory is.

pub mod creations;
pub mod filter;
pub mod goal;
pub mod ledger;
pub mod owners;
pub mod parts;
pub mod protection;
mod settings;
mod stages;

pub use settings::Settings;
pub use stages::{Detail, Judged, Listed, Triaged, held_inodes};
