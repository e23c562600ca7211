//! Plays out hours and days of a node, and holds the lines to what happened.

use super::tenants::{Holding, Tenant};
use super::*;
use crate::fs::Space;
use crate::model::{FileId, Time, json_line};
use crate::records::events::history::{Mode, PeakContents, UsageLine};
use crate::records::events::shortage::ShortageLine;
use crate::study::goal::SpaceAmount;
use crate::testing::seeded;
use proptest::prelude::*;
use std::time::Duration;

const STEP: Duration = Duration::from_secs(5);
const MIB: u64 = 1 << 20;

fn at(step: u64) -> Time {
    Time::new(1_800_000_000 + 5 * step as i64, 0)
}

fn live(number: u64, bytes: u64) -> Holding {
    Holding {
        tenant: Tenant {
            app_id: Some(format!("application_1700000000000_{number:06}")),
            app_name: Some(format!("nightly-join-of-orders-and-customers-{number}")),
            submitter: Some("analytics".into()),
            account: "yarn".into(),
            is_an_application: true,
            has_a_process: true,
            is_needed: true,
        },
        contents: PeakContents {
            shuffle: bytes,
            ..PeakContents::default()
        },
        largest_executor_bytes: bytes / 2,
        dirs: vec![(
            FileId {
                dev: 1,
                ino: number,
            },
            "blockmgr-1".into(),
        )],
        oldest: format!("blockmgr-{number:08}"),
        mount_points: (1..=12).map(|disk| format!("/data/{disk}")).collect(),
        has_grown: false,
        by_device: [(1, SpaceAmount { bytes, inodes: 1 })].into(),
    }
}

fn without_a_process(mut holding: Holding, is_needed: bool) -> Holding {
    (holding.tenant.has_a_process, holding.tenant.is_needed) = (false, is_needed);
    holding
}

fn sample(holdings: impl IntoIterator<Item = Holding>) -> Sample {
    Sample {
        holdings: holdings.into_iter().collect(),
        ..Sample::default()
    }
}

fn play(steps: u64, holdings_at: impl Fn(u64) -> Vec<Holding>) -> Vec<UsageLine> {
    let mut runs = Runs::default();
    let lines = (0..steps).flat_map(|step| runs.record(&sample(holdings_at(step)), at(step), STEP));
    lines.collect()
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn the_lines_of_a_run_have_its_peak_and_its_byte_hours_across_restarts(
        sizes in prop::collection::vec((1..5000_u64, 1..300_usize, prop::bool::weighted(0.2)), 1..12),
    ) {
        let (mut runs, mut lines, mut step) = (Runs::default(), Vec::new(), 0);
        for (mebibytes, steps, restarts) in &sizes {
            if *restarts {
                lines.extend(std::mem::take(&mut runs).finish(at(step)));
            }
            for _ in 0..*steps {
                step += 1;
                lines.extend(runs.record(&sample([live(1, mebibytes * MIB)]), at(step), STEP));
            }
        }
        lines.extend(runs.record(&sample([]), at(step + 1), STEP));
        let peak = sizes.iter().map(|(size, ..)| size * MIB).max();
        prop_assert_eq!(lines.iter().map(|line| line.peak_bytes).max(), peak);
        prop_assert_eq!(lines.iter().position(|line| line.ended), Some(lines.len() - 1));
        let byte_hours = |steps: f64, size: u64| steps * size as f64 / 720.0;
        let truth: f64 = sizes.iter().map(|(size, steps, _)| byte_hours(*steps as f64, size * MIB)).sum();
        let recorded = lines.iter().map(|line| line.byte_hours).sum::<u64>() as f64;
        // Each start misses the step before its first sample.
        let starts = 1 + sizes.iter().filter(|(.., restarts)| *restarts).count();
        prop_assert!((truth - recorded).abs() <= byte_hours(starts as f64, peak.unwrap()));
    }
}

#[test]
fn a_day_of_a_thousand_applications_on_twelve_disks_takes_under_two_megabytes() {
    const DAY: u64 = 17_280;
    // Each climbs for 20 of its 30 minutes, and then leaves a shuffle that a service holds for good.
    let of_run = |number: u64, step: u64| {
        let age = step.checked_sub(number * 17)?;
        let holding = Holding {
            has_grown: age <= 240,
            ..live(number, (1 + age.min(240)) * 400 * MIB)
        };
        let is_left = number.is_multiple_of(10);
        (age < 360 || is_left).then(|| {
            if age < 360 {
                holding
            } else {
                without_a_process(holding, true)
            }
        })
    };
    let is_there = |number: &u64, step: u64| {
        number * 17 <= step && (step < number * 17 + 360 || number.is_multiple_of(10))
    };
    let lines = play(DAY, |step| {
        (0..1000)
            .filter(|number| is_there(number, step))
            .filter_map(|number| of_run(number, step))
            .collect()
    });
    let bytes: usize = lines.iter().map(|line| json_line(line).len()).sum();
    assert!(
        lines.len() > 1000 && bytes < 1_800_000,
        "{} lines, {bytes} bytes",
        lines.len()
    );
}

#[test]
fn a_run_gets_a_line_each_hour_and_one_soon_after_a_new_peak() {
    let lines = play(1600, |step| {
        vec![live(1, if step < 10 { 2 * MIB } else { 50 * MIB })]
    });
    let times = Vec::from_iter(lines.iter().map(|line| (line.time, line.peak_bytes / MIB)));
    assert_eq!(
        times,
        [(at(0), 2), (at(10), 50), (at(730), 50), (at(1450), 50)]
    );
}

#[test]
fn a_run_ends_when_nothing_needs_its_scratch_and_what_lay_there_before_is_no_run() {
    let lines = play(2000, |step| {
        let run = match step {
            ..3 => live(1, MIB / 2),
            3..6 => without_a_process(live(1, MIB / 2), true),
            _ => without_a_process(live(1, MIB / 2), false),
        };
        vec![run, without_a_process(live(2, 99 * MIB), true)]
    });
    let summary = Vec::from_iter(
        lines
            .iter()
            .map(|line| (line.time, line.last_active, line.ended)),
    );
    assert_eq!(summary, [(at(6), at(2), true)]);
}

#[test]
fn a_run_whose_id_becomes_known_stays_one_run_and_another_id_begins_a_new_one() {
    let lines = play(4, |step| {
        let mut holding = live(1, 2 * MIB);
        holding.tenant.app_id =
            [None, Some("one"), Some("two"), None][step as usize].map(Into::into);
        Vec::from_iter((step < 3).then_some(holding))
    });
    let names = Vec::from_iter(
        lines
            .iter()
            .map(|line| (line.app_id.as_deref(), line.run.as_deref(), line.ended)),
    );
    let token = Some("blockmgr-00000001");
    assert_eq!(
        names,
        [
            (None, token, false),
            (Some("one"), token, true),
            (Some("two"), None, false),
            (Some("two"), None, true)
        ]
    );
}

fn disk(percent: u64) -> [DiskReading; 1] {
    let space = Space {
        size: 100 * MIB,
        used: percent * MIB,
        free: (100 - percent) * MIB,
        inodes: 0,
        free_inodes: 0,
    };
    [DiskReading {
        device: 1,
        mount_point: "/data".into(),
        space,
        by_its_floor: None,
    }]
}

/// The last line of each shortage, when one job holds all that is in use.
fn shortages_of(percentages: &[u64]) -> Vec<ShortageLine> {
    let (mut shortages, mut lines) = (Shortages::default(), Vec::new());
    for (step, percent) in (0..).zip(percentages) {
        lines.extend(shortages.look(&disk(*percent), at(step)));
        shortages.record(&sample([live(step, percent * MIB)]));
    }
    lines.extend(shortages.finish(at(percentages.len() as u64 - 1)));
    let last_lines = lines.chunk_by(|a, b| a.began == b.began);
    last_lines
        .map(|lines| lines[lines.len() - 1].clone())
        .collect()
}

#[test]
fn each_filling_is_one_shortage_and_a_disk_that_hovers_has_only_one() {
    let worst = |percentages: &[u64]| {
        Vec::from_iter(
            shortages_of(percentages)
                .iter()
                .map(|it| (it.worst_in_words(), it.ended)),
        )
    };
    let [full, low] = ["full", "93% full"].map(String::from);
    assert_eq!(worst(&[10, 89, 10]), []);
    assert_eq!(
        worst(&[10, 100, 10, 93, 10]),
        [(full.clone(), true), (low.clone(), true)]
    );
    assert_eq!(worst(&[90, 89, 91, 88, 93, 89]), [(low, false)]);
    assert_eq!(
        worst(&[92, 100, 99, 100, 92, 100, 92]),
        [(full.clone(), true), (full, false)]
    );
}

#[test]
fn a_shortage_names_who_held_the_disk_at_its_worst() {
    let [shortage] = &shortages_of(&[91, 97, 92, 10])[..] else {
        panic!()
    };
    assert_eq!(
        (shortage.worst_time, shortage.holders[0].bytes),
        (at(1), 97 * MIB)
    );
}

#[test]
fn the_hours_cover_the_time_that_was_watched_and_no_more() {
    let (mut hours, mut lines) = (Hours::default(), Vec::new());
    for step in (0..800).chain(1000..1010) {
        hours.record(&sample([]), at(step), STEP);
        let mode = if step < 100 {
            Mode::Trial
        } else {
            Mode::Delete
        };
        lines.extend(hours.look(
            &disk(if step == 300 { 77 } else { 10 }),
            Some(mode),
            at(step),
        ));
    }
    lines.extend(hours.flush(at(1009)));
    let summary = Vec::from_iter(
        lines
            .iter()
            .map(|it| (it.from, it.time, it.mode, it.disks[0].peak_percent)),
    );
    let [trial, delete] = [Mode::Trial, Mode::Delete].map(Some);
    assert_eq!(
        summary,
        [
            (at(0), at(0), trial, 10.0),
            (at(0), at(100), trial, 10.0),
            (at(100), at(101), delete, 10.0),
            (at(101), at(720), delete, 77.0),
            (at(720), at(799), delete, 10.0),
            (at(1000), at(1009), delete, 10.0),
        ]
    );
}
