//! Decides when to run `clean`, for `--delete` or only for the figures of `--listen`.
//!
//! What goes is decided there, from the disk and from `/proc`.

use crate::fs::lock;
use crate::metrics::publisher::Publisher;
use crate::monitor::pace;
use crate::output::console::{Console, warn};
use crate::output::watchdog::Watchdog;
use crate::reclaim::options::CleanOptions;
use crate::reclaim::turn::run_turn;
use crate::study::{Round, Settings};
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

const USUAL_INTERVAL: Duration = Duration::from_secs(600);
/// The cap on `--every`, since adding a longer time to the clock could overflow.
const LONGEST_INTERVAL: Duration = Duration::from_secs(365 * 86400);
/// The wait from a maker's end to a turn. A job's processes end within moments of one another, and one turn can
/// then take what they all left.
const SETTLING: Duration = Duration::from_millis(200);
/// The wait for a second turn after a maker's end. A Python daemon outlives its JVM, and a Master needs a
/// moment to miss a driver.
const SECOND_LOOK: Duration = Duration::from_secs(2);

pub struct Reclaimer<'a> {
    pub options: &'a CleanOptions,
    pub publisher: &'a Publisher,
    pub round: &'a Round,
    pub watchdog: &'a Watchdog,
    /// The roots that exist just now.
    pub roots: &'a Mutex<Vec<PathBuf>>,
}

impl Reclaimer<'_> {
    /// Runs a turn at each interval and, with `--delete`, after a maker ends. Returns when `maker_exits` is
    /// closed.
    pub fn run(&self, maker_exits: &Receiver<()>, console: &mut Console) {
        let interval = self.options.every.unwrap_or(USUAL_INTERVAL);
        let (mut routine, mut earliest_next) = (Instant::now(), Instant::now());
        let (mut due, mut has_fresh_exit) = (routine, false);
        loop {
            match maker_exits.recv_timeout(due.saturating_duration_since(Instant::now())) {
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {}
                Ok(()) if !self.options.delete => {}
                Ok(()) => {
                    has_fresh_exit = true;
                    due = due.min(earliest_next.max(Instant::now() + SETTLING));
                }
            }
            let start = Instant::now();
            if start < due {
                continue;
            }
            let is_routine = start >= routine;
            self.turn(is_routine, console);
            earliest_next = Instant::now() + pace::TURNS_OF_WATCH.rest(start.elapsed());
            if is_routine {
                routine = start + interval.min(LONGEST_INTERVAL);
            }
            due = routine;
            if std::mem::take(&mut has_fresh_exit) {
                due = due.min(earliest_next.max(start + SECOND_LOOK));
            }
        }
    }

    fn turn(&self, is_routine: bool, console: &mut Console) {
        let mut fresh = self.options.refreshed(self.round);
        if let Ok((options, round)) = &mut fresh {
            options.publishes_only_actions = !is_routine;
            let roots = lock(self.roots).clone();
            // A root that has been taken out of the config is watched on, and no longer cleaned.
            let has_other_roots =
                options.paths().is_empty() && round.settings.roots != self.round.settings.roots;
            if has_other_roots {
                let (host, mut settings) = (round.host(), Settings::clone(&round.settings));
                settings.roots.retain(|root| host.may_exist(root));
                if settings.roots.is_empty() {
                    return;
                }
                *round = round.with_settings(settings);
            } else if round.uses_discovery(options.paths()) {
                // Pass on the roots that we know: once a job has ended, nothing else names the root that it
                // brought.
                round.once_discovered = roots;
            } else if roots.is_empty() {
                return;
            } else {
                options.scope.paths = roots;
            }
        }
        // Only warn of an error. To go on stamping matters more than one turn.
        let turn = run_turn(fresh, self.publisher, self.round, self.watchdog, console);
        if let Err(error) = turn {
            warn(format!("{error:#}"));
        }
    }
}
