//! Reads the files that flags name, and any versioned TOML file.

use crate::fs::stuck::is_stuck;
use crate::fs::{Supervisor, cause, read_text};
use anyhow::{Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Joins each path to the folder of `file`, so that it means the same from every working directory.
pub fn resolve_against<'a>(
    file: &Path,
    paths: impl Iterator<Item = &'a mut PathBuf>,
) -> Result<()> {
    for path in paths {
        ensure!(
            !path.as_os_str().is_empty(),
            "{}: a path is empty",
            file.display()
        );
        *path = file.parent().unwrap_or(file).join(&path);
    }
    Ok(())
}

pub enum FileText {
    Text(String),
    /// The read hung. This holds the error's words.
    Stuck(String),
}

/// Reads a file that a flag names, which may be a pipe. A hang is no error, and is left to the caller.
pub fn read_unless_stuck(path: &Path, supervisor: &Supervisor) -> Result<FileText> {
    match supervisor.call_on(path, |path| std::fs::File::open(path).and_then(read_text)) {
        Ok(text) => Ok(FileText::Text(text)),
        Err(error) if is_stuck(&error) => Ok(FileText::Stuck(cause(error))),
        Err(error) => bail!("{}: {}", path.display(), cause(error)),
    }
}

/// The text of a config or a rules file, whose version is not a later one.
pub struct TomlFile<'a> {
    pub path: &'a Path,
    text: String,
}

#[derive(Deserialize)]
struct VersionHeader {
    version: Option<u32>,
}

/// Reads a versioned TOML file into a type that refuses unknown keys by itself.
pub fn read_versioned<T: DeserializeOwned>(path: &Path, supervisor: &Supervisor) -> Result<T> {
    let file = TomlFile::read(path, supervisor)?;
    let value = file.parse()?;
    file.require_a_version()?;
    Ok(value)
}

impl<'a> TomlFile<'a> {
    pub fn read(path: &'a Path, supervisor: &Supervisor) -> Result<Self> {
        let file = match read_unless_stuck(path, supervisor)? {
            FileText::Text(text) => Self { path, text },
            FileText::Stuck(why) => bail!("{}: {why}", path.display()),
        };
        if let Some(other) = file
            .parse::<VersionHeader>()?
            .version
            .filter(|version| *version != 1)
        {
            bail!(
                "{}: it is version {other}, and this release reads version 1",
                path.display()
            );
        }
        Ok(file)
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            self.error_at(offset, with_nearest_key(error.message()))
        })
    }

    pub fn refuse_unknown_keys(&self, known: &[String]) -> Result<()> {
        let keys = self
            .parse::<BTreeMap<toml::Spanned<String>, IgnoredAny>>()?
            .into_keys();
        let unknown = keys.filter(|key| !known.contains(key.get_ref()));
        match unknown.min_by_key(|key| key.span().start) {
            None => Ok(()),
            Some(key) => {
                let message = unknown_key(key.get_ref(), known.iter().map(String::as_str));
                Err(self.error_at(key.span().start, message))
            }
        }
    }

    pub fn require_a_version(&self) -> Result<()> {
        ensure!(
            self.parse::<VersionHeader>()?.version.is_some(),
            "{}: it has no version; begin it with `version = 1`",
            self.path.display()
        );
        Ok(())
    }

    fn error_at(&self, offset: usize, message: String) -> anyhow::Error {
        let line = self.text.as_bytes()[..offset]
            .split(|b| *b == b'\n')
            .count();
        anyhow!("{}, line {line}: {message}", self.path.display())
    }
}

/// Serde's message on one line. For an unknown key it lists every known one, of which only the nearest is of use.
fn with_nearest_key(message: &str) -> String {
    let rest = message.strip_prefix("unknown field `");
    match rest.and_then(|rest| rest.rsplit_once("`, expected")) {
        Some((typed, known)) => unknown_key(typed, known.split('`').skip(1).step_by(2)),
        None => message.trim().replace('\n', "; "),
    }
}

fn unknown_key<'a>(typed: &str, known: impl Iterator<Item = &'a str>) -> String {
    if matches!(
        typed,
        "delete" | "discover" | "dry-run" | "every" | "quiet" | "json" | "user" | "app"
    ) {
        return format!("unknown key `{typed}`; --{typed} is for the command line only");
    }
    let start = String::from_iter(typed.to_lowercase().chars().take(64));
    let nearest = known.min_by_key(|key| strsim::damerau_levenshtein(&start, key));
    format!(
        "unknown key `{typed}`; the nearest is `{}`",
        nearest.unwrap_or_default()
    )
}
