//! When each standalone Worker launched its executors, by the births of their sandboxes.

use super::{FileId, Time};
use crate::spark::ids::AppId;
use std::collections::HashMap;

/// The executors' sandboxes in the Workers' work directories.
#[derive(Clone, Debug, Default)]
pub struct Launches {
    /// The sandboxes that have a birth time, oldest first.
    pub dated: Vec<Launch>,
    /// Every sandbox was listed and has a birth time.
    pub is_whole: bool,
    /// For each application or driver, the work directories that have a directory of its name.
    pub work_dirs: HashMap<AppId, Vec<FileId>>,
}

/// One executor's sandbox that a Worker made. After an application's first, the Worker makes the `executor-*`
/// next.
#[derive(Clone, Debug)]
pub struct Launch {
    pub app_id: AppId,
    pub birth: Time,
    pub uid: u32,
}
