//! Which marks to write on a folder. A mark records what this run can see and a later one could not.

use super::copy_signs::sign_of_handling;
use super::input::JudgeInput;
use super::running_services::RunningService;
use super::{copies, kept_for_later};
use crate::model::{Entry, FolderMark};
use crate::spark::layout::Keeper;

/// The marks that the folder which holds `entry` should have.
pub fn wanted(
    input: &JudgeInput,
    services: &[RunningService],
    entry: &Entry,
) -> impl Iterator<Item = FolderMark> + use<> {
    let holds_blocks = entry.kind.holds_blocks();
    let is_for_recovery =
        holds_blocks && kept_for_later::keeper(input, entry) == Some(Keeper::NextPod);
    // In a daemon's tree a service is expected anyway, unless the operator says that there is none.
    let needs_a_reminder = !entry.place.is_in_a_daemons_tree() || input.policy.no_shuffle_service;
    let may_be_served = holds_blocks
        && needs_a_reminder
        && services
            .iter()
            .any(|service| service.is_worth_remembering() && service.is_meant_for(entry));
    let may_be_checkpointed = !entry.kind.is_leftover()
        && input
            .processes
            .jvms
            .iter()
            .any(|jvm| kept_for_later::may_be_checkpointed_with(jvm, entry));
    let marks = [
        (is_for_recovery, FolderMark::Recovery),
        (may_be_served, FolderMark::Service),
        (copies::is_a_copy(input, entry), FolderMark::Copies),
        (may_be_checkpointed, FolderMark::Checkpoint(entry.uid)),
    ];
    marks
        .into_iter()
        .filter_map(|(is_wanted, mark)| is_wanted.then_some(mark))
}

/// Whether a later run would lose what `mark` protects, if it could not be written.
pub fn is_the_only_protection(entry: &Entry, mark: &FolderMark) -> bool {
    match mark {
        // A service is seen again in every run, and on disks that a user may clean but not mark.
        FolderMark::Service => false,
        FolderMark::Copies => sign_of_handling(entry).is_none(),
        FolderMark::Recovery | FolderMark::Checkpoint(_) | FolderMark::Unknown(_) => true,
    }
}
