//! Reads an event of any release.

use super::event::{EventKind, VERSION, WatchEvent};
use super::history::HistoryLine;
use crate::named::Named;
use serde::Deserialize;
use serde_json::from_str;

pub enum StoredEvent {
    Known(Box<WatchEvent>),
    History(Box<HistoryLine>),
    /// Of a kind or a version that a later release has added.
    Later {
        host: Option<String>,
    },
}

/// What a line of any release has.
#[derive(Deserialize)]
struct Header {
    schema_version: u32,
    event: String,
    host: Option<String>,
}

impl StoredEvent {
    pub fn parse(text: &str) -> serde_json::Result<Self> {
        let header: Header = from_str(text)?;
        let is_ours = header.schema_version == VERSION;
        let kind = EventKind::from_name(&header.event).filter(|_| is_ours);
        Self::parse_as(kind, header.host, text)
    }

    /// Like [`Self::parse`], for a caller that has read the line's kind and host.
    pub fn parse_as(
        kind: Option<EventKind>,
        host: Option<String>,
        text: &str,
    ) -> serde_json::Result<Self> {
        Ok(match kind {
            None => Self::Later { host },
            Some(EventKind::Usage) => Self::History(HistoryLine::Usage(from_str(text)?).into()),
            Some(EventKind::Watched) => Self::History(HistoryLine::Watched(from_str(text)?).into()),
            Some(EventKind::Shortage) => {
                Self::History(HistoryLine::Shortage(from_str(text)?).into())
            }
            Some(EventKind::WouldDelete | EventKind::CameBack) => {
                Self::History(HistoryLine::Trial(from_str(text)?).into())
            }
            Some(_) => Self::Known(from_str(text)?),
        })
    }

    pub fn host(&self) -> Option<&str> {
        match self {
            Self::Known(event) => Some(&event.host),
            Self::History(line) => Some(line.host()),
            Self::Later { host } => host.as_deref(),
        }
    }
}
