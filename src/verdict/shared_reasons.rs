//! Thousands of directories in a row have the same reasons, which would be most of a run's memory if
//! each had a copy.

use crate::model::{Blocker, Judgement, Reason};
use std::collections::VecDeque;
use std::sync::Arc;

const REMEMBERED: usize = 8;

type ReasonSet = (Arc<[Reason]>, Option<Arc<Blocker>>);

/// The latest that differ from one another, newest first.
#[derive(Default)]
pub struct RecentReasons(VecDeque<ReasonSet>);

impl RecentReasons {
    /// Returns an equal judgement.
    pub fn share(&mut self, mut judgement: Judgement) -> Judgement {
        let own = (judgement.reasons, judgement.blocker);
        (judgement.reasons, judgement.blocker) = match self.0.iter().find(|known| **known == own) {
            Some(known) => known.clone(),
            None => {
                self.0.truncate(REMEMBERED - 1);
                self.0.push_front(own.clone());
                own
            }
        };
        judgement
    }
}
