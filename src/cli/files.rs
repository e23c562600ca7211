//! Reads the files that flags name, and any versioned TOML file.

use crate::fs::stuck::is_stuck;
use crate::fs::{Supervisor, cause, read_text};
use anyhow::{Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use std::path::{Path, PathBuf};

/// A relative path in a file means the same from every working directory.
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

pub enum Contents {
    Text(String),
    /// With the error's words.
    Stuck(String),
}

/// Any file that a flag names. It may be a pipe.
pub fn read_unless_stuck(path: &Path, supervisor: &Supervisor) -> Result<Contents> {
    match supervisor.call_on(path, |path| std::fs::File::open(path).and_then(read_text)) {
        Ok(text) => Ok(Contents::Text(text)),
        Err(error) if is_stuck(&error) => Ok(Contents::Stuck(cause(error))),
        Err(error) => bail!("{}: {}", path.display(), cause(error)),
    }
}

pub fn read_versioned<T: DeserializeOwned>(path: &Path, supervisor: &Supervisor) -> Result<T> {
    #[derive(Deserialize)]
    struct Header {
        version: Option<u32>,
    }
    let text = match read_unless_stuck(path, supervisor)? {
        Contents::Text(text) => text,
        Contents::Stuck(why) => bail!("{}: {why}", path.display()),
    };
    let explain = |error: toml::de::Error| {
        let line = error.span().map_or(1, |span| {
            text.as_bytes()[..span.start].split(|b| *b == b'\n').count()
        });
        anyhow!(
            "{}, line {line}: {}",
            path.display(),
            with_nearest_key(error.message())
        )
    };
    let version = toml::from_str::<Header>(&text).map_err(explain)?.version;
    if let Some(other) = version.filter(|version| *version != 1) {
        bail!(
            "{}: it is version {other}, and this release reads version 1",
            path.display()
        );
    }
    let value = toml::from_str(&text).map_err(explain)?;
    ensure!(
        version.is_some(),
        "{}: it has no version; begin it with `version = 1`",
        path.display()
    );
    Ok(value)
}

/// Serde lists every key, of which one is of use.
fn with_nearest_key(message: &str) -> String {
    let Some((typed, known)) = message
        .strip_prefix("unknown field `")
        .and_then(|rest| rest.rsplit_once("`, expected"))
    else {
        return message.trim().replace('\n', "; ");
    };
    let distance = |key: &&str| {
        strsim::damerau_levenshtein(
            &typed.to_lowercase().chars().take(64).collect::<String>(),
            key,
        )
    };
    let nearest = known
        .split('`')
        .skip(1)
        .step_by(2)
        .min_by_key(distance)
        .unwrap_or_default();
    if matches!(
        typed,
        "delete" | "discover" | "dry-run" | "every" | "quiet" | "json" | "user" | "app"
    ) {
        return format!("unknown key `{typed}`; --{typed} is for the command line only");
    }
    format!("unknown key `{typed}`; the nearest is `{nearest}`")
}
