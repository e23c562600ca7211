//! How a command ended.

use crate::model::Problem;

/// The exit status. If several apply, the first one listed here wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// Stopped by this signal, or as if by `SIGPIPE`.
    Signal(i32),
    /// The job of `run` failed with this status.
    OfTheJob(u8),
    /// Bad usage or config. Nothing was done.
    Usage,
    /// An assertion failed, or `--until-free` was not reached.
    Failed,
    /// Done, but something could not be read or removed.
    Partial,
    Success,
}

impl Status {
    /// The status of a command that ran to its end: `Partial` if it met any problem.
    pub fn after(problems: &[Problem]) -> Self {
        if problems.is_empty() {
            Self::Success
        } else {
            Self::Partial
        }
    }

    pub fn code(self) -> u8 {
        match self {
            Self::Signal(number) => 128 + number as u8,
            Self::OfTheJob(code) => code,
            Self::Usage => 2,
            Self::Failed => 1,
            Self::Partial => 3,
            Self::Success => 0,
        }
    }
}
