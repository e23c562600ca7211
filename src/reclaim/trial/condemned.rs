//! One directory that would have been deleted, and what shows in a later turn that it was not dead.

use crate::model::{Code, CodeClass, Entry, Judgement, Reason, Tally, Time};
use crate::records::events::event::EventKind;
use crate::records::events::history::{TrialLine, own_heading};
use crate::records::journal::line::Operation;
use crate::study::Judged;
use crate::verdict::listed_as_running;

pub struct Condemned {
    /// A change or a read after this is a sign of life.
    pub since: Time,
    pub action: Operation,
    pub size: Tally,
    pub proof: Vec<Code>,
    pub has_come_back: bool,
    pub files_last_seen: u64,
    /// Whether the opens of its blocks have been asked for.
    pub is_followed: bool,
}

impl Condemned {
    /// What shows that it was not dead. A doubt, such as a manager that does not answer, shows nothing.
    pub fn sign_of_life(
        &self,
        entry: &Entry,
        judgement: &Judgement,
        study: &Judged,
    ) -> Option<String> {
        let (is_whole, had_ended) = (
            self.action == Operation::Delete,
            self.proof.contains(&Code::AppEnded),
        );
        let app_id = judgement.app_id.as_ref().filter(|_| had_ended);
        if let Some(word) =
            app_id.and_then(|id| listed_as_running(&study.evidence.facts.rosters, id))
        {
            return Some(format!("its application had not ended: {word}"));
        }
        let contents = entry.contents.as_deref()?;
        // Whoever removes a directory has it open.
        let is_being_removed = entry.half_removed.is_some()
            || entry.has_vanished()
            || entry.own().files < self.files_last_seen;
        let is_a_new_hold = |reason: &&Reason| match reason.code {
            Code::Registered => is_whole && !had_ended,
            Code::Open | Code::Named => !is_being_removed,
            code => code.class() == CodeClass::SeenInUse || code == Code::SandboxAlive,
        };
        if let Some(reason) = judgement.reasons.iter().find(is_a_new_hold) {
            return Some(reason.message.clone());
        }
        if contents.newest_file > self.since {
            return Some("a file in it was written".into());
        }
        // A trim leaves the blocks, for a shuffle service to read.
        let (read, now) = (contents.last_block_read, study.round.host().now());
        (is_whole && self.since < read && read <= now).then(|| "a block in it was read".into())
    }

    pub fn line(&self, index: usize, study: &Judged) -> TrialLine {
        let (owner, (schema_version, host)) = (study.owners.of(index), own_heading());
        TrialLine {
            schema_version,
            time: study.walker.now,
            host,
            event: EventKind::WouldDelete,
            path: study.inventory.entries[index].path.to_string_lossy().into(),
            action: self.action,
            app_id: owner.app_id.as_deref().map(Into::into),
            app_name: owner.label.name.as_deref().map(Into::into),
            submitter: owner.user().into(),
            bytes: self.size.bytes,
            files: self.size.files,
            proof: self.proof.iter().map(Code::to_string).collect(),
            sign_of_life: None,
        }
    }
}
