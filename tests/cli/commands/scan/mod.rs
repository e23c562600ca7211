//! What `scan` lists, names and suggests.

mod kinds;
mod listing;
mod names;
mod next_steps;
mod one_visit;
mod table;
