//! Reads processes, logs, databases, settings and cluster managers into [`crate::model::Facts`].
//!
//! A [`Gatherer`] asks the sources in a safe order. Each returns what it saw, and [`gaps`] for what it could
//! not read. Sources do interpret: they decide what counts as a use of a directory, who wrote a log, and how
//! much a failed read may hide. But only [`crate::verdict`] gives verdicts.

mod db;
pub mod discovery;
mod gaps;
mod gatherer;
pub mod host_config;
mod inventory_summary;
pub mod kubernetes;
mod launches;
pub mod logs;
pub mod managers;
mod neighbours;
mod places;
mod processes;
mod reading;
mod search;

pub use gatherer::{Evidence, Gatherer, Interest, Sources};
pub use host_config::settings::properties;
pub use processes::{deleted_open, describe_maker, user_of_folder};
pub use reading::ProcessReading;
pub use search::logs_in;
