//! Puts the guard's warnings and steps on record: a line on standard error, and an event.

use super::charge::{Charge, shortage};
use super::disk::DiskState;
use super::job::Job;
use super::measurement::Holder;
use super::order::Assignment;
use super::planner::Planner;
use super::settings::Step;
use crate::model::printable;
use crate::monitor::division::Resource;
use crate::output::console::warn;
use crate::records::events::event::{Actor, EventKind, WatchEvent};
use crate::records::events::guard::{GuardReport, SpaceHolding, StepResult};
use crate::records::events::writer::LastingLines;
use std::cmp::Reverse;

const HOLDERS_NAMED: usize = 3;

#[derive(Clone)]
pub struct Announcer(pub LastingLines);

impl Announcer {
    pub fn low_space(&self, disk: &DiskState, charge: Option<&Charge>, planner: &Planner) {
        let (scarcest, device) = (disk.scarcest(), disk.device);
        let rates = |resource| Vec::from_iter(planner.gains(disk, resource).rates());
        let byte_rates = rates(Resource::Bytes);
        let holding = |holder: &Holder| SpaceHolding {
            app_id: holder.job.app_id.as_deref().map(Into::into),
            app_name: holder.job.label.name.as_deref().map(Into::into),
            user: holder.job.user().into(),
            pids: holder.job.pids(),
            bytes: holder.held_on(device, Resource::Bytes),
            inodes: holder.held_on(device, Resource::Inodes),
            bytes_per_second: (byte_rates
                .iter()
                .find(|(other, _)| other.job.key == holder.job.key))
            .map_or(0, |(_, rate)| *rate as u64),
        };
        let mut largest = Vec::from_iter(
            planner
                .latest
                .holders
                .iter()
                .filter(|holder| holder.held_on(device, scarcest) > 0),
        );
        largest.sort_by_cached_key(|holder| Reverse(holder.held_on(device, scarcest)));
        let mut fastest = rates(scarcest);
        fastest.retain(|(_, rate)| *rate > 0.0);
        fastest.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        let report = GuardReport {
            largest: Some(
                largest
                    .into_iter()
                    .take(HOLDERS_NAMED)
                    .map(holding)
                    .collect(),
            ),
            fastest: Some(
                fastest
                    .into_iter()
                    .take(HOLDERS_NAMED)
                    .map(|(holder, _)| holding(holder))
                    .collect(),
            ),
            ..report_on(
                disk,
                charge.map_or_else(|| shortage(disk), |charge| charge.reason.clone()),
            )
        };
        self.record(
            EventKind::LowSpace,
            charge.map(|charge| &*charge.holder.job),
            report,
        );
    }

    /// Records that a harsh step begins, so that it is on record even if `watch` is killed in the middle of it.
    pub fn begun(&self, assignment: &Assignment) {
        self.step(EventKind::GuardBegun, assignment, |_| {});
    }

    pub fn ended(
        &self,
        assignment: &Assignment,
        result: StepResult,
        detail: String,
        freed_bytes: u64,
    ) {
        self.step(EventKind::Guard, assignment, |report| {
            if matches!(result, StepResult::NotAllowed | StepResult::Spared) {
                report.action = Some(format!("would-{}", assignment.step));
            }
            (report.result, report.detail, report.freed_bytes) =
                (Some(result), Some(detail), Some(freed_bytes));
        });
    }

    fn step(
        &self,
        kind: EventKind,
        assignment: &Assignment,
        complete: impl FnOnce(&mut GuardReport),
    ) {
        let mut report = report_on(&assignment.disk, assignment.reason.clone());
        report.action = Some(Step::to_string(&assignment.step));
        complete(&mut report);
        self.record(
            kind,
            assignment.holder.as_ref().map(|holder| &*holder.job),
            report,
        );
    }

    fn record(&self, kind: EventKind, job: Option<&Job>, mut report: GuardReport) {
        report.user = job.map(|job| job.user().into());
        report.pids = job.map(Job::pids).unwrap_or_default();
        let event = WatchEvent {
            uid: job.map(|job| job.account.0),
            maker: report.pids.first().copied().map(Actor::with_pid),
            app_id: job.and_then(|job| job.app_id.as_deref()).map(Into::into),
            app_name: job
                .and_then(|job| job.label.name.as_deref())
                .map(Into::into),
            guard: Some(report.into()),
            ..WatchEvent::now(kind)
        };
        self.0.write(&event);
        warn(event.guard_line());
    }
}

fn report_on(disk: &DiskState, reason: String) -> GuardReport {
    GuardReport {
        filesystem: printable(&disk.mount_point),
        free_bytes: disk.space.free,
        free_inodes: disk.space.free_inodes,
        floor_bytes: disk.floor.wanted.bytes,
        seconds_to_full: disk.seconds_to_full,
        reason,
        ..GuardReport::default()
    }
}
