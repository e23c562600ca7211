//! What the guard gets from the rest of `watch`.

use super::options::Reread;
use super::reclaim::Prompt;
use crate::guard::{Reach, Standing};
use crate::reclaim::urgent::Urgency;
use crate::study::Round;
use anyhow::{Context, Result};
use std::sync::mpsc::{self, Sender};

/// Where the guard gets its settings, and how it has scratch reclaimed.
#[derive(Clone)]
pub struct StandingSource {
    pub reread: Reread,
    pub round: Round,
    pub reclaimer: Sender<Prompt>,
}

impl Reach for StandingSource {
    fn standing(&self) -> Result<Standing> {
        (self.reread)(&self.round.next()).context("the config cannot be read")
    }

    fn rehearse(&self, urgency: Urgency) {
        self.reclaimer.send(Prompt::WouldBeUrgent(urgency)).ok();
    }

    fn reclaim(&self, urgency: Urgency) -> Result<u64> {
        let (reply, freed) = mpsc::channel();
        self.reclaimer.send(Prompt::Urgent(urgency, reply)).ok();
        freed.recv().context("watch is ending")?
    }
}
