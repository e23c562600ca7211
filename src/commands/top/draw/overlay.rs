//! A page of text, and the question before a deletion.

use super::frame::FrameContext;
use super::wrap::{wrapped, wrapped_under};
use crate::commands::top::measurement::MeasuredDir;
use crate::commands::top::screen::{Overlay, Screen};
use crate::model::{printable, size_text};
use crate::output::words::{counted, head, tail};
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Color, Stylize};
use ratatui::text::{Line, Text};
use ratatui::widgets::{Block, Borders};
use std::sync::Arc;

pub fn draw(frame: &mut Frame, area: Rect, screen: &mut Screen, context: FrameContext) {
    let block = Block::new().borders(Borders::TOP);
    let inside = block.inner(area);
    let height = usize::from(inside.height);
    screen.page_height = height;
    let (block, text) = match &mut screen.overlay {
        Some(Overlay::Page(page)) => {
            let mut text = wrapped_under(&page.text, inside.width, page.indent);
            let hidden = text.height().saturating_sub(height);
            page.scroll = page.scroll.min(hidden);
            text.lines.drain(..page.scroll);
            let more = if page.scroll < hidden {
                " more ↓"
            } else {
                ""
            };
            let title = head(&page.title, usize::from(inside.width) - 9) + " ";
            (
                block
                    .title(title.bold())
                    .title(Line::from(more).right_aligned()),
                text,
            )
        }
        Some(Overlay::Confirmation(directories)) => {
            let bytes = directories.iter().map(|directory| directory.nested_bytes);
            let (count, size) = (counted(directories.len(), "orphan"), size_text(bytes.sum()));
            let question = Line::from(format!("Delete {count}, {size}? ")).bold();
            let block = block
                .title(question)
                .border_style(context.style(Color::Red));
            (block, to_delete(directories, inside))
        }
        None => return,
    };
    frame.render_widget(block, area);
    frame.render_widget(text, inside);
}

fn to_delete(directories: &[Arc<MeasuredDir>], area: Rect) -> Text<'static> {
    let warning = "Each is judged again first, and stays unless it is still an orphan. This cannot be undone. Press y to delete.";
    let mut text = wrapped(warning, area.width);
    text.push_line("");
    let room = usize::from(area.height).saturating_sub(text.height() + 1);
    for directory in directories.iter().take(room) {
        let path = tail(&printable(&directory.path), usize::from(area.width) - 11);
        text.push_line(format!("{:>10} {path}", size_text(directory.nested_bytes)));
    }
    if directories.len() > room {
        text.push_line(format!("and {} more", directories.len() - room));
    }
    text
}
