//! Runs `--on-low-space`. A job chooses its own name, so names reach the command only in its environment.

use crate::fs::cause;
use crate::guard::disk::DiskState;
use crate::guard::job::Job;
use crate::model::printable;
use crate::output::console::warn;
use rustix::process::{Pid, Signal, kill_process_group};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

const TIME_LIMIT: Duration = Duration::from_secs(15);
const MOST_AT_ONCE: usize = 4;

/// The hooks that are running, each with its start. Nothing waits for them.
#[derive(Default)]
pub struct Hooks(Vec<(Child, Instant)>);

impl Hooks {
    pub fn start(&mut self, command: &str, disk: &DiskState, culprit: Option<&Job>) {
        if self.0.len() == MOST_AT_ONCE {
            return warn(format!(
                "--on-low-space was not run: {MOST_AT_ONCE} are running still"
            ));
        }
        let mut shell = Command::new("/bin/sh");
        // Standard output is for reports and events.
        shell
            .args(["-c", command])
            .stdin(Stdio::null())
            .stdout(std::io::stderr())
            .process_group(0);
        for (name, value) in variables(disk, culprit) {
            match value {
                Some(value) => shell.env(name, printable(value)),
                None => shell.env_remove(name),
            };
        }
        match shell.spawn() {
            Ok(child) => self.0.push((child, Instant::now())),
            Err(error) => warn(format!(
                "--on-low-space cannot be run: /bin/sh: {}",
                cause(error)
            )),
        }
    }

    /// Collects those that have ended, and ends those whose time is up.
    pub fn tend(&mut self) {
        self.0.retain_mut(|(child, start)| match child.try_wait() {
            Ok(None) if start.elapsed() < TIME_LIMIT => true,
            Ok(None) => {
                kill(child);
                true
            }
            Ok(Some(status)) if status.success() => false,
            Ok(Some(_)) if start.elapsed() >= TIME_LIMIT => {
                warn(format!(
                    "--on-low-space was killed after {} s",
                    TIME_LIMIT.as_secs()
                ));
                false
            }
            Ok(Some(status)) => {
                warn(format!("--on-low-space failed ({status})"));
                false
            }
            Err(_) => false,
        });
    }
}

impl Drop for Hooks {
    fn drop(&mut self) {
        self.tend();
        self.0.iter().for_each(|(child, _)| kill(child));
    }
}

/// Kills a hook and what it has started. It has not been collected, so its group's id is still its own.
fn kill(hook: &Child) {
    kill_process_group(Pid::from_child(hook), Signal::KILL).ok();
}

fn variables(disk: &DiskState, culprit: Option<&Job>) -> [(&'static str, Option<String>); 7] {
    let pids = |job: &Job| Vec::from_iter(job.pids().iter().map(u32::to_string)).join(" ");
    [
        ("SPARKDIRS_FILESYSTEM", Some(printable(&disk.mount_point))),
        ("SPARKDIRS_FREE_BYTES", Some(disk.space.free.to_string())),
        (
            "SPARKDIRS_SECONDS_TO_FULL",
            disk.seconds_to_full.map(|seconds| seconds.to_string()),
        ),
        (
            "SPARKDIRS_APP_ID",
            culprit
                .and_then(|job| job.app_id.as_deref())
                .map(Into::into),
        ),
        (
            "SPARKDIRS_APP_NAME",
            culprit
                .and_then(|job| job.label.name.as_deref())
                .map(Into::into),
        ),
        ("SPARKDIRS_USER", culprit.map(|job| job.user().into())),
        ("SPARKDIRS_PIDS", culprit.map(pids)),
    ]
}
