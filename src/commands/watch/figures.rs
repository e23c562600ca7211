//! Publishes what `watch` has counted and measured: at once when that matters, and else every 15 seconds.

use crate::fs::{lock, now, patience};
use crate::metrics::figures::{Metrics, WatchFigures, seconds};
use crate::metrics::publisher::Publisher;
use crate::output::console::warn_of;
use crate::output::streams::Stream;
use crate::study::Round;
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

const HEARTBEAT: Duration = Duration::from_secs(15);
/// The least time between two sendings. A user can cause losses in a loop, and a CSV sink grows with each.
const LEAST_PAUSE: Duration = Duration::from_secs(1);

/// Sends the metrics at each message on `changes` and at each heartbeat, until `changes` is closed.
pub fn publish(
    figures: &Mutex<WatchFigures>,
    changes: &Receiver<()>,
    publisher: &Publisher,
    round: &Round,
) {
    let mut known_problems = Vec::new();
    let mut send = |is_quiet| {
        let (figures, is_healthy) = (
            lock(figures).clone(),
            publisher.health.failures().is_empty(),
        );
        let metrics = Metrics::of_watch(&figures, is_healthy, seconds(now()));
        let supervisor = round.supervisor.with_patience(patience::OF_WATCH);
        let problems = publisher.publish(
            &metrics,
            &mut Stream::Errors.writer(),
            &supervisor,
            is_quiet,
        );
        if problems != known_problems {
            warn_of(&problems);
            known_problems = problems;
        }
        figures.counts
    };
    let mut sent = send(false);
    while changes.recv_timeout(HEARTBEAT) != Err(RecvTimeoutError::Disconnected) {
        sent = send(true);
        std::thread::sleep(LEAST_PAUSE);
    }
    if lock(figures).counts != sent {
        send(true);
    }
}
