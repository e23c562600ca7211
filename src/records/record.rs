//! Tells a scan, a journal's line and an event apart, and reads what a report needs of each.
//!
//! Later releases may add verdicts, codes and events, so those stay text.

use super::events::event::Actor;
use super::journal::reader::Record as JournalLine;
use crate::model::Time;
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::borrow::Cow;

pub enum Record<'a> {
    /// The first release's has no time.
    Scan(Option<Time>, Scan<'a>),
    Journal(Time, JournalLine),
    Event(Time, Event),
}

/// Most of the input is scans, so one pass reads a scan and also tells what else an object is.
#[derive(Deserialize)]
pub struct Scan<'a> {
    schema_version: Option<u32>,
    pub host: Option<String>,
    time: Option<String>,
    #[serde(borrow, default)]
    pub directories: Vec<Row<'a>>,
    #[serde(borrow, default)]
    pub leftovers: Vec<Row<'a>>,
    #[serde(default)]
    pub filesystems: Vec<Filesystem>,
    /// `None` in the first release.
    pub next_steps: Option<Vec<Step>>,
    #[serde(default)]
    pub errors: Vec<IgnoredAny>,
    action: Option<IgnoredAny>,
    event: Option<IgnoredAny>,
    totals: Option<Totals>,
}

#[derive(Deserialize)]
struct Totals {
    /// Only a scan has this.
    served_by_app: Option<IgnoredAny>,
}

/// Text that is copied only if it has an escape.
#[derive(Deserialize)]
pub struct Text<'a>(#[serde(borrow)] pub Cow<'a, str>);

#[derive(Deserialize)]
pub struct Row<'a> {
    #[serde(borrow)]
    pub path: Text<'a>,
    pub verdict: Text<'a>,
    pub layout: Text<'a>,
    pub reasons: Vec<Reason<'a>>,
    pub own_bytes: u64,
    pub user: Text<'a>,
    pub app_id: Option<Text<'a>>,
    pub app_name: Option<Text<'a>>,
    pub submitter: Option<Text<'a>>,
}

#[derive(Deserialize)]
pub struct Reason<'a> {
    #[serde(borrow)]
    pub code: Text<'a>,
}

#[derive(Deserialize)]
pub struct Filesystem {
    pub path: String,
    pub used_bytes: u64,
    pub free_bytes: u64,
    pub inodes: u64,
    pub free_inodes: u64,
    #[serde(default)]
    pub network: bool,
}

#[derive(Deserialize)]
pub struct Step {
    pub flags: Vec<String>,
    pub bytes: u64,
    #[serde(default)]
    pub certain: bool,
}

#[derive(Deserialize)]
pub struct Event {
    pub host: Option<String>,
    pub event: String,
    pub path: Option<String>,
    pub app_id: Option<String>,
    pub app_name: Option<String>,
    pub removal: Option<Removing>,
}

#[derive(Deserialize)]
pub struct Removing {
    pub live: bool,
    pub taken_from: Option<u32>,
    pub remover: Option<Actor>,
    pub parent: Option<Actor>,
}

pub const NOT_OURS: &str = "it is no scan, journal line or event of sparkdirs";

/// The error says what is wrong with it.
pub fn parse(bytes: &[u8]) -> Result<Record<'_>, String> {
    // Checking the whole text at once is quicker than checking each string.
    let text = str::from_utf8(bytes).map_err(|_| "it is not UTF-8 text")?;
    if !text.trim_start().starts_with('{') {
        return Err(NOT_OURS.into());
    }
    let object: Scan = serde_json::from_str(text).map_err(|error| damage(text, error))?;
    check_version(object.schema_version)?;
    let time = object.time.as_deref().map(parse_time).transpose()?;
    let needed_time = || time.ok_or("it has no time");
    if object.action.is_some() {
        let line = serde_json::from_str(text).map_err(|error| damage(text, error))?;
        Ok(Record::Journal(needed_time()?, line))
    } else if object.event.is_some() {
        let event = serde_json::from_str(text).map_err(|error| damage(text, error))?;
        Ok(Record::Event(needed_time()?, event))
    } else if object
        .totals
        .as_ref()
        .is_some_and(|totals| totals.served_by_app.is_some())
    {
        Ok(Record::Scan(time, object))
    } else {
        Err(NOT_OURS.into())
    }
}

fn check_version(version: Option<u32>) -> Result<(), String> {
    match version {
        Some(1) => Ok(()),
        Some(other) => Err(format!(
            "it is version {other}, and this release reads version 1"
        )),
        None => Err(NOT_OURS.into()),
    }
}

/// Another version's fields may have any shape, and then the version is the cause to name.
fn damage(text: &str, error: serde_json::Error) -> String {
    #[derive(Deserialize)]
    struct Header {
        schema_version: Option<u32>,
    }
    let header = serde_json::from_str::<Header>(text);
    if let Ok(Err(cause)) = header.map(|header| check_version(header.schema_version)) {
        return cause;
    }
    if error.is_eof() || error.is_syntax() {
        return "it is cut short, or is not JSON".into();
    }
    let words = error.to_string();
    let words = words
        .rsplit_once(" at line ")
        .map_or(&*words, |(words, _)| words);
    format!(
        "it is damaged: {}",
        String::from_iter(words.chars().take(100))
    )
}

fn parse_time(text: &str) -> Result<Time, String> {
    let time = chrono::DateTime::parse_from_rfc3339(text.trim());
    let time = time.map_err(|_| "its time is not like 2026-01-31T23:59:00Z")?;
    Ok(Time::new(time.timestamp(), 0))
}
