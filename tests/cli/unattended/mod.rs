//! Running with nobody watching: config, output files, limits, hangs, and formats that must stay readable.

mod blocked_reclaiming;
mod config;
mod cron;
mod hangs;
mod listen;
mod output_files;
mod oversized_files;
mod released_formats;
