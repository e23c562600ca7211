//! Processes, logs, databases and cluster managers, to [`crate::model::Facts`].
//!
//! Each source returns what it saw and what it could not read. None of them concludes anything.

mod db;
pub mod discovery;
mod gaps;
mod gatherer;
pub mod host_config;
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
