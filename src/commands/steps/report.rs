//! The next steps, as flags and in words.

use super::{CleanCommand, Extra, Gain, Needs, Reach, managers};
use crate::commands::render::{Look, counted};
use crate::model::{Asked, size_text};
use crate::named::Named;
use crate::spark::ids::Issuer;
use crate::spark::kinds::{Goes, Kind};
use crate::study::Judged;
use schemars::JsonSchema;
use serde::Serialize;
use std::collections::BTreeMap;
use std::io::{self, Write};

const SMALL: u64 = 1 << 20;

#[derive(Serialize, JsonSchema)]
#[serde(transparent)]
pub struct Steps {
    /// The first has no flags.
    list: Vec<Step>,
    #[serde(skip)]
    command: CleanCommand,
    /// Of the orphans that this run lacks the rights to remove.
    #[serde(skip)]
    closed_bytes: u64,
}

#[derive(Serialize, JsonSchema)]
struct Step {
    /// The words to add to `clean --delete`. An address that is not known is `URL`.
    flags: Vec<String>,
    /// What it would free, beyond the steps that have only some of its flags.
    bytes: u64,
    /// False if it depends on a manager's answer, so that `bytes` is the most that it can free.
    certain: bool,
    #[serde(skip)]
    what: String,
}

impl Steps {
    pub(super) fn new(
        study: &Judged,
        reach: &Reach,
        gains: BTreeMap<Needs, Gain>,
        closed_bytes: u64,
    ) -> Self {
        let is_worth_listing = |(needs, gain): &(Needs, Gain)| {
            *needs == Needs::default() || gain.bytes > 0 || !gain.entries.is_empty()
        };
        let listed = gains.into_iter().filter(is_worth_listing);
        Self {
            list: listed
                .map(|(needs, gain)| Step::new(study, reach, needs, &gain))
                .collect(),
            command: reach.command.clone(),
            closed_bytes,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.list.iter().all(|step| step.what.is_empty()) && self.closed_bytes == 0
    }

    fn has_nothing_now(&self) -> bool {
        self.list[0].what.is_empty()
    }

    /// For a report that has said in its own words what goes now.
    pub fn write_further(&self, out: &mut dyn Write, look: Look) -> io::Result<()> {
        self.write_some(out, look, &self.list[1..])
    }

    pub fn write(&self, out: &mut dyn Write, look: Look) -> io::Result<()> {
        if self.closed_bytes > 0 {
            let size = size_text(self.closed_bytes);
            writeln!(
                out,
                "{size} is dead but not yours to remove: run as root to take it."
            )?;
        }
        self.write_some(out, look, &self.list[usize::from(self.has_nothing_now())..])
    }

    fn write_some(&self, out: &mut dyn Write, look: Look, steps: &[Step]) -> io::Result<()> {
        // Beside a step that matters, a few empty folders are not worth two lines.
        let most = self.list.iter().map(|step| step.bytes).max().unwrap_or(0);
        let least = if look.verbose {
            0
        } else {
            SMALL.min(most / 100)
        };
        for step in steps
            .iter()
            .filter(|step| step.bytes >= least || step.flags.is_empty())
        {
            let size = look.bold(size_text(step.bytes));
            let up_to = if step.certain { "" } else { "Up to " };
            look.write_wrapped(out, 0, &format!("{up_to}{size} {}:", step.what))?;
            writeln!(out, "  {}", self.command.with(&step.flags))?;
        }
        Ok(())
    }
}

impl Step {
    fn new(study: &Judged, reach: &Reach, needs: Needs, gain: &Gain) -> Self {
        let (mut flags, mut condition) = (Vec::new(), None);
        if let Some(manager) = needs.manager {
            let (urls, words) = ask(study, manager, gain);
            for url in urls {
                flags.extend([Asked::Manager(manager).flag().into(), url]);
            }
            condition = Some(words);
        }
        match needs.extra {
            Extra::Nothing => {}
            Extra::Trim => flags.push("--trim".into()),
            Extra::Also => flags.push(also_flag(reach, None)),
            Extra::AlsoNamed(kind) => flags.push(also_flag(reach, Some(kind))),
        }
        if needs.without_logs {
            flags.extend(["--keep-logs".into(), "0".into()]);
        }
        if needs.any_age {
            flags.extend(["--min-age".into(), "0".into()]);
        }
        Self {
            flags,
            bytes: gain.bytes,
            certain: condition.is_none(),
            what: in_words(study, needs, gain, condition),
        }
    }
}

/// What follows a step's size. A step that takes nothing has no words.
fn in_words(study: &Judged, needs: Needs, gain: &Gain, condition: Option<String>) -> String {
    let subject = match needs.extra {
        Extra::Nothing => String::new(),
        Extra::Trim => "of spills ".into(),
        Extra::Also => "of leftovers (jars, logs, libraries) ".into(),
        Extra::AlsoNamed(kind) => format!("of {kind} leftovers "),
    };
    let min_age = humantime::format_duration(study.settings.policy.min_age);
    match (condition, gain.entries.len()) {
        (Some(condition), _) => format!("{subject}is dead {condition}"),
        _ if needs.without_logs => {
            let keep_logs = humantime::format_duration(study.settings.policy.keep_logs);
            format!("{subject}is dead, but has logs or heap dumps from the last {keep_logs}")
        }
        _ if needs.any_age => format!("{subject}is dead, but changed in the last {min_age}"),
        _ if needs.extra != Extra::Nothing => format!("{subject}is dead"),
        (_, 0) if gain.bytes == 0 => String::new(),
        (_, 0) => "is reclaimable now".into(),
        (_, orphans) => format!("is reclaimable now, in {}", counted(orphans, "orphan")),
    }
}

/// The addresses to give, and where they come from.
fn ask(study: &Judged, manager: Issuer, gain: &Gain) -> (Vec<String>, String) {
    let title = match manager {
        Issuer::Master => "Master",
        Issuer::ResourceManager => "ResourceManager",
        Issuer::MesosMaster => "Mesos master",
    };
    let lead = format!("if the {title} says that its jobs have ended");
    match managers::suggest(study, manager, &gain.entries) {
        Some(found) => (
            found.urls,
            format!(
                "{lead} (the address is from {}, and was not tried)",
                found.daemon
            ),
        ),
        None => (
            vec!["URL".into()],
            format!("{lead} (put its web address for URL)"),
        ),
    }
}

/// The flag replaces the kinds that go already, so it must name them again. `None` stands for a bare `--also`.
fn also_flag(reach: &Reach, named: Option<Kind>) -> String {
    let is_bare = |kind: &Kind| kind.goes() == Goes::WithAlso;
    if named.is_none() && reach.also.iter().all(is_bare) {
        return "--also".into();
    }
    let is_wanted = |kind: &&Kind| {
        reach.also.contains(kind) || named.map_or(is_bare(kind), |named| named == **kind)
    };
    also_list(Kind::ALL.iter().filter(is_wanted))
}

pub fn also_list<'a>(kinds: impl IntoIterator<Item = &'a Kind>) -> String {
    let names: Vec<_> = kinds.into_iter().map(|kind| kind.name()).collect();
    format!("--also={}", names.join(","))
}
