//! How commands show their results.
//!
//! `console` prints a result as text or JSON (`json`) to the `streams`, and `status` is the exit status. `rows` are the data
//! that several reports share, which `table`, `words` and `style` lay out. `next_steps` and `blockage` end a
//! report with what to do. `watchdog` ends a process that overruns its time.

pub mod blockage;
pub mod clean_command;
pub mod console;
pub mod json;
pub mod long_lists;
pub mod next_steps;
pub mod paste;
pub mod rows;
pub mod status;
pub mod streams;
pub mod style;
pub mod table;
pub mod watchdog;
pub mod words;
