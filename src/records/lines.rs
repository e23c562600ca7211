//! Reads a file that sparkdirs adds lines to, and the files that it was rotated into.

use crate::evidence::logs::scanner::unpacked;
use crate::fs::Links;
use crate::host::{FileReader, Host};
use crate::spark::log_file::is_rotation_of;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

/// A journal's line lists each directory that went, in a few hundred bytes.
const LONGEST_LINE: u64 = 64 << 20;

/// `file` is absolute, and comes last.
pub fn with_rotations(file: &Path, host: &dyn Host) -> Vec<PathBuf> {
    let folder = file.parent().unwrap_or(file);
    let mut files = host.children(folder, |_, _| true).unwrap_or_default();
    files.retain(|other| is_rotation_of(other, file));
    files.push(file.into());
    files
}

/// Calls `each` with every line of a file that may be gzipped. Returns the file's size.
pub fn each_line(file: &Path, host: &dyn Host, mut each: impl FnMut(&[u8])) -> io::Result<u64> {
    let (file, stat) = host.open(file, Links::Follow)?;
    let bytes = FileReader::new(&*file).take(stat.size);
    let mut text = unpacked(BufReader::with_capacity(256 << 10, bytes))?;
    let mut line = Vec::new();
    while text
        .by_ref()
        .take(LONGEST_LINE)
        .read_until(b'\n', &mut line)?
        > 0
    {
        if line.len() as u64 == LONGEST_LINE {
            return Err(io::Error::other(
                "a line is longer than the limit of 64 MiB",
            ));
        }
        each(&line);
        line.clear();
    }
    Ok(stat.size)
}
