//! What `run` saw, as text and as Markdown.

use super::report::JobSummary;
use crate::checks::outcome::CheckOutcome;
use crate::checks::report::write_text;
use crate::checks::summary;
use crate::model::{Tally, printable, size_text};
use crate::output::style::TextStyle;
use crate::output::table::{Table, code, left, right};
use crate::output::words::counted;
use std::io::{self, Write};
use std::time::Duration;

const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const TIMELINE_WIDTH: usize = 40;
/// How many parts of the peak are listed without `-v`.
const PARTS_SHOWN: usize = 6;

fn duration_text(seconds: f64) -> String {
    if seconds < 60.0 {
        format!("{seconds:.1} s")
    } else {
        humantime::format_duration(Duration::from_secs(seconds as u64)).to_string()
    }
}

impl JobSummary {
    /// How the job ended, as the rest of a sentence that begins with the program.
    pub fn ending(&self) -> String {
        let how = match (self.job.exit_code, self.job.signal) {
            (Some(code), _) => format!("exited {code}"),
            (None, signal) => {
                let name = signal.and_then(signal_hook::low_level::signal_name);
                format!("was ended by {}", name.unwrap_or("a signal"))
            }
        };
        let (own, all) = (self.job.command_seconds, self.job.seconds);
        if all - own < 1.0 {
            format!("{how} after {}.", duration_text(own))
        } else {
            format!(
                "{how} after {}, and left a process that ran for {} more.",
                duration_text(own),
                duration_text(all - own)
            )
        }
    }

    fn peak_in_words(&self) -> String {
        let peak = &self.peak;
        format!(
            "Its scratch peaked at {} after {}, and at {} after {}.",
            size_text(peak.bytes),
            duration_text(peak.seconds),
            counted(peak.files, "file"),
            duration_text(peak.files_seconds)
        )
    }

    /// The timeline as a row of bars. Each is an equal share of the job's time, and the highest is the peak.
    fn bars(&self) -> String {
        let column_of = |seconds: f64| {
            let column = seconds / self.job.seconds * TIMELINE_WIDTH as f64;
            (column as usize).min(TIMELINE_WIDTH - 1)
        };
        let mut highest = [None; TIMELINE_WIDTH];
        for point in &self.timeline {
            let column = &mut highest[column_of(point.seconds)];
            *column = Some(point.tally.bytes).max(*column);
        }
        let mut bytes = 0;
        let bars = highest.map(|sampled| {
            bytes = sampled.unwrap_or(bytes);
            let share = bytes as f64 / self.peak.bytes.max(1) as f64;
            BARS[(share * (BARS.len() - 1) as f64).round() as usize]
        });
        format!(
            "0 s {} {}",
            String::from_iter(bars),
            duration_text(self.job.seconds)
        )
    }

    fn sampling_in_words(&self) -> String {
        format!(
            "In {}, a spike shorter than {:.2} s may have been missed.",
            counted(self.sampling.samples, "sample"),
            // Rounded up, since it is a bound.
            (self.sampling.longest_gap_seconds * 100.0).ceil() / 100.0
        )
    }

    fn leaks_in_words(&self) -> String {
        let left: Tally = self.left_behind.iter().map(|leak| leak.tally).sum();
        let leaks = match self.left_behind.len() {
            0 => "No scratch of it was found afterwards.".into(),
            dirs => format!(
                "It left {} behind, in {}.",
                size_text(left.bytes),
                counted(dirs, "directory")
            ),
        };
        match self.local_dirs.iter().all(|dir| dir.removed) {
            _ if self.local_dirs.is_empty() => leaks,
            true => format!("{leaks} Its fresh local directory was removed."),
            false => format!("{leaks} Its fresh local directory is still there."),
        }
    }

    fn part_rows(&self, most: usize) -> Vec<[String; 3]> {
        let row =
            |what: String, tally: Tally| [size_text(tally.bytes), tally.files.to_string(), what];
        let (shown, rest) = self.peak.parts.split_at(most.min(self.peak.parts.len()));
        let mut rows = Vec::from_iter(
            shown
                .iter()
                .map(|(part, tally)| row(part.to_string(), *tally)),
        );
        if !rest.is_empty() {
            rows.push(row(
                format!("{} more", rest.len()),
                rest.iter().map(|(_, tally)| *tally).sum(),
            ));
        }
        rows
    }

    pub fn write(
        &self,
        out: &mut dyn Write,
        checked: &CheckOutcome,
        style: TextStyle,
    ) -> io::Result<()> {
        if !style.quiet {
            writeln!(
                out,
                "sparkdirs: {} {}",
                printable(&self.job.program),
                self.ending()
            )?;
            if checked.directories > 0 {
                writeln!(out, "{}\n{}", self.peak_in_words(), self.bars())?;
                let most = if style.verbose {
                    usize::MAX
                } else {
                    PARTS_SHOWN
                };
                Table::new(
                    &[right("SIZE"), right("FILES"), left("AT THE PEAK")],
                    self.part_rows(most),
                )
                .write(out, style)?;
            }
            writeln!(
                out,
                "{}\n{}",
                self.sampling_in_words(),
                self.leaks_in_words()
            )?;
        }
        for kept in &self.kept {
            let (path, why) = (printable(&kept.path.path), printable(&kept.why));
            writeln!(out, "sparkdirs: kept {path}: {why}")?;
        }
        write_text(out, checked, style)
    }

    pub fn markdown(&self, checked: &CheckOutcome) -> String {
        let heading = summary::heading("run", checked);
        let program = code(&self.job.program);
        let mut page = format!(
            "{heading}{program} {} {}\n\n",
            self.ending(),
            self.leaks_in_words()
        );
        if checked.directories > 0 {
            page += &format!(
                "{}\n\n```text\n{}\n```\n\n",
                self.peak_in_words(),
                self.bars()
            );
            page += &Table::new(
                &[right("Size"), right("Files"), left("At the peak")],
                self.part_rows(PARTS_SHOWN),
            )
            .markdown();
        }
        format!(
            "{page}{}\n\n{}",
            self.sampling_in_words(),
            summary::findings(checked)
        )
    }
}
