//! Finds Spark's logs and reads what they say about directories.
//!
//! [`files`] lists the logs, and [`cache`] decides how much of each to read. The [`scanner`] finds Spark's
//! messages in the text, [`digest`] keeps those that matter, and [`records`] turns them into facts and gaps.

mod cache;
mod cri;
mod digest;
mod files;
mod pipes;
mod records;
pub mod scanner;
mod shares;

pub use cache::{LogCache, ReadContext};
pub use files::{Found, LogFile, find_named, find_written, in_order};
pub use pipes::{PipedLog, is_pipe, open_pipe};
