//! What `check` asserts on request, from flags or from a rules file.

use super::outcome::{CheckRule, Violation};
use super::selection::Selection;
use crate::model::{Size, parsed};
use crate::named::Named;
use crate::spark::block::FileKind;
use crate::spark::kinds::Kind;
use crate::spark::layout::Layout;
use anyhow::{Context, Result, anyhow, ensure};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::str::FromStr;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Rules {
    #[serde(rename = "version")]
    pub _version: serde::de::IgnoredAny,
    pub deep: bool,
    pub no_orphans: bool,
    #[serde(deserialize_with = "parsed::optional")]
    pub max_size: Option<Size>,
    /// The limit on the peak size, which only `run` can check.
    #[serde(deserialize_with = "parsed::optional")]
    pub max_peak: Option<Size>,
    pub max_files: Option<u64>,
    #[serde(deserialize_with = "parsed::list")]
    pub expect: Vec<Expectation>,
    #[serde(deserialize_with = "parsed::names")]
    pub forbid: Vec<FileKind>,
    #[serde(deserialize_with = "parsed::name")]
    pub layout: Option<Layout>,
    pub logged: bool,
    #[serde(deserialize_with = "parsed::list")]
    pub under: Vec<PathBuf>,
    /// Limits by application id. `*` stands for each one that is not named.
    pub app: BTreeMap<String, Limits>,
    pub user: BTreeMap<String, Limits>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Limits {
    #[serde(deserialize_with = "parsed::optional")]
    pub max_size: Option<Size>,
    pub max_files: Option<u64>,
}

#[derive(Clone, Copy, Debug)]
pub enum Counted {
    Directories(Kind),
    Files(FileKind),
}

/// One `--expect`: how many directories or files of a kind there must be.
#[derive(Clone, Debug)]
pub struct Expectation {
    pub counted: Counted,
    pub range: RangeInclusive<u64>,
}

impl Expectation {
    pub fn count_in(&self, selection: &Selection) -> u64 {
        match self.counted {
            Counted::Directories(kind) => {
                let entries = selection.entries();
                entries.filter(|(_, entry)| entry.kind == kind).count() as u64
            }
            Counted::Files(kind) => {
                let scratch = selection.scratch();
                scratch.map(|(entry, _)| entry.files_of(kind)).sum()
            }
        }
    }

    /// The violation if `count` is out of range. It names `top`, which stands for the whole tree.
    pub fn violation(&self, count: u64, top: &Path) -> Option<Violation> {
        let message = match self.counted {
            Counted::Directories(kind) => format!("the number of {kind} directories is wrong"),
            Counted::Files(kind) => format!("the number of {kind} files is wrong"),
        };
        (!self.range.contains(&count))
            .then(|| Violation::new(CheckRule::Expect, top, message, self, count))
    }
}

impl FromStr for Expectation {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let (kind, count) = text
            .split_once('=')
            .context("write KIND=N, or a range such as blockmgr=1..3")?;
        let (kind, count) = (kind.trim(), count.trim());
        let counted = Kind::from_name(kind)
            .map(Counted::Directories)
            .or(FileKind::from_name(kind).map(Counted::Files));
        let counted = counted.ok_or_else(|| {
            anyhow!("`{kind}` is no kind of directory (such as blockmgr) or file (such as rdd)")
        })?;
        let (low, high) = count
            .split_once("..")
            .or(count.split_once('-').filter(|(low, _)| !low.is_empty()))
            .unwrap_or((count, count));
        let bound = |text: &str, open| match text.trim() {
            "" if !count.is_empty() => Ok(open),
            number => number
                .parse()
                .ok()
                .with_context(|| format!("`{count}` is no count such as 2, 1..3, 1.. or ..3")),
        };
        let range = bound(low, 0)?..=bound(high, u64::MAX)?;
        ensure!(!range.is_empty(), "the range `{count}` is empty");
        Ok(Self { counted, range })
    }
}

impl fmt::Display for Expectation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (*self.range.start(), *self.range.end()) {
            (low, high) if low == high => write!(f, "{low}"),
            (low, u64::MAX) => write!(f, "at least {low}"),
            (low, high) => write!(f, "{low} to {high}"),
        }
    }
}
