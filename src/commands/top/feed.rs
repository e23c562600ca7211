//! The threads that keep the screen's figures fresh. Each filesystem's gauge has its own, so a disk that
//! hangs stops no other.

use super::Options;
use super::meter::Meter;
use super::picture::Picture;
use super::screen::News;
use super::session::Postbox;
use crate::fs::Space;
use crate::inventory::{Filesystem, Inventory};
use crate::model::{Entry, printable};
use crate::study::{Judged, Settings};
use std::collections::HashMap;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

/// Measuring takes no more than one part in this many of the time, whatever the interval.
const REST_FACTOR: u32 = 3;
/// The same for gathering evidence, which also asks the cluster managers.
const SURVEY_FACTOR: u32 = 10;
/// Otherwise a survey takes the place of every so many refreshes.
const INTERVALS_PER_SURVEY: u32 = 3;

pub struct Feed {
    options: Options,
    meter: Meter,
    postbox: Postbox,
    /// Dropping a sender ends that device's thread.
    gauges: HashMap<u64, Sender<()>>,
}

impl Feed {
    pub fn new(options: &Options, settings: &Settings, postbox: Postbox) -> Self {
        Self {
            meter: Meter::new(options.clean.paths(), settings),
            options: options.clone(),
            postbox,
            gauges: HashMap::new(),
        }
    }

    /// A message on `demands` asks for a survey at once. It returns when that is closed.
    pub fn run(mut self, demands: &Receiver<()>) {
        let (mut study, mut survey_due, mut is_first) = (None, Instant::now(), true);
        loop {
            let mut start = Instant::now();
            match study.as_mut().filter(|_| start < survey_due) {
                Some(study) => self.meter.refresh(study),
                None => {
                    // Two at once would double the memory.
                    drop(study);
                    study = self.survey();
                    if let Some(study) = study.as_mut().filter(|_| is_first) {
                        self.fill_in(study);
                        (is_first, start) = (false, Instant::now());
                    }
                    study.iter_mut().for_each(|study| self.meter.walk(study));
                    let usual = self.options.interval * INTERVALS_PER_SURVEY;
                    survey_due = start + usual.max(self.meter.survey_cost * SURVEY_FACTOR);
                }
            }
            if let Some(study) = &study {
                self.postbox.post(News::Picture(self.picture(study)));
                // What has gone says that a job has ended, and so that verdicts have changed.
                if study.inventory.entries.iter().any(Entry::has_vanished) {
                    survey_due = survey_due.min(start + self.meter.survey_cost * SURVEY_FACTOR);
                }
            }
            let cost = start.elapsed();
            let pause = self.options.interval.max(cost * REST_FACTOR) - cost;
            match demands.recv_timeout(pause) {
                Ok(()) => survey_due = Instant::now(),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }

    fn survey(&mut self) -> Option<Judged> {
        let Self {
            gauges,
            postbox,
            options,
            ..
        } = self;
        let surveyed = (self.meter)
            .survey(|listed| follow_disks(&listed.inventory, gauges, options.interval, postbox));
        let failed = |error| {
            self.postbox
                .post(News::Failure(printable(format!("{error:#}"))))
        };
        surveyed.map_err(failed).ok()
    }

    /// The applications' names are shown while their sizes are taken for the first time.
    fn fill_in(&mut self, study: &mut Judged) {
        self.postbox.post(News::Picture(Picture {
            is_walked: false,
            ..self.picture(study)
        }));
        self.meter.warm_up(study);
    }

    fn picture(&self, study: &Judged) -> Picture {
        Picture {
            discovered_roots: self.meter.discovered_roots().into(),
            ..Picture::new(
                study,
                self.meter.rates().as_ref(),
                &self.options.clean.reach,
            )
        }
    }
}

fn follow_disks(
    inventory: &Inventory,
    gauges: &mut HashMap<u64, Sender<()>>,
    interval: Duration,
    postbox: &Postbox,
) {
    let is_running = |sender: &Sender<()>| sender.send(()).is_ok();
    gauges
        .retain(|device, sender| inventory.filesystems.contains_key(device) && is_running(sender));
    for (&device, disk) in &inventory.filesystems {
        gauges.entry(device).or_insert_with(|| {
            let ((sender, wanted), disk, postbox) =
                (mpsc::channel(), disk.clone(), postbox.clone());
            std::thread::spawn(move || gauge(device, &disk, interval, &wanted, &postbox));
            sender
        });
    }
}

/// While it hangs it says nothing, and the screen shows how old its last reading is.
fn gauge(
    device: u64,
    disk: &Filesystem,
    interval: Duration,
    wanted: &Receiver<()>,
    postbox: &Postbox,
) {
    let is_wanted = || loop {
        if let Err(end) = wanted.try_recv() {
            return end == mpsc::TryRecvError::Empty;
        }
    };
    while is_wanted()
        && let Ok(space) = Space::of(&disk.probe)
    {
        postbox.post(News::Space {
            device,
            mount_point: printable(&disk.mount_point),
            at: Instant::now(),
            space,
        });
        std::thread::sleep(interval);
    }
    postbox.post(News::DiskGone(device));
}
