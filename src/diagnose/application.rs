//! `explain APP_ID`: a paragraph to send to the job's owner.

use super::advice::{Advice, advise};
use super::question::Question;
use crate::fs::host_name;
use crate::model::{Verdict, printable, size_text};
use crate::named::Named;
use crate::output::console::Console;
use crate::output::rows::amount::DirTally;
use crate::output::rows::applications::{ApplicationRow, applications};
use crate::output::rows::directories::DirectoryRow;
use crate::output::status::Status;
use crate::output::style::TextStyle;
use crate::output::table::{Table, left, right};
use crate::output::words::{counted, known_size};
use crate::records::journal::log::JournalLog;
use crate::records::journal::reader::Removal;
use crate::spark::block::FileKind;
use crate::spark::ids::AppId;
use crate::spark::kinds::Kind;
use crate::study::filter::means_application;
use crate::study::owners::{Driver, Owner};
use crate::study::{Detail, Judged, Round, Study};
use anyhow::{Result, bail};
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

/// The most items that each list in the paragraph names.
const ITEMS_NAMED: usize = 4;
/// The most directories listed below the paragraph, without `-v`.
const DIRECTORIES_SHOWN: usize = 10;

/// The output of `explain` for an application.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ApplicationReport<'a> {
    /// The application. Null if nothing of it is left on this host.
    application: Option<ApplicationRow<'a>>,
    /// A paragraph to send to its owner.
    paragraph: String,
    /// The settings that would help, the most helpful first.
    advice: Vec<Advice>,
    /// Its scratch directories and leftovers, biggest first.
    directories: Vec<DirectoryRow<'a>>,
    /// What the journal says that sparkdirs has removed of it, oldest first.
    removals: Vec<Removal>,
    totals: DirTally,
}

pub fn explain(
    asked_for: &str,
    question: &Question,
    round: &Round,
    console: &mut Console<impl Write>,
) -> Result<Status> {
    let (study, indices) =
        console.with_progress(&round.supervisor, || study_of(asked_for, question, round))?;
    let application = applications(&study, &indices).pop();
    let word = application
        .as_ref()
        .and_then(|found| found.owner.app_id.as_deref())
        .unwrap_or(asked_for);
    let mut journal_log = JournalLog::read(question.journal.as_deref(), [word], &*round.host());
    journal_log.removals.retain(|removal| {
        means_application(word, removal.app_id.as_deref(), removal.app_name.as_deref())
    });
    if application.is_none() && journal_log.removals.is_empty() {
        bail!(
            "{word} is not there, and no application or short name under the roots is called so (give a ROOT after it to search elsewhere){}",
            removal_hint(word, &journal_log)
        );
    }
    let advice = advise(
        indices
            .iter()
            .map(|index| (&study.inventory.entries[*index], &study.judgements[*index])),
    );
    let mut sentences = match &application {
        Some(application) => describe(&study, application, &indices, asked_for),
        None => {
            let roots = study
                .inventory
                .roots
                .iter()
                .map(|root| root.path.to_string_lossy());
            let roots = Vec::from_iter(roots).join(", ");
            vec![format!(
                "Nothing of Spark application {word} was found on {}, under the roots that were searched ({roots}).",
                host_name()
            )]
        }
    };
    if let Some(last) = journal_log.removals.last() {
        let size = size_text(
            journal_log
                .removals
                .iter()
                .map(|removal| removal.bytes)
                .sum(),
        );
        sentences.push(format!(
            "{size} of its files was removed by sparkdirs, most recently at {}.",
            last.time
        ));
    }
    sentences.extend(advice.iter().map(|advice| advice.message.into()));
    let report = ApplicationReport {
        totals: application
            .as_ref()
            .map(|found| found.amount)
            .unwrap_or_default(),
        application,
        paragraph: sentences.join(" "),
        advice,
        directories: indices
            .iter()
            .map(|index| DirectoryRow::of(&study, *index))
            .collect(),
        removals: journal_log.removals,
    };
    Ok(console.show(
        &report,
        &study.problems_with(&journal_log.problems),
        ApplicationReport::write,
    )?)
}

/// The end of the error for a `word` that was not found: what the journal can say of its removal. It is empty
/// unless `word` looks like an id or a scratch directory's name, since any other may be a typo.
fn removal_hint(word: &str, journal_log: &JournalLog) -> String {
    let mut prefixes = Kind::ALL.iter().filter_map(|kind| kind.prefix());
    if AppId::from(word).issuer().is_none() && !prefixes.any(|prefix| word.starts_with(prefix)) {
        String::new()
    } else if journal_log.has_old_lines {
        "; the journal's older lines name only the outermost directory, so give its whole path"
            .into()
    } else {
        format!(
            "; if it has been removed: {}",
            journal_log.conclusion_without_a_record()
        )
    }
}

/// Studies the roots, and walks only the application's entries. Also returns their indices, biggest first.
fn study_of(word: &str, question: &Question, round: &Round) -> Result<(Judged, Vec<usize>)> {
    let mut study = round
        .list(&question.roots)
        .triage(&Detail::default())?
        .walk(|_| false);
    let Some(position) = find(word, &study.owners.all)? else {
        return Ok((study, Vec::new()));
    };
    let entries = 0..study.judgements.len();
    let mut indices: Vec<_> = entries
        .filter(|index| study.owners.positions[*index] == position)
        .collect();
    let mut is_chosen = vec![false; study.judgements.len()];
    indices
        .iter()
        .for_each(|index| is_chosen[study.inventory.subtree(*index)].fill(true));
    study.walk_more(|index| is_chosen[index]);
    indices.sort_by_cached_key(|index| Reverse(study.inventory.entries[*index].own().bytes));
    Ok((study, indices))
}

/// Finds the owner that `word` means: by its id, or else by its name, its driver's pid, one of its pods or
/// the end of its id. Several matches are an error.
fn find(word: &str, owners: &[Owner]) -> Result<Option<usize>> {
    if let Some(position) = owners
        .iter()
        .position(|owner| owner.app_id.as_deref() == Some(word))
    {
        return Ok(Some(position));
    }
    let pid = word.trim_start_matches("pid").trim().parse().ok();
    let has_that_pid =
        |driver: &Driver| pid.is_some_and(|pid| driver.pid == pid || driver.helpers.contains(&pid));
    let fits = |(_, owner): &(usize, &Owner)| {
        means_application(word, owner.app_id.as_deref(), owner.label.name.as_deref())
            || owner.any_driver().is_some_and(has_that_pid)
            || owner.pods.iter().any(|pod| pod.is_called(word))
    };
    match &Vec::from_iter(owners.iter().enumerate().filter(fits))[..] {
        [] => Ok(None),
        [(position, _)] => Ok(Some(*position)),
        several => {
            let titles = several
                .iter()
                .filter_map(|(_, owner)| owner.title())
                .take(ITEMS_NAMED);
            bail!(
                "{word} fits {} applications, such as {}: give an id",
                several.len(),
                Vec::from_iter(titles).join(", ")
            )
        }
    }
}

fn describe(
    study: &Study,
    application: &ApplicationRow,
    indices: &[usize],
    asked_for: &str,
) -> Vec<String> {
    let (mut what, mut roots, mut states) = (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
    for index in indices {
        let entry = &study.inventory.entries[*index];
        for (files, tally) in entry.contents.iter().flat_map(|contents| &contents.by_kind) {
            *what
                .entry(format!("of {}", in_words(entry.kind, *files)))
                .or_default() += tally.bytes;
        }
        let root = study.inventory.roots[entry.root].path.display();
        *roots.entry(format!("under {root}")).or_default() += entry.own().bytes;
        *states
            .entry(state(study.judgements[*index].verdict).to_owned())
            .or_default() += entry.own().bytes;
    }
    let owner = application.owner;
    let (title, size) = (
        owner.title().unwrap_or_default(),
        size_text(application.amount.bytes),
    );
    let at_least = if application.measured {
        ""
    } else {
        "at least "
    };
    // The account that owns the files may be only the cluster's.
    let run_by = owner
        .label
        .submitter
        .as_ref()
        .map(|user| format!(", run by {user},"));
    let run_by = run_by.unwrap_or_default();
    let mut sentences = vec![
        format!(
            "Spark application {title}{run_by} holds {at_least}{size} on {}: {}.",
            host_name(),
            largest(what)
        ),
        format!("Of this, {}.", largest(states)),
        format!("It has {}.", largest(roots)),
    ];
    sentences.extend(owner.driver.as_ref().map(|driver| {
        format!(
            "Its driver is pid {}, which runs {}.",
            driver.pid, driver.command
        )
    }));
    sentences.extend(owner.former_driver.as_ref().map(|driver| {
        format!(
            "Its driver was pid {}, which ran {}.",
            driver.pid, driver.command
        )
    }));
    sentences.extend(
        owner
            .pods_in_words(Some(asked_for))
            .map(|pods| format!("The files are those of {pods}.")),
    );
    sentences
}

/// Lists the largest parts in a phrase, each after its size. Those under a hundredth of the total are not
/// named.
fn largest(parts: BTreeMap<String, u64>) -> String {
    let least = parts.values().sum::<u64>() / 100;
    let mut parts = Vec::from_iter(parts);
    parts.sort_by_key(|(_, bytes)| Reverse(*bytes));
    let named = parts
        .iter()
        .take(ITEMS_NAMED)
        .filter(|(_, bytes)| *bytes >= least);
    let mut phrases: Vec<_> = named
        .map(|(words, bytes)| format!("{} {words}", size_text(*bytes)))
        .collect();
    let rest: u64 = parts[phrases.len()..].iter().map(|(_, bytes)| bytes).sum();
    if rest > least {
        phrases.push(format!("{} more", size_text(rest)));
    }
    match phrases.split_last() {
        Some((last, others)) if !others.is_empty() => format!("{} and {last}", others.join(", ")),
        _ => phrases.pop().unwrap_or("nothing that could be read".into()),
    }
}

fn in_words(kind: Kind, files: FileKind) -> &'static str {
    match files {
        _ if kind == Kind::YarnLogs => "container logs",
        _ if kind == Kind::NativeLib => "unpacked libraries",
        _ if kind.is_leftover() => "jars, logs and other files in its sandboxes",
        FileKind::Rdd => "cached data",
        _ if files.is_servable() => "shuffle files",
        FileKind::Temp | FileKind::Engine | FileKind::Pyspark => "spills and temporary files",
        FileKind::Broadcast => "broadcasts",
        FileKind::StateStore => "streaming state",
        FileKind::FetchCache | FileKind::UserFiles | FileKind::Artifact => {
            "jars and files that it shipped"
        }
        _ => "other files",
    }
}

fn state(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::InUse => "is in use",
        Verdict::Served => {
            "is kept by the shuffle service for executors that have exited, until the application ends"
        }
        Verdict::Unknown => "cannot be proved dead",
        Verdict::Recent | Verdict::Orphan => "is dead",
    }
}

impl ApplicationReport<'_> {
    fn write(&self, out: &mut dyn Write, style: TextStyle) -> io::Result<()> {
        // A pipe gets one line, which is what a mail or a chat message wants.
        if style.is_terminal {
            style.write_wrapped(out, 0, &printable(&self.paragraph))?;
        } else {
            writeln!(out, "{}", printable(&self.paragraph))?;
        }
        if style.quiet || self.directories.is_empty() {
            return Ok(());
        }
        writeln!(out)?;
        let shown = if style.verbose {
            usize::MAX
        } else {
            DIRECTORIES_SHOWN
        };
        let rows = self.directories.iter().take(shown).map(|row| {
            [
                known_size(row.own_bytes, row.files, row.measured),
                style.verdict(row.verdict),
                printable(&row.path.path),
            ]
        });
        Table::new(&[right("SIZE"), left("VERDICT"), left("DIRECTORY")], rows).write(out, style)?;
        if self.directories.len() > shown {
            writeln!(
                out,
                "and {}: -v lists all",
                counted(self.directories.len() - shown, "more directory")
            )?;
        }
        Ok(())
    }
}
