//! Could we have seen its users? Each blind spot costs only the directories that it could hide a user of.

use super::finding::Keep;
use super::input::JudgeInput;
use super::premise::Premise;
use crate::model::{Code, Entry, ProcessVisibility, Uninspected, Volume};
use std::path::Path;

const IF_UNSHARED: &str = "pass --assume-unshared if no other machine or guest uses it";

/// A doubt for each limit on our view that could hide a user of `entry`.
pub fn blind_spots(input: &JudgeInput, entry: &Entry) -> Vec<Keep> {
    let visibility = &input.processes.visibility;
    // No operator can vouch for a read that happens to hang or to fail.
    if let Some(failed) = Premise::OwnerIsInspectable.objection(failed_owner(visibility, entry)) {
        return vec![failed];
    }
    let mut spots = Vec::new();
    if !input.policy.assume_visible {
        spots.extend(Premise::ProcessesAreVisible.objection(hidden_by_hidepid(visibility)));
        spots.extend(Premise::OwnerIsInspectable.objection(uninspected_owner(visibility, entry)));
    }
    if !input.policy.assume_unshared {
        spots.extend(Premise::FilesystemIsLocal.objection(other_machines(input, entry)));
        spots.extend(Premise::NoGuestSharesIt.objection(guest(visibility, entry)));
    }
    if !input.policy.assume_visible {
        spots.extend(
            Premise::ProcessesAreVisible.objection(outside_our_namespace(visibility, entry)),
        );
    }
    spots
}

/// Whether only one machine can mount a filesystem of this type. One that we do not know may be shared.
pub fn is_local_filesystem(fs_type: &str) -> bool {
    let local = [
        "ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "jfs", "reiserfs",
        "nilfs2", "tmpfs", "ramfs", "rootfs", "overlay", "aufs",
    ];
    local.contains(&fs_type)
}

pub fn is_on_a_local_disk(entry: &Entry) -> bool {
    entry.volume == Volume::ContainerLayer || is_local_filesystem(&entry.folder.fs_type)
}

fn how_to_inspect(visibility: &ProcessVisibility) -> &'static str {
    if visibility.runs_as_root {
        "give sparkdirs CAP_SYS_PTRACE, or pass --assume-visible"
    } else {
        "run as root, or pass --assume-visible"
    }
}

fn hidden_by_hidepid(visibility: &ProcessVisibility) -> Option<Keep> {
    if !visibility.has_hidepid {
        return None;
    }
    Some(
        Keep::unknown(
            Code::ProcessesHidden,
            "/proc is mounted with hidepid",
            how_to_inspect(visibility),
        )
        .blocking(None),
    )
}

/// Keeps it if a process of its owner does not answer, or has an open file that could not be looked at.
fn failed_owner(visibility: &ProcessVisibility, entry: &Entry) -> Option<Keep> {
    let found = visibility.uninspected.iter().find(|process| {
        (process.is_stuck || process.failed_handle.is_some()) && process.uids.contains(&entry.uid)
    })?;
    let (pid, code) = (found.process, Code::OwnerUnreadable);
    let keep = match &found.failed_handle {
        Some(why) => Keep::unknown(
            code,
            format!("its owner's process {pid} has a file open that cannot be looked at: {why}"),
            "end that process, or mend that file's disk",
        ),
        None => Keep::unknown(
            code,
            format!("its owner's process {pid} does not answer"),
            "end that process, or mend the mount that it hangs on",
        ),
    };
    Some(keep.blocking(Some(&Path::new("/proc").join(pid.to_string()))))
}

fn uninspected_owner(visibility: &ProcessVisibility, entry: &Entry) -> Option<Keep> {
    let found = visibility
        .uninspected
        .iter()
        .find(|process| process.uids.contains(&entry.uid) && !uses_no_scratch(process))?;
    let cause = format!("its owner's process {} cannot be inspected", found.process);
    Some(Keep::unknown(Code::OwnerUnreadable, cause, how_to_inspect(visibility)).blocking(None))
}

/// Whether it is init or a helper for logins and keys. Those forbid inspection by design. Were they a doubt,
/// nobody who logged in over SSH could clean up after their own jobs.
pub fn uses_no_scratch(process: &Uninspected) -> bool {
    let login_helpers = [
        "sshd",
        "sshd-session",
        "(sd-pam)",
        "systemd",
        "ssh-agent",
        "gpg-agent",
        "sudo",
        "su",
    ];
    !process.is_jvm && (process.process.pid == 1 || login_helpers.contains(&&*process.command))
}

fn other_machines(input: &JudgeInput, entry: &Entry) -> Option<Keep> {
    let cause = if entry.volume == Volume::Network {
        "other machines may use its filesystem".into()
    } else if !is_on_a_local_disk(entry) {
        "its filesystem is of no type that is known to be local, so other machines may use it"
            .into()
    } else {
        match &input.facts.host_config.exports {
            Err(why) => format!("this host may export it over NFS: {why}"),
            Ok(exports) => {
                let export = exports
                    .iter()
                    .find(|export| entry.path.starts_with(export))?;
                format!(
                    "this host exports {} over NFS, so other machines may use it",
                    export.display()
                )
            }
        }
    };
    Some(Keep::unknown(Code::NetworkFilesystem, cause, IF_UNSHARED).blocking(None))
}

/// Keeps it if we run in a PID namespace, and so cannot see the processes outside. A container's writable layer
/// is exempt, because only its own processes can reach that.
fn outside_our_namespace(visibility: &ProcessVisibility, entry: &Entry) -> Option<Keep> {
    if !visibility.is_in_pid_namespace || entry.volume == Volume::ContainerLayer {
        return None;
    }
    let cause = "processes outside this PID namespace may use its volume";
    Some(
        Keep::unknown(
            Code::PidNamespace,
            cause,
            "share the host's PID namespace, or pass --assume-visible",
        )
        .blocking(None),
    )
}

fn guest(visibility: &ProcessVisibility, entry: &Entry) -> Option<Keep> {
    let share = visibility
        .guest_shares
        .iter()
        .find(|share| entry.path.starts_with(share) || share.starts_with(&entry.path))?;
    let cause = format!("{} is shared with a Kata or gVisor guest", share.display());
    Some(Keep::unknown(Code::GuestShared, cause, IF_UNSHARED))
}
