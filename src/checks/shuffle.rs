//! A map output is a `.data` file and an `.index` of offsets into it.

use super::executors::Executor;
use super::outcome::{Checked, Rule, Violation};
use crate::fs::{Links, cause, open_regular};
use crate::model::Problem;
use crate::spark::block::FileKind;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// Eight bytes for each of 2^24 partitions, the most that Spark's fastest writer can address, twice over.
const LONGEST_INDEX: u64 = 256 << 20;

/// One whose index agrees with its data.
pub struct MapOutput {
    /// `shuffle_<shuffle>_<map>_0`.
    pub stem: String,
    pub data: PathBuf,
    pub index: PathBuf,
}

pub enum Damage {
    Unreadable(io::Error),
    /// What is wrong, what was expected, and what was found.
    Malformed(&'static str, String, String),
}

/// The big-endian numbers that an index or a checksum file consists of.
pub fn read_longs(path: &Path) -> Result<Vec<u64>, Damage> {
    let (file, stat) = open_regular(path, Links::Refuse).map_err(Damage::Unreadable)?;
    if stat.size > LONGEST_INDEX {
        return Err(Damage::Unreadable(io::Error::other(
            "larger than the limit of 256 MiB",
        )));
    }
    stat.refuse_if_sparse().map_err(Damage::Unreadable)?;
    let mut bytes = Vec::with_capacity(stat.size as usize);
    file.take(stat.size)
        .read_to_end(&mut bytes)
        .map_err(Damage::Unreadable)?;
    match bytes.as_chunks() {
        (longs, []) => Ok(longs.iter().map(|long| u64::from_be_bytes(*long)).collect()),
        _ => Err(Damage::Malformed(
            "its length is wrong",
            "a multiple of 8 bytes".into(),
            format!("{} bytes", bytes.len()),
        )),
    }
}

pub fn read_index(path: &Path) -> Result<Vec<u64>, Damage> {
    let offsets = read_longs(path)?;
    match offsets.first() {
        None => {
            return Err(Damage::Malformed(
                "an index is empty",
                "8 bytes or more".into(),
                "0 bytes".into(),
            ));
        }
        Some(0) => {}
        Some(first) => {
            return Err(Damage::Malformed(
                "an index starts at the wrong offset",
                "0".into(),
                first.to_string(),
            ));
        }
    }
    match offsets.windows(2).position(|pair| pair[1] < pair[0]) {
        Some(partition) => Err(Damage::Malformed(
            "an index's offsets fall",
            format!(
                "partition {partition} to end at or after {}",
                offsets[partition]
            ),
            offsets[partition + 1].to_string(),
        )),
        None => Ok(offsets),
    }
}

impl Damage {
    pub fn report(self, rule: Rule, path: &Path, checked: &mut Checked) {
        match self {
            Self::Unreadable(error) if error.kind() == io::ErrorKind::NotFound => {}
            Self::Unreadable(error) => checked.problems.push(Problem::new(path, cause(error))),
            Self::Malformed(what, expected, actual) => checked
                .violations
                .push(Violation::new(rule, path, what, expected, actual)),
        }
    }
}

pub fn pair_up(executor: &Executor, checked: &mut Checked) -> Vec<MapOutput> {
    let (mut outputs, mut out_of_view) = (Vec::new(), 0);
    for (dir, file) in executor
        .starting_with("shuffle_")
        .filter(|(_, file)| !file.held)
    {
        let path = || dir.path_of(file);
        let mut violation = |message, expected: String, actual: String| {
            checked.violations.push(Violation::new(
                Rule::ShuffleIndex,
                &path(),
                message,
                expected,
                actual,
            ));
        };
        if let Some(stem) = file.name.strip_suffix(".data") {
            let name = format!("{stem}.index");
            let index = executor
                .starting_with(&name)
                .find(|(_, index)| index.kind == FileKind::ShuffleIndex);
            match index.map(|(dir, index)| (dir.path_of(index), index.end)) {
                Some((index, Some(end))) if end == file.size => outputs.push(MapOutput {
                    stem: stem.into(),
                    data: path(),
                    index,
                }),
                Some((_, Some(end))) => {
                    violation(
                        "shuffle data is not as long as its index says",
                        format!("{end} bytes"),
                        format!("{} bytes", file.size),
                    );
                }
                Some((_, None)) => {}
                None if executor.would_show(&name) => {
                    violation("shuffle data has no index", name.clone(), "none".into())
                }
                None => out_of_view += 1,
            }
        } else if let Some(stem) = file.name.strip_suffix(".index") {
            let name = format!("{stem}.data");
            // Empty output has no data, and the index is committed first, so an uncommitted name will do.
            let lacks_data = file.end > Some(0) && executor.starting_with(&name).next().is_none();
            if lacks_data && executor.would_show(&name) {
                violation("a shuffle index has no data", name.clone(), "none".into());
            } else if lacks_data {
                out_of_view += 1;
            } else if let Some(Err(damage)) = file.end.is_none().then(|| read_index(&path())) {
                damage.report(Rule::ShuffleIndex, &path(), checked);
            }
        }
    }
    if out_of_view > 0 {
        let message = format!(
            "{out_of_view} map outputs are not checked: half of each may lie on a disk that is not in view"
        );
        checked
            .notes
            .push(Problem::new(&executor.dirs[0].entry.path, message));
    }
    outputs
}
