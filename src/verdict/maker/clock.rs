//! Steps of the wall clock.
//!
//! A process's start is counted from boot, so it moves when the wall clock is set. A file's birth
//! does not. To compare the two we need to know how far the clock was set during the JVM's life.

use crate::model::{Jvm, Time};
use crate::spark::jvm::ThreadKind;
use crate::verdict::premise::Premise;
use std::ops::RangeInclusive;
use std::time::Duration;

/// Start times are cut to ticks of 10 ms, and births come from a clock that is as coarse.
const RESOLUTION: Duration = Duration::from_millis(30);
/// How long HotSpot may take to reach `VM Thread`, where that thread cannot be seen.
const LONGEST_VM_START: Duration = Duration::from_secs(10);

/// What the wall clock showed at a JVM's start, less what it would show for that moment now. We know
/// only that this lies between two bounds, which are in nanoseconds.
#[derive(Clone, Copy, Debug, Default)]
pub struct ClockStep {
    least: i64,
    most: i64,
}

impl ClockStep {
    /// The step that follows from a file which got the date `dated` at a moment between `from` and `to`.
    fn between(dated: Time, from: Time, to: Time) -> Self {
        Self {
            least: dated.0.saturating_sub(to.0),
            most: dated.0.saturating_sub(from.0),
        }
    }

    pub fn may_be_zero(self) -> bool {
        Time(self.least).minus(RESOLUTION) <= Time(0) && Time(0) <= Time(self.most).plus(RESOLUTION)
    }

    /// Every birth that a file made during `span` can have.
    pub fn widen(self, span: RangeInclusive<Time>) -> RangeInclusive<Time> {
        shifted(&span, self.least.min(0), self.most.max(0))
    }

    /// The births that such a file most likely has: as the clock is now, and as it was at the JVM's start.
    pub fn likely(self, span: &RangeInclusive<Time>) -> Vec<RangeInclusive<Time>> {
        let mut spans = vec![shifted(span, 0, 0)];
        if !self.may_be_zero() {
            spans.push(shifted(span, self.least, self.most));
        }
        spans
    }

    /// The latest moment, on the clock as it is now, at which a file with this date was made.
    pub fn latest_moment_of(self, dated: Time) -> Time {
        Time(dated.0.saturating_sub(self.least.min(0)))
    }
}

fn shifted(span: &RangeInclusive<Time>, start_by: i64, end_by: i64) -> RangeInclusive<Time> {
    Time(span.start().0.saturating_add(start_by)).minus(RESOLUTION)
        ..=Time(span.end().0.saturating_add(end_by)).plus(RESOLUTION)
}

/// How far the wall clock was set during the life of `jvm`. `None` if nothing measures it, and then no
/// comparison of times clears the JVM.
pub fn clock_step_of(jvm: &Jvm, all: &[Jvm]) -> Option<ClockStep> {
    // A JVM that has run for longer has lived through every step that this one has.
    let older_jvms = all.iter().filter(|older| older.started <= jvm.started);
    let of_youngest_older_jvm = || {
        older_jvms
            .filter_map(|older| Some((older.started, measured(older)?)))
            .max_by_key(|(started, _)| *started)
    };
    match measured(jvm).or_else(|| Some(of_youngest_older_jvm()?.1)) {
        Some(clock_step) if !Premise::ClockStepIsAllowedFor.holds(false) => Some(clock_step),
        Some(_) => Some(ClockStep::default()),
        None if Premise::ClockIsMeasured.holds(false) => Some(ClockStep::default()),
        None => None,
    }
}

/// The step by this JVM's own readings, if they show it.
fn measured(jvm: &Jvm) -> Option<ClockStep> {
    let readings = jvm.clock;
    let vm_thread = jvm
        .threads
        .known
        .iter()
        .find(|(kind, _)| *kind == ThreadKind::Vm);
    let vm_was_up = match vm_thread {
        Some((_, started)) => *started,
        None => readings
            .read_at
            .min(readings.main_thread_start.plus(LONGEST_VM_START)),
    };
    if let Some(birth) = readings.perf_data_birth {
        return Some(ClockStep::between(
            birth,
            readings.main_thread_start,
            vm_was_up,
        ));
    }
    // A JVM looks at its own entry in `/proc` as it starts. The kernel dates that entry anew if it has
    // dropped it from its cache, so the date counts only where it shows no step.
    let clock_step = ClockStep::between(readings.proc_entry_date?, jvm.started, vm_was_up);
    if clock_step.may_be_zero() {
        Some(clock_step)
    } else {
        None
    }
}
