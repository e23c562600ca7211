//! One line for each filesystem: how full it is, how fast it fills, and how long is left.

use super::frame::FrameContext;
use crate::commands::top::screen::{DiskState, Screen};
use crate::commands::top::words::{full_text, rate_text};
use crate::model::size_text;
use crate::monitor::trend::SpaceReading;
use crate::output::words::{counted, tail};
use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::text::Line;
use ratatui::widgets::{LineGauge, Sparkline};
use std::time::Duration;
use unicode_width::UnicodeWidthStr;

/// A reading that is this much overdue is shown as not answering.
const OVERDUE: Duration = Duration::from_secs(3);
const ALARMING_SECONDS: u64 = 3600;
const ALARMING_SHARE: f64 = 0.9;
/// The width that is left for mount points at 80 columns.
const NAME_WIDTH: u16 = 14;

pub fn draw(frame: &mut Frame, area: Rect, screen: &Screen, context: FrameContext) {
    let mut disks = screen.disks_by_urgency();
    let lines: Vec<_> = area.rows().collect();
    if disks.len() > lines.len()
        && let Some(last) = lines.last()
    {
        disks.sort_by_key(|(device, _)| Some(*device) != screen.device);
        let rest = counted(disks.split_off(lines.len() - 1).len(), "more filesystem");
        frame.render_widget(
            Line::from(format!("and {rest}: Tab shows each")).dim(),
            *last,
        );
    } else {
        // All are in view, so sort by name and each keeps its line.
        disks.sort_by_key(|(_, disk)| &disk.mount_point);
    }
    let longest = disks.iter().map(|(_, disk)| disk.mount_point.width()).max();
    let room = NAME_WIDTH + area.width.saturating_sub(80) / 2;
    let name_width = longest.unwrap_or(0).min(room.into()) as u16;
    for ((device, disk), line) in disks.into_iter().zip(lines) {
        let [name, rest] = Layout::horizontal([Length(name_width), Fill(1)])
            .spacing(1)
            .areas(line);
        let text = Line::from(tail(&disk.mount_point, name_width.into()));
        let is_chosen = screen.device == Some(device);
        frame.render_widget(if is_chosen { text.reversed() } else { text }, name);
        draw_figures(frame, rest, disk, screen.interval, context);
    }
}

fn draw_figures(
    frame: &mut Frame,
    area: Rect,
    disk: &DiskState,
    interval: Duration,
    context: FrameContext,
) {
    let Some(SpaceReading { at, space, .. }) = disk.trend.latest() else {
        return;
    };
    let silence = context.now.saturating_duration_since(at);
    if silence > interval + OVERDUE {
        let text = format!("has not answered for {} s", silence.as_secs());
        return frame.render_widget(Line::styled(text, context.style(Color::Red)), area);
    }
    let full = disk.trend.full();
    let outlook_width = if full.is_some_and(|full| full.of_inodes) {
        20
    } else {
        16
    };
    let free_width = if area.width >= 60 { 15 } else { 0 };
    let widths = [
        Fill(3),
        Length(free_width),
        Length(13),
        Fill(2),
        Length(outlook_width),
    ];
    let [bar_area, free, rate, history, outlook] =
        Layout::horizontal(widths).spacing(1).areas(area);

    // As in `df`, the share is of what jobs can use, and is shown rounded up.
    let share = space.used as f64 / (space.used as f64 + space.free as f64).max(1.0);
    let colour = if share < ALARMING_SHARE {
        Color::Green
    } else {
        Color::Red
    };
    let bar = LineGauge::default()
        .ratio(share)
        .label(format!("{:>3}%", (share * 100.0).ceil()))
        .filled_symbol("█")
        .unfilled_symbol("░")
        .filled_style(context.style(colour));
    frame.render_widget(bar, bar_area);
    let text = format!("{} free", size_text(space.free));
    frame.render_widget(Line::from(text).right_aligned(), free);
    let bytes_per_second = disk.trend.bytes_per_second();
    frame.render_widget(
        Line::from(rate_text(bytes_per_second)).right_aligned(),
        rate,
    );

    let rates = &disk.trend.history;
    let latest = rates
        .iter()
        .skip(rates.len().saturating_sub(history.width.into()));
    let sparkline = Sparkline::default().data(latest.map(|rate| *rate as u64));
    frame.render_widget(sparkline.style(context.style(Color::Blue)), history);

    let line = match full_text(full) {
        Some(text) if full.is_some_and(|full| full.seconds < ALARMING_SECONDS) => {
            Line::styled(text, context.style(Color::Red)).bold()
        }
        Some(text) => Line::from(text),
        None if bytes_per_second.is_none() => Line::default(),
        None => Line::from("not filling").dim(),
    };
    frame.render_widget(line, outlook);
}
