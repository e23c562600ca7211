//! What `scan` found, for people: applications, directories, filesystems, pods, and what to do next.

use super::{applications, directories, filesystems, pods};
use crate::model::{Verdict, size_text};
use crate::output::style::TextStyle;
use crate::records::scans::scan::Scan;
use std::io::{self, Write};

pub fn write(scan: &Scan, out: &mut dyn Write, style: TextStyle) -> io::Result<()> {
    if !style.quiet && !scan.shown.is_empty() {
        applications::write(out, &scan.applications, style)?;
        directories::write(out, scan, style)?;
        write_verdicts(out, scan, style)?;
    }
    if !style.quiet && !scan.filesystems.is_empty() {
        filesystems::write(out, &scan.filesystems, style)?;
    }
    if !style.quiet && !scan.pods.is_empty() {
        pods::write(out, &scan.pods, style)?;
    }
    if scan.shown.is_empty() && !scan.directories.study.judgements.is_empty() {
        writeln!(out, "No directory passes the filters.")
    } else if !scan.next_steps.is_empty() {
        scan.next_steps.write(out, style)
    } else if !scan.shown.is_empty() {
        writeln!(out, "Nothing is reclaimable: no directory is an orphan.")
    } else if !scan.filesystems.is_empty() {
        writeln!(
            out,
            "No Spark scratch directories found, so nothing is reclaimable."
        )
    } else {
        Ok(())
    }
}

fn write_verdicts(out: &mut dyn Write, scan: &Scan, style: TextStyle) -> io::Result<()> {
    let (scratch, leftovers) = (
        &scan.totals.scratch.by_verdict,
        &scan.totals.leftovers.by_verdict,
    );
    let is_present =
        |verdict: &Verdict| scratch[verdict].directories + leftovers[verdict].directories > 0;
    let sums = scratch
        .keys()
        .filter(|verdict| is_present(verdict))
        .map(|verdict| {
            format!(
                "{} {}",
                style.verdict(*verdict),
                size_text(scratch[verdict].bytes + leftovers[verdict].bytes)
            )
        });
    style.write_wrapped(out, 0, &Vec::from_iter(sums).join(", "))?;
    let mut hint = String::from("`explain` takes an application or a directory. -v adds paths.");
    if is_present(&Verdict::Unknown) {
        hint += " `doctor` says what settles unknowns.";
    }
    style.write_wrapped(out, 0, &style.dim(hint))?;
    writeln!(out)
}
