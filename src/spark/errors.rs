//! Spark's and Java's messages about a local directory that could not be created, written or found.

use super::kinds::{enclosing_scratch, scratch_names_in};
use std::path::Path;

/// A logged error about a path in a local directory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The path as it was logged.
    pub path: String,
    /// The scratch directory that holds `path`, or the local directory in which Spark could make none.
    pub directory: String,
}

/// Parses the `text` that follows `Failed to create `.
pub fn in_creation(text: &str) -> Option<Failure> {
    if let Some(made) = text.strip_prefix("directory ") {
        return in_making(made);
    }
    let leads = [
        "local dir in ",
        "local root dir in ",
        "dir in ",
        "Gluten local dir in ",
        "a temp directory (under ",
    ];
    in_local_dir(leads.iter().find_map(|lead| text.strip_prefix(lead))?)
}

/// Parses a `text` that starts with a local directory, or with a list of them, of which the first is taken.
pub fn in_local_dir(text: &str) -> Option<Failure> {
    in_scratch(text).or_else(|| {
        let ends = [". Ignoring", ") after ", "]", ","]
            .into_iter()
            .filter_map(|end| text.find(end));
        // With no end, the line may have been cut in the middle of the path.
        let path = text
            .get(..ends.min()?)
            .filter(|path| path.starts_with('/'))?;
        Some(Failure {
            path: path.into(),
            directory: path.into(),
        })
    })
}

/// Parses an exception's message. `before` ends with the exception's class, less `Exception`.
pub fn in_exception(before: &str, text: &str) -> Option<Failure> {
    if before.ends_with("AccessDenied") || before.ends_with("FileSystem") {
        in_making(text)
    } else {
        in_scratch(text)
    }
}

/// Parses the path of something that could not be made. If that is a scratch directory itself, the fault lies
/// with the directory above.
fn in_making(text: &str) -> Option<Failure> {
    let mut failure = in_scratch(text)?;
    if failure.path == failure.directory {
        failure.directory = Path::new(&failure.path).parent()?.to_str()?.into();
    }
    Some(failure)
}

/// The path at the start of `text`, if it leads through scratch. Only its part before that may hold spaces.
pub fn in_scratch(text: &str) -> Option<Failure> {
    let name = scratch_names_in(text.as_bytes()).next()?;
    let (local_dir, rest) = text.split_at(text.find(name)?);
    let length = rest.find(|c: char| c.is_whitespace() || ",:;]}\"'\\".contains(c));
    let rest = rest[..length.unwrap_or(rest.len())].trim_end_matches(['.', ')']);
    let is_one_path =
        local_dir.starts_with('/') && !local_dir.contains(": ") && !local_dir.contains(" /");
    let path = format!("{local_dir}{rest}");
    let directory = enclosing_scratch(Path::new(&path))
        .next()?
        .to_str()?
        .to_owned();
    is_one_path.then_some(Failure { path, directory })
}
