//! A job that writes a shuffle and spills, for `demo --top`.

use super::sample::block_path;
use crate::fs::Space;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

const PIECE: usize = 128 << 10;
/// Each step writes one piece of shuffle and one of spill, which makes 4 MiB a second.
const STEP: Duration = Duration::from_micros(62_500);
const MOST_BYTES: u64 = 256 << 20;

/// Writes into `block_dir` until `stop` is closed. It removes its files and starts over before they fill the
/// disk.
pub fn run(block_dir: &Path, stop: &Receiver<()>) -> io::Result<()> {
    let most = MOST_BYTES.min(Space::of(block_dir)?.free / 4);
    let steps = (most / (2 * PIECE as u64)).max(1);
    let piece = vec![1; PIECE];
    let mut due = Instant::now();
    for shuffle in 1.. {
        let spill_path = block_path(&format!("temp_local_{}", uuid::Uuid::new_v4()), block_dir)?;
        let mut spill = File::create(&spill_path)?;
        let mut written: Vec<PathBuf> = vec![spill_path];
        for map in 0..steps {
            let output = block_path(&format!("shuffle_{shuffle}_{map}_0.data"), block_dir)?;
            fs::write(&output, &piece)?;
            written.push(output);
            spill.write_all(&piece)?;
            // It does not hurry to make up for a pause.
            due = Instant::now().max(due + STEP);
            let pause = due.saturating_duration_since(Instant::now());
            if stop.recv_timeout(pause) != Err(RecvTimeoutError::Timeout) {
                return Ok(());
            }
        }
        written.iter().try_for_each(fs::remove_file)?;
    }
    Ok(())
}
