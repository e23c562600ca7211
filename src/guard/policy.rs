//! The guard's policy: what to do next about one disk.

use super::settings::Step;
use std::time::Duration;

/// A step is waited for at least this long, however little time the disk has.
const LEAST_WAIT: Duration = Duration::from_millis(500);

/// The facts about one disk. A step is *due* if it has something to work on, and was not just tried.
#[derive(Clone, Copy, Debug, Default)]
pub struct Situation {
    pub is_below_floor: bool,
    /// A job explains most of the filling of a disk that is well below its floor, or is over `--app-limit`.
    pub has_a_culprit: bool,
    pub is_warning_due: bool,
    /// A step is under way, and [still has time](has_time).
    pub is_a_step_at_work: bool,
    pub is_reclaim_due: bool,
    pub is_collect_due: bool,
    /// The culprit was measured just now, and since the last harsh step ended.
    pub is_culprit_confirmed: bool,
    pub is_cancel_due: bool,
    pub is_stop_due: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Wait,
    Warn,
    Take(Step),
}

pub fn decide(disk: Situation) -> Decision {
    let may_be_harsh = disk.has_a_culprit && disk.is_culprit_confirmed;
    if !disk.is_below_floor && !disk.has_a_culprit {
        Decision::Wait
    } else if disk.is_warning_due {
        Decision::Warn
    } else if disk.is_a_step_at_work {
        Decision::Wait
    } else if disk.is_below_floor && disk.is_reclaim_due {
        Decision::Take(Step::Reclaim)
    } else if disk.is_collect_due {
        Decision::Take(Step::Collect)
    } else if may_be_harsh && disk.is_cancel_due {
        Decision::Take(Step::Cancel)
    } else if may_be_harsh && disk.is_stop_due {
        Decision::Take(Step::Stop)
    } else {
        Decision::Wait
    }
}

/// Whether to go on waiting for a step. It gets a third of the time that the disk had left, up to `longest`.
pub fn has_time(waited: Duration, seconds_left: Option<f64>, longest: Duration) -> bool {
    let is_within_its_share = seconds_left.is_none_or(|left| waited.as_secs_f64() < left / 2.0);
    waited < LEAST_WAIT || waited < longest && is_within_its_share
}
