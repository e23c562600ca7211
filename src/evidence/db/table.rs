//! Sorted tables: LevelDB's, and RocksDB's block-based ones up to format 5, which Spark asks for.

use super::bytes::{Bytes, masked_crc};
use super::store::Store;
use anyhow::{Context, Result, bail, ensure};
use std::io::Read;

const LEVELDB_MAGIC: u64 = 0xdb47_7524_8b80_fb57;
const ROCKSDB_MAGIC: u64 = 0x88e2_41b7_85f4_cff7;
const CRC32C: u64 = 1;
const XXH3: u64 = 4;
/// The bytes after each block: a compression type and a checksum.
const TRAILER: u64 = 5;
const LARGEST_BLOCK: u64 = 16 << 20;

struct SortedTable<'a> {
    file: &'a [u8],
    checksum: u64,
    /// RocksDB's format version, or 0 for LevelDB.
    format: u64,
}

#[derive(Clone, Copy, Default)]
struct BlockHandle {
    offset: u64,
    size: u64,
}

impl BlockHandle {
    fn read(bytes: &mut Bytes) -> Result<Self> {
        Ok(Self {
            offset: bytes.varint()?,
            size: bytes.varint()?,
        })
    }
}

/// Plays every entry of a table's file into `store`.
pub fn read(file: &[u8], store: &mut Store) -> Result<()> {
    let last = |length: usize| {
        Ok::<_, anyhow::Error>(Bytes(
            &file[file.len().checked_sub(length).context("it is too short")?..],
        ))
    };
    let (mut footer, checksum, format) = match last(8)?.fixed(8)? {
        LEVELDB_MAGIC => (last(48)?, CRC32C, 0),
        ROCKSDB_MAGIC => (last(52)?, last(53)?.fixed(1)?, last(12)?.fixed(4)?),
        _ => bail!("it is not a table"),
    };
    ensure!(
        matches!(format, 0 | 2..=5),
        "table format {format} is not understood"
    );
    let table = SortedTable {
        file,
        checksum,
        format,
    };
    let (meta, index) = (
        BlockHandle::read(&mut footer)?,
        BlockHandle::read(&mut footer)?,
    );
    each_entry(&table.block(meta)?, |name, _| {
        ensure!(
            name != b"rocksdb.range_del",
            "range deletions are not understood"
        );
        Ok(())
    })?;
    for handle in table.data_blocks(&table.block(index)?)? {
        each_entry(&table.block(handle)?, |key, value| {
            let (key, tag) = key.split_last_chunk().context("a key is too short")?;
            let tag = u64::from_le_bytes(*tag);
            ensure!(
                tag & 0xff <= 1,
                "an entry of type {} is not understood",
                tag & 0xff
            );
            store.put(key, tag >> 8, (tag & 0xff == 1).then_some(value))
        })?;
    }
    Ok(())
}

impl SortedTable<'_> {
    fn block(&self, handle: BlockHandle) -> Result<Vec<u8>> {
        let mut file = Bytes(self.file);
        file.take(handle.offset)?;
        let typed = file.take(handle.size.saturating_add(1))?;
        let (compression, stored) = typed.split_last().context("a block is empty")?;
        let checksum = match self.checksum {
            CRC32C => masked_crc(typed),
            XXH3 => (xxhash_rust::xxh3::xxh3_64(stored) as u32
                ^ u32::from(*compression).wrapping_mul(0x6b90_83d9))
            .into(),
            other => bail!("checksum type {other} is not understood"),
        };
        ensure!(checksum == file.fixed(4)?, "a block fails its checksum");
        if *compression == 0 {
            return Ok(stored.into());
        }
        // Snappy has the size as part of its format. RocksDB puts it before the others.
        let mut packed = Bytes(stored);
        let size = packed.varint()?;
        ensure!(
            size <= LARGEST_BLOCK,
            "a block is larger than the limit of 16 MiB"
        );
        let mut block = vec![0; size as usize];
        let unpacked = match compression {
            1 => snap::raw::Decoder::new().decompress(stored, &mut block)?,
            4 | 5 => lz4_flex::block::decompress_into(packed.0, &mut block)?,
            7 => ruzstd::decoding::StreamingDecoder::new(packed.0)?
                .read_exact(&mut block)
                .map(|()| block.len())?,
            other => bail!("compression type {other} is not understood"),
        };
        ensure!(
            unpacked == block.len(),
            "a block is not the size that it gives"
        );
        Ok(block)
    }

    fn data_blocks(&self, index: &[u8]) -> Result<Vec<BlockHandle>> {
        let mut handles: Vec<BlockHandle> = Vec::new();
        if self.format < 4 {
            each_entry(index, |_, value| {
                BlockHandle::read(&mut Bytes(value)).map(|handle| handles.push(handle))
            })?;
            return Ok(handles);
        }
        // An entry that shares part of its key gives only how its size differs from the last one's.
        let mut entries = entries_of(index)?;
        while !entries.0.is_empty() {
            let shared = entries.varint()?;
            entries.prefixed()?;
            let last = handles.last().copied().unwrap_or_default();
            handles.push(if shared == 0 {
                BlockHandle::read(&mut entries)?
            } else {
                let zigzag = entries.varint()?;
                let size = last
                    .size
                    .wrapping_add((zigzag >> 1) ^ (zigzag & 1).wrapping_neg());
                BlockHandle {
                    offset: last
                        .offset
                        .saturating_add(last.size)
                        .saturating_add(TRAILER),
                    size,
                }
            });
        }
        Ok(handles)
    }
}

/// A block without the restart points at its end.
fn entries_of(block: &[u8]) -> Result<Bytes<'_>> {
    let (rest, restarts) = block.split_last_chunk().context("a block is too short")?;
    let end = rest
        .len()
        .checked_sub(u32::from_le_bytes(*restarts) as usize * 4)
        .context("a block's layout is not understood")?;
    Ok(Bytes(&rest[..end]))
}

fn each_entry(block: &[u8], mut entry: impl FnMut(&[u8], &[u8]) -> Result<()>) -> Result<()> {
    let (mut entries, mut key) = (entries_of(block)?, Vec::new());
    while !entries.0.is_empty() {
        let (shared, own, value) = (entries.varint()?, entries.varint()?, entries.varint()?);
        ensure!(
            shared <= key.len() as u64,
            "a key shares more than there is"
        );
        key.truncate(shared as usize);
        key.extend(entries.take(own)?);
        entry(&key, entries.take(value)?)?;
    }
    Ok(())
}
