//! Wraps text to the screen's width.

use ratatui::text::{Line, Text};
use textwrap::core::Word;
use textwrap::{WordSeparator, WordSplitter};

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
