//! What every part of the screen needs in order to draw one frame.

use crate::model::Verdict;
use ratatui::style::{Color, Style};
use ratatui::text::{Line, Text};
use std::time::Instant;
use textwrap::core::Word;
use textwrap::{WordSeparator, WordSplitter};

/// What a frame needs besides the `Screen`.
#[derive(Clone, Copy)]
pub struct FrameContext {
    pub now: Instant,
    /// How many names have been read by the work that the screen waits for.
    pub names: u64,
    pub has_colour: bool,
}

impl FrameContext {
    pub fn style(self, colour: Color) -> Style {
        if self.has_colour {
            Style::new().fg(colour)
        } else {
            Style::new()
        }
    }

    pub fn style_of(self, verdict: Verdict) -> Style {
        self.style(match verdict {
            Verdict::InUse => Color::Green,
            Verdict::Served => Color::Cyan,
            Verdict::Unknown => Color::Yellow,
            Verdict::Recent => Color::Magenta,
            Verdict::Orphan => Color::Red,
        })
    }
}

pub fn wrapped(text: &str, width: u16) -> Text<'static> {
    wrapped_under(text, width, 0)
}

/// Wraps `text` after spaces and slashes, and indents each continuation line by `indent`.
pub fn wrapped_under(text: &str, width: u16, indent: usize) -> Text<'static> {
    let margin = " ".repeat(indent);
    let options = textwrap::Options::new(usize::from(width).max(1))
        .subsequent_indent(&margin)
        .word_splitter(WordSplitter::NoHyphenation)
        .word_separator(WordSeparator::Custom(|line| {
            Box::new(line.split_inclusive([' ', '/']).map(Word::from))
        }));
    let lines = text.lines().flat_map(|line| textwrap::wrap(line, &options));
    lines.map(|line| Line::from(line.into_owned())).collect()
}
