//! The checks that every manager's list goes through before absence from it counts as a proof.

use crate::model::Entry;
use crate::spark::ids::AppId;
use crate::verdict::input::JudgeInput;
use crate::verdict::premise::Premise;
use std::time::Duration;

/// Words for an application that has a process on this host and that a list omits, if there is one. Such a list
/// is not whole.
pub fn omitted_though_it_runs(
    input: &JudgeInput,
    is_omitted: impl Fn(&AppId) -> bool,
) -> Option<String> {
    let running = input.processes.uses.applications.iter();
    // The list is kept for the whole run, and cannot have what started later.
    let omitted = running.filter(|(app_id, (_, started))| {
        *started <= input.facts.rosters.asked_at && is_omitted(app_id)
    });
    let (app_id, (process, _)) =
        Premise::ListHasWhatRunsHere.objection(omitted.min_by_key(|(app_id, _)| *app_id))?;
    Some(format!("omits {app_id}, which pid {process} runs here"))
}

/// Whether it was born over a day ago, which stands in for a tie to a manager. An untied directory may be that
/// of a second cluster whose daemon is restarting, but hardly for a day.
pub fn is_a_day_old(input: &JudgeInput, entry: &Entry) -> bool {
    entry.born_by().plus(Duration::from_secs(24 * 3600)) < input.clock.began
}
