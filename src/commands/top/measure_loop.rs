//! The thread that measures the roots again and again, and sends each result to the screen.

use super::channel::UpdateSender;
use super::measurement::Measurement;
use super::options::{Options, WINDOW};
use super::screen::Update;
use super::space_readers::SpaceReaders;
use crate::model::{Entry, Judgement, Verdict, printable};
use crate::monitor::pace;
use crate::monitor::sampler::Sampler;
use crate::study::parts::Part;
use crate::study::{Round, Snapshot};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

/// A survey gathers the evidence anew. One is made after this many intervals, unless surveys are slow.
const INTERVALS_PER_SURVEY: u32 = 3;

pub struct MeasureLoop {
    options: Options,
    round: Round,
    sampler: Sampler<Part>,
    updates: UpdateSender,
    space_readers: SpaceReaders,
    /// When the last survey began.
    surveyed: Instant,
    /// What the last survey took, without its walk.
    survey_cost: Duration,
    /// When the first walk ended. It is left out of the pacing, since its cost says nothing of the next one's.
    warmed_up: Option<Instant>,
}

impl MeasureLoop {
    pub fn new(options: &Options, round: &Round, updates: UpdateSender) -> Self {
        let sampler = Sampler::new(WINDOW);
        Self {
            space_readers: SpaceReaders::new(options.interval, sampler.memory(), updates.clone()),
            sampler,
            round: round.clone(),
            survey_cost: Duration::ZERO,
            options: options.clone(),
            updates,
            surveyed: Instant::now(),
            warmed_up: None,
        }
    }

    /// Measures until `demands` is closed. A message on it asks for a survey at once.
    pub fn run(mut self, demands: &Receiver<()>) {
        let (mut study, mut is_demanded) = (None, false);
        loop {
            let start = Instant::now();
            study = study.filter(|_| !is_demanded && !self.is_survey_due());
            study = study.and_then(|study| self.refresh(study));
            study = study.or_else(|| self.survey());
            if let Some(study) = &study {
                self.updates
                    .send(Update::Measurement(self.measurement(study)));
            }
            let cost = self.warmed_up.unwrap_or(start).max(start).elapsed();
            let pause = self.options.interval.max(pace::WALKS_OF_TOP.period(cost)) - cost;
            is_demanded = match demands.recv_timeout(pause) {
                Ok(()) => true,
                Err(RecvTimeoutError::Timeout) => false,
                Err(RecvTimeoutError::Disconnected) => return,
            };
        }
    }

    fn is_survey_affordable(&self) -> bool {
        self.surveyed.elapsed() >= pace::SURVEYS.period(self.survey_cost)
    }

    fn is_survey_due(&self) -> bool {
        let usual = self.options.interval * INTERVALS_PER_SURVEY;
        self.surveyed.elapsed() >= usual && self.is_survey_affordable()
    }

    /// Measures the same directories again. Returns `None` if that shows the evidence to be out of date.
    fn refresh(&mut self, mut study: Snapshot) -> Option<Snapshot> {
        let last_walk = study.walker.now;
        self.sampler
            .measure(&mut study, &self.round.next(), |_| true);
        let has_new_evidence = |(entry, judgement): (&Entry, &Judgement)| {
            let has_changed = (entry.contents.as_ref()).is_some_and(|it| it.newest > last_walk);
            entry.has_vanished() || judgement.verdict >= Verdict::Recent && has_changed
        };
        let is_outdated = study.rows().any(has_new_evidence) && self.is_survey_affordable();
        (!is_outdated).then_some(study)
    }

    fn survey(&mut self) -> Option<Snapshot> {
        self.surveyed = Instant::now();
        self.round = self.round.next();
        let listed = self.round.list_and_remember(self.options.clean.paths());
        self.space_readers.follow(&listed.inventory);
        let mut study = match self.sampler.survey(listed) {
            Ok(study) => study,
            Err(error) => {
                self.updates
                    .send(Update::Failure(printable(format!("{error:#}"))));
                return None;
            }
        };
        self.survey_cost = self.surveyed.elapsed();
        if self.warmed_up.is_none() {
            self.first_walk(&mut study);
        }
        self.sampler.measure(&mut study, &self.round, |_| true);
        Some(study)
    }

    /// Makes the first walk, after sending the applications' names so that they are shown meanwhile.
    fn first_walk(&mut self, study: &mut Snapshot) {
        self.updates.send(Update::Measurement(Measurement {
            is_walked: false,
            ..self.measurement(study)
        }));
        self.sampler.warm_up(study);
        self.warmed_up = Some(Instant::now());
    }

    fn measurement(&self, study: &Snapshot) -> Measurement {
        Measurement {
            discovered_roots: self.round.once_discovered.clone(),
            ..Measurement::new(
                study,
                self.sampler.rates().as_ref(),
                &self.options.clean.scope,
            )
        }
    }
}
