//! A seeded generator plays out a node's life on a fake host, and knows the truth. The real sources and
//! the real judge then run on what that host shows. `docs/testing.md` says how to run more worlds.
//!
//! `life` builds a `world` from `happenings` and `mishaps`. `snapshot` shows it as a host, and `observe` judges
//! that. `trials`, `rules` and `scans` are the tests.

mod clusters;
mod database;
mod examples;
mod happenings;
mod jvms;
mod life;
mod limits;
mod mishaps;
mod observe;
mod replies;
mod rules;
mod scans;
mod snapshot;
mod stamps;
mod trials;
mod world;
