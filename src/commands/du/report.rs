//! The JSON output of `du`.

use crate::model::PathText;
use crate::output::rows::whose::Whose;
use serde::Serialize;

/// The output of `du`.
#[derive(Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Du<'a> {
    /// One for each line that GNU du would print. Empty with `--by`.
    pub entries: Vec<DuLine>,
    /// With `--by`, biggest first.
    pub groups: Vec<Group<'a>>,
    pub totals: DuSize,
}

/// Holds `inodes` with `--inodes`, and else `bytes`, which are apparent bytes with `--apparent-size`.
#[derive(Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct DuSize {
    pub bytes: Option<u64>,
    pub inodes: Option<u64>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct DuLine {
    #[serde(flatten)]
    pub path: PathText,
    #[serde(flatten)]
    pub size: DuSize,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Group<'a> {
    /// The kind of file or leftover, user, submitter, application, executor, `rdd_N` or `shuffle_N`. Null if it is not known.
    pub name: Option<String>,
    /// For an executor, RDD or shuffle, whose it is: an application id, or else a pid or a directory.
    pub of: Option<String>,
    pub bytes: u64,
    pub files: u64,
    /// Null unless the group lies within one application.
    #[serde(flatten)]
    pub whose: Whose<'a>,
    /// The newest change of anything in it. Null if some of it could not be read.
    pub modified: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    One,
    Kibibytes,
    Human,
}

impl Unit {
    pub fn show(self, amount: u64) -> String {
        match self {
            Self::Kibibytes => amount.div_ceil(1024).to_string(),
            Self::Human if amount >= 1024 => human(amount.into()),
            _ => amount.to_string(),
        }
    }
}

fn human(amount: u128) -> String {
    let units = "KMGTPE"
        .chars()
        .zip((1..).map(|power| 1u128 << (10 * power)));
    let shown = units
        .filter(|(_, unit)| amount.div_ceil(*unit) < 1024)
        .map(|(letter, unit)| match (amount * 10).div_ceil(unit) {
            tenths @ ..100 => format!("{}.{}{letter}", tenths / 10, tenths % 10),
            _ => format!("{}{letter}", amount.div_ceil(unit)),
        });
    shown.take(1).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_round_up_with_one_decimal_below_ten() {
        let sizes = [
            0,
            1023,
            1024,
            1025,
            10_137,
            10_138,
            10_241,
            1_047_552,
            1_047_553,
            u64::MAX,
        ];
        let shown = [
            "0", "1023", "1.0K", "1.1K", "9.9K", "10K", "11K", "1023K", "1.0M", "16E",
        ];
        assert_eq!(sizes.map(|size| Unit::Human.show(size)), shown);
    }
}
