//! The three results of a read that feeds a verdict.

use rustix::io::Errno;
use std::io::{self, ErrorKind};

/// The result of a read, which tells absence from failure. It has no `ok` and no default, so that no caller can
/// take the one for the other by accident.
#[derive(Debug)]
#[must_use]
pub enum Observed<T> {
    Seen(T),
    /// The kernel said that there is no such thing.
    Absent,
    /// The read failed, so anything may be there.
    Failed(io::Error),
}

/// Whether an error proves that nothing of the kind that was asked for is at the path.
pub fn proves_absence(error: &io::Error) -> bool {
    let is_no_such_thing = matches!(
        error.kind(),
        ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidInput
    );
    let others = [Errno::SRCH, Errno::LOOP, Errno::NAMETOOLONG, Errno::NODATA];
    is_no_such_thing || Errno::from_io_error(error).is_some_and(|errno| others.contains(&errno))
}

impl<T> From<io::Result<T>> for Observed<T> {
    fn from(result: io::Result<T>) -> Self {
        match result {
            Ok(seen) => Self::Seen(seen),
            Err(error) if proves_absence(&error) => Self::Absent,
            Err(error) => Self::Failed(error),
        }
    }
}

impl<T> Observed<T> {
    /// Converts to a `Result` in which absence is `None`, for a caller that passes the failure on with `?`.
    pub fn unless_failed(self) -> io::Result<Option<T>> {
        match self {
            Self::Seen(seen) => Ok(Some(seen)),
            Self::Absent => Ok(None),
            Self::Failed(error) => Err(error),
        }
    }
}
