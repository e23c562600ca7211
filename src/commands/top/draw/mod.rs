//! Draws the screen. It is laid out for 80 by 24, and uses more room if there is any.

mod disks;
pub mod frame;
mod overlay;
mod table;
mod wrap;

use super::order::SortColumn;
use super::rows::RowKey;
use super::screen::{Overlay, Screen};
use crate::model::printable;
use crate::output::words::{counted, head, tail};
use frame::FrameContext;
use indicatif::HumanCount;
use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Text};
use unicode_width::UnicodeWidthStr;
use wrap::wrapped;

const LEAST_WIDTH: u16 = 40;
const LEAST_HEIGHT: u16 = 10;
/// The lines at the bottom for the selected row's details. An answer to a key may take more.
const DETAIL_LINES: usize = 2;
const MOST_MESSAGE_LINES: usize = 5;

pub fn draw(frame: &mut Frame, screen: &mut Screen, context: FrameContext) {
    let area = frame.area();
    if area.width < LEAST_WIDTH || area.height < LEAST_HEIGHT {
        // Cancel any question, so that nobody agrees to one that they cannot read.
        screen.overlay = None;
        let text = format!("top needs {LEAST_WIDTH}x{LEAST_HEIGHT}. q quits.");
        return frame.render_widget(wrapped(&text, area.width), area);
    }
    let [title, body, keys] = Layout::vertical([Length(1), Fill(1), Length(1)]).areas(area);
    draw_title(frame, title, screen, context);
    frame.render_widget(Line::from(hints(screen, area.width)).reversed(), keys);
    if screen.overlay.is_some() {
        return overlay::draw(frame, body, screen, context);
    }
    let notes = notes(screen, area.width, context);
    let disk_lines = screen.disks.len().min(usize::from(area.height) / 4);
    let heights = [disk_lines, notes.height().max(DETAIL_LINES)].map(|lines| Length(lines as u16));
    let [disks, location, list, bottom] =
        Layout::vertical([heights[0], Length(1), Fill(1), heights[1]]).areas(body);
    disks::draw(frame, disks, screen, context);
    draw_location(frame, location, screen);
    table::draw(frame, list, screen, context);
    frame.render_widget(notes, bottom);
}

/// One line with a text at each end. `right` is shown whole, and `left` is given the room that remains.
fn left_and_right(left: impl FnOnce(usize) -> String, right: &str, width: u16) -> String {
    let room = usize::from(width).saturating_sub(right.width() + 1);
    let left = left(room.max(1));
    let gap = usize::from(width).saturating_sub(left.width() + right.width());
    format!("{left}{:gap$}{right}", "")
}

fn draw_title(frame: &mut Frame, area: Rect, screen: &Screen, context: FrameContext) {
    let state = match screen.problems().count() {
        _ if screen.is_deleting => "deleting…".into(),
        _ if screen.is_busy() => format!("measuring… {} names", HumanCount(context.names)),
        0 => format!("every {}", humantime::format_duration(screen.interval)),
        count => format!("{}: press !", counted(count, "error")),
    };
    let title = |room| head(&format!("sparkdirs top on {}", screen.host), room);
    let line = Line::from(left_and_right(title, &state, area.width));
    frame.render_widget(line.reversed(), area);
}

/// Draws the line that says which list this is, and how it is filtered and sorted.
fn draw_location(frame: &mut Frame, area: Rect, screen: &Screen) {
    let mut location = match screen.device.and_then(|device| screen.disks.get(&device)) {
        Some(disk) => format!("Applications on {}", disk.mount_point),
        None => "Applications".into(),
    };
    for level in screen.above.iter().chain([&screen.level]).skip(1) {
        location += &format!(" › {}", level.name);
    }
    if let RowKey::Folder(folder) = &screen.level.key {
        location = format!("Not Spark's: {}", printable(folder));
    }
    let (order, filter) = (screen.order, &screen.level.filter);
    let has_only_sizes = screen.is_browsing() && order.column != SortColumn::Name;
    let column = if has_only_sizes {
        SortColumn::Size
    } else {
        order.column
    };
    let facts = [
        (!filter.is_empty()).then(|| format!("filter \"{}\"", tail(filter, 12))),
        (screen.marks.count() > 0).then(|| format!("{} marked", screen.marks.count())),
        Some(format!("by {column}")),
        order.is_reversed.then(|| "reversed".into()),
    ];
    let facts = Vec::from_iter(facts.into_iter().flatten()).join(", ");
    let line = left_and_right(|room| tail(&location, room), &facts, area.width);
    frame.render_widget(Line::from(line).bold(), area);
}

/// The text at the bottom: the answer to a key, or else the selected row's details and the first problem.
fn notes(screen: &Screen, width: u16, context: FrameContext) -> Text<'static> {
    if screen.is_typing {
        return format!(
            "Filter: {}_",
            tail(&screen.level.filter, usize::from(width) - 9)
        )
        .into();
    }
    if let Some(message) = &screen.message {
        let mut text = wrapped(message, width).bold();
        text.lines.truncate(MOST_MESSAGE_LINES);
        return text;
    }
    let of_listing = screen
        .level
        .listing
        .as_ref()
        .and_then(|listing| listing.note.as_ref());
    let warning = of_listing.or(screen.problems().next());
    let details = screen.selected().map_or("", |row| &row.details);
    let room = DETAIL_LINES - usize::from(warning.is_some());
    let mut text = wrapped(details, width);
    if text.height() > room {
        text.lines.truncate(room - 1);
        text.push_line(tail(details, width.into()));
    }
    text.lines
        .iter_mut()
        .for_each(|line| line.style = Style::new().dim());
    if let Some(warning) = warning {
        text.push_line(Line::styled(
            tail(warning, width.into()),
            context.style(Color::Yellow),
        ));
    }
    text
}

fn hints(screen: &Screen, width: u16) -> String {
    let hints = match screen.overlay {
        Some(Overlay::Confirmation(_)) => "y delete  any other key: cancel",
        Some(Overlay::Page(_)) => "↑ ↓ scroll  any other key: close",
        None if screen.is_typing => "Enter keep the filter  Esc drop it",
        None => "? help  q quit  Enter open  ← back  e explain  Space mark  d delete  / filter",
    };
    let (mut shown, width) = (hints, usize::from(width));
    while shown.width() > width
        && let Some((fewer, _)) = shown.rsplit_once("  ")
    {
        shown = fewer;
    }
    format!("{shown:width$}")
}
