//! The verdict on one directory with its reasons, without regard to the verdicts of others.

use super::finding::{Ground, Keep};
use super::maker::MakerIsGone;
use super::service::NoServiceNeedsIt;
use crate::model::{Blocker, Code, ProcessId, Reason, Verdict};
use std::sync::Arc;

/// The two halves of a proof. Only [`super::maker`] and [`super::service`] can make them.
pub type Grounds = (MakerIsGone, NoServiceNeedsIt);

pub enum Decision {
    Orphan(Grounds),
    Kept {
        deciding: Keep,
        others: Vec<Keep>,
        /// As much of a proof as there is.
        grounds: Vec<Ground>,
    },
}

impl Decision {
    /// Decides from a proof, or the lack of one, and from `keeps`. Those are the holds and the blind spots,
    /// which no proof overrides.
    pub fn new(proof: Result<Grounds, (Keep, Option<MakerIsGone>)>, mut keeps: Vec<Keep>) -> Self {
        let mut grounds = match proof {
            Ok(grounds) if keeps.is_empty() => return Self::Orphan(grounds),
            Ok(grounds) => in_order(grounds),
            Err((keep, maker)) => {
                // Order the reasons by how much they tell: a stamp, an observed use, the maker's or the
                // service's answer, and last a doubt about the contents.
                let is_stamped = keep.reason.code == Code::Witnessed;
                let uses = keeps.partition_point(|held| held.verdict == Verdict::InUse);
                keeps.insert(if is_stamped { 0 } else { uses }, keep);
                Vec::from_iter(maker.map(Ground::from))
            }
        };
        keeps.sort_by_key(|keep| keep.verdict);
        let deciding = keeps.remove(0);
        if deciding.verdict == Verdict::InUse {
            keeps.retain(|keep| keep.verdict == Verdict::InUse);
            grounds.clear();
        }
        Self::Kept {
            deciding,
            others: keeps,
            grounds,
        }
    }

    pub fn verdict(&self) -> Verdict {
        match self {
            Self::Orphan(_) => Verdict::Orphan,
            Self::Kept { deciding, .. } => deciding.verdict,
        }
    }

    fn keeps(&self) -> impl Iterator<Item = &Keep> {
        let kept = match self {
            Self::Orphan(_) => None,
            Self::Kept {
                deciding, others, ..
            } => Some(std::iter::once(deciding).chain(others)),
        };
        kept.into_iter().flatten()
    }

    /// The live process that the directory belongs to.
    pub fn process(&self) -> Option<ProcessId> {
        self.keeps().find_map(|keep| keep.process)
    }

    /// The deciding reason's blocker, provided that every reason to keep it has one.
    pub fn blocker(&self) -> Option<Arc<Blocker>> {
        let is_only_blocked = self.keeps().all(|keep| keep.blocker.is_some());
        self.keeps()
            .next()?
            .blocker
            .clone()
            .filter(|_| is_only_blocked)
    }

    pub fn is_kept_only_for(&self, code: Code) -> bool {
        self.keeps().map(|keep| keep.reason.code).eq([code])
    }

    /// All of its reasons, with the deciding one first.
    pub fn into_reasons(self) -> Arc<[Reason]> {
        let (keeps, grounds) = match self {
            Self::Orphan(grounds) => (None, in_order(grounds)),
            Self::Kept {
                deciding,
                others,
                grounds,
            } => (Some([deciding].into_iter().chain(others)), grounds),
        };
        let keeps = keeps.into_iter().flatten().map(|keep| keep.reason);
        keeps
            .chain(grounds.into_iter().map(|ground| ground.0))
            .collect()
    }
}

/// The grounds as a list. The end of its application comes first, because it says more than any other.
fn in_order((maker, service): Grounds) -> Vec<Ground> {
    let mut grounds = vec![Ground::from(maker)];
    grounds.extend(service.into_ground());
    grounds.sort_by_key(|ground| ground.0.code != Code::AppEnded);
    grounds
}
