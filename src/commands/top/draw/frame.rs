//! What every part of the screen needs in order to draw one frame.

use crate::model::Verdict;
use ratatui::style::{Color, Style};
use std::time::Instant;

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
