//! A process's threads.

use super::proc_dir::{ProcDir, vanished};
use crate::fs::cause;
use crate::host::{Thread, ThreadList};
use std::collections::HashMap;
use std::io;
use std::time::Duration;

const MOST_PASSES: usize = 5;

pub fn list(pid: u32) -> ThreadList {
    let mut threads = HashMap::new();
    let is_steady = list_until_steady(pid, &mut threads);
    ThreadList {
        threads: threads.into_values().collect(),
        is_partial: !matches!(is_steady, Ok(true)),
        failure: (is_steady.err())
            .filter(|error| !vanished(error) && error.kind() != io::ErrorKind::PermissionDenied)
            .map(cause),
    }
}

/// Lists the threads again and again until no old one is new to us, and returns whether that point was reached.
/// One listing skips threads when others exit during it.
fn list_until_steady(pid: u32, threads: &mut HashMap<u32, Thread>) -> io::Result<bool> {
    let tasks = ProcDir::open(format!("/proc/{pid}/task").as_ref())?;
    for pass in 0..MOST_PASSES {
        let newest = threads
            .values()
            .map(|thread| thread.started)
            .max()
            .unwrap_or(Duration::MAX);
        let mut had_missed_one = false;
        for id in tasks.numbers(".")? {
            if threads.contains_key(&id) {
                continue;
            }
            match tasks.status(&format!("{id}/stat")) {
                Ok(status) => {
                    had_missed_one |= status.started <= newest;
                    threads.insert(
                        id,
                        Thread {
                            id,
                            name: status.name,
                            started: status.started,
                        },
                    );
                }
                Err(error) if vanished(&error) => had_missed_one = true,
                Err(error) => return Err(error),
            }
        }
        if pass > 0 && !had_missed_one {
            return Ok(true);
        }
    }
    Ok(false)
}
