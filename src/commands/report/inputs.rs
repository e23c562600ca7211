//! The files to read, and the node that each is named for.

use crate::evidence::logs::is_pipe;
use crate::fs::{Links, Supervisor, beat, cause, stuck};
use crate::model::Problem;
use crate::records::first_release::node_of;
use crate::spark::kinds::Kind;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

const DEEPEST: usize = 16;
const IS_A_DISK: &str = "it holds Spark's scratch, and `report` reads saved scans; \
    make one with `sparkdirs scan --json PATH`, or set `roots` in the config";

#[derive(Clone)]
pub struct Input {
    pub path: PathBuf,
    /// The node that the file's name gives. It is used for the first release's records, which name no host.
    pub node: String,
}

impl Input {
    pub fn new(path: PathBuf) -> Self {
        let path = if is_pipe(&path) {
            path
        } else {
            std::path::absolute(&path).unwrap_or(path)
        };
        Self {
            node: node_of(&path),
            path,
        }
    }
}

/// True for an HTML or a hidden file: the page of an earlier report, or an editor's or a copier's own file.
fn is_ignored(name: &OsStr) -> bool {
    let is_a_page = Path::new(name)
        .extension()
        .is_some_and(|end| end.eq_ignore_ascii_case("html"));
    is_a_page || name.as_encoded_bytes().starts_with(b".")
}

/// Each given file, and every file in each given folder.
pub fn find(given: &[PathBuf], supervisor: &Supervisor) -> (Vec<Input>, Vec<Problem>) {
    let found = supervisor.run_all(given.to_vec(), |path, _| {
        stuck::watched(&path, Links::Follow, || Ok(files_at(&path)))
    });
    let (mut inputs, mut problems) = (Vec::new(), Vec::new());
    for (path, found) in given.iter().zip(found) {
        let path = Input::new(path.clone()).path;
        match found {
            Some(Ok((files, unread))) if files.is_empty() && unread.is_empty() => {
                problems.push(Problem::new(path, "it holds no file to read"));
            }
            Some(Ok((files, unread))) => {
                inputs.extend(files.into_iter().map(Input::new));
                problems.extend(unread);
            }
            Some(Err(error)) => problems.push(Problem::new(path, cause(error))),
            None => problems.push(Problem::new(path, supervisor.gave_up())),
        }
    }
    inputs.sort_by(|a, b| a.path.cmp(&b.path));
    inputs.dedup_by(|a, b| a.path == b.path);
    (inputs, problems)
}

fn files_at(path: &Path) -> (Vec<PathBuf>, Vec<Problem>) {
    if is_pipe(path) || !path.is_dir() {
        return (vec![path.into()], Vec::new());
    }
    let (mut files, mut problems) = (Vec::new(), Vec::new());
    let walk = walkdir::WalkDir::new(path)
        .min_depth(1)
        .max_depth(DEEPEST)
        .into_iter();
    for found in walk.filter_entry(|entry| !is_ignored(entry.file_name())) {
        beat();
        match found {
            Ok(entry) if Kind::of_name(entry.file_name().as_encoded_bytes()).is_some() => {
                return (Vec::new(), vec![Problem::new(path, IS_A_DISK)]);
            }
            Ok(entry) if !entry.file_type().is_dir() => files.push(entry.into_path()),
            Ok(entry) if entry.depth() == DEEPEST => {
                let message = format!("it is nested deeper than the limit of {DEEPEST} levels");
                problems.push(Problem::new(entry.path(), message));
            }
            Ok(_) => {}
            Err(error) => {
                let at = error.path().unwrap_or(path).to_owned();
                problems.push(Problem::new(
                    at,
                    error.into_io_error().map(cause).unwrap_or_default(),
                ));
            }
        }
    }
    (files, problems)
}
