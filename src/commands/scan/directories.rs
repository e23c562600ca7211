//! The table of directories, as a tree. Each row shows only the bytes that are in no row below it.

use crate::model::{printable, short_duration};
use crate::output::long_lists::{rows_to_show, write_omitted_rows};
use crate::output::rows::selection::Order;
use crate::output::style::TextStyle;
use crate::output::table::long::{LineWriter, LongTable};
use crate::output::table::{Column, left, right};
use crate::output::words::{head, known_size, short_count, short_name, tail};
use crate::records::scans::scan::Scan;
use crate::study::Study;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

/// How many rows a terminal shows.
const ON_A_TERMINAL: usize = 15;
const DEEPEST_INDENT: usize = 3;
/// The width of the longest bar, in columns.
const BAR: usize = 5;

const HEADER: [Column; 9] = [
    right("SIZE"),
    left(""),
    right("FILES"),
    right("IDLE"),
    left("DIRECTORY"),
    left("OWNER"),
    left("APPLICATION"),
    left("VERDICT"),
    left("WHY"),
];
// Positions in `HEADER`.
const BARS: usize = 1;
const FILES: usize = 2;
const OWNER: usize = 5;
const APPLICATION: usize = 6;
const VERDICT: usize = 7;
/// The columns that are shown only if there is room, the most wanted first.
const OPTIONAL: [usize; 3] = [OWNER, FILES, BARS];

fn bar(bytes: u64, largest: u64) -> String {
    let eighths = (u128::from(bytes) * BAR as u128 * 8).div_ceil(largest.max(1).into()) as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

/// For each entry, whether it gets a row: the first few, and what holds them.
fn choose(scan: &Scan, style: TextStyle) -> Vec<bool> {
    let entries = &scan.directories.study.inventory.entries;
    let mut first = scan.shown.clone();
    if scan.order == Order::Size {
        first.sort_by_cached_key(|index| Reverse(entries[*index].own().bytes));
    }
    let (mut passes, mut is_chosen) = (vec![false; entries.len()], vec![false; entries.len()]);
    first.iter().for_each(|index| passes[*index] = true);
    let mut room = rows_to_show(first.len(), ON_A_TERMINAL, style);
    for index in first {
        if room == 0 {
            break;
        }
        for index in std::iter::successors(Some(index), |index| entries[*index].parent) {
            if passes[index] && !std::mem::replace(&mut is_chosen[index], true) {
                room = room.saturating_sub(1);
            }
        }
    }
    is_chosen
}

/// Each chosen entry with its depth, after the nearest chosen one that holds it.
fn as_a_tree(scan: &Scan, is_chosen: &[bool]) -> Vec<(usize, usize)> {
    let entries = &scan.directories.study.inventory.entries;
    let mut children: BTreeMap<Option<usize>, Vec<usize>> = BTreeMap::new();
    for &index in scan.shown.iter().rev().filter(|index| is_chosen[**index]) {
        let mut holders =
            std::iter::successors(entries[index].parent, |index| entries[*index].parent);
        children
            .entry(holders.find(|holder| is_chosen[*holder]))
            .or_default()
            .push(index);
    }
    let mut below = |holder, depth| {
        children
            .remove(&holder)
            .into_iter()
            .flatten()
            .map(move |index| (index, depth))
    };
    let (mut rows, mut pending) = (Vec::new(), Vec::from_iter(below(None, 0)));
    while let Some((index, depth)) = pending.pop() {
        rows.push((index, depth));
        pending.extend(below(Some(index), depth + 1));
    }
    rows
}

/// Returns the cells of one row. The application is left whole, to be cut once the room for it is known.
fn cells(study: &Study, index: usize, depth: usize, largest: u64) -> [String; 9] {
    let (entry, judgement) = (&study.inventory.entries[index], &study.judgements[index]);
    let (own, owner) = (entry.own(), study.owners.of(index));
    let idle = study
        .inventory
        .newest_under(index)
        .map(|newest| short_duration(study.walker.now.since(newest)));
    let branch = match depth.min(DEEPEST_INDENT) {
        0 => String::new(),
        depth => format!("{:>depth$} ", "└"),
    };
    let by_pid = || {
        owner
            .any_driver()
            .map(|driver| format!("pid {}", driver.pid))
    };
    let by_pod = || Some(printable(&study.owners.pod_of(index)?.name));
    let application = owner
        .label
        .name
        .as_deref()
        .or(owner.app_id.as_deref())
        .map(printable);
    [
        known_size(own.bytes, own.files, entry.is_measured()),
        bar(own.bytes, largest),
        if entry.is_measured() {
            short_count(own.files)
        } else {
            "?".into()
        },
        idle.unwrap_or("?".into()),
        branch + &short_name(entry.name(), entry.kind),
        tail(&study.user(index), 12),
        application
            .or_else(by_pid)
            .or_else(by_pod)
            .unwrap_or("-".into()),
        judgement.verdict.to_string(),
        judgement.reasons[0].code.brief().into(),
    ]
}

/// The columns that fit, and the width that is left for the application.
fn fit(widths: &[usize; 9], style: TextStyle) -> (Vec<usize>, usize) {
    let width_of = |column: usize| widths[column];
    let is_fixed = |column: &usize| *column != APPLICATION && !OPTIONAL.contains(column);
    let mut columns: Vec<_> = (0..HEADER.len()).filter(is_fixed).collect();
    let mut room = style
        .columns
        .saturating_sub(columns.iter().map(|column| width_of(*column) + 1).sum());
    let wanted = width_of(APPLICATION).min(style.columns / 4);
    for column in OPTIONAL {
        if room > wanted + width_of(column) {
            room -= width_of(column) + 1;
            columns.push(column);
        }
    }
    columns.push(APPLICATION);
    columns.sort_unstable();
    (columns, room)
}

pub fn write(out: &mut dyn Write, scan: &Scan, style: TextStyle) -> io::Result<()> {
    let (study, is_chosen) = (scan.directories.study, choose(scan, style));
    let (entries, rows) = (&study.inventory.entries, as_a_tree(scan, &is_chosen));
    let largest = rows
        .iter()
        .map(|(index, _)| entries[*index].own().bytes)
        .max()
        .unwrap_or(0);
    let table = LongTable::new(&rows, |(index, depth)| {
        cells(study, *index, *depth, largest)
    });
    let mut header = HEADER;
    let (columns, room) = fit(&table.widths(&header), style);
    if room < header[APPLICATION].heading.len() {
        header[APPLICATION].heading = "APP";
    }
    let mut widths = table.widths(&header);
    widths[APPLICATION] = widths[APPLICATION].min(room.max("APP".len()));
    let mut line = LineWriter::new(&header, widths, &columns);
    let headings = header.map(|column| column.heading);
    line.write(out, headings, |_, heading| Some(style.bold(heading)))?;
    for (mut cells, (index, _)) in table.rows().zip(&rows) {
        let shortened;
        if cells[APPLICATION].len() > room {
            let is_a_name = study.owners.of(*index).label.name.is_some();
            shortened = if is_a_name { head } else { tail }(cells[APPLICATION], room);
            cells[APPLICATION] = &shortened;
        }
        line.write(out, cells, |column, cell| {
            let has_colour = style.colour && [BARS, VERDICT].contains(&column);
            has_colour.then(|| style.by_verdict(study.judgements[*index].verdict, cell))
        })?;
        if style.verbose {
            let why = printable(&study.judgements[*index].reasons[0].message);
            writeln!(
                out,
                "    {}\n    {}",
                printable(&entries[*index].path),
                style.dim(why)
            )?;
            if let Some(pod) = study.owners.pod_of(*index) {
                writeln!(out, "    pod {}", printable(pod.to_string()))?;
            }
        }
    }
    let rest = scan.shown.iter().filter(|index| !is_chosen[**index]);
    let rest = Vec::from_iter(rest.map(|index| entries[*index].own().bytes));
    write_omitted_rows(out, &rest, "directory", style)
}
