//! Verdicts that are only for show.

use super::judged::Judged;
use super::round::Round;
use super::verdicts::Study;
use crate::inventory::Memory;
use std::ops::Deref;
use std::sync::Arc;

/// A study whose walks may rest on older evidence than a removal accepts, or on a [`Memory`]. No removal
/// accepts one, and nothing turns it back into a [`Judged`].
pub struct Snapshot(Study);

impl From<Judged> for Snapshot {
    fn from(judged: Judged) -> Self {
        Self(judged.study)
    }
}

impl Deref for Snapshot {
    type Target = Study;

    fn deref(&self) -> &Study {
        &self.0
    }
}

impl Snapshot {
    /// Walks the chosen entries again under `round`, forgets the others' contents, and judges by the same evidence.
    pub fn walk_anew(
        &mut self,
        round: Round,
        memory: &Arc<Memory>,
        chosen: impl Fn(usize) -> bool,
    ) {
        let (study, now) = (&mut self.0, round.host().now());
        let walker = Arc::make_mut(&mut study.walker);
        walker.start_at(now, round.settings.policy.min_age);
        walker.memory = Some(memory.clone());
        study.round = round;
        Arc::make_mut(&mut study.inventory).forget_contents();
        study.walk_more(chosen);
    }
}
