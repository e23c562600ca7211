//! `sparkdirs check`: an inventory to violations. It only reads. `run` applies the same rules to a job.

pub mod assertions;
mod blocks;
mod checksum;
mod executors;
mod files;
pub mod integrity;
mod outcome;
pub mod report;
mod rules;
mod selection;
mod shape;
mod shuffle;
pub mod summary;

pub use files::Files;
pub use outcome::{Checked, Rule, Violation};
pub use rules::{Expectation, Rules};
pub use selection::Selection;

use crate::model::{Policy, Problem, Verdict};
use crate::output::console::Console;
use crate::output::status::Status;
use crate::study::{Judged, Settings};
use anyhow::Result;
use report::{Check, write_text};
use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

const NOTHING_TO_CHECK: &str = "there is no Spark scratch here, so nothing was checked. A job that ends \
    well removes its own: to check it meanwhile, use `sparkdirs run PATH -- COMMAND`";

pub struct Options {
    pub paths: Vec<PathBuf>,
    pub rules: Rules,
    pub files: Files,
}

/// A leak is a leak at any age.
pub fn at_any_age(settings: &Settings) -> Settings {
    Settings {
        policy: Policy {
            min_age: Duration::ZERO,
            ..settings.policy
        },
        ..settings.clone()
    }
}

pub fn run(options: &Options, settings: &Settings, console: &mut Console) -> Result<Status> {
    let settings = at_any_age(settings);
    let mut checked = console.with_progress(&settings.supervisor, || {
        settings
            .list(&options.paths)
            .judge_all()
            .map(|study| check(&study, &options.rules))
    })?;
    let page = |checked: &Checked| summary::heading("check", checked) + &summary::findings(checked);
    options
        .files
        .write("check", &mut checked, page, &settings.supervisor);
    console.show(&Check::from(&checked), &checked.problems, |_, out, look| {
        write_text(out, &checked, look)
    })?;
    Ok(checked.status())
}

fn check(study: &Judged, rules: &Rules) -> Checked {
    let all = Selection::all(study);
    let mut checked = integrity::look(&all, rules.deep);
    let live = study
        .rows()
        .filter(|(_, judgement)| judgement.verdict < Verdict::Recent);
    let live: HashSet<_> = live.map(|(entry, _)| entry.path.as_path()).collect();
    let is_in_a_live_one =
        |violation: &Violation| violation.path.ancestors().any(|dir| live.contains(dir));
    if checked.violations.iter().any(is_in_a_live_one) {
        integrity::look_again(&all, rules.deep, &mut checked);
    }
    checked.rules = integrity::rules(rules.deep);
    assertions::assert_all(&all, rules, &mut checked);
    checked.problems = study.problems_with(&checked.problems);
    checked.directories = all.scratch().count() as u64;
    if let Some(root) = study.inventory.roots.first() {
        if checked.directories == 0 && checked.problems.is_empty() {
            checked
                .notes
                .push(Problem::new(&root.path, NOTHING_TO_CHECK));
        }
        if rules.max_peak.is_some() {
            let message = "max-peak is not checked: only `sparkdirs run` sees a peak";
            checked.notes.push(Problem::new(&root.path, message));
        }
    }
    checked.sort();
    checked
}
