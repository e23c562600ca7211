//! Records that name every block directory of a live JVM. They tell it from a dead JVM that started in
//! the same second, which births cannot.

use super::candidate::{Candidate, OwnRecord};
use super::clock::ClockStep;
use crate::model::{LoggedStart, NeighbourDir, Origin, Records};
use crate::spark::ids::DirName;
use crate::spark::jvm::Role;
use crate::spark::kinds::Kind;
use crate::verdict::premise::Premise;
use std::collections::HashMap;
use std::sync::Arc;

/// The records of this JVM's running block manager: from its logs, its registration and its Python daemon.
/// `neighbour` looks up a directory by name.
pub fn of<'a>(
    candidate: &Candidate,
    records: &Records,
    neighbour: impl Fn(&str) -> Option<&'a NeighbourDir>,
) -> Vec<OwnRecord> {
    // A record speaks of one block manager, so the JVM must have only one.
    let has_one_context = candidate.jvm.role == Role::Executor
        || candidate.contexts.is_settled() && candidate.contexts.count() == 1;
    if !has_one_context || !candidate.is_observable() {
        return Vec::new();
    }
    // A record may be of an earlier context, an earlier run, or another JVM that writes to the same log.
    // A copy is born later than its original, so the oldest of its directories dates it.
    let fits_its_start = |block_dirs: &[DirName]| {
        let oldest_birth = block_dirs
            .iter()
            .filter_map(|name| neighbour(name)?.birth)
            .min();
        // After a step of the clock, an earlier run's births can fit too.
        let is_clock_steady = candidate.clock_step.is_some_and(ClockStep::may_be_zero);
        Premise::RecordFitsItsStart.holds(
            is_clock_steady
                && oldest_birth.is_some_and(|birth| candidate.was_starting_a_context(birth)),
        )
    };
    let mut own = Vec::new();
    for (origin, main_dirs) in logged_starts(candidate, records) {
        let start = &origin.start;
        let is_current =
            is_in_its_own_sandbox(candidate, start) || fits_its_start(&start.block_dirs);
        if start.is_finished && is_current && fits_its_identity(candidate, start) {
            own.push(OwnRecord {
                block_dirs: start.block_dirs.clone(),
                main_dirs,
                source: Some(origin.source.clone()),
                may_be_cut: begins_its_file(start, records) || start.pod.is_some(),
            });
        }
    }
    for known in records.registrations.values().flatten() {
        let is_of_this_executor = candidate.jvm.app_id.as_ref() == Some(&known.app_id)
            && candidate.jvm.executor_id.as_ref() == Some(&known.executor_id);
        if is_of_this_executor && fits_its_start(&known.block_dirs) {
            own.push(OwnRecord {
                block_dirs: known.block_dirs.to_vec(),
                main_dirs: Vec::new(),
                source: Some(known.source.clone()),
                may_be_cut: false,
            });
        }
    }
    // An executor gives its Python daemon the paths of all its block directories.
    for names in &candidate.jvm.given_to_children {
        let block_dirs: Vec<_> = names
            .iter()
            .filter(|name| Kind::of_name(name.as_bytes()).is_some_and(Kind::holds_blocks))
            .cloned()
            .collect();
        if !block_dirs.is_empty() && fits_its_start(&block_dirs) {
            own.push(OwnRecord {
                block_dirs,
                main_dirs: Vec::new(),
                source: None,
                may_be_cut: false,
            });
        }
    }
    own
}

/// Each start in the logs that the JVM writes to, with the `spark-*` names that follow it.
fn logged_starts<'a>(
    candidate: &Candidate,
    records: &'a Records,
) -> Vec<(&'a Origin, Vec<DirName>)> {
    let mut starts: HashMap<*const LoggedStart, (&Origin, Vec<DirName>)> = HashMap::new();
    for (name, origins) in &records.origins {
        for origin in origins
            .iter()
            .filter(|origin| origin.writer == Some(candidate.jvm.id))
        {
            let (_, main_dirs) = starts
                .entry(Arc::as_ptr(&origin.start))
                .or_insert((origin, Vec::new()));
            if Kind::of_name(name.as_bytes()) == Some(Kind::Spark) {
                main_dirs.push(name.clone());
            }
        }
    }
    starts.into_values().collect()
}

fn begins_its_file(start: &Arc<LoggedStart>, records: &Records) -> bool {
    let mut origins = start
        .block_dirs
        .iter()
        .flat_map(|name| records.origins_of(name));
    origins.any(|origin| Arc::ptr_eq(&origin.start, start) && origin.source.line == Some(1))
}

/// Whether this is the executor's own start, by its sandbox and its id. An executor runs once in its sandbox,
/// so this needs no birth times.
fn is_in_its_own_sandbox(candidate: &Candidate, start: &LoggedStart) -> bool {
    let stands_in_it = start
        .sandbox
        .as_ref()
        .is_some_and(|sandbox| candidate.jvm.ties.sandboxes.contains(&sandbox.key));
    candidate.jvm.role == Role::Executor
        && stands_in_it
        && candidate.jvm.executor_id == start.executor_id
}

/// Whether the executor id and the port in the start's last line are the JVM's, as far as it has either.
fn fits_its_identity(candidate: &Candidate, start: &LoggedStart) -> bool {
    let jvm = &candidate.jvm;
    let has_another_id = jvm.executor_id.is_some() && jvm.executor_id != start.executor_id;
    let has_other_ports =
        !jvm.ports.is_empty() && !start.port.is_some_and(|port| jvm.ports.contains(&port));
    jvm.is_readable && !has_another_id && Premise::RecordFitsItsPort.holds(!has_other_ports)
}
