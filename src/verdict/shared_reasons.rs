//! Lets judgements with equal reasons share one copy of them. Thousands of directories in a row have the same
//! reasons, which would otherwise be most of a run's memory.

use crate::model::{Blocker, Judgement, Reason};
use std::collections::VecDeque;
use std::sync::Arc;

const REMEMBERED: usize = 8;

type ReasonSet = (Arc<[Reason]>, Option<Arc<Blocker>>);

/// The last few distinct sets of reasons, newest first.
#[derive(Default)]
pub struct RecentReasons(VecDeque<ReasonSet>);

impl RecentReasons {
    /// Returns an equal judgement, which shares its reasons with a recent one if that has the same.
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
