//! When a local directory that `run` made for one job may go, with all that is in it.
//!
//! It was made empty and closed to other users, only the job was told of it, and the kernel says when the job's
//! last process has ended. So a doubt about who made something in it needs no answer. But the job may have told
//! a daemon or another machine, and whatever points to that keeps all of it.

use super::holds::used_by;
use crate::model::{Code, FileId, Judgement, Reason, Use, Verdict, Volume};
use std::path::PathBuf;

pub struct Loan<'a> {
    pub id: FileId,
    /// What is left of the job, in words.
    pub still_running: Option<&'a str>,
    /// A process or a mount that uses it. The error is why processes could not be read.
    pub user: Result<Option<Use>, String>,
    pub excluded: Option<PathBuf>,
    /// Something in it of another account's, whose processes we may not inspect.
    pub foreign: Option<PathBuf>,
    /// Only an executor registers with a shuffle service.
    pub has_run_an_executor: bool,
    /// `None` if it could not be listed.
    pub scratch: Option<Vec<Scratch<'a>>>,
}

pub struct Scratch<'a> {
    pub judgement: &'a Judgement,
    pub volume: Volume,
    /// More points to a process outside the job than to one of the job's, or that was never weighed.
    pub is_likelier_anothers: bool,
}

/// Permission to remove a lent directory. Only this file can make one.
pub struct Release(FileId);

impl Release {
    pub fn id(&self) -> FileId {
        self.0
    }
}

/// The error is why it must stay.
pub fn release(loan: Loan) -> Result<Release, String> {
    if let Some(process) = loan.still_running {
        return Err(format!("{process} of the job still runs"));
    }
    if let Some(user) = &loan.user? {
        return Err(used_by(user).reason.message);
    }
    if let Some(path) = loan.excluded {
        return Err(format!("--exclude matches {}", path.display()));
    }
    if let Some(path) = loan.foreign {
        return Err(format!(
            "{} is another user's, who may still need it",
            path.display()
        ));
    }
    for scratch in loan.scratch.ok_or("it could not be listed")? {
        // An `in-use` verdict leaves out what a shuffle service or another machine may need.
        let is_local = matches!(scratch.volume, Volume::Local | Volume::ContainerLayer);
        let may_hide_a_hold =
            scratch.judgement.verdict == Verdict::InUse && (loan.has_run_an_executor || !is_local);
        let holds = |reason: &&Reason| match reason.code {
            _ if may_hide_a_hold => true,
            Code::Witnessed | Code::LiveLog | Code::Registered | Code::Excluded => true,
            Code::NetworkFilesystem | Code::GuestShared => true,
            Code::ProcUnreadable | Code::OwnerUnreadable => true,
            Code::Named | Code::BornTogether | Code::SuspectJvm => scratch.is_likelier_anothers,
            Code::ServiceMayHold | Code::SourceUnreadable => loan.has_run_an_executor,
            _ => false,
        };
        if let Some(hold) = scratch.judgement.reasons.iter().find(holds) {
            return Err(format!("a directory in it is kept: {}", hold.message));
        }
    }
    Ok(Release(loan.id))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_released(
        verdict: Verdict,
        code: Code,
        volume: Volume,
        has_run_an_executor: bool,
    ) -> bool {
        let judgement = Judgement {
            verdict,
            reasons: [Reason {
                code,
                message: String::new(),
                remedy: None,
            }]
            .into(),
            trimmable: false,
            app_id: None,
            executor_id: None,
            pid: None,
            blocker: None,
        };
        let scratch = Scratch {
            judgement: &judgement,
            volume,
            is_likelier_anothers: false,
        };
        let loan = Loan {
            id: FileId::default(),
            still_running: None,
            user: Ok(None),
            excluded: None,
            foreign: None,
            has_run_an_executor,
            scratch: Some(vec![scratch]),
        };
        release(loan).is_ok()
    }

    #[test]
    fn what_could_not_be_seen_keeps_it() {
        for code in [
            Code::ProcUnreadable,
            Code::OwnerUnreadable,
            Code::NetworkFilesystem,
            Code::GuestShared,
        ] {
            assert!(
                !is_released(Verdict::Unknown, code, Volume::Local, false),
                "{code}"
            );
        }
        assert!(is_released(
            Verdict::Unknown,
            Code::SuspectJvm,
            Volume::Local,
            false
        ));
    }

    #[test]
    fn a_neighbour_that_started_together_with_the_job_hides_no_hold() {
        let twin = |volume, ran| is_released(Verdict::InUse, Code::BornTogether, volume, ran);
        assert!(twin(Volume::Local, false));
        assert!(!twin(Volume::Local, true) && !twin(Volume::Network, false));
    }
}
