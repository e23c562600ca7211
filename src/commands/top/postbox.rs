//! The channel by which the other threads reach the screen's thread.

use super::screen::News;
use ratatui::crossterm::event::Event;
use std::io;
use std::sync::mpsc::Sender;
use std::time::Instant;

pub enum Mail {
    News(News),
    /// An event from the terminal, and when it was read.
    Input(io::Result<Event>, Instant),
}

#[derive(Clone)]
pub struct Postbox(pub Sender<Mail>);

impl Postbox {
    /// Sends an update. It is dropped if the screen has closed.
    pub fn post(&self, news: News) {
        self.0.send(Mail::News(news)).ok();
    }
}
