//! `top`, in a terminal and with `--once`.

mod once;
mod terminal;
