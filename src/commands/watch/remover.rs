//! Decides whether a JVM removed its own directory, or another process took it.
//!
//! Spark removes a directory by running `rm -rf`, which has often ended before it can be read. So a
//! remover that is not known is blamed only if the JVM can be ruled out.

use super::tracker::Tracked;
use crate::host::{Host, Linux, ProcessSummary, Thread};
use crate::model::Time;
use crate::records::events::event::{Actor, ObservedRemoval, RemovedBy};
use crate::spark::jvm::{ThreadKind, is_a_shutdown_hook};
use crate::spark::kinds::{Kind, kind_of_dir};
use std::time::Duration;

/// A block manager starts its marker thread within this long of making its directories. A later one may
/// be that of the next context.
const MARKER_DELAY: Duration = Duration::from_secs(1);

/// Says who removed `dir`, and whether a live JVM lost it. `pid` is the remover's, and `remover` is what could
/// be read of it.
pub fn assess(
    dir: &Tracked,
    pid: Option<u32>,
    remover: Option<&ProcessSummary>,
) -> ObservedRemoval {
    let parent = remover.and_then(|remover| {
        // A parent that has ended may have left its pid to a younger process.
        ProcessSummary::of_pid(remover.parent)
            .filter(|parent| parent.id.started <= remover.id.started)
    });
    let live_maker = dir.maker.and_then(ProcessSummary::if_live);
    let by = removed_by(dir, pid, remover, live_maker.as_ref());
    // With no stamp, count a loss only if the remover is no JVM and no JVM's child. Inference can take one JVM
    // for another that started with it.
    let is_by_no_jvm = remover.is_some_and(|remover| remover.command != "java")
        && parent
            .as_ref()
            .is_none_or(|parent| parent.command != "java");
    let losing_jvm = match by {
        RemovedBy::Other | RemovedBy::Sparkdirs if dir.is_sparks_own => live_maker,
        RemovedBy::Other if is_by_no_jvm => dir.inferred_user.and_then(ProcessSummary::if_live),
        _ => None,
    };
    ObservedRemoval {
        by,
        live: losing_jvm.is_some(),
        taken_from: losing_jvm.map(|jvm| jvm.id.pid),
        remover: remover.map(Actor::from).or(pid.map(Actor::with_pid)),
        parent: parent.as_ref().map(Actor::from),
    }
}

fn removed_by(
    dir: &Tracked,
    pid: Option<u32>,
    remover: Option<&ProcessSummary>,
    live_maker: Option<&ProcessSummary>,
) -> RemovedBy {
    let is_the_makers_pid = pid.is_some() && pid == dir.maker.map(|maker| maker.pid);
    match (remover, live_maker) {
        (Some(remover), _) if Some(remover.id) == dir.maker => RemovedBy::Maker,
        (Some(remover), Some(maker)) if remover.parent == maker.id.pid => RemovedBy::Maker,
        (Some(remover), _) if remover.is_sparkdirs => RemovedBy::Sparkdirs,
        (Some(_), _) => RemovedBy::Other,
        // It removed the directory itself, and ended before we could look.
        (None, _) if is_the_makers_pid => RemovedBy::Maker,
        (None, Some(maker)) if cannot_have_done_it(maker, dir) => RemovedBy::Other,
        (None, _) => RemovedBy::Unknown,
    }
}

fn cannot_have_done_it(maker: &ProcessSummary, dir: &Tracked) -> bool {
    // The remover's parent has collected it by now. The maker has collected no child, and so is not that
    // parent.
    if dir.faults_of_children == Some(maker.faults_of_children) {
        return true;
    }
    kind_of_dir(&dir.path).is_some_and(Kind::holds_blocks)
        && still_runs_its_block_manager(
            &Linux.threads_of(maker.id.pid).threads,
            Linux.boot_time(),
            dir.born_by,
        )
}

/// True if the block manager that made a directory still runs, and so has not removed it. A block manager ends
/// its marker thread before it removes its directories, unless the JVM is shutting down.
fn still_runs_its_block_manager(threads: &[Thread], boot: Time, born_by: Time) -> bool {
    let is_its_marker = |thread: &Thread| {
        ThreadKind::of_name(&thread.name) == Some(ThreadKind::Marker)
            && boot.plus(thread.started) <= born_by.plus(MARKER_DELAY)
    };
    threads.iter().any(is_its_marker)
        && !threads
            .iter()
            .any(|thread| is_a_shutdown_hook(&thread.name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_marker_of_the_same_context_rules_a_jvm_out() {
        let is_ruled_out = |threads: &[(&str, u64)]| {
            let thread = |(name, started): &(&str, u64)| Thread {
                id: 1,
                name: name.to_string(),
                started: Duration::from_secs(*started),
            };
            let threads = Vec::from_iter(threads.iter().map(thread));
            still_runs_its_block_manager(&threads, Time(0), Time::new(100, 0))
        };
        assert!(is_ruled_out(&[("VM Thread", 90), ("RemoteBlock-tem", 100)]));
        assert!(!is_ruled_out(&[("VM Thread", 90)]));
        assert!(!is_ruled_out(&[("RemoteBlock-tem", 200)]));
        for hook in ["shutdown-hook-0", "shutdow..hook-0"] {
            assert!(!is_ruled_out(&[("RemoteBlock-tem", 100), (hook, 200)]));
        }
    }
}
