//! Decides when to run `clean`, for `--delete`, for the guard, or only for the figures of `--listen`.
//!
//! What goes is decided there, from the disk and from `/proc`.

use crate::fs::lock;
use crate::metrics::publisher::Publisher;
use crate::monitor::pace;
use crate::output::console::{Console, warn};
use crate::output::watchdog::Watchdog;
use crate::reclaim::options::CleanOptions;
use crate::reclaim::turn::run_turn;
use crate::reclaim::urgent::{Urgency, reclaim_urgently};
use crate::study::{Round, Settings};
use anyhow::Result;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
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

/// What other threads tell the reclaiming one.
pub enum Prompt {
    MakerEnded,
    /// A disk has less free than `--until-free` asks for.
    ShortOfTheGoal,
    /// The guard's request, and where to send the bytes that came back.
    Urgent(Urgency, Sender<Result<u64>>),
    End,
}

pub struct Reclaimer<'a> {
    pub options: &'a CleanOptions,
    pub publisher: &'a Publisher,
    pub round: &'a Round,
    pub watchdog: &'a Watchdog,
    /// The roots that exist just now.
    pub roots: &'a Mutex<Vec<PathBuf>>,
}

impl Reclaimer<'_> {
    /// Runs a turn at each interval and, with `--delete`, when it is prompted.
    pub fn run(&self, prompts: &Receiver<Prompt>, console: &mut Console) {
        let interval = self.options.every.unwrap_or(USUAL_INTERVAL);
        let (mut routine, mut earliest_next) = (Instant::now(), Instant::now());
        let (mut due, mut has_fresh_exit, mut are_figures_old) = (routine, false, false);
        loop {
            match prompts.recv_timeout(due.saturating_duration_since(Instant::now())) {
                Ok(Prompt::End) | Err(RecvTimeoutError::Disconnected) => return,
                Ok(_) if !self.options.delete => continue,
                Ok(Prompt::MakerEnded) => {
                    has_fresh_exit = true;
                    due = due.min(earliest_next.max(Instant::now() + SETTLING));
                    continue;
                }
                Ok(Prompt::ShortOfTheGoal) => {
                    (due, are_figures_old) = (due.min(earliest_next), true);
                    continue;
                }
                Ok(Prompt::Urgent(urgency, reply)) => {
                    let freed = self.urgent_turn(&urgency, console);
                    // An urgent turn takes no figures, so an ordinary one follows.
                    if freed.as_ref().is_ok_and(|bytes| *bytes > 0) {
                        (due, are_figures_old) = (due.min(Instant::now() + SECOND_LOOK), true);
                    }
                    reply.send(freed).ok();
                    continue;
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
            let start = Instant::now();
            let is_routine = start >= routine;
            self.turn(std::mem::take(&mut are_figures_old) || is_routine, console);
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

    fn turn(&self, publishes_anyway: bool, console: &mut Console) {
        let Some(mut fresh) = self.fresh_settings().transpose() else {
            return;
        };
        if let Ok((options, _)) = &mut fresh {
            options.publishes_only_actions = !publishes_anyway;
        }
        // Only warn of an error. To go on stamping matters more than one turn.
        let turn = run_turn(fresh, self.publisher, self.round, self.watchdog, console);
        if let Err(error) = turn {
            warn(format!("{error:#}"));
        }
    }

    fn urgent_turn(&self, urgency: &Urgency, console: &mut Console) -> Result<u64> {
        match self.fresh_settings()? {
            Some((options, round)) => reclaim_urgently(urgency, &options, &round, console),
            None => Ok(0),
        }
    }

    /// The options and the round for a turn, from the config and the roots as they are now. `None` if there is no
    /// root to clean.
    fn fresh_settings(&self) -> Result<Option<(CleanOptions, Round)>> {
        let (mut options, mut round) = self.options.refreshed(self.round)?;
        let roots = lock(self.roots).clone();
        // A root that has been taken out of the config is watched on, and no longer cleaned.
        let has_other_roots =
            options.paths().is_empty() && round.settings.roots != self.round.settings.roots;
        if has_other_roots {
            let (host, mut settings) = (round.host(), Settings::clone(&round.settings));
            settings.roots.retain(|root| host.may_exist(root));
            if settings.roots.is_empty() {
                return Ok(None);
            }
            round = round.with_settings(settings);
        } else if round.uses_discovery(options.paths()) {
            // Pass on the roots that we know: once a job has ended, nothing else names the root that it
            // brought.
            round.once_discovered = roots;
        } else if roots.is_empty() {
            return Ok(None);
        } else {
            options.scope.paths = roots;
        }
        Ok(Some((options, round)))
    }
}
