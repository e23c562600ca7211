//! Logs that come through standard input, or through a shell's `<(...)`.

use super::files::{Found, LogFile};
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Whether `given` is `-` or a pipe that we inherited, and so has its writer already. Any other FIFO might
/// never get one, and is not opened.
pub fn is_pipe(given: &Path) -> bool {
    let is_inherited = ["/dev/fd", "/proc/self/fd", "/dev/stdin"]
        .iter()
        .any(|start| given.starts_with(start));
    given == Path::new("-") || is_inherited && !given.is_file()
}

pub fn open_pipe(given: &Path) -> io::Result<Box<dyn BufRead>> {
    if given == Path::new("-") || given == Path::new("/dev/stdin") {
        return Ok(Box::new(io::stdin().lock()));
    }
    Ok(Box::new(BufReader::new(File::open(given)?)))
}

/// All that came through a pipe that `--log` names.
#[derive(Clone)]
pub struct PipedLog {
    pub name: PathBuf,
    pub copy: Arc<File>,
}

impl PipedLog {
    pub fn as_log(&self) -> LogFile {
        LogFile {
            path: self.name.clone(),
            via: Some(format!("/proc/self/fd/{}", self.copy.as_raw_fd()).into()),
            found: Found::Named,
        }
    }
}
