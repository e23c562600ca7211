//! The thread that keeps the screen's picture fresh.

use super::gauges::Gauges;
use super::meter::Meter;
use super::options::Options;
use super::picture::Picture;
use super::postbox::Postbox;
use super::screen::News;
use crate::model::{Entry, Judgement, Verdict, printable};
use crate::study::{Judged, Settings};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Instant;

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
    gauges: Gauges,
    /// When the last survey began.
    surveyed: Instant,
    /// When the first walk ended, whose cost says nothing of the next one's.
    warmed_up: Option<Instant>,
}

impl Feed {
    pub fn new(options: &Options, settings: &Settings, postbox: Postbox) -> Self {
        let meter = Meter::new(options.clean.paths(), settings);
        Self {
            gauges: Gauges::new(options.interval, meter.memory.clone(), postbox.clone()),
            meter,
            options: options.clone(),
            postbox,
            surveyed: Instant::now(),
            warmed_up: None,
        }
    }

    /// A message on `demands` asks for a survey at once. It returns when that is closed.
    pub fn run(mut self, demands: &Receiver<()>) {
        let (mut study, mut is_demanded) = (None, false);
        loop {
            let start = Instant::now();
            study = study.filter(|_| !is_demanded && !self.is_survey_due());
            study = study.and_then(|study| self.refresh(study));
            study = study.or_else(|| self.survey());
            if let Some(study) = &study {
                self.postbox.post(News::Picture(self.picture(study)));
            }
            let cost = self.warmed_up.unwrap_or(start).max(start).elapsed();
            let pause = self.options.interval.max(cost * REST_FACTOR) - cost;
            is_demanded = match demands.recv_timeout(pause) {
                Ok(()) => true,
                Err(RecvTimeoutError::Timeout) => false,
                Err(RecvTimeoutError::Disconnected) => return,
            };
        }
    }

    fn is_survey_affordable(&self) -> bool {
        self.surveyed.elapsed() >= self.meter.survey_cost * SURVEY_FACTOR
    }

    fn is_survey_due(&self) -> bool {
        let usual = self.options.interval * INTERVALS_PER_SURVEY;
        self.surveyed.elapsed() >= usual && self.is_survey_affordable()
    }

    /// Returns `None` if what it finds shows that the evidence is out of date.
    fn refresh(&mut self, mut study: Judged) -> Option<Judged> {
        let last_walk = study.walker.now;
        self.meter.refresh(&mut study);
        let is_news = |(entry, judgement): (&Entry, &Judgement)| {
            let has_changed = (entry.contents.as_ref()).is_some_and(|it| it.newest > last_walk);
            entry.has_vanished() || judgement.verdict >= Verdict::Recent && has_changed
        };
        let is_outdated = study.rows().any(is_news) && self.is_survey_affordable();
        (!is_outdated).then_some(study)
    }

    fn survey(&mut self) -> Option<Judged> {
        self.surveyed = Instant::now();
        let mut study = match self
            .meter
            .survey(|listed| self.gauges.follow(&listed.inventory))
        {
            Ok(study) => study,
            Err(error) => {
                self.postbox
                    .post(News::Failure(printable(format!("{error:#}"))));
                return None;
            }
        };
        if self.warmed_up.is_none() {
            self.fill_in(&mut study);
        }
        self.meter.walk(&mut study);
        Some(study)
    }

    /// The applications' names are shown while their sizes are taken for the first time.
    fn fill_in(&mut self, study: &mut Judged) {
        self.postbox.post(News::Picture(Picture {
            is_walked: false,
            ..self.picture(study)
        }));
        self.meter.warm_up(study);
        self.warmed_up = Some(Instant::now());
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
