//! Reads each filesystem's free space on a thread of its own, so that a disk that hangs stops no other.
//! While it hangs its thread says nothing, and the screen shows how old its last reading is.

use super::channel::UpdateSender;
use super::screen::Update;
use crate::inventory::{Filesystem, Inventory, Memory};
use crate::model::printable;
use crate::monitor::trend::SpaceReading;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::JoinHandle;
use std::time::Duration;

pub struct SpaceReaders {
    interval: Duration,
    memory: Arc<Memory>,
    updates: UpdateSender,
    by_device: HashMap<u64, SpaceReader>,
}

struct SpaceReader {
    is_wanted: Arc<AtomicBool>,
    thread: JoinHandle<()>,
}

impl SpaceReaders {
    pub fn new(interval: Duration, memory: Arc<Memory>, updates: UpdateSender) -> Self {
        Self {
            interval,
            memory,
            updates,
            by_device: HashMap::new(),
        }
    }

    /// Starts a reader for each filesystem in `inventory` that has none, and stops those of the others.
    pub fn follow(&mut self, inventory: &Inventory) {
        self.by_device
            .retain(|_, reader| !reader.thread.is_finished());
        for (device, reader) in &self.by_device {
            let is_listed = inventory.filesystems.contains_key(device);
            reader.is_wanted.store(is_listed, Relaxed);
        }
        for (&device, disk) in &inventory.filesystems {
            if !self.by_device.contains_key(&device) {
                let reader = self.start(device, disk.clone());
                self.by_device.insert(device, reader);
            }
        }
    }

    fn start(&self, device: u64, disk: Filesystem) -> SpaceReader {
        let is_wanted = Arc::new(AtomicBool::new(true));
        let (goes_on, interval) = (is_wanted.clone(), self.interval);
        let (memory, updates) = (self.memory.clone(), self.updates.clone());
        let thread = std::thread::spawn(move || {
            while goes_on.load(Relaxed)
                && let Ok(reading) = SpaceReading::take(device, &disk.probe, &memory)
            {
                updates.send(Update::Space {
                    device,
                    mount_point: printable(&disk.mount_point),
                    reading,
                });
                std::thread::sleep(interval);
            }
            updates.send(Update::DiskGone(device));
        });
        SpaceReader { is_wanted, thread }
    }
}
