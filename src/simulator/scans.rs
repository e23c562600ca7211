//! Judges the order that a scan uses: it reads the processes first, and life goes on while it lists.

use super::happenings::ORDINARY;
use super::life::generate;
use super::observe::Observation;
use super::trials::{on_one_thread, report, seeds};
use super::world::{MINUTE, SECOND};
use super::{limits, mishaps, replies, snapshot};
use crate::evidence::ProcessReading;
use crate::fs::{Executor, Supervisor};
use crate::model::{Policy, Verdict};
use std::collections::HashSet;
use std::sync::Arc;

struct ScanTrial {
    is_reading_valid: bool,
    /// A directory that was needed all along, or since its birth, and that the earlier reading calls dead.
    fault: Option<String>,
}

/// `None` if what happens meanwhile runs into one of the documented limits.
fn scan_while_life_goes_on(seed: u64) -> Option<ScanTrial> {
    let mut world = generate(seed);
    world.wait(SECOND);
    let listed_before = Observation::of(&world).entries.into_iter();
    let dead_before = listed_before.filter(|entry| !world.is_needed(entry));
    // A process that takes up a dead directory after the reading is missed in either order.
    let dead_before = HashSet::<_>::from_iter(dead_before.map(|entry| entry.id));
    let host = Arc::new(snapshot::of(&world));
    let reading = ProcessReading::before_listing(host, &Supervisor::new(Executor::Inline))?;

    world.note("the processes are read");
    let happenings = match world.random.u32(..4) {
        0 if !world.is_calm => mishaps::drivers::ALL,
        1 if !world.is_calm && !world.clusters.is_empty() => mishaps::clusters::ALL,
        _ => ORDINARY,
    };
    let (name, happen) = world.pick(happenings)?;
    world.note(name);
    happen(&mut world);
    let listing_takes = world.random.u64(..MINUTE);
    world.wait(listing_takes);
    if limits::ALL.iter().any(|(_, applies)| applies(&world)) {
        return None;
    }

    let seen = Observation::after(
        Some(reading.clone()),
        snapshot::of(&world),
        replies::managers(&world),
    );
    let mut rows = seen.entries.iter().zip(seen.judge(Policy::default()));
    let called_dead = rows.find(|(entry, judgement)| {
        judgement.verdict >= Verdict::Recent
            && world.is_needed(entry)
            && !dead_before.contains(&entry.id)
    });
    Some(ScanTrial {
        is_reading_valid: reading.is_still_valid(&seen.entries, &snapshot::of(&world)),
        fault: called_dead.map(|(entry, judgement)| {
            let (path, history) = (entry.path.display(), world.history.join("\n"));
            format!("world {seed}: {path}: {:?}\n{history}", judgement.reasons)
        }),
    })
}

#[test]
fn a_reading_that_is_still_valid_calls_nothing_live_dead() {
    let trials =
        on_one_thread(|| Vec::from_iter(seeds().into_iter().filter_map(scan_while_life_goes_on)));
    let (standing, outdated): (Vec<_>, Vec<_>) =
        trials.iter().partition(|trial| trial.is_reading_valid);
    let faults = Vec::from_iter(standing.iter().filter_map(|trial| trial.fault.as_deref()));
    assert!(
        faults.is_empty(),
        "{} faults:\n{}",
        faults.len(),
        faults.join("\n\n")
    );
    let misleading = outdated
        .iter()
        .filter(|trial| trial.fault.is_some())
        .count();
    report(format!(
        "a scan's first reading stood in {} worlds and misled in none; of {} that it took again, {misleading} would have misled",
        standing.len(),
        outdated.len()
    ));
    // Otherwise these worlds could not show that the check is needed, or that it ever passes.
    assert!(misleading > 0 && !standing.is_empty());
}
