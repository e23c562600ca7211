//! The answer to whether an application has ended: why it has, or why that is not known and what would settle
//! it for this directory.

use crate::model::{Asked, Entry};
use crate::spark::ids::{AppId, Issuer};
use crate::spark::layout::Layout;
use crate::verdict::input::JudgeInput;
use crate::verdict::rule::Rule;

pub const BY_HAND: &str = "remove it by hand once you know that it has ended";

/// Why an application is known to have ended.
pub struct Ended {
    pub rule: Rule,
    pub why: String,
}

/// Why an application is not known to have ended, and what the operator can do about it.
#[derive(Debug)]
pub struct NotEnded {
    pub why: String,
    pub remedy: String,
}

impl NotEnded {
    pub fn new(why: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self {
            why: why.into(),
            remedy: remedy.into(),
        }
    }
}

/// The manager that would know of an application, from the shape of its id or from where it works.
pub fn manager_of(app_id: &AppId, entry: &Entry) -> Option<Issuer> {
    app_id.issuer().or(match entry.place.manager {
        Some(Layout::Standalone) => Some(Issuer::Master),
        Some(Layout::Yarn) => Some(Issuer::ResourceManager),
        Some(Layout::Mesos) => Some(Issuer::MesosMaster),
        Some(Layout::Kubernetes | Layout::Local) | None => None,
    })
}

/// The flags that could tell of this application's end. `None` if one of them is already given.
pub fn missing_flags(input: &JudgeInput, app_id: &AppId, entry: &Entry) -> Option<String> {
    let command = if app_id.is_driver() {
        None
    } else {
        Some(Asked::Command)
    };
    let able: Vec<_> = manager_of(app_id, entry)
        .map(Asked::Manager)
        .into_iter()
        .chain(command)
        .collect();
    if able
        .iter()
        .any(|source| input.facts.rosters.asked.contains(source))
    {
        return None;
    }
    Some(
        able.iter()
            .map(|source| source.flag())
            .collect::<Vec<_>>()
            .join(" or "),
    )
}

/// The answer for an application that is alive. `word` says what shows that.
pub fn alive(input: &JudgeInput, app_id: &AppId, entry: &Entry, word: &str) -> NotEnded {
    let remedy = match missing_flags(input, app_id, entry) {
        Some(flags) => format!("once the application ends, {flags} proves it"),
        None => "it is judged anew once the application ends".into(),
    };
    NotEnded::new(format!("{app_id} is alive: {word}"), remedy)
}

/// The answer for a directory that nothing ties to an application.
pub fn no_application(input: &JudgeInput) -> NotEnded {
    let given = input.facts.given;
    let remedy = match (given.databases, given.logs) {
        (false, false) => "give the service's database with --shuffle-db, or its log with --log",
        (true, false) => "give the service's or the executor's log with --log",
        (false, true) => "give the service's database with --shuffle-db",
        (true, true) => {
            "no source that is given names it, so it stays for as long as that service runs"
        }
    };
    NotEnded::new("nothing says which application it belongs to", remedy)
}
