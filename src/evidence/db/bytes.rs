//! The encodings that LevelDB's and RocksDB's files share.

use anyhow::{Context, Result, bail};

/// The unread part of a record or block.
pub struct Bytes<'a>(pub &'a [u8]);

impl<'a> Bytes<'a> {
    pub fn take(&mut self, length: u64) -> Result<&'a [u8]> {
        let (taken, rest) = usize::try_from(length)
            .ok()
            .and_then(|length| self.0.split_at_checked(length))
            .context("it ends too soon")?;
        self.0 = rest;
        Ok(taken)
    }

    /// A little-endian number of `width` bytes.
    pub fn fixed(&mut self, width: u64) -> Result<u64> {
        Ok(self
            .take(width)?
            .iter()
            .rev()
            .fold(0, |value, byte| value << 8 | u64::from(*byte)))
    }

    pub fn varint(&mut self) -> Result<u64> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.fixed(1)?;
            value |= (byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        bail!("a number has no end")
    }

    /// A string of bytes whose length comes before it, as a varint.
    pub fn prefixed(&mut self) -> Result<&'a [u8]> {
        let length = self.varint()?;
        self.take(length)
    }
}

/// CRC32C as it is stored, which is rotated and offset.
pub fn masked_crc(bytes: &[u8]) -> u64 {
    crc32c::crc32c(bytes)
        .rotate_right(15)
        .wrapping_add(0xa282_ead8)
        .into()
}
