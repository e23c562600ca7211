//! What is on the screen, and how an update changes it. It does no I/O. `keys.rs` has what the user can do.

use super::browse::FolderListing;
use super::marks::MarkedOrphans;
use super::measurement::{MeasuredDir, Measurement};
use super::options::WINDOW;
use super::order::{SortColumn, SortOrder};
use super::rows::{Row, RowBuilder, RowKey, of_listing};
use crate::monitor::trend::{SpaceReading, Trend};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

/// A result that a thread which touches the disks sends to the screen.
pub enum Update {
    Measurement(Measurement),
    /// Why there is no new measurement.
    Failure(String),
    Space {
        device: u64,
        mount_point: String,
        reading: SpaceReading,
    },
    DiskGone(u64),
    Listing(PathBuf, FolderListing),
    /// What was asked about, and the answer.
    Explanation(PathBuf, String),
    Deleted {
        summary: String,
        /// One line for each thing that did not go as planned.
        messages: Vec<String>,
        has_errors: bool,
    },
}

/// What the screen asks of those threads.
#[derive(Debug)]
pub enum Request {
    Survey,
    Measure(PathBuf),
    StopMeasuring,
    Explain(PathBuf),
    Delete(Vec<Arc<MeasuredDir>>),
    Redraw,
    Suspend,
    Quit,
}

pub struct DiskState {
    pub mount_point: String,
    pub trend: Trend,
}

/// One list, and the user's place in it.
#[derive(Default)]
pub struct ListLevel {
    /// The key of the row that was opened to get here.
    pub key: RowKey,
    pub name: String,
    /// The row that the cursor follows as the order changes. Until the cursor is moved, it stays on the first.
    pub followed: Option<RowKey>,
    pub cursor: usize,
    /// The first row in view.
    pub offset: usize,
    pub filter: String,
    /// A folder's contents, once it is measured.
    pub listing: Option<FolderListing>,
}

/// What covers the list.
pub enum Overlay {
    Page(TextPage),
    /// The directories that `y` deletes. No later measurement changes them.
    Confirmation(Vec<Arc<MeasuredDir>>),
}

#[derive(Default)]
pub struct TextPage {
    pub title: String,
    pub text: String,
    /// How far the continuation of a wrapped line is indented.
    pub indent: usize,
    pub scroll: usize,
    /// What is being explained, for as long as the text has not arrived.
    pub awaits: Option<PathBuf>,
}

pub struct Screen {
    pub host: String,
    pub interval: Duration,
    pub is_dry_run: bool,
    pub measurement: Option<Measurement>,
    pub failure: Option<String>,
    pub disks: BTreeMap<u64, DiskState>,
    /// The one filesystem whose contents are listed.
    pub device: Option<u64>,
    pub level: ListLevel,
    /// The lists that lead to it, outermost first.
    pub above: Vec<ListLevel>,
    pub rows: Vec<Row>,
    pub order: SortOrder,
    pub marks: MarkedOrphans,
    pub overlay: Option<Overlay>,
    /// The answer to the last key.
    pub message: Option<String>,
    pub is_typing: bool,
    pub is_deleting: bool,
    /// How many rows were in view when it was last drawn.
    pub page_height: usize,
}

impl Screen {
    pub fn new(host: String, interval: Duration, is_dry_run: bool) -> Self {
        Self {
            host,
            interval,
            is_dry_run,
            measurement: None,
            failure: None,
            disks: BTreeMap::new(),
            device: None,
            level: ListLevel::default(),
            above: Vec::new(),
            rows: Vec::new(),
            order: SortOrder {
                column: SortColumn::Rate,
                is_reversed: false,
            },
            marks: MarkedOrphans::default(),
            overlay: None,
            message: None,
            is_typing: false,
            is_deleting: false,
            page_height: 1,
        }
    }

    pub fn apply(&mut self, update: Update) {
        match update {
            Update::Measurement(measurement) => {
                self.marks.follow(&measurement);
                // Restart the trends: readings before the first walk did not know of the blocks that files have
                // beyond their ends.
                if measurement.is_walked && !measurement.has_rates {
                    self.disks
                        .values_mut()
                        .for_each(|disk| disk.trend.start_over());
                }
                (self.measurement, self.failure) = (Some(measurement), None);
            }
            Update::Failure(why) => self.failure = Some(why),
            Update::Space {
                device,
                mount_point,
                reading,
            } => {
                let trend = Trend::new(WINDOW);
                let disk = self
                    .disks
                    .entry(device)
                    .or_insert(DiskState { mount_point, trend });
                // Leave the rows as they are until the next measurement.
                return disk.trend.record(reading);
            }
            Update::DiskGone(device) => {
                self.disks.remove(&device);
                self.device.take_if(|chosen| *chosen == device);
            }
            Update::Listing(folder, listing) => {
                if self.level.key == RowKey::Folder(folder) {
                    self.level.listing = Some(listing);
                }
            }
            Update::Explanation(explain_target, text) => {
                if let Some(Overlay::Page(page)) = &mut self.overlay
                    && page.awaits == Some(explain_target)
                {
                    (page.text, page.awaits) = (text, None);
                }
            }
            Update::Deleted {
                summary, messages, ..
            } => {
                self.is_deleting = false;
                // Restart the trends, or what was freed would hide a job that goes on writing.
                self.disks
                    .values_mut()
                    .for_each(|disk| disk.trend.start_over());
                if !messages.is_empty() {
                    self.show(&summary, messages.join("\n\n"));
                }
                self.message = Some(summary);
            }
        }
        self.list();
    }

    pub fn show(&mut self, title: &str, text: String) {
        self.overlay = Some(Overlay::Page(TextPage {
            title: title.into(),
            text,
            ..TextPage::default()
        }));
    }

    /// Rebuilds the rows, and puts the cursor back on the row that it follows.
    pub fn list(&mut self) {
        self.rows = self.order.arrange(self.unsorted_rows(), &self.level.filter);
        let level = &mut self.level;
        let mut keys = self.rows.iter().map(|row| Some(&row.key));
        let followed = keys.position(|key| key == level.followed.as_ref());
        level.cursor = followed.unwrap_or(level.cursor.min(self.rows.len().saturating_sub(1)));
    }

    fn unsorted_rows(&self) -> Vec<Row> {
        let Some(measurement) = &self.measurement else {
            return Vec::new();
        };
        let builder = RowBuilder {
            measurement,
            device: self.device,
        };
        match (&self.level.key, self.above.last().map(|level| &level.key)) {
            (RowKey::Top, _) => {
                let mut rows = builder.applications();
                for disk in &measurement.remainders {
                    let trend = self.disks.get(&disk.device).map(|disk| &disk.trend);
                    rows.extend(builder.remainder(disk, trend));
                }
                rows
            }
            (RowKey::Application(application), _) => builder.directories(application),
            (of, Some(RowKey::Application(application))) => builder.parts(application, of),
            _ => self.level.listing.iter().flat_map(of_listing).collect(),
        }
    }

    pub fn selected(&self) -> Option<&Row> {
        self.rows.get(self.level.cursor)
    }

    pub fn is_asking(&self) -> bool {
        matches!(self.overlay, Some(Overlay::Confirmation(_)))
    }

    pub fn is_browsing(&self) -> bool {
        matches!(self.level.key, RowKey::Folder(_))
    }

    /// True while the screen waits for a deletion, a folder's sizes or the first walk.
    pub fn is_busy(&self) -> bool {
        let is_walked =
            (self.measurement.as_ref()).is_some_and(|measurement| measurement.is_walked);
        let is_measuring = self.is_browsing() && self.level.listing.is_none();
        self.is_deleting || is_measuring || !is_walked && self.failure.is_none()
    }

    pub fn problems(&self) -> impl Iterator<Item = &String> {
        let of_measurement = self
            .measurement
            .iter()
            .flat_map(|measurement| &measurement.problems);
        self.failure.iter().chain(of_measurement)
    }

    /// The disks, with the one that will be full soonest first.
    pub fn disks_by_urgency(&self) -> Vec<(u64, &DiskState)> {
        let mut disks = Vec::from_iter(self.disks.iter().map(|(device, disk)| (*device, disk)));
        disks.sort_by_key(|(_, disk)| {
            let seconds = disk.trend.full().map_or(u64::MAX, |full| full.seconds);
            (
                seconds,
                disk.trend.latest().map(|reading| reading.space.free),
            )
        });
        disks
    }
}
