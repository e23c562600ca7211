//! Tells a scan, a journal's line and an event apart, and hands each to its reader.

use super::events::event::EventKind;
use super::events::reader::StoredEvent;
use super::journal::reader::StoredLine;
use super::scans::reader::StoredScan;
use crate::model::Time;
use crate::named::Named;
use serde::Deserialize;

/// One stored object of any of the three formats, with its time.
pub enum StoredRecord<'a> {
    /// A scan of the first release has no time.
    Scan(Option<Time>, StoredScan<'a>),
    Journal(Time, StoredLine),
    Event(Time, StoredEvent),
}

pub const NOT_OURS: &str = "it is no scan, journal line or event of sparkdirs";

/// Parses one JSON object. The error says what is wrong with it.
pub fn parse(bytes: &[u8]) -> Result<StoredRecord<'_>, String> {
    // Checking the whole text at once is quicker than checking each string.
    let text = str::from_utf8(bytes).map_err(|_| "it is not UTF-8 text")?;
    if !text.trim_start().starts_with('{') {
        return Err(NOT_OURS.into());
    }
    let object: StoredScan =
        serde_json::from_str(text).map_err(|error| describe_parse_error(text, error))?;
    check_version(object.schema_version)?;
    let time = object.time.as_deref().map(Time::parse).transpose()?;
    let needed_time = || time.ok_or("it has no time");
    // The guard's events have an action too.
    if object.action.is_some() && object.event.is_none() {
        let line = StoredLine::parse(text).map_err(|error| describe_parse_error(text, error))?;
        Ok(StoredRecord::Journal(needed_time()?, line))
    } else if let Some(kind) = &object.event {
        let event = StoredEvent::parse_as(EventKind::from_name(&kind.0), object.host, text)
            .map_err(|error| describe_parse_error(text, error))?;
        Ok(StoredRecord::Event(needed_time()?, event))
    } else if object
        .totals
        .as_ref()
        .is_some_and(|totals| totals.served_by_app.is_some())
    {
        Ok(StoredRecord::Scan(time, object))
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

/// Puts a parse error into words. If the object has another schema version, that is named as the cause, since
/// its fields may have any shape.
fn describe_parse_error(text: &str, error: serde_json::Error) -> String {
    #[derive(Deserialize)]
    struct VersionHeader {
        schema_version: Option<u32>,
    }
    let header = serde_json::from_str::<VersionHeader>(text);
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
