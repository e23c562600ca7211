//! Which of its duties a service is failing at. Whoever notes a failure also logs its cause.

use crate::fs::lock;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::time::{Duration, Instant};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Duty {
    Listening,
    WatchingRoots,
    Stamping,
    RunningTurns,
    Reclaiming,
    Measuring,
    Guarding,
}

impl Duty {
    /// The failure in words. They name no path and no user, because anyone can ask for `/healthz`.
    pub fn failure(self) -> &'static str {
        match self {
            Self::Listening => "it has stopped listening to the kernel",
            Self::WatchingRoots => "a root cannot be watched, so nothing there is stamped",
            Self::Stamping => "new directories have gone without a stamp",
            Self::RunningTurns => "its last turn was refused",
            Self::Reclaiming => "its last turn could not reclaim all that may be dead",
            Self::Measuring => "it cannot tell how full a disk is, or who fills it",
            Self::Guarding => "the guard cannot take its steps",
        }
    }
}

#[derive(Default)]
pub struct Health(Mutex<Duties>);

#[derive(Default)]
struct Duties {
    failing: BTreeSet<Duty>,
    next_sign_of_life: BTreeMap<Duty, Instant>,
}

impl Health {
    pub fn note(&self, duty: Duty, is_failing: bool) {
        let failing = &mut lock(&self.0).failing;
        if is_failing {
            failing.insert(duty);
        } else {
            failing.remove(&duty);
        }
    }

    /// Notes that the thread for `duty` is alive. The duty fails if this is not called again within `span`.
    pub fn expect_heartbeat_within(&self, duty: Duty, span: Duration) {
        let due = Instant::now() + span;
        lock(&self.0).next_sign_of_life.insert(duty, due);
    }

    pub fn failures(&self) -> BTreeSet<Duty> {
        let (duties, now) = (lock(&self.0), Instant::now());
        let overdue = (duties.next_sign_of_life.iter()).filter(|(_, due)| now > **due);
        let overdue = overdue.map(|(duty, _)| duty);
        overdue.chain(&duties.failing).copied().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_that_has_fallen_silent_is_failing_until_its_next_sign() {
        let health = Health::default();
        health.expect_heartbeat_within(Duty::Listening, Duration::ZERO);
        std::thread::sleep(Duration::from_millis(1));
        assert_eq!(health.failures(), [Duty::Listening].into());
        health.expect_heartbeat_within(Duty::Listening, Duration::from_secs(3600));
        assert_eq!(health.failures(), [].into());
    }
}
