//! A thread that fills a block directory at a known rate.

use crate::support::site::write;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

const STEPS_PER_SECOND: u32 = 16;

/// Writes map outputs and one spill, by the clock, until it is dropped.
pub struct Writer(Option<(Sender<()>, JoinHandle<()>)>);

impl Writer {
    pub fn start(block_dir: &Path, bytes_per_second: usize) -> Self {
        let folder = block_dir.join("00");
        let spill = write(
            folder.join(format!("temp_local_{}", uuid::Uuid::new_v4())),
            "",
        );
        let mut spill = File::options().append(true).open(spill).unwrap();
        let piece = vec![1; bytes_per_second / 2 / STEPS_PER_SECOND as usize];
        let step = Duration::from_secs(1) / STEPS_PER_SECOND;
        let ((running, stop), start) = (mpsc::channel(), Instant::now());
        let thread = std::thread::spawn(move || {
            for map in 1.. {
                fs::write(folder.join(format!("shuffle_7_{map}_0.data")), &piece).unwrap();
                spill.write_all(&piece).unwrap();
                let pause = (start + step * map).saturating_duration_since(Instant::now());
                if stop.recv_timeout(pause) != Err(RecvTimeoutError::Timeout) {
                    return;
                }
            }
        });
        Self(Some((running, thread)))
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        let (running, thread) = self.0.take().unwrap();
        drop(running);
        thread.join().ok();
    }
}
