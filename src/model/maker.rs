//! What was seen of a process as it made a directory.

use super::{ProcessId, StampedJob};
use crate::spark::jvm::Role;
use std::collections::HashSet;
use xxhash_rust::xxh3::xxh3_64;

#[derive(Clone, Debug)]
pub struct MakerProfile {
    pub id: ProcessId,
    /// It is a JVM, and its variables and open files were read.
    pub is_a_readable_jvm: bool,
    pub role: Role,
    /// An argument is one of Spark's classes, or a thread is a context's.
    pub runs_sparks_code: bool,
    /// It works where a later executor pod adopts old shuffle files.
    pub works_for_adoption: bool,
    /// The hashes of the scratch names in its arguments and variables. `None` if there are too many to keep.
    pub given_names: Option<HashSet<u64>>,
    pub job: StampedJob,
}

impl MakerProfile {
    /// The hash under which a name is kept in [`Self::given_names`].
    pub fn hash_of(name: &[u8]) -> u64 {
        xxh3_64(name)
    }
}
