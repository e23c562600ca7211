//! What every command shows: the console, the exit status, tables, and the rows that several reports share.

pub mod blockage;
pub mod clean_command;
pub mod console;
pub mod json;
pub mod long_lists;
pub mod next_steps;
pub mod rows;
pub mod status;
pub mod style;
pub mod table;
pub mod watchdog;
pub mod words;
