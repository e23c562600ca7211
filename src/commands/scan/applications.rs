//! One row for each application: who is filling the disk.

use super::report::{Amount, Whose, nothing_by_verdict};
use super::text::{known_size, shown_of, write_rest};
use crate::commands::render::{LEAST_COLUMNS, Look, column_width, head, tail};
use crate::model::{Pod, Verdict, printable, size_text};
use crate::owners::Owner;
use crate::study::Judged;
use schemars::JsonSchema;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};
use unicode_width::UnicodeWidthStr;

const ON_A_TERMINAL: usize = 10;
const USER_WIDTH: usize = 12;

/// An application, or with no id, name and pid, all of one user's that nothing ties to an application.
#[derive(Serialize, JsonSchema)]
pub struct Application<'a> {
    #[serde(flatten)]
    whose: Whose<'a>,
    /// The submitter, or else the account that owns its files.
    user: &'a str,
    /// Its driver if that is alive on this host, or else a live process that uses one of its directories.
    pid: Option<u32>,
    /// Its driver on this host that has ended, if a stamp names one.
    former_pid: Option<u32>,
    /// Those that its directories belong to, whether or not they still run.
    pods: Vec<&'a Pod>,
    #[serde(flatten)]
    pub amount: Amount,
    /// False if some of it could not be read, so that the counts are too low.
    pub measured: bool,
    pub by_verdict: BTreeMap<Verdict, Amount>,
    #[serde(skip)]
    pub owner: &'a Owner,
    /// Among all the owners.
    #[serde(skip)]
    pub position: usize,
}

/// Of the entries at `indices`, biggest first.
pub fn applications<'a>(study: &'a Judged, indices: &[usize]) -> Vec<Application<'a>> {
    let mut by_position = BTreeMap::new();
    for &index in indices {
        let (entry, owner) = (&study.inventory.entries[index], study.owners.of(index));
        let row = by_position
            .entry(study.owners.positions[index])
            .or_insert_with(|| Application {
                whose: owner.into(),
                user: owner.user(),
                pid: owner.pid,
                former_pid: owner.former_driver.as_ref().map(|driver| driver.pid),
                pods: owner.pods.iter().map(|pod| &**pod).collect(),
                amount: Amount::default(),
                measured: true,
                by_verdict: nothing_by_verdict(),
                owner,
                position: study.owners.positions[index],
            });
        row.amount.add(entry);
        row.measured &= entry.is_measured();
        row.by_verdict
            .entry(study.judgements[index].verdict)
            .or_default()
            .add(entry);
    }
    let mut rows: Vec<_> = by_position.into_values().collect();
    rows.sort_by_key(|row| Reverse(row.amount.bytes));
    rows
}

impl Application<'_> {
    pub fn id(&self) -> String {
        match (self.whose.app_id, self.owner.any_driver()) {
            (Some(app_id), _) => printable(app_id),
            (None, Some(driver)) => format!("pid {}", driver.pid),
            (None, None) if self.owner.is_an_application() => "-".into(),
            (None, None) => "(none known)".into(),
        }
    }

    /// The verdicts that it has bytes in, or else directories, the largest first.
    pub fn verdicts(&self) -> Vec<(Verdict, u64)> {
        let present = self
            .by_verdict
            .iter()
            .filter(|(_, amount)| amount.directories > 0);
        let mut verdicts: Vec<_> = present
            .map(|(verdict, amount)| (*verdict, amount.bytes))
            .collect();
        verdicts.sort_by_key(|(_, bytes)| Reverse(*bytes));
        verdicts
    }

    /// What its row has no column for.
    fn notes(&self, name_width: usize) -> String {
        let name = self
            .whose
            .app_name
            .map(printable)
            .filter(|name| name.width() > name_width);
        let driver = self.owner.driver_in_words().map(printable);
        let pods = self.owner.pods_in_words(None).map(printable);
        // A few empty folders with another verdict are not worth a line.
        let others = self
            .verdicts()
            .into_iter()
            .skip(1)
            .filter(|(_, bytes)| *bytes > self.amount.bytes / 20);
        let others: Vec<_> = others
            .map(|(verdict, bytes)| format!("{} is {verdict}", size_text(bytes)))
            .collect();
        let others = (!others.is_empty()).then(|| format!("of this, {}", others.join(", ")));
        Vec::from_iter([name, driver, pods, others].into_iter().flatten()).join("; ")
    }
}

pub fn write(out: &mut dyn Write, all: &[Application], look: Look) -> io::Result<()> {
    let (rows, rest) = all.split_at(shown_of(all.len(), ON_A_TERMINAL, look));
    let user_width = USER_WIDTH + (look.columns - LEAST_COLUMNS) / 4;
    let mut cells: Vec<_> = rows
        .iter()
        .map(|row| {
            let size = known_size(row.amount.bytes, row.amount.files, row.measured);
            [
                size,
                row.id(),
                String::new(),
                tail(row.user, user_width),
                row.verdicts()[0].0.to_string(),
            ]
        })
        .collect();
    let header = [">SIZE", "APPLICATION", "NAME", "USER", "VERDICT"];
    let width_of = |column| column_width(&header, &cells, column);
    let (indent, taken) = (
        width_of(0) + 1,
        [0, 1, 3, 4].map(width_of).iter().sum::<usize>() + 4,
    );
    let name_width = look.columns.saturating_sub(taken).max("NAME".len());
    for (cells, row) in cells.iter_mut().zip(rows) {
        cells[2] = head(row.whose.app_name.unwrap_or("-"), name_width);
        cells[4] = look.by_verdict(row.verdicts()[0].0, &cells[4]);
    }
    let longest_name = column_width(&header, &cells, 2);
    let left = look.columns.saturating_sub(taken + longest_name + 2);
    let lines = look.table(&header, 1, cells);
    writeln!(out, "{}", lines[0])?;
    for (line, row) in lines[1..].iter().zip(rows) {
        let notes = row.notes(name_width);
        if notes.is_empty() {
            writeln!(out, "{line}")?;
        } else if notes.width() <= left {
            let gap = "VERDICT".len() - row.verdicts()[0].0.to_string().len();
            writeln!(out, "{line}{:gap$}  {}", "", look.dim(notes))?;
        } else {
            writeln!(out, "{line}")?;
            look.write_wrapped(out, indent, &look.dim(notes))?;
        }
    }
    let rest = Vec::from_iter(rest.iter().map(|row| row.amount.bytes));
    write_rest(out, &rest, "application", look)
}
