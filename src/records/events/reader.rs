//! Reads an event of any release.

use super::event::{EventKind, VERSION, WatchEvent};
use crate::named::Named;
use serde::Deserialize;

pub enum StoredEvent {
    Known(Box<WatchEvent>),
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
        let header: Header = serde_json::from_str(text)?;
        if header.schema_version == VERSION && EventKind::from_name(&header.event).is_some() {
            serde_json::from_str(text).map(Self::Known)
        } else {
            Ok(Self::Later { host: header.host })
        }
    }

    pub fn host(&self) -> Option<&str> {
        match self {
            Self::Known(event) => Some(&event.host),
            Self::Later { host } => host.as_deref(),
        }
    }
}
