//! `sparkdirs du`: prints the same lines as GNU du.

mod grouped;
mod options;
mod printer;
pub mod report;

pub use options::{Grouping, Options};
pub use printer::Unit;

use crate::fs::du::{self, PathTest, count};
use crate::fs::{Links, Space, cause, stuck};
use crate::inventory::Exclude;
use crate::model::{Problem, Volume};
use crate::output::console::Console;
use crate::output::status::Status;
use crate::study::Round;
use anyhow::Result;
use printer::Printer;
use report::{Du, DuLine};
use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::io::{self, IsTerminal};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub fn run(options: &Options, round: &Round, console: &mut Console) -> Result<Status> {
    let printer = Printer {
        unit: options.unit,
        escapes: options.by.is_some() || io::stdout().is_terminal(),
    };
    if let Some(grouping) = options.by {
        return grouped::run(options, grouping, &printer, round, console);
    }
    let exclude = round.settings.exclude.as_written()?;
    let hung = hung_mounts(&options.paths, &exclude, round);
    let has_exceptions = !exclude.is_empty() || !hung.is_empty();
    let is_left_out =
        move |path: &Path| exclude.matches(path) || hung.iter().any(|point| point == path);
    let counting = du::CountOptions {
        measure: options.measure,
        max_depth: options.max_depth,
        list_files: options.list_files,
        one_file_system: options.one_file_system,
        excluded: has_exceptions.then(|| Box::new(is_left_out) as PathTest),
    };
    let counted = console.with_progress(&round.supervisor, || {
        count_all(&options.paths, counting, round)
    });

    let (mut report, mut problems, mut seen) = (Du::default(), Vec::new(), HashSet::new());
    let (mut total, mut written) = (0u64, Ok(()));
    let mut line = |path: &Path, sizes: du::Sizes| {
        let amount = if options.separate_dirs {
            sizes.separate
        } else {
            sizes.whole
        };
        if console.json {
            let path = std::path::absolute(path).unwrap_or(path.into());
            report.entries.push(DuLine {
                path: path.as_path().into(),
                size: options.size(amount),
            });
        } else if written.is_ok() {
            written = printer.line(&mut console.out, amount, path.as_os_str());
        }
    };
    for (node, more) in counted {
        problems.extend(more);
        total = total.saturating_add(
            node.map_or(0, |node| node.add_up(Path::new(""), &mut seen, &mut line)),
        );
    }
    written?;
    round.supervisor.report_hangs(&mut problems, &[]);
    report.totals = options.size(total);
    for problem in problems.iter_mut().filter(|_| console.json) {
        problem.path = std::path::absolute(&problem.path).unwrap_or_default();
    }
    Ok(console.show(&report, &problems, |_, out, _| {
        if options.total {
            printer.line(out, total, "total".as_ref())
        } else {
            Ok(())
        }
    })?)
}

/// The network mounts below `paths` that do not answer, spelled as the walk would come to them.
fn hung_mounts(paths: &[PathBuf], exclude: &Exclude, round: &Round) -> Vec<PathBuf> {
    let (host, mut points) = (round.host(), Vec::new());
    let mounts = host.mounts(None);
    let remote: Vec<_> = mounts
        .iter()
        .filter(|mount| mount.volume() == Volume::Network)
        .collect();
    for path in paths.iter().filter(|_| !remote.is_empty()) {
        if let Ok(real) = host.real_path(path) {
            let below = remote
                .iter()
                .filter_map(|mount| mount.point.strip_prefix(&real).ok());
            points.extend(below.map(|rest| path.join(rest)));
        }
    }
    points.retain(|point| !point.ancestors().any(|dir| exclude.matches(dir)));
    points.retain(|point| {
        let asked = round
            .supervisor
            .call_on(point, |point| Ok(Space::of(point)?));
        asked.is_err_and(|error| stuck::is_stuck(&error))
    });
    points
}

/// Counts each path, and returns the results in order. The paths on one disk share its threads, and disks are
/// walked side by side.
fn count_all(
    paths: &[PathBuf],
    options: du::CountOptions,
    round: &Round,
) -> Vec<(Option<du::UsageNode>, Vec<Problem>)> {
    let (host, supervisor) = (round.host(), &round.supervisor);
    // GNU du prints `dir//` as `dir/`.
    let tidy = |path: &PathBuf| {
        let mut bytes = path.as_os_str().as_bytes();
        while bytes.len() > 2 && bytes.ends_with(b"//") {
            bytes = &bytes[..bytes.len() - 1];
        }
        PathBuf::from(OsStr::from_bytes(bytes))
    };
    let (mut disks, mut ids) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
    for (position, path) in paths.iter().map(tidy).enumerate() {
        let id = host.stat(&path, Links::Refuse).ok().map(|stat| stat.id);
        ids.extend(id);
        disks
            .entry(id.map(|id| id.dev))
            .or_default()
            .push((position, path));
    }
    ids.sort_unstable();
    let shared = Arc::new((options, ids));
    let done = supervisor.run_all_in_pools(disks.into_values().collect(), move |paths, pulse| {
        use rayon::prelude::*;
        paths
            .into_par_iter()
            .map(|(position, path): (usize, PathBuf)| {
                let counted = stuck::watched(&path, Links::Refuse, || {
                    Ok(count(&path, &shared.0, &shared.1, pulse))
                });
                (
                    position,
                    counted.unwrap_or_else(|error| (None, vec![Problem::new(&path, cause(error))])),
                )
            })
            .collect::<Vec<_>>()
    });
    let mut done: BTreeMap<_, _> = done.into_iter().flatten().flatten().collect();
    let result = |(position, path)| {
        done.remove(&position)
            .unwrap_or_else(|| (None, vec![Problem::new(path, supervisor.gave_up())]))
    };
    paths.iter().enumerate().map(result).collect()
}
