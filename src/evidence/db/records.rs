//! The log format of manifests and write-ahead logs, and the batches in the latter.

use super::bytes::{Bytes, masked_crc};
use super::store::Store;
use anyhow::{Result, bail, ensure};

const BLOCK: usize = 32 << 10;
/// The bytes in a fragment's header: a checksum, a length and a type.
const HEADER: usize = 7;

/// How a log ends.
#[derive(Debug, PartialEq, Eq)]
pub enum End {
    Whole,
    /// Its writer was killed, or is still busy, in the middle of the last record.
    Torn,
}

/// Calls `record` with each whole record of a log, and returns how the log ends.
pub fn each_record(file: &[u8], mut record: impl FnMut(Bytes) -> Result<()>) -> Result<End> {
    let mut partial: Option<Vec<u8>> = None;
    // A live LevelDB pads its files with zeros.
    let written = file
        .iter()
        .rposition(|byte| *byte != 0)
        .map_or(0, |last| last + 1);
    let mut at = 0;
    while at < written {
        let left_in_block = BLOCK - at % BLOCK;
        if left_in_block < HEADER {
            at += left_in_block;
            continue;
        }
        let (kind, payload) = match fragment(&file[at..file.len().min(at + left_in_block)]) {
            Ok(fragment) => fragment,
            Err(_) if is_torn(&file[at..written], left_in_block) => return Ok(End::Torn),
            Err(error) => return Err(error),
        };
        at += HEADER + payload.len();
        match (kind, partial.take()) {
            (1, None) => record(Bytes(payload))?,
            (2, None) => partial = Some(payload.into()),
            (3 | 4, Some(mut joined)) => {
                joined.extend(payload);
                if kind == 4 {
                    record(Bytes(&joined))?
                } else {
                    partial = Some(joined)
                }
            }
            _ => bail!("a record of type {kind} is not understood"),
        }
    }
    Ok(if partial.is_none() {
        End::Whole
    } else {
        End::Torn
    })
}

/// The type and the payload of the fragment at the start of `bytes`.
fn fragment(bytes: &[u8]) -> Result<(u8, &[u8])> {
    let mut bytes = Bytes(bytes);
    let (checksum, length) = (bytes.fixed(4)?, bytes.fixed(2)?);
    let typed = bytes.take(1 + length)?;
    ensure!(masked_crc(typed) == checksum, "a record fails its checksum");
    Ok((typed[0], &typed[1..]))
}

/// Whether `rest`, which is all that remains of the log, is the beginning of one fragment.
fn is_torn(rest: &[u8], left_in_block: usize) -> bool {
    let mut bytes = Bytes(rest);
    let (Ok(checksum), Ok(length)) = (bytes.fixed(4), bytes.fixed(2)) else {
        return true;
    };
    let end = HEADER + length as usize;
    if end <= rest.len() || end > left_in_block {
        return false;
    }
    // If a shorter payload fits the checksum, then the length is damaged, and it may hide later records.
    !(1..=bytes.0.len()).any(|length| masked_crc(&bytes.0[..length]) == checksum)
}

/// Plays a write-ahead log into `store`. Like LevelDB, it drops a torn last record, whose writer was never
/// told that it was stored.
pub fn read_batches(file: &[u8], store: &mut Store) -> Result<()> {
    let mut batches = 0;
    each_record(file, |mut batch| {
        batches += 1;
        let (first, count) = (batch.fixed(8)?, batch.fixed(4)?);
        for index in 0..count {
            let (kind, key) = (batch.fixed(1)?, batch.prefixed()?);
            let value = match kind {
                0 => None,
                1 => Some(batch.prefixed()?),
                _ => bail!("a write of type {kind} is not understood"),
            };
            store.put(key, first.saturating_add(index), value)?;
        }
        ensure!(batch.0.is_empty(), "a batch is longer than its count");
        Ok(())
    })?;
    // Spark writes its version whenever it opens the database, so a log in use is never empty.
    ensure!(
        batches > 0,
        "the write-ahead log has no record: it was emptied or zeroed"
    );
    Ok(())
}
