//! Logs that come through a pipe. Evidence is read more than once, so each is kept in memory.

use crate::evidence::logs::{PipedLog, open_pipe};
use crate::fs::cause;
use crate::output::console::warn;
use anyhow::{Result, anyhow};
use rustix::fs::{MemfdFlags, memfd_create};
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;

const LARGEST: u64 = 1 << 30;

/// Reads a piped log to its end, into memory.
pub fn keep(given: &Path) -> Result<PipedLog> {
    let copy =
        copy_of(given).map_err(|error| anyhow!("--log {}: {}", given.display(), cause(error)))?;
    Ok(PipedLog {
        name: given.into(),
        copy: copy.into(),
    })
}

fn copy_of(given: &Path) -> io::Result<File> {
    if given == Path::new("-") && io::stdin().is_terminal() {
        warn("--log - reads the terminal: paste the log, and then press Ctrl-D");
    }
    let mut copy = File::from(memfd_create("log", MemfdFlags::CLOEXEC)?);
    match io::copy(&mut open_pipe(given)?.take(LARGEST + 1), &mut copy)? {
        // Refuse an empty pipe: its writer has most likely failed, and what it would have said may keep a
        // directory.
        0 => Err(io::Error::other("nothing came through the pipe")),
        1..=LARGEST => Ok(copy),
        _ => Err(io::Error::other(
            "a piped log is kept in memory, up to the limit of 1 GiB; save it to a file",
        )),
    }
}
