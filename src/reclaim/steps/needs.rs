//! What one step needs, and what it gains.

use crate::reclaim::scope::Extra;
use crate::spark::ids::Issuer;

/// What a `clean` must be given besides, in order to take something. The simplest sorts first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Needs {
    pub manager: Option<Issuer>,
    pub without_logs: bool,
    pub extra: Extra,
    pub any_age: bool,
}

#[derive(Default)]
pub struct Gain {
    pub bytes: u64,
    pub entries: Vec<usize>,
}
