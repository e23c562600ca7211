//! The keys and values of a database, as its tables and logs are played in.

use anyhow::{Result, ensure};
use std::collections::BTreeMap;

/// The most bytes in each file, and in all keys and values together. A real database has a few megabytes.
pub const SIZE_LIMIT: usize = 256 << 20;

/// The newest value of each key. `None` is a tombstone.
#[derive(Default)]
pub struct Store {
    pub newest: BTreeMap<Vec<u8>, (u64, Option<Vec<u8>>)>,
    bytes: usize,
}

impl Store {
    /// Stores a value, or a tombstone, unless the key has one with a higher sequence number.
    pub fn put(&mut self, key: &[u8], sequence: u64, value: Option<&[u8]>) -> Result<()> {
        self.bytes += key.len() + value.map_or(0, <[u8]>::len) + 64;
        ensure!(self.bytes <= SIZE_LIMIT, "larger than the limit of 256 MiB");
        if self
            .newest
            .get(key)
            .is_none_or(|(known, _)| *known <= sequence)
        {
            self.newest
                .insert(key.into(), (sequence, value.map(Into::into)));
        }
        Ok(())
    }
}
