//! `sparkdirs report`: scans, journals and events of any number of nodes, to one set of answers.
//!
//! [`reading`] parses the files, and adds the records that pass the [`selection`] to the [`sums`]. From those,
//! [`conclude`] makes the [`answers`], with their [`coverage`] and the [`filesystems`]. The same [`sections`] become
//! the text tables and the HTML [`page`].

pub mod answers;
mod charts;
mod conclude;
mod coverage;
mod filesystems;
mod inputs;
mod layout;
mod page;
mod reading;
mod sections;
pub mod selection;
mod sums;

use crate::diagnose::steps;
use crate::diagnose::steps::scope::CleanScope;
use crate::fs::output::{Readers, replace, write_failure};
use crate::fs::{Links, host_name};
use crate::host::is_gone;
use crate::model::Problem;
use crate::output::console::Console;
use crate::output::json::write_json;
use crate::output::rows::selection::RowSelection;
use crate::output::status::Status;
use crate::records::files::with_rotations;
use crate::records::record;
use crate::records::scans::scan::Scan;
use crate::study::Round;
use anyhow::{Result, anyhow, ensure};
use inputs::Input;
use selection::{Filters, Selection};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;
use sums::Collection;

pub struct Options {
    /// Files and folders. With none, this node is scanned.
    pub paths: Vec<PathBuf>,
    /// The journal and the events that flags name.
    pub named: Vec<PathBuf>,
    /// The journal and the events that the config names, which may not exist yet.
    pub configured: Vec<PathBuf>,
    /// The scope of the `clean` that this node's scan suggests.
    pub scope: CleanScope,
    pub since: Option<Duration>,
    pub filters: Filters,
    pub most_rows: usize,
    pub stale_after: Duration,
    pub html: Option<PathBuf>,
}

pub fn run(options: &Options, round: &Round, console: &mut Console) -> Result<Status> {
    if let Some(file) = &options.html {
        refuse_to_replace_an_input(file, round)?;
    }
    let now = round.host().now();
    // An unset shell variable would otherwise be the end of every id.
    let Filters { apps, users, hosts } = &options.filters;
    for (flag, words) in [("--app", apps), ("--user", users), ("--host", hosts)] {
        let is_blank = |word: &String| word.trim_start_matches('…').trim().is_empty();
        ensure!(!words.iter().any(is_blank), "{flag} is empty");
    }
    let mut collection = Collection::new(Selection {
        now,
        since: options.since.map(|since| now.minus(since)),
        stale_after: options.stale_after,
        filters: options.filters.clone(),
        most_rows: options.most_rows,
    });
    let (mut inputs, mut problems) = inputs::find(&options.paths, &round.supervisor);
    inputs.extend(own_records(options, round));
    console.with_progress(&round.supervisor, || {
        if options.paths.is_empty() {
            problems.extend(scan_this_node(options, round, &mut collection)?);
        }
        problems.extend(reading::read_all(inputs, &mut collection, round));
        anyhow::Ok(())
    })?;
    let report = conclude::conclude(collection);
    let sections = sections::of(&report);
    if let Some(file) = &options.html {
        let page = page::render(&report, &sections, &problems);
        problems.extend(write_page(file, page, round));
    }
    Ok(console.show(&report, &problems, |report, out, style| {
        // Print nothing: the page has it all, and cron mails whatever is printed.
        if style.quiet && options.html.is_some() {
            return Ok(());
        }
        layout::write(out, &sections::headline(report), &sections, style)
    })?)
}

/// Fails if `page` exists and is not HTML. Else `--html reports/*.json`, with the page's name forgotten, would
/// overwrite the first scan.
fn refuse_to_replace_an_input(page: &Path, round: &Round) -> Result<()> {
    let mut start = [0];
    let opened = round.host().open(page, Links::Follow);
    let length = opened.and_then(|(file, _)| file.read_at(&mut start, 0));
    let is_a_stream = page.starts_with("/dev") || page.starts_with("/proc");
    ensure!(
        is_a_stream || !matches!(length, Ok(1)) || start == *b"<",
        "--html would replace {}, which is no page; give the page a name of its own",
        page.display()
    );
    Ok(())
}

/// This node's journal and events, with the files that they were rotated into.
fn own_records(options: &Options, round: &Round) -> Vec<Input> {
    let (host, mut inputs) = (round.host(), Vec::new());
    for file in options.named.iter().chain(&options.configured) {
        let mut files = with_rotations(&Input::new(file.clone()).path, &*host);
        let may_be_missing = files.len() > 1 || options.configured.contains(file);
        files.retain(|file| {
            !(may_be_missing
                && host
                    .stat(file, Links::Follow)
                    .is_err_and(|error| is_gone(&error)))
        });
        inputs.extend(files.into_iter().map(|path| Input {
            path,
            node: host_name(),
        }));
    }
    inputs
}

/// Scans this node into `collection`. The scan goes through JSON, so that one node's answers cannot differ from
/// a fleet's.
fn scan_this_node(
    options: &Options,
    round: &Round,
    collection: &mut Collection,
) -> Result<Vec<Problem>> {
    let study = round.scan(&[])?;
    let (problems, mut json) = (study.problems(), Vec::new());
    let scan = Scan::new(
        &study,
        &RowSelection::default(),
        steps::all(&study, &options.scope),
    );
    write_json(&mut json, scan, &problems)?;
    let record = record::parse(&json).map_err(|fault| anyhow!("this node's scan: {fault}"))?;
    let (now, shared) = (
        collection.selection.now,
        Mutex::new(std::mem::take(collection)),
    );
    reading::add(record, &host_name(), None, now, &shared);
    *collection = shared.into_inner()?;
    Ok(problems)
}

fn write_page(file: &Path, page: String, round: &Round) -> Option<Problem> {
    let path = file.to_owned();
    let written =
        (round.supervisor).call(move || replace(&path, page.as_bytes(), Readers::AsUsual));
    write_failure(file, "page", written)
}
