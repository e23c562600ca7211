//! Which tables and write-ahead logs make up the database now. Other files are stale.

use super::bytes::Bytes;
use super::records::{End, each_record};
use anyhow::{Result, bail, ensure};
use std::collections::BTreeMap;

/// RocksDB sets this bit in tags that a reader may skip.
const IGNORABLE: u64 = 1 << 13;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Manifest {
    /// The tables' sizes by file number.
    pub tables: BTreeMap<u64, u64>,
    first_log: u64,
    previous_log: u64,
}

impl Manifest {
    pub fn parse(file: &[u8]) -> Result<Self> {
        let (mut manifest, mut edits) = (Self::default(), 0);
        let end = each_record(file, |edit| {
            edits += 1;
            manifest.apply(edit)
        })?;
        ensure!(edits > 0, "it is empty");
        ensure!(end == End::Whole, "it ends within a record");
        Ok(manifest)
    }

    /// Whether the write-ahead log of this number may hold writes that are in no table yet.
    pub fn needs_log(&self, number: u64) -> bool {
        number >= self.first_log || number == self.previous_log
    }

    fn apply(&mut self, mut edit: Bytes) -> Result<()> {
        // A table that only changes level is deleted and added in one edit.
        let mut added = Vec::new();
        while !edit.0.is_empty() {
            match edit.varint()? {
                2 => self.first_log = edit.varint()?,
                9 => self.previous_log = edit.varint()?,
                // Next file, last sequence, oldest log kept, last column family, atomic group.
                3 | 4 | 10 | 203 | 300 => drop(edit.varint()?),
                // Where the next compaction of a level starts.
                5 => drop((edit.varint()?, edit.prefixed()?)),
                6 => drop((edit.varint()?, self.tables.remove(&edit.varint()?))),
                tag @ (7 | 100 | 103) => added.push(new_table(tag, &mut edit)?),
                200 => ensure!(edit.varint()? == 0, "it has several column families"),
                // The comparator's name, or what may be skipped.
                tag if tag == 1 || tag & IGNORABLE != 0 => drop(edit.prefixed()?),
                tag => bail!("an edit of type {tag} is not understood"),
            }
        }
        self.tables.extend(added);
        Ok(())
    }
}

fn new_table(tag: u64, edit: &mut Bytes) -> Result<(u64, u64)> {
    let (_level, number, size) = (edit.varint()?, edit.varint()?, edit.varint()?);
    let _keys = (edit.prefixed()?, edit.prefixed()?);
    if tag >= 100 {
        let _sequences = (edit.varint()?, edit.varint()?);
    }
    // Tagged fields follow, up to tag 1.
    while tag == 103 && edit.varint()? != 1 {
        edit.prefixed()?;
    }
    Ok((number, size))
}
