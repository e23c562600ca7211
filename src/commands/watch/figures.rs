//! Publishes what `watch` has counted: at once when a figure changes, and else every minute.

use crate::fs::{lock, now, patience};
use crate::metrics::figures::{DiskGrowth, Metrics, WatchCounts, seconds};
use crate::metrics::publisher::Publisher;
use crate::output::console::warn_of;
use crate::output::streams::Stream;
use crate::study::Round;
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

const HEARTBEAT: Duration = Duration::from_secs(60);
/// The least time between two sendings. A user can cause losses in a loop, and a CSV sink grows with each.
const LEAST_PAUSE: Duration = Duration::from_secs(1);

/// Sends the metrics at each message on `changes` and at each heartbeat, until `changes` is closed.
pub fn publish(
    counts: &Mutex<WatchCounts>,
    growth: &Mutex<Vec<DiskGrowth>>,
    changes: &Receiver<()>,
    publisher: &Publisher,
    round: &Round,
) {
    let mut known_problems = Vec::new();
    let mut send = |counted: WatchCounts, is_quiet| {
        let metrics = Metrics::of_watch(counted, &lock(growth), seconds(now()));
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
        counted
    };
    let current = || *lock(counts);
    let mut sent = send(current(), false);
    while changes.recv_timeout(HEARTBEAT) != Err(RecvTimeoutError::Disconnected) {
        sent = send(current(), true);
        std::thread::sleep(LEAST_PAUSE);
    }
    if current() != sent {
        send(current(), true);
    }
}
