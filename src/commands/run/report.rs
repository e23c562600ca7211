//! The JSON output of `run`.

use super::job::{Exit, JobEnding};
use super::job_scratch::JobScratch;
use crate::checks::report::Check;
use crate::model::{Dataset, PathText, Tally, Time};
use crate::spark::block::FileKind;
use crate::study::Study;
use crate::study::parts::{Part, parts_of};
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

/// The output of `run`.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RunReport<'a> {
    #[serde(flatten)]
    pub seen: &'a JobSummary,
    #[serde(flatten)]
    pub check: Check<'a>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct JobSummary {
    pub job: Job,
    /// The fresh local directories that the job was given, if there was no PATH.
    pub local_dirs: Vec<LocalDir>,
    /// What stays in those, and what the job's own settings made it leave elsewhere.
    pub kept: Vec<Kept>,
    pub peak: Peak,
    /// At most 60 points, each with the highest figures of its span of time.
    pub timeline: Vec<Point>,
    pub sampling: Sampling,
    /// The job's scratch that was there once the job had ended, and that nothing else needs.
    pub left_behind: Vec<LeakedDir>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Job {
    /// The command's first word. The rest is left out, since it may hold secrets.
    pub program: String,
    /// Null if a signal ended it.
    pub exit_code: Option<u8>,
    pub signal: Option<i32>,
    /// The time until the command itself ended.
    pub command_seconds: f64,
    /// The time until its last process ended.
    pub seconds: f64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct LocalDir {
    #[serde(flatten)]
    pub path: PathText,
    pub removed: bool,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Kept {
    #[serde(flatten)]
    pub path: PathText,
    pub why: String,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Peak {
    /// The most bytes at one time.
    pub bytes: u64,
    /// When that was, since the job's start.
    pub seconds: f64,
    pub time: String,
    /// The most files at one time, which may be another time.
    pub files: u64,
    pub files_seconds: f64,
    /// What the most bytes were made of.
    by_kind: BTreeMap<FileKind, Tally>,
    /// The shuffles among those, biggest first.
    shuffles: Vec<Shuffle>,
    /// The same bytes as the text lists them, biggest first.
    #[serde(skip)]
    pub parts: Vec<(Part, Tally)>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct Shuffle {
    id: u32,
    #[serde(flatten)]
    tally: Tally,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Point {
    pub seconds: f64,
    #[serde(flatten)]
    pub tally: Tally,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Sampling {
    pub samples: u64,
    /// The longest time for which a file may have gone unseen. A shorter spike may have been missed.
    pub longest_gap_seconds: f64,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct LeakedDir {
    #[serde(flatten)]
    pub path: PathText,
    /// Its size, with the directories nested in it.
    #[serde(flatten)]
    pub tally: Tally,
}

fn seconds(span: Duration) -> f64 {
    span.as_millis() as f64 / 1000.0
}

impl Job {
    pub fn new(program: &std::ffi::OsStr, ending: &JobEnding, start: Instant) -> Self {
        let (exit_code, signal) = match ending.exit {
            Exit::Code(code) => (Some(code), None),
            Exit::Signal(signal) => (None, Some(signal)),
        };
        Self {
            program: program.to_string_lossy().into(),
            exit_code,
            signal,
            command_seconds: seconds(ending.exited_at.duration_since(start)),
            seconds: seconds(start.elapsed()),
        }
    }
}

impl JobSummary {
    /// `study` is the last sample, and `started` the job's start on the wall clock.
    pub fn new(job: Job, scratch: &JobScratch, study: &Study, started: Time) -> Self {
        let (timeline, totals) = (&scratch.timeline, study.inventory.nested_totals());
        let points = timeline.points(&|dir| scratch.attributions.is_the_jobs(dir));
        let point = |(at, tally)| Point {
            seconds: seconds(at),
            tally,
        };
        let leaks = scratch
            .left_behind(study)
            .into_iter()
            .map(|(index, entry)| LeakedDir {
                path: entry.path.as_path().into(),
                tally: totals[index],
            });
        Self {
            job,
            local_dirs: Vec::new(),
            kept: Vec::new(),
            peak: Peak::new(scratch, started),
            timeline: points.into_iter().map(point).collect(),
            sampling: Sampling {
                samples: timeline.samples,
                longest_gap_seconds: seconds(timeline.longest_gap),
            },
            left_behind: leaks.collect(),
        }
    }
}

impl Peak {
    fn new(scratch: &JobScratch, started: Time) -> Self {
        let is_the_jobs = |dir: &Path| scratch.attributions.is_the_jobs(dir);
        let largest = scratch.timeline.peak(&is_the_jobs, |tally| tally.bytes);
        let most_files = scratch.timeline.peak(&is_the_jobs, |tally| tally.files);
        let (mut by_kind, mut parts) = (BTreeMap::<_, Tally>::new(), BTreeMap::<_, Tally>::new());
        for contents in largest.contents(is_the_jobs) {
            for (kind, tally) in &contents.by_kind {
                *by_kind.entry(*kind).or_default() += *tally;
            }
            for (part, tally) in parts_of(contents) {
                *parts.entry(part).or_default() += tally;
            }
        }
        let mut parts = Vec::from_iter(parts);
        parts.sort_by_key(|(_, tally)| Reverse(tally.bytes));
        let shuffle = |&(part, tally): &(Part, Tally)| match part {
            Part::Dataset(Dataset::Shuffle(id)) => Some(Shuffle { id, tally }),
            _ => None,
        };
        Self {
            bytes: largest.total(is_the_jobs).bytes,
            seconds: seconds(largest.at),
            time: started.plus(largest.at).rfc3339(),
            files: most_files.total(is_the_jobs).files,
            files_seconds: seconds(most_files.at),
            by_kind,
            shuffles: parts.iter().filter_map(shuffle).collect(),
            parts,
        }
    }
}
