//! The channel by which the other threads reach the screen's thread.

use super::screen::Update;
use ratatui::crossterm::event::Event;
use std::io;
use std::sync::mpsc::Sender;
use std::time::Instant;

pub enum Incoming {
    Update(Update),
    /// An event from the terminal, and when it was read.
    Input(io::Result<Event>, Instant),
}

#[derive(Clone)]
pub struct UpdateSender(pub Sender<Incoming>);

impl UpdateSender {
    /// Sends an update. It is dropped if the screen has closed.
    pub fn send(&self, update: Update) {
        self.0.send(Incoming::Update(update)).ok();
    }
}
