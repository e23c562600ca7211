//! Colour, width and verbosity of text for people.

use crate::model::Verdict;
use anstyle::{AnsiColor, Style};
use comfy_table::{CellAlignment, Row, Table, presets};
use std::fmt::Display;
use std::io::{self, Write};
use unicode_width::UnicodeWidthStr;

/// What text is laid out for, unless the terminal is wider.
pub const LEAST_COLUMNS: usize = 80;

/// How text for people is laid out.
#[derive(Clone, Copy, Debug)]
pub struct Look {
    pub colour: bool,
    pub quiet: bool,
    pub verbose: bool,
    pub is_terminal: bool,
    pub columns: usize,
}

impl Look {
    pub fn paint(self, style: Style, text: impl Display) -> String {
        if self.colour {
            format!("{style}{text}{style:#}")
        } else {
            text.to_string()
        }
    }

    pub fn bold(self, text: impl Display) -> String {
        self.paint(Style::new().bold(), text)
    }

    pub fn dim(self, text: impl Display) -> String {
        self.paint(Style::new().dimmed(), text)
    }

    pub fn alarm(self, text: impl Display) -> String {
        self.paint(AnsiColor::Red.on_default().bold(), text)
    }

    pub fn by_verdict(self, verdict: Verdict, text: impl Display) -> String {
        let colour = match verdict {
            Verdict::InUse => AnsiColor::Green,
            Verdict::Served => AnsiColor::Cyan,
            Verdict::Unknown => AnsiColor::Yellow,
            Verdict::Recent => AnsiColor::Magenta,
            Verdict::Orphan => AnsiColor::Red,
        };
        self.paint(colour.on_default(), text)
    }

    pub fn verdict(self, verdict: Verdict) -> String {
        self.by_verdict(verdict, verdict)
    }

    /// The header's line, then one for each row. A heading that starts with `>` aligns its column right.
    pub fn table(
        self,
        header: &[&str],
        gap: u16,
        rows: impl IntoIterator<Item = impl Into<Row>>,
    ) -> Vec<String> {
        let mut table = Table::new();
        table.load_style(presets::NOTHING).set_header(
            header
                .iter()
                .map(|heading| self.bold(heading.trim_start_matches('>'))),
        );
        table.add_rows(rows);
        for (column, heading) in table.column_iter_mut().zip(header) {
            column.set_padding((0, gap));
            column.set_cell_alignment(if heading.starts_with('>') {
                CellAlignment::Right
            } else {
                CellAlignment::Left
            });
        }
        table.lines().map(|line| line.trim_end().into()).collect()
    }

    pub fn write_table<const N: usize>(
        self,
        out: &mut dyn Write,
        header: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> io::Result<()> {
        self.table(&header, 2, rows)
            .iter()
            .try_for_each(|line| writeln!(out, "{line}"))
    }

    /// Breaks `text` between words so that it fits. A word that is too long stays whole.
    pub fn write_wrapped(self, out: &mut dyn Write, indent: usize, text: &str) -> io::Result<()> {
        let margin = " ".repeat(indent);
        let options = textwrap::Options::new(self.columns)
            .initial_indent(&margin)
            .subsequent_indent(&margin)
            .break_words(false)
            .word_splitter(textwrap::WordSplitter::NoHyphenation);
        writeln!(out, "{}", textwrap::fill(text, options))
    }
}

/// The width that [`Look::table`] gives to a column of plain text.
pub fn column_width<const N: usize>(
    header: &[&str; N],
    rows: &[[String; N]],
    column: usize,
) -> usize {
    let widths = rows.iter().map(|row| row[column].width());
    widths.fold(header[column].trim_start_matches('>').len(), usize::max)
}
