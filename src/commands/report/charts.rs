//! The page's charts, and how they are drawn.

use crate::model::{Time, printable};
use crate::output::table::Cell;
use maud::{Markup, html};
use std::fmt::Write;
use std::time::Duration;

const MOST_BARS: usize = 10;
/// A chart over time goes back no further from its last column, so that one wrong clock cannot squeeze it flat.
const LONGEST_SPAN: Duration = Duration::from_secs(92 * 86400);
/// It has room for at least this many, so that a single hour does not look like a whole night.
const LEAST_COLUMNS: u32 = 12;
/// The width and the height of a chart over time, in its own units.
const SCALE: f64 = 1000.0;

pub struct Chart {
    title: String,
    shape: Shape,
    /// The value of a full bar or column, or `None` to use the largest.
    whole: Option<Cell>,
}

enum Shape {
    /// Each bar's label and value.
    Bars(Vec<(String, Cell)>),
    /// Each column's start and value, oldest first, and the time that one stands for.
    OverTime(Vec<(Time, Cell)>, Duration),
    /// The same, side by side however far apart they are.
    InOrder(Vec<(Time, Cell)>),
}

fn value(cell: &Cell) -> f64 {
    cell.number.unwrap_or_default()
}

impl Chart {
    fn new(title: impl ToString, shape: Shape) -> Self {
        Self {
            title: title.to_string(),
            shape,
            whole: None,
        }
    }

    pub fn bars(title: &str, bars: impl Iterator<Item = (String, Cell)>) -> Self {
        Self::new(title, Shape::Bars(bars.take(MOST_BARS).collect()))
    }

    pub fn over_time(
        title: &str,
        width: Duration,
        columns: impl Iterator<Item = (Time, Cell)>,
    ) -> Self {
        let mut columns = Vec::from_iter(columns);
        let start = columns.last().map(|(time, _)| time.minus(LONGEST_SPAN));
        columns.retain(|(time, _)| Some(*time) >= start);
        Self::new(title, Shape::OverTime(columns, width))
    }

    pub fn in_order(title: String, columns: impl Iterator<Item = (Time, Cell)>) -> Self {
        Self::new(title, Shape::InOrder(columns.collect()))
    }

    pub fn in_percent(self) -> Self {
        Self {
            whole: Some(Cell::percent(100.0)),
            ..self
        }
    }

    /// A chart that has nothing but zeros is not drawn.
    pub fn html(&self) -> Markup {
        let cells: Vec<_> = match &self.shape {
            Shape::Bars(bars) => bars.iter().map(|(_, cell)| cell).collect(),
            Shape::OverTime(columns, _) | Shape::InOrder(columns) => {
                columns.iter().map(|(_, cell)| cell).collect()
            }
        };
        let largest = cells
            .into_iter()
            .max_by(|a, b| value(a).total_cmp(&value(b)));
        let Some(largest) = largest.filter(|cell| value(cell) > 0.0) else {
            return html! {};
        };
        let whole = self.whole.as_ref().unwrap_or(largest);
        match &self.shape {
            Shape::Bars(bars) => self.draw_bars(bars, value(whole)),
            Shape::OverTime(columns, width) => {
                let end = columns[columns.len() - 1].0.plus(*width);
                let first = columns[0].0.min(end.minus(*width * LEAST_COLUMNS));
                let span = end.since(first).max(*width);
                let share = |time: Duration| time.div_duration_f64(span);
                let places = columns.iter().map(|(time, _)| share(time.since(first)));
                self.draw_columns(
                    columns,
                    places.collect(),
                    share(*width),
                    whole,
                    [first, end],
                )
            }
            Shape::InOrder(columns) => {
                let step = 1.0 / columns.len() as f64;
                let places = (0..columns.len()).map(|position| (position as f64 + 0.1) * step);
                self.draw_columns(
                    columns,
                    places.collect(),
                    step * 0.8,
                    whole,
                    [columns[0].0, columns[columns.len() - 1].0],
                )
            }
        }
    }

    fn draw_bars(&self, bars: &[(String, Cell)], whole: f64) -> Markup {
        html! {
            figure.bars {
                figcaption { (self.title) }
                @for (label, cell) in bars {
                    span { (printable(label)) }
                    svg height="14" aria-hidden="true" {
                        rect height="14" rx="2" width=(format!("{:.1}%", value(cell) / whole * 100.0)) {}
                    }
                    b { (cell.text) }
                }
            }
        }
    }

    /// `places` and `width` are shares of the chart's width. Only what has a column is shaded, so that no data does
    /// not look like 0.
    fn draw_columns(
        &self,
        columns: &[(Time, Cell)],
        places: Vec<f64>,
        width: f64,
        whole: &Cell,
        ends: [Time; 2],
    ) -> Markup {
        let (mut known, mut filled, width) = (String::new(), String::new(), width * SCALE);
        for ((_, cell), place) in columns.iter().zip(places) {
            for (path, height) in [
                (&mut known, SCALE),
                (&mut filled, value(cell) / value(whole) * SCALE),
            ] {
                write!(
                    path,
                    "M{:.2} {SCALE}v-{height:.0}h{width:.2}V{SCALE}z",
                    place * SCALE
                )
                .ok();
            }
        }
        let by_height = |a: &&(Time, Cell), b: &&(Time, Cell)| value(&a.1).total_cmp(&value(&b.1));
        let (when, highest) = columns.iter().max_by(by_height).unwrap_or(&columns[0]);
        let minute = |time: Time| Cell::minute(time).text;
        let summary = format!(
            "The scale is 0 to {}. Highest: {}, at {}.",
            whole.text,
            highest.text,
            minute(*when)
        );
        html! {
            figure.columns {
                figcaption { (printable(&self.title)) }
                svg viewBox={ "0 0 " (SCALE) " " (SCALE) } preserveAspectRatio="none" role="img" aria-label=(summary) {
                    path.known d=(known) {}
                    path.filled d=(filled) {}
                }
                @for end in ends { small { (minute(end)) } }
                small.summary { (summary) }
            }
        }
    }
}
