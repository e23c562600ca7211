//! The list.

use super::frame::FrameContext;
use super::wrap::wrapped;
use crate::commands::top::rows::{NOT_SPARKS, Row, RowKey};
use crate::commands::top::screen::Screen;
use crate::commands::top::words::rate_text;
use crate::output::words::{head, known_size, short_count, tail};
use ratatui::Frame;
use ratatui::layout::Constraint::Length;
use ratatui::layout::Rect;
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{self, Table};

/// The least width of the name, which gets what the other fields leave.
const NAME_WIDTH: u16 = 20;

#[derive(Clone, Copy, PartialEq)]
enum Field {
    Mark,
    Size,
    Rate,
    Files,
    Name,
    Id,
    User,
    Verdict,
    Process,
}

/// From left to right, each with its heading and its width.
const FIELDS: [(Field, &str, u16); 9] = [
    (Field::Mark, "", 2),
    (Field::Size, "SIZE", 10),
    (Field::Rate, "RATE", 13),
    (Field::Files, "FILES", 6),
    (Field::Name, "NAME", NAME_WIDTH),
    (Field::Id, "APPLICATION", 30),
    (Field::User, "USER", 10),
    (Field::Verdict, "VERDICT", 22),
    (Field::Process, "PID/POD", 7),
];

/// The fields that this list has, the most wanted first.
fn wanted(key: &RowKey) -> &'static [Field] {
    use Field::*;
    match key {
        RowKey::Top => &[Mark, Size, Name, Rate, Verdict, Process, User, Files, Id],
        RowKey::Application(_) => &[Mark, Size, Name, Rate, Verdict, Process, Files],
        RowKey::Folder(_) => &[Mark, Size, Name],
        _ => &[Mark, Size, Name, Rate, Files, Verdict],
    }
}

/// The fields that fit in `width`, from left to right, each with its heading and its width.
fn fit(screen: &Screen, width: u16) -> Vec<(Field, &'static str, u16)> {
    let (mut fields, mut spare) = (Vec::new(), width + 1);
    for wanted in wanted(&screen.level.key) {
        let found = FIELDS.iter().find(|(field, ..)| field == wanted);
        if let Some(found) = found.filter(|(.., width)| *width < spare) {
            spare -= found.2 + 1;
            fields.push(*found);
        }
    }
    fields.sort_by_key(|(field, ..)| *field as usize);
    // Give half of the spare width to pods' names, which are longer than pids.
    let has_pods = screen.rows.iter().any(|row| row.process.len() > 7);
    let for_pods = if has_pods { spare / 2 } else { 0 };
    for (field, _, width) in &mut fields {
        match field {
            Field::Name => *width += spare - for_pods,
            Field::Process => *width += for_pods,
            _ => {}
        }
    }
    fields
}

pub fn draw(frame: &mut Frame, area: Rect, screen: &mut Screen, context: FrameContext) {
    if screen.rows.is_empty() {
        return frame.render_widget(wrapped(why_empty(screen), area.width), area);
    }
    let height = usize::from(area.height).saturating_sub(1).max(1);
    screen.page_height = height;
    let level = &mut screen.level;
    let last_page = screen.rows.len().saturating_sub(height);
    let least = (level.cursor + 1).saturating_sub(height);
    level.offset = level.offset.min(last_page).clamp(least, level.cursor);

    let (screen, fields) = (&*screen, fit(screen, area.width));
    let in_view = screen.rows.iter().enumerate().skip(screen.level.offset);
    let rows = in_view.take(height).map(|(index, row)| {
        let is_selected = index == screen.level.cursor;
        // The selected row has no colours, which would turn into backgrounds when it is reversed.
        let has_colour = context.has_colour && !is_selected;
        let cells = fields.iter().map(|(field, _, width)| {
            let cell = match field {
                Field::Mark => mark(is_selected, screen.marks.has_any_of(row)),
                _ => cell(
                    *field,
                    row,
                    usize::from(*width),
                    FrameContext {
                        has_colour,
                        ..context
                    },
                ),
            };
            aligned(*field, cell)
        });
        let style = if is_selected {
            Style::new().reversed()
        } else {
            Style::new()
        };
        widgets::Row::new(cells).style(style)
    });
    let headings = fields
        .iter()
        .map(|(field, heading, _)| aligned(*field, (*heading).into()));
    let table = Table::new(rows, fields.iter().map(|(.., width)| Length(*width)));
    frame.render_widget(table.header(widgets::Row::new(headings).underlined()), area);
}

fn why_empty(screen: &Screen) -> &'static str {
    if screen.is_browsing() && screen.level.listing.is_none() {
        "Measuring…"
    } else if screen.measurement.is_none() && screen.failure.is_none() {
        "Looking for Spark's directories…"
    } else if !screen.level.filter.is_empty() {
        "Nothing passes the filter. Esc drops it."
    } else if screen.above.is_empty() {
        "No Spark scratch directories found."
    } else {
        "Nothing is here. ← goes back."
    }
}

fn aligned(field: Field, cell: Line) -> Line {
    match field {
        Field::Size | Field::Rate | Field::Files => cell.right_aligned(),
        _ => cell,
    }
}

fn mark(is_selected: bool, is_marked: bool) -> Line<'static> {
    let cursor = if is_selected { '>' } else { ' ' };
    format!("{cursor}{}", if is_marked { '*' } else { ' ' }).into()
}

fn cell(field: Field, row: &Row, width: usize, context: FrameContext) -> Line<'static> {
    let text = match field {
        Field::Size => known_size(row.bytes, row.files.unwrap_or(1), !row.is_partial),
        Field::Rate => rate_text(row.rate),
        Field::Files => row.files.map(short_count).unwrap_or_default(),
        Field::Name if row.is_a_child => format!("└ {}", head(&row.name, width - 2)),
        // Keep the end of an id, which is where ids differ.
        Field::Name if row.name == row.id => tail(&row.name, width),
        // Likewise keep the end of a mount point.
        Field::Name if row.name.starts_with(NOT_SPARKS) => {
            let path = &row.name[NOT_SPARKS.len()..];
            format!("{NOT_SPARKS}{}", tail(path, width - NOT_SPARKS.len()))
        }
        Field::Name => head(&row.name, width),
        Field::Id => tail(&row.id, width),
        Field::User => head(&row.user, width),
        Field::Process => tail(&row.process, width),
        Field::Verdict => return shares(row, context),
        Field::Mark => String::new(),
    };
    text.into()
}

/// The two largest verdicts, each with its share of the bytes.
fn shares(row: &Row, context: FrameContext) -> Line<'static> {
    let percent = |bytes: u64| (bytes as f64 * 100.0 / row.bytes.max(1) as f64).round();
    let is_shared = (row.verdicts.get(1)).is_some_and(|(_, bytes)| percent(*bytes) >= 1.0);
    let shown = row.verdicts.iter().take(if is_shared { 2 } else { 1 });
    let spans = shown.map(|(verdict, bytes)| {
        let text = if is_shared {
            format!("{verdict} {}% ", percent(*bytes))
        } else {
            verdict.to_string()
        };
        Span::styled(text, context.style_of(*verdict))
    });
    spans.collect()
}
