//! Signals one process through a pidfd, so that no other which has since got its pid is hit.

use crate::fs::cause;
use crate::host::{ProcessSummary, pidfd_of};
use crate::model::ProcessId;
use anyhow::{Result, bail};
use rustix::io::Errno;
use rustix::process::{Signal, pidfd_send_signal};

/// Sends `signal`, unless the process has ended.
pub fn send(process: ProcessId, signal: Signal) -> Result<()> {
    let Some(pidfd) = pidfd_of(process) else {
        if has_ended(process) {
            return Ok(());
        }
        bail!("pid {process} cannot be opened; see `ulimit -n`");
    };
    match pidfd_send_signal(pidfd, signal) {
        Ok(()) | Err(Errno::SRCH) => Ok(()),
        Err(Errno::PERM) => bail!("signalling pid {process} needs CAP_KILL"),
        Err(error) => bail!("pid {process} cannot be signalled: {}", cause(error)),
    }
}

pub fn has_ended(process: ProcessId) -> bool {
    ProcessSummary::if_live(process).is_none()
}
