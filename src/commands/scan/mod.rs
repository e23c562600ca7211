//! `sparkdirs scan`: every application and directory with its size and verdict.

pub mod applications;
pub mod directories;
pub mod filesystems;
mod pods;
pub mod report;
mod sheet;
pub mod text;

use crate::model::Verdict;
use crate::named::named_enum;
use crate::output::blockage::{blockages, in_one_line};
use crate::output::console::{Console, warn};
use crate::output::status::Status;
use crate::reclaim::scope::Reach;
use crate::study::{Judged, Settings};
use anyhow::Result;
use report::Scan;
use std::cmp::Reverse;

named_enum! {
    Order {
        Size = "size",
        Files = "files",
        Idle = "idle",
        Path = "path",
        Verdict = "verdict",
        User = "user",
        App = "app",
    }
}

#[derive(Default)]
pub struct Options {
    pub verdicts: Vec<Verdict>,
    pub sort: Option<Order>,
    /// Of the `clean` that it suggests, whose paths and filter are the scan's too.
    pub reach: Reach,
}

impl Options {
    fn shows(&self, study: &Judged, index: usize) -> bool {
        let verdict = study.judgements[index].verdict;
        (self.verdicts.is_empty() || self.verdicts.contains(&verdict))
            && self.reach.filter.passes(study, index)
    }

    fn rows(&self, study: &Judged) -> Vec<usize> {
        let all = 0..study.judgements.len();
        let mut rows: Vec<_> = all.filter(|index| self.shows(study, *index)).collect();
        let (inventory, totals) = (&study.inventory, study.inventory.nested_totals());
        rows.sort_by_key(|row| Reverse(totals[*row].bytes));
        match self.sort.unwrap_or(Order::Size) {
            Order::Size => {}
            Order::Files => rows.sort_by_key(|row| Reverse(totals[*row].files)),
            Order::Idle => rows.sort_by_cached_key(|row| inventory.newest_under(*row)),
            Order::Path => rows.sort_unstable(),
            Order::Verdict => rows.sort_by_key(|row| Reverse(study.judgements[*row].verdict)),
            Order::User => rows.sort_by_cached_key(|row| study.user(*row)),
            Order::App => rows.sort_by_key(|row| &study.owners.of(*row).app_id),
        }
        rows
    }
}

pub fn run(options: &Options, settings: &Settings, console: &mut Console) -> Result<Status> {
    let study = console.with_progress(&settings.supervisor, || {
        settings.list(&options.reach.command.paths).judge_all()
    })?;
    let scan = Scan::new(&study, options);
    let mut problems = study.problems();
    // The table says as much, unless it is left out.
    if console.look.quiet
        && let Some(line) = in_one_line(&blockages(&study), &mut problems)
    {
        warn(line);
    }
    let status = console.show(&scan, &problems, text::write)?;
    // The process ends next, and freeing each directory's data first would take a twentieth of the run.
    drop(scan);
    std::mem::forget(study);
    Ok(status)
}
