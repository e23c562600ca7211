//! Reads a shuffle's index and checksum files.

use super::outcome::{CheckOutcome, CheckRule, Violation};
use crate::fs::{Links, cause, open_regular};
use crate::model::Problem;
use std::io::{self, Read};
use std::path::Path;

/// The most bytes in an index: eight for each of 2^24 partitions, the most that Spark's fastest writer can
/// address, twice over.
const LONGEST_INDEX: u64 = 256 << 20;

/// Why an index or a checksum file cannot be used.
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

/// Reads an index's offsets, and checks that they start at 0 and never fall.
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
    /// Adds it to `checked` as a violation or a problem. A file that has gone is neither.
    pub fn report(self, rule: CheckRule, path: &Path, checked: &mut CheckOutcome) {
        match self {
            Self::Unreadable(error) if error.kind() == io::ErrorKind::NotFound => {}
            Self::Unreadable(error) => checked.problems.push(Problem::new(path, cause(error))),
            Self::Malformed(what, expected, actual) => checked
                .violations
                .push(Violation::new(rule, path, what, expected, actual)),
        }
    }
}
