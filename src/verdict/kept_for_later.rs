//! Directories that are kept for a process which does not exist yet, or by a manager's own setting.

use super::finding::Keep;
use super::input::JudgeInput;
use crate::model::{Code, Entry, FolderMark, Jvm, Origin, shell_word};
use crate::spark::kinds::Kind;
use crate::spark::kubernetes::{is_adopted_from, is_searched_by_recovery};
use crate::spark::layout::Keeper;
use std::path::Path;
use std::time::Duration;

/// A streaming query that still writes this long after its checkpoint was made may have been restarted from it.
const ONE_RUN: Duration = Duration::from_secs(24 * 3600);

/// Keeps a directory that Kubernetes, a container runtime or YARN keeps, or that a job may resume in.
pub fn hold(input: &JudgeInput, entry: &Entry) -> Option<Keep> {
    keeper(input, entry)
        .map(|keeper| kept_by(keeper, entry))
        .or_else(|| may_be_a_recovery_volume(input, entry))
        .or_else(|| may_resume(entry))
        .or_else(|| delayed_by_yarn(input, entry))
}

/// The command that takes `mark` off the folder that `entry` is in.
pub fn how_to_unmark(entry: &Entry, mark: &FolderMark) -> String {
    let folder = entry.path.parent().unwrap_or(&entry.path);
    format!(
        "setfattr -x {} {}",
        shell_word(mark.attribute()),
        shell_word(folder)
    )
}

/// Who other than Spark keeps `entry`, if anyone does.
pub fn keeper(input: &JudgeInput, entry: &Entry) -> Option<Keeper> {
    let layers = &input.processes.uses.layers;
    if layers.iter().any(|layer| entry.path.starts_with(layer)) {
        return Some(Keeper::ContainerRuntime);
    }
    entry
        .place
        .keeper
        .or_else(|| keeper_by_another_path(input, entry))
}

fn kept_by(keeper: Keeper, entry: &Entry) -> Keep {
    match keeper {
        Keeper::Kubelet => Keep::unknown(
            Code::KubeletOwned,
            "it lies in a volume that kubelet or a claim owns",
            "delete the pod or the claim",
        ),
        Keeper::NextPod => {
            let mut remedy =
                "delete the claim, or remove it by hand once its application has ended".to_owned();
            if entry.folder.marks.contains(&FolderMark::Recovery) {
                let unmark = how_to_unmark(entry, &FolderMark::Recovery);
                remedy += &format!("; if the folder has another use now: {unmark}");
            }
            let cause = "it lies in a volume where a later executor pod adopts old shuffle files";
            Keep::unknown(Code::KubeletOwned, cause, &remedy)
        }
        Keeper::ContainerRuntime => Keep::unknown(
            Code::ContainerLayer,
            "it lies in a layer of an image or a container",
            "remove that image or container, or run sparkdirs inside the container",
        ),
    }
}

/// The keeper of a volume whose path on the host looks like any other. Its mounts tell while a pod has it, and
/// its mark, or its maker's stamp or log, between two pods.
fn keeper_by_another_path(input: &JudgeInput, entry: &Entry) -> Option<Keeper> {
    let volumes = &input.processes.uses.volumes;
    if !volumes.is_empty()
        && let Some(keeper) = entry.path.ancestors().find_map(|dir| volumes.get(dir))
    {
        return Some(*keeper);
    }
    let was_made_for_adoption = |origin: &Origin| {
        origin
            .created_at
            .as_deref()
            .map(Path::new)
            .is_some_and(|path| {
                is_adopted_from(path)
                    || origin.start.pod.is_some()
                        && path.parent().is_some_and(is_searched_by_recovery)
            })
    };
    let is_for_adoption = entry.folder.marks.contains(&FolderMark::Recovery)
        || entry
            .stamp
            .as_ref()
            .is_some_and(|stamp| stamp.is_for_adoption)
        || input
            .facts
            .records
            .origins_of(entry.name())
            .iter()
            .any(was_made_for_adoption);
    is_for_adoption.then_some(Keeper::NextPod)
}

/// Keeps shuffle files whose path has the shape that recovery searches, unless something says that their folder
/// is a plain local directory.
fn may_be_a_recovery_volume(input: &JudgeInput, entry: &Entry) -> Option<Keep> {
    let has_shuffle = entry
        .contents
        .as_ref()?
        .by_kind
        .iter()
        .any(|(kind, _)| kind.is_servable());
    let is_in_no_managers_tree = entry.place.manager.is_none() && entry.place.sandboxes.is_empty();
    let folder = entry
        .path
        .parent()
        .filter(|_| has_shuffle && is_in_no_managers_tree)?;
    if !is_searched_by_recovery(folder) {
        return None;
    }
    // If any of these came from a pod that works for adoption, the entry would already have a keeper.
    let is_accounted_for = input.facts.host_config.local_dirs.contains(&entry.within)
        || entry
            .stamp
            .as_ref()
            .is_some_and(|stamp| stamp.is_sparks_own)
        || (input.facts.records.origins_of(entry.name()).iter())
            .any(|origin| origin.created_at.is_some());
    let cause = "it lies in spark-*/NAME, where a later executor pod can adopt old shuffle files";
    let remedy = format!(
        "if no pod does, name {} in spark-defaults.conf as spark.local.dir, or in SPARK_LOCAL_DIRS",
        folder.display()
    );
    (!is_accounted_for).then(|| Keep::unknown(Code::KubeletOwned, cause, &remedy))
}

/// Whether this live JVM may be saved to disk while it has `entry`, and come back for it.
pub fn may_be_checkpointed_with(jvm: &Jvm, entry: &Entry) -> bool {
    jvm.may_be_checkpointed && jvm.uids.contains(&entry.uid)
}

/// Keeps a directory that a restored JVM or a restarted query may come back for, or whose folder has a mark
/// that we do not know.
fn may_resume(entry: &Entry) -> Option<Keep> {
    const CHECKPOINTED: &str = "its JVM could be checkpointed, and may be restored";
    for mark in &entry.folder.marks {
        let cause = match mark {
            FolderMark::Checkpoint(uid) if *uid == entry.uid => CHECKPOINTED,
            FolderMark::Unknown(_) => "its folder has a mark that this release does not know",
            FolderMark::Checkpoint(_)
            | FolderMark::Recovery
            | FolderMark::Service
            | FolderMark::Copies => continue,
        };
        let remedy = format!(
            "once nothing will come back for it: {}",
            how_to_unmark(entry, mark)
        );
        return Some(Keep::unknown(Code::MayResume, cause, &remedy));
    }
    let has_run_again = entry.kind == Kind::TempCheckpoint
        && (entry.contents.as_ref())
            .is_some_and(|contents| contents.newest > entry.born_by().plus(ONE_RUN));
    let cause = if entry
        .stamp
        .as_ref()
        .is_some_and(|stamp| stamp.job.may_be_checkpointed)
    {
        CHECKPOINTED
    } else if has_run_again {
        "it was written to for over a day, so a query may be restarted from it"
    } else {
        return None;
    };
    Some(Keep::unknown(
        Code::MayResume,
        cause,
        "remove it by hand once nothing will come back for it",
    ))
}

/// Keeps a finished application's files for as long as the operator has asked YARN to keep them, or if that
/// setting cannot be read.
fn delayed_by_yarn(input: &JudgeInput, entry: &Entry) -> Option<Keep> {
    if !entry.place.in_appcache && entry.kind != Kind::YarnDeleted {
        return None;
    }
    let config = &input.facts.host_config;
    if let Some(file) = &config.unread_yarn_file {
        let cause = format!(
            "{} may ask YARN to keep it, and cannot be read",
            file.display()
        );
        let keep = Keep::unknown(
            Code::SourceUnreadable,
            cause,
            &input.how_to_read("that file"),
        );
        return Some(keep.blocking(Some(file)));
    }
    let idle = input.clock.began.since(entry.contents.as_ref()?.newest);
    let cause = "YARN is set to keep it for debugging";
    let remedy = "wait, or lower yarn.nodemanager.delete.debug-delay-sec";
    (idle < config.yarn_deletion_delay).then(|| Keep::unknown(Code::YarnOwned, cause, remedy))
}
