//! How the other threads reach the screen's thread.

use super::screen::News;
use ratatui::crossterm::event::Event;
use std::io;
use std::sync::mpsc::Sender;
use std::time::Instant;

pub enum Mail {
    News(News),
    /// With the moment at which it was typed.
    Input(io::Result<Event>, Instant),
}

#[derive(Clone)]
pub struct Postbox(pub Sender<Mail>);

impl Postbox {
    /// Once the screen is closed, nobody needs it.
    pub fn post(&self, news: News) {
        self.0.send(Mail::News(news)).ok();
    }
}
