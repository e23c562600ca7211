//! The envelope of every command's JSON: the schema's version, the host, the time and the errors.

use crate::fs::{host_name, now};
use crate::model::{PathText, Problem};
use serde::Serialize;
use std::io::{self, Write};

/// A command's own result, with the fields that every command's JSON has.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Document<T> {
    /// Always 1. Fields and enum values may be added, and are never renamed.
    schema_version: u32,
    #[serde(flatten)]
    provenance: Provenance,
    #[serde(flatten)]
    body: T,
    errors: Vec<PathMessage>,
}

/// Where and when a report was made.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Provenance {
    host: String,
    time: String,
}

impl Provenance {
    pub fn here_and_now() -> Self {
        Self {
            host: host_name(),
            time: now().rfc3339(),
        }
    }
}

/// An error or a note about one path.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PathMessage {
    #[serde(flatten)]
    path: PathText,
    message: String,
}

impl From<&Problem> for PathMessage {
    fn from(problem: &Problem) -> Self {
        Self {
            path: problem.path.as_path().into(),
            message: problem.message.clone(),
        }
    }
}

pub fn write_json(
    mut out: &mut dyn Write,
    body: impl Serialize,
    problems: &[Problem],
) -> io::Result<()> {
    let document = Document {
        schema_version: 1,
        provenance: Provenance::here_and_now(),
        body,
        errors: problems.iter().map(Into::into).collect(),
    };
    crate::model::to_json(&mut out, &document)?;
    writeln!(out)
}
