//! Reads each filesystem's free space on a thread of its own, so that a disk that hangs stops no other.
//! While it hangs its thread says nothing, and the screen shows how old its last reading is.

use super::postbox::Postbox;
use super::screen::News;
use crate::inventory::{Filesystem, Inventory, Memory};
use crate::model::printable;
use crate::monitor::trend::Reading;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::JoinHandle;
use std::time::Duration;

pub struct Gauges {
    interval: Duration,
    memory: Arc<Memory>,
    postbox: Postbox,
    by_device: HashMap<u64, Gauge>,
}

struct Gauge {
    is_wanted: Arc<AtomicBool>,
    thread: JoinHandle<()>,
}

impl Gauges {
    pub fn new(interval: Duration, memory: Arc<Memory>, postbox: Postbox) -> Self {
        Self {
            interval,
            memory,
            postbox,
            by_device: HashMap::new(),
        }
    }

    /// Starts a reader for each filesystem in `inventory` that has none, and stops those of the others.
    pub fn follow(&mut self, inventory: &Inventory) {
        self.by_device
            .retain(|_, gauge| !gauge.thread.is_finished());
        for (device, gauge) in &self.by_device {
            let is_listed = inventory.filesystems.contains_key(device);
            gauge.is_wanted.store(is_listed, Relaxed);
        }
        for (&device, disk) in &inventory.filesystems {
            if !self.by_device.contains_key(&device) {
                let gauge = self.start(device, disk.clone());
                self.by_device.insert(device, gauge);
            }
        }
    }

    fn start(&self, device: u64, disk: Filesystem) -> Gauge {
        let is_wanted = Arc::new(AtomicBool::new(true));
        let (goes_on, interval) = (is_wanted.clone(), self.interval);
        let (memory, postbox) = (self.memory.clone(), self.postbox.clone());
        let thread = std::thread::spawn(move || {
            while goes_on.load(Relaxed)
                && let Ok(reading) = Reading::take(device, &disk.probe, &memory)
            {
                postbox.post(News::Space {
                    device,
                    mount_point: printable(&disk.mount_point),
                    reading,
                });
                std::thread::sleep(interval);
            }
            postbox.post(News::DiskGone(device));
        });
        Gauge { is_wanted, thread }
    }
}
