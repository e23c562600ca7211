//! `sparkdirs top`: who is growing, and how long is left.
//!
//! [`measure_loop`] and [`space_readers`] measure on threads of their own. [`screen`] and [`keys`] hold all the
//! state and do no I/O, [`draw`] shows it, and [`session`] joins them. Nothing here deletes: a confirmation
//! only starts `clean` on the chosen directories.

mod browse;
mod channel;
mod draw;
mod keys;
mod marks;
mod measure_loop;
mod measurement;
pub mod once;
pub mod options;
mod order;
mod rows;
mod screen;
mod session;
mod space_readers;
mod tasks;
pub mod terminal;
#[cfg(test)]
mod tests;
mod words;

use crate::fs::cause;
use crate::output::console::Console;
use crate::output::status::Status;
use crate::output::watchdog::Watchdog;
use crate::study::Round;
use anyhow::{Result, anyhow, ensure};
use options::Options;
use std::time::Duration;

pub const USUAL_INTERVAL: Duration = Duration::from_secs(2);
const SHORTEST_INTERVAL: Duration = Duration::from_millis(100);
const LONGEST_INTERVAL: Duration = Duration::from_secs(3600);

pub fn run(
    options: &Options,
    round: &Round,
    watchdog: &Watchdog,
    console: &mut Console,
) -> Result<Status> {
    ensure!(
        (SHORTEST_INTERVAL..=LONGEST_INTERVAL).contains(&options.interval),
        "--interval must be from 100ms to 1h"
    );
    if options.once {
        return once::run(options, round, console);
    }
    ensure!(!console.json, "--json needs --once");
    terminal::require("`top --once`")?;
    // The screen has no time limit: `--timeout` is for each measurement and each deletion.
    watchdog.follow(&round.supervisor.with_timeout(None));
    let shown = (watchdog.catch_signals()).and_then(|()| session::run(options, round, console));
    shown.map_err(|error| anyhow!("cannot use the terminal: {}", cause(error)))
}
