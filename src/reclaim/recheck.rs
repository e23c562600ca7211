//! Proves again, just before each removal, that a directory is dead: with fresh evidence, a fresh walk and
//! the same rules.

use crate::evidence::Gatherer;
use crate::fs::{Pulse, Stat};
use crate::inventory::{Inventory, Walker, half_removed};
use crate::model::{Contents, Entry, Judgement};
use crate::study::{Judged, Round, held_inodes};
use crate::verdict::{Clock, Judge, Proof, RemovalWalk, Scope, max_evidence_age};
use std::collections::HashMap;
use std::sync::{Arc, Mutex, TryLockError};
use std::time::{Duration, Instant};

pub struct Rechecker {
    inventory: Arc<Inventory>,
    gatherer: Arc<Gatherer>,
    round: Round,
    /// The walker of the plan, whose clock keeps the ages fixed.
    pub walker: Arc<Walker>,
    latest: Mutex<Option<Arc<FreshEvidence>>>,
}

/// One gathering of the evidence.
struct FreshEvidence {
    judge: Judge,
    /// A walker that looks out for the files that processes hold now.
    walker: Walker,
    expires: Instant,
}

/// A proof, and what the walk behind it found in the directory and in the entries nested in it.
pub struct Confirmed {
    pub proof: Proof,
    pub contents: Vec<Contents>,
}

impl Rechecker {
    pub fn new(study: &Judged) -> Self {
        Self {
            inventory: study.inventory.clone(),
            gatherer: study.gatherer.clone(),
            round: study.round.clone(),
            walker: study.walker.clone(),
            latest: Mutex::default(),
        }
    }

    /// Walks the entry at `index` again, and returns a proof for `scope`. `top` describes the directory now,
    /// and `left_behind` are the orphans that this run has not removed. The error is the judgement that it
    /// has now.
    pub fn confirm(
        &self,
        index: usize,
        top: &Stat,
        scope: Scope,
        left_behind: &[usize],
        pulse: &Pulse,
    ) -> Result<Confirmed, Box<Judgement>> {
        let (entries, before_walk) = (&self.inventory.entries, self.evidence(pulse));
        let walk_again = |index: usize| {
            let mut entry = Entry {
                contents: None,
                ..entries[index].clone()
            };
            // Another run may have begun to remove it since it was listed.
            entry.half_removed = half_removed(top).or(entry.half_removed);
            entry.contents = Some(before_walk.walker.again(&entry, pulse).into());
            (index, entry)
        };
        let fresh: HashMap<_, _> = self.inventory.subtree(index).map(walk_again).collect();
        let clock = Clock {
            began: self.walker.now,
            now: self.round.host().now(),
        };
        // Ask for the evidence again, since a long walk outlasts the evidence that it began with.
        let proof = self.evidence(pulse).judge.confirm(
            entries,
            index,
            scope,
            &RemovalWalk {
                fresh: &fresh,
                left_behind,
                clock,
            },
        )?;
        Ok(Confirmed {
            proof,
            contents: fresh
                .into_values()
                .filter_map(|entry| Some(*entry.contents?))
                .collect(),
        })
    }

    /// Returns the latest evidence, which is gathered anew if it has expired.
    fn evidence(&self, pulse: &Pulse) -> Arc<FreshEvidence> {
        // Another disk's gathering may take long, and this disk must not seem to hang meanwhile.
        let mut latest = loop {
            pulse.beat(0);
            match self.latest.try_lock() {
                Ok(latest) => break latest,
                Err(TryLockError::Poisoned(poisoned)) => break poisoned.into_inner(),
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(1)),
            }
        };
        let unexpired = latest
            .take()
            .filter(|evidence| Instant::now() < evidence.expires);
        latest
            .insert(unexpired.unwrap_or_else(|| self.gather().into()))
            .clone()
    }

    fn gather(&self) -> FreshEvidence {
        let start = Instant::now();
        let facts = self.gatherer.gather(&self.round.supervisor).facts;
        FreshEvidence {
            walker: Walker {
                held: held_inodes(facts.processes.as_ref().ok()),
                ..Walker::clone(&self.walker)
            },
            judge: Judge::new(&self.inventory.entries, facts, self.round.settings.policy),
            expires: Instant::now() + max_evidence_age(start.elapsed()),
        }
    }
}
