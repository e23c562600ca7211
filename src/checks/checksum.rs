//! `--deep`: every partition against the checksum that Spark wrote for it.

use super::executor::ExecutorDirs;
use super::map_outputs::MapOutput;
use super::outcome::{CheckOutcome, CheckRule, Violation};
use super::shuffle_index::{Damage, read_index, read_longs};
use crate::fs::{Links, Pulse, open_regular};
use crate::model::Problem;
use crate::spark::block::{Block, FileKind};
use rayon::prelude::*;
use std::cell::RefCell;
use std::fs::File;
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

/// The bytes read at a time: few enough to stay in the processor's cache between the read and the sum.
const CHUNK: usize = 128 << 10;
/// About how many bytes of a large file one thread takes.
const SHARE: u64 = 16 << 20;

#[derive(Clone)]
enum Checksum {
    Adler32(simd_adler32::Adler32),
    Crc32(crc32fast::Hasher),
    Crc32c(u32),
}

impl Checksum {
    fn named(algorithm: &str) -> Option<Self> {
        match algorithm {
            "ADLER32" => Some(Self::Adler32(simd_adler32::Adler32::new())),
            "CRC32" => Some(Self::Crc32(crc32fast::Hasher::new())),
            "CRC32C" => Some(Self::Crc32c(0)),
            _ => None,
        }
    }

    fn update(&mut self, bytes: &[u8]) {
        match self {
            Self::Adler32(sum) => sum.write(bytes),
            Self::Crc32(sum) => sum.update(bytes),
            Self::Crc32c(sum) => *sum = crc32c::crc32c_append(*sum, bytes),
        }
    }

    fn finish(self) -> u32 {
        match self {
            Self::Adler32(sum) => sum.finish(),
            Self::Crc32(sum) => sum.finalize(),
            Self::Crc32c(sum) => sum,
        }
    }
}

/// Compares each map output that has a checksum file with that file.
pub fn verify(executor: &ExecutorDirs, outputs: &[MapOutput], pulse: &Pulse) -> CheckOutcome {
    let verified = outputs.par_iter().with_max_len(1).map(|output| {
        let prefix = format!("{}.checksum", output.stem);
        let (dir, sums) = executor
            .starting_with(&prefix)
            .find(|(_, file)| file.kind == FileKind::ShuffleChecksum)?;
        let mut checked = CheckOutcome::default();
        let (path, algorithm) = (
            dir.path_of(sums),
            sums.name[prefix.len()..].trim_start_matches('.'),
        );
        if let Err((damage, path)) = verify_one(output, &path, algorithm, &mut checked, pulse) {
            damage.report(CheckRule::Checksum, path, &mut checked);
        }
        Some(checked)
    });
    let (mut checked, mut without) = (CheckOutcome::default(), 0);
    for one in verified.collect::<Vec<_>>() {
        one.map_or_else(|| without += 1, |one| checked.absorb(one));
    }
    if without > 0 {
        // Spark writes them on a best-effort basis, and not at all before 3.2.
        let message =
            format!("{without} map outputs are not verified: they have no checksum file in view");
        checked
            .notes
            .push(Problem::new(&executor.dirs[0].entry.path, message));
    }
    checked
}

fn verify_one<'a>(
    output: &'a MapOutput,
    sums_path: &'a Path,
    algorithm: &str,
    checked: &mut CheckOutcome,
    pulse: &Pulse,
) -> Result<(), (Damage, &'a Path)> {
    let malformed = |what, expected: String, actual: String| {
        (Damage::Malformed(what, expected, actual), sums_path)
    };
    let empty = Checksum::named(algorithm).ok_or_else(|| {
        malformed(
            "cannot be decided: its algorithm is not known",
            "ADLER32, CRC32 or CRC32C".into(),
            algorithm.into(),
        )
    })?;
    let offsets = read_index(&output.index).map_err(|damage| (damage, &*output.index))?;
    let expected = read_longs(sums_path).map_err(|damage| (damage, sums_path))?;
    if expected.len() != offsets.len() - 1 {
        let counts = [offsets.len() - 1, expected.len()].map(|count| format!("{count} checksums"));
        return Err(malformed(
            "a checksum file does not have one checksum for each partition",
            counts[0].clone(),
            counts[1].clone(),
        ));
    }
    let unreadable = |error| (Damage::Unreadable(error), &*output.data);
    let (data, stat) = open_regular(&output.data, Links::Refuse).map_err(unreadable)?;
    stat.refuse_if_sparse().map_err(unreadable)?;
    let shares = shares(&offsets)
        .into_par_iter()
        .map(|share| sums(&data, &offsets[share.start..=share.end], &empty, pulse));
    let actual = shares
        .collect::<io::Result<Vec<_>>>()
        .map_err(unreadable)?
        .into_iter()
        .flatten();
    let block = Block::parse(format!("{}.data", output.stem).as_bytes());
    for (partition, (expected, actual)) in expected
        .into_iter()
        .zip(actual)
        .enumerate()
        .filter(|(_, (a, b))| *a != u64::from(*b))
    {
        let (shuffle, map) = (
            block.shuffle.unwrap_or_default(),
            block.map.unwrap_or_default(),
        );
        let message = format!(
            "shuffle {shuffle}, map {map}, partition {partition} does not match its {algorithm} checksum"
        );
        checked.violations.push(Violation::new(
            CheckRule::Checksum,
            &output.data,
            message,
            format!("{expected:08x}"),
            format!("{actual:08x}"),
        ));
    }
    checked.verified_bytes += offsets[offsets.len() - 1];
    Ok(())
}

/// Splits the partitions into runs of about [`SHARE`] bytes, one for each thread.
fn shares(offsets: &[u64]) -> Vec<Range<usize>> {
    let (mut shares, mut start) = (Vec::new(), 0);
    for end in 1..offsets.len() {
        if offsets[end] - offsets[start] >= SHARE || end == offsets.len() - 1 {
            shares.push(std::mem::replace(&mut start, end)..end);
        }
    }
    shares
}

/// The checksum of each stretch between two offsets, from one pass over the data.
fn sums(data: &File, offsets: &[u64], empty: &Checksum, pulse: &Pulse) -> io::Result<Vec<u32>> {
    // The kernel copies several times faster into an aligned buffer.
    #[repr(align(4096))]
    struct Buffer([u8; CHUNK]);
    thread_local!(static BUFFER: RefCell<Box<Buffer>> = RefCell::new(Box::new(Buffer([0; CHUNK]))));
    BUFFER.with_borrow_mut(|buffer| {
        let (mut sums, mut loaded) = (Vec::new(), offsets[0]..offsets[0]);
        for pair in offsets.windows(2) {
            let (mut sum, mut at) = (empty.clone(), pair[0]);
            while at < pair[1] {
                if at == loaded.end {
                    pulse.beat(0);
                    if pulse.stopped() {
                        return Err(io::ErrorKind::Interrupted.into());
                    }
                    loaded = at..offsets[offsets.len() - 1].min(at + CHUNK as u64);
                    data.read_exact_at(&mut buffer.0[..(loaded.end - at) as usize], at)?;
                }
                let until = pair[1].min(loaded.end);
                sum.update(
                    &buffer.0[(at - loaded.start) as usize..(until - loaded.start) as usize],
                );
                at = until;
            }
            sums.push(sum.finish());
        }
        Ok(sums)
    })
}
