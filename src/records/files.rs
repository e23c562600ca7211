//! Finds the files that a journal or the events were rotated into, and searches them.

use super::objects::{each_object, is_torn};
use crate::fs::{Links, cause};
use crate::host::{FileReader, Host, is_gone};
use crate::model::{Problem, to_json};
use crate::spark::log_file::is_rotation_of;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub fn with_ending(file: &Path, ending: &str) -> PathBuf {
    let mut name = file.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

/// Where the lasting lines of an events file go when it is rotated.
pub fn history_of(file: &Path) -> PathBuf {
    with_ending(file, ".history")
}

/// Returns the files that `file` was rotated into, and then `file` itself, which must be absolute.
pub fn with_rotations(file: &Path, host: &dyn Host) -> Vec<PathBuf> {
    let folder = file.parent().unwrap_or(file);
    let mut files = host.children(folder, |_, _| true).unwrap_or_default();
    let history = history_of(file);
    files.retain(|other| {
        is_rotation_of(other, file) || *other == history || is_rotation_of(other, &history)
    });
    files.push(file.into());
    files
}

/// A search of one format's files for some of their lines.
pub trait LineSearch {
    /// What errors call the format, and the program that writes it.
    const FORMAT: &'static str;
    const WRITER: &'static str;

    /// Whether a line may be a wanted one. It is asked before parsing, so that most lines are never parsed.
    fn is_of_interest(&self, line: &[u8]) -> bool;

    /// Parses a line, and keeps what is wanted of it. Returns whether it is a whole line of this format.
    fn take(&mut self, line: &str) -> bool;

    /// Notes that a full disk tore a line which may have been a wanted one.
    fn note_torn_line(&mut self) {}
}

/// Searches `file`, which is absolute, and its rotations. Returns a problem for each that cannot be relied on.
pub fn search<S: LineSearch>(search: &mut S, file: &Path, host: &dyn Host) -> Vec<Problem> {
    let mut problems = Vec::new();
    for file in with_rotations(file, host) {
        if let Err(error) = search_one(search, &file, host)
            && !is_gone(&error)
        {
            let message = format!("cannot read the {}: {}", S::FORMAT, cause(error));
            problems.push(Problem::new(file, message));
        }
    }
    problems
}

fn search_one<S: LineSearch>(search: &mut S, file: &Path, host: &dyn Host) -> io::Result<()> {
    let (file, stat) = host.open(file, Links::Follow)?;
    let (mut has_a_line, mut is_damaged) = (false, false);
    each_object(FileReader::new(&*file).take(stat.size), |_, line| {
        // The first line is always parsed, to tell whether this is the right file.
        let is_of_interest = search.is_of_interest(line);
        if is_of_interest || !has_a_line {
            let is_whole = search.take(&String::from_utf8_lossy(line));
            let is_torn = !is_whole && is_torn(line);
            has_a_line |= is_whole || is_torn;
            is_damaged |= is_of_interest && !is_whole && !is_torn;
            if is_of_interest && is_torn {
                search.note_torn_line();
            }
        }
        true
    })?;
    if is_damaged {
        Err(io::Error::other("a line that names it is damaged"))
    } else if !has_a_line && stat.size > 0 {
        Err(io::Error::other(format!(
            "it has no line that {} wrote",
            S::WRITER
        )))
    } else {
        Ok(())
    }
}

/// `word` as a line spells it, so that lines can be searched before they are parsed.
pub fn as_in_json(word: &str) -> String {
    let mut quoted = Vec::new();
    to_json(&mut quoted, &word).ok();
    let quoted = String::from_utf8_lossy(&quoted);
    quoted[1..quoted.len() - 1].into()
}
