//! Follows each run of an application from sample to sample, and decides when it gets a `usage` line.
//!
//! Each line covers the time since the one before, so nothing needs to be read back after a restart.

use super::tenants::{DirKey, Holding, Sample};
use crate::model::{HOUR, Time};
use crate::monitor::pace::Allowance;
use crate::records::events::event::EventKind;
use crate::records::events::history::{PeakContents, UsageLine, own_heading};
use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

/// A smaller run gets no early line. If no process of it was seen, it gets none at all, since anyone can make
/// such directories.
const NOTABLE_BYTES: u64 = 1 << 20;
/// The lines that are not due, and only guard against a kill of `watch`: this many at once, and then one in each
/// interval.
const SPARE_LINES: f64 = 30.0;
const BETWEEN_SPARE_LINES: Duration = Duration::from_secs(120);
/// A run that keeps growing gets an early line after this long.
const LONGEST_CLIMB: Duration = Duration::from_secs(60);
/// A run whose processes cannot be seen has ended once it has not grown for this long.
const LONGEST_PAUSE: Duration = Duration::from_secs(600);

pub struct Runs {
    open: Vec<Run>,
    spare_lines: Allowance,
}

struct Run {
    /// What it held at the last sample, under the best names that any sample gave.
    latest: Holding,
    /// The name that its lines without an id went by.
    token: Option<String>,
    had_a_process: bool,
    last_active: Time,
    idle_for: Duration,
    /// The highest peak in any line so far.
    peak_on_record: u64,
    period: Period,
}

/// What has happened since a run's last line.
#[derive(Default)]
struct Period {
    from: Time,
    length: Duration,
    was_active: bool,
    peak: PeakContents,
    peak_time: Time,
    executor_peak_bytes: u64,
    byte_seconds: f64,
    mount_points: BTreeSet<String>,
}

impl Default for Runs {
    fn default() -> Self {
        Self {
            open: Vec::new(),
            spare_lines: Allowance::new(SPARE_LINES, 1.0 / BETWEEN_SPARE_LINES.as_secs_f64()),
        }
    }
}

impl Runs {
    /// Takes in a sample that came `elapsed` after the one before, and returns the lines that are due.
    pub fn record(&mut self, sample: &Sample, now: Time, elapsed: Duration) -> Vec<UsageLine> {
        let mut lines = Vec::new();
        let (held, unclaimed) = self.match_up(sample);
        for (mut run, holding) in std::mem::take(&mut self.open).into_iter().zip(held) {
            run.take_in(holding, now, elapsed);
            if holding.is_none() || run.has_ended() {
                lines.extend(run.line(now, true));
                continue;
            }
            if run.period.length >= HOUR && run.period.was_active {
                lines.extend(run.line(now, false));
            }
            self.open.push(run);
        }
        // What lay here unused before is a leak, and no run.
        let active = unclaimed.into_iter().filter(|holding| is_active(holding));
        self.open
            .extend(active.map(|holding| Run::new(holding, now)));
        self.spare_lines.earn(elapsed);
        lines.extend(self.early_lines(now));
        lines
    }

    /// The lines for all that is not on record yet, for when `watch` ends.
    pub fn finish(&mut self, now: Time) -> Vec<UsageLine> {
        let lines = self.open.iter_mut().filter_map(|run| run.line(now, false));
        lines.collect()
    }

    /// Finds each open run's holding, and the holdings that are no run's. An application's id and name may become
    /// known only later, so a run is followed by its directories too.
    fn match_up<'a>(&mut self, sample: &'a Sample) -> (Vec<Option<&'a Holding>>, Vec<&'a Holding>) {
        let applications = (sample.holdings.iter())
            .filter(|holding| holding.tenant.is_an_application && !holding.dirs.is_empty());
        let mut unclaimed = Vec::from_iter(applications.map(Some));
        let (mut by_id, mut by_dir) = (HashMap::new(), HashMap::<&DirKey, _>::new());
        for (position, holding) in unclaimed.iter().copied().flatten().enumerate() {
            by_id.extend(
                holding
                    .tenant
                    .app_id
                    .iter()
                    .map(|id| (id, (position, holding))),
            );
            by_dir.extend(holding.dirs.iter().map(|dir| (dir, (position, holding))));
        }
        let claim = |run: &mut Run| {
            let own_id = &mut run.latest.tenant.app_id;
            let has_no_other_id = |(_, holding): &&(usize, &Holding)| {
                own_id.is_none() || holding.tenant.app_id.is_none()
            };
            let mut sharing = run.latest.dirs.iter().filter_map(|dir| by_dir.get(dir));
            let (position, holding) = *(own_id.as_ref().and_then(|id| by_id.get(id)))
                .or_else(|| sharing.find(has_no_other_id))?;
            // If two runs turn out to be one, the second ends here, and under the id that joins their lines.
            *own_id = own_id.take().or(holding.tenant.app_id.clone());
            unclaimed[position].take()
        };
        let held = self.open.iter_mut().map(claim).collect();
        (held, unclaimed.into_iter().flatten().collect())
    }

    /// Spends the spare lines: on the largest peaks that are not on record, and then on what lies idle.
    fn early_lines(&mut self, now: Time) -> Vec<UsageLine> {
        let is_overdue = |run: &Run| run.period.length >= HOUR;
        let wanted = self
            .open
            .iter_mut()
            .filter(|run| run.has_a_new_peak() || is_overdue(run));
        let mut wanted = Vec::from_iter(wanted);
        wanted.sort_by_key(|run| Reverse((run.has_a_new_peak(), run.period.byte_seconds as u64)));
        let mut lines = Vec::new();
        for run in wanted {
            let to_leave = if run.has_a_new_peak() {
                0.0
            } else {
                SPARE_LINES / 2.0
            };
            if self.spare_lines.left() >= to_leave && self.spare_lines.spend(1.0) {
                lines.extend(run.line(now, false));
            }
        }
        lines
    }
}

fn is_active(holding: &Holding) -> bool {
    holding.tenant.has_a_process || holding.has_grown
}

impl Run {
    fn new(holding: &Holding, now: Time) -> Self {
        let mut run = Self {
            latest: holding.clone(),
            token: None,
            had_a_process: false,
            last_active: now,
            idle_for: Duration::ZERO,
            peak_on_record: 0,
            period: Period::starting(holding, now),
        };
        run.take_in(Some(holding), now, Duration::ZERO);
        run
    }

    fn take_in(&mut self, holding: Option<&Holding>, now: Time, elapsed: Duration) {
        let bytes = holding.map_or(0, |holding| holding.contents.total());
        let mean_bytes = self.latest.contents.total().midpoint(bytes);
        self.period.byte_seconds += mean_bytes as f64 * elapsed.as_secs_f64();
        self.period.length += elapsed;
        self.idle_for += elapsed;
        let Some(holding) = holding else { return };
        self.period.raise_to(holding, now);
        self.had_a_process |= holding.tenant.has_a_process;
        if is_active(holding) {
            (self.last_active, self.idle_for) = (now, Duration::ZERO);
            self.period.was_active = true;
        }
        let known = std::mem::replace(&mut self.latest, holding.clone()).tenant;
        let tenant = &mut self.latest.tenant;
        // What only its processes said is not lost with them.
        if !tenant.has_a_process && self.had_a_process {
            tenant.app_name = known.app_name.or(tenant.app_name.take());
        } else {
            tenant.app_name = tenant.app_name.take().or(known.app_name);
        }
        tenant.submitter = tenant.submitter.take().or(known.submitter);
        tenant.app_id = known.app_id.or(tenant.app_id.take());
    }

    fn has_ended(&self) -> bool {
        let is_known_to_be_over = self.had_a_process || self.idle_for >= LONGEST_PAUSE;
        !self.latest.tenant.is_needed && !is_active(&self.latest) && is_known_to_be_over
    }

    /// Whether it has levelled off, or climbed for long, at over a tenth more than any line says.
    fn has_a_new_peak(&self) -> bool {
        let peak = self.period.peak.total();
        let is_climbing = self.latest.has_grown && self.latest.contents.total() == peak;
        peak >= NOTABLE_BYTES
            && peak > self.peak_on_record + self.peak_on_record / 10
            && (!is_climbing || self.period.length >= LONGEST_CLIMB)
    }

    /// Ends the period. Returns its line, if the run is worth one.
    fn line(&mut self, now: Time, ended: bool) -> Option<UsageLine> {
        let period = std::mem::replace(&mut self.period, Period::starting(&self.latest, now));
        self.peak_on_record = self.peak_on_record.max(period.peak.total());
        let (tenant, (schema_version, host)) = (self.latest.tenant.clone(), own_heading());
        if tenant.app_id.is_none() {
            self.token.get_or_insert_with(|| self.latest.oldest.clone());
        }
        (self.had_a_process || self.peak_on_record >= NOTABLE_BYTES).then(|| UsageLine {
            schema_version,
            time: now,
            host,
            event: EventKind::Usage,
            app_id: tenant.app_id,
            app_name: tenant.app_name,
            submitter: tenant.submitter,
            account: tenant.account,
            run: self.token.clone(),
            from: period.from,
            last_active: self.last_active,
            ended,
            peak_bytes: period.peak.total(),
            peak_time: period.peak_time,
            peak_contents: period.peak,
            executor_peak_bytes: period.executor_peak_bytes,
            byte_hours: (period.byte_seconds / HOUR.as_secs_f64()).round() as u64,
            disks: period.mount_points.into_iter().collect(),
        })
    }
}

impl Period {
    fn starting(holding: &Holding, now: Time) -> Self {
        let mut period = Self {
            from: now,
            peak_time: now,
            ..Self::default()
        };
        period.raise_to(holding, now);
        period
    }

    fn raise_to(&mut self, holding: &Holding, now: Time) {
        if holding.contents.total() > self.peak.total() {
            (self.peak, self.peak_time) = (holding.contents, now);
        }
        self.executor_peak_bytes = self.executor_peak_bytes.max(holding.largest_executor_bytes);
        self.mount_points
            .extend(holding.mount_points.iter().cloned());
    }
}
