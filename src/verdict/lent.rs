//! When a local directory that `run` made for one job may go, with all that is in it.
//!
//! Nothing is inferred. It was made empty and closed to other users, only the job was told of it, and the
//! kernel says when the job's last process has ended. But the job may have told a daemon, so the observed
//! holds still apply.

use super::holds::used_by;
use crate::model::{Code, FileId, Judgement, Use};
use std::path::PathBuf;

pub struct Loan<'a> {
    pub id: FileId,
    /// What is left of the job, in words.
    pub still_running: Option<&'a str>,
    /// A process or a mount that uses it. The error is why processes could not be read.
    pub user: Result<Option<Use>, String>,
    pub excluded: Option<PathBuf>,
    /// On the scratch in it.
    pub judgements: Vec<&'a Judgement>,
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
    let mut reasons = loan
        .judgements
        .iter()
        .flat_map(|judgement| judgement.reasons.iter());
    let hold = reasons.find(|reason| {
        matches!(
            reason.code,
            Code::Witnessed | Code::LiveLog | Code::Registered | Code::Excluded
        )
    });
    match hold {
        Some(hold) => Err(format!("a directory in it is kept: {}", hold.message)),
        None => Ok(Release(loan.id)),
    }
}
