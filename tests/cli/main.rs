//! Runs the real binary on real trees, and checks what it says and what survives.

mod commands;
mod guard;
mod history;
mod safety;
mod support;
mod unattended;
