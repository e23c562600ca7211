//! What `watch` recorded of an application's runs on this node: their peaks, and the disks that ran low meanwhile.

use crate::host::Host;
use crate::model::{Time, size_text};
use crate::named::Named;
use crate::output::words::counted;
use crate::records::events::event::EventKind;
use crate::records::events::history::{HistoryLine, PeakContents, UsageLine, may_have_submitted};
use crate::records::events::log;
use crate::records::events::reader::StoredEvent;
use crate::records::events::shortage::{ShortageLine, ShortageLog};
use crate::records::files::as_in_json;
use serde::Serialize;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::time::Duration;

/// A job that has met a full disk tries its tasks again, and ends within about this long.
const TIME_TO_FAIL: Duration = Duration::from_secs(120);
/// A disk that runs low or fills is walked at once, so a run that is there then is seen within this long.
const UNSEEN_END: Duration = Duration::from_secs(1);
/// A run that was last seen this soon after a disk was full ended while it was.
const MOMENT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct PastRuns {
    /// Oldest first.
    pub runs: Vec<PastRun>,
    /// Those on a disk that one of the runs was using, oldest first.
    pub shortages: Vec<ShortageLine>,
}

/// One run of an application on this node.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PastRun {
    app_id: Option<String>,
    first_seen: Time,
    last_active: Time,
    /// False if its end is not on record.
    ended: bool,
    peak_bytes: u64,
    peak_time: Time,
    peak_contents: PeakContents,
    executor_peak_bytes: u64,
    /// The mount points of the disks that it used.
    disks: BTreeSet<String>,
    #[serde(skip)]
    host: String,
}

impl PastRuns {
    /// Reads the runs whose id and name `is_meant`, among the lines that have `word` in them.
    pub fn read(
        file: &Path,
        word: &str,
        is_meant: impl Fn(&UsageLine) -> bool,
        host: &dyn Host,
    ) -> Self {
        let (mut lines, mut shortages) = (Vec::new(), ShortageLog::default());
        // The caller reads the same files for the other events, and reports what is wrong with them.
        log::search(
            file,
            &[&as_in_json(word), EventKind::Shortage.name()],
            host,
            &mut |stored| {
                let StoredEvent::History(line) = stored else {
                    return;
                };
                match *line {
                    HistoryLine::Usage(line) if is_meant(&line) => lines.push(line),
                    HistoryLine::Shortage(line) => shortages.add(line),
                    _ => {}
                }
            },
        );
        let runs = join(lines);
        let met = shortages
            .finish()
            .into_iter()
            .filter(|it| runs.iter().any(|run| run.has_met(it)));
        Self {
            shortages: met.collect(),
            runs,
        }
    }

    pub fn sentences(&self) -> Vec<String> {
        let (Some(last), Some(highest)) = (
            self.runs.last(),
            self.runs.iter().max_by_key(|run| run.peak_bytes),
        ) else {
            return Vec::new();
        };
        let (from, to) = (last.first_seen.rfc3339(), last.last_active.rfc3339());
        let which = match self.runs.len() {
            1 => "`watch` saw it run here".into(),
            count => format!(
                "`watch` recorded {} of it here. The last{} ran",
                counted(count, "run"),
                last.id_in_words()
            ),
        };
        let mut sentences = vec![format!(
            "{which} from {from} to {to}, with {}.",
            last.peak_in_words()
        )];
        if last.executor_peak_bytes < last.peak_bytes {
            sentences.push(format!(
                "One executor held at most {}.",
                size_text(last.executor_peak_bytes)
            ));
        }
        if highest.peak_bytes > last.peak_bytes {
            sentences.push(format!(
                "An earlier one{} had {}.",
                highest.id_in_words(),
                highest.peak_in_words()
            ));
        }
        sentences.extend(self.runs.iter().rev().find_map(|run| {
            let subject = match std::ptr::eq(run, last) {
                true => "It".into(),
                false => format!(
                    "The run of {}{}",
                    run.first_seen.rfc3339(),
                    run.id_in_words()
                ),
            };
            run.shortage_in_words(&subject, &self.shortages)
        }));
        sentences
    }
}

/// Joins the lines of each run.
fn join(mut lines: Vec<UsageLine>) -> Vec<PastRun> {
    lines.sort_by_key(|line| (line.from, line.time, line.ended));
    let token = |line: &UsageLine| Some((line.host.clone(), line.run.clone()?));
    let later_ids = HashMap::<_, _>::from_iter(
        lines
            .iter()
            .filter_map(|line| token(line).zip(line.app_id.clone())),
    );
    let (mut runs, mut positions) = (Vec::<PastRun>::new(), HashMap::new());
    for line in lines {
        let app_id = line
            .app_id
            .clone()
            .or_else(|| later_ids.get(&token(&line)?).cloned());
        let key = (line.host.clone(), app_id.clone().or(line.run));
        let position = *positions.entry(key).or_insert(runs.len());
        if position == runs.len() {
            runs.push(PastRun {
                app_id,
                first_seen: line.from,
                last_active: line.last_active,
                ended: line.ended,
                peak_bytes: 0,
                peak_time: line.peak_time,
                peak_contents: PeakContents::default(),
                executor_peak_bytes: 0,
                disks: BTreeSet::new(),
                host: line.host,
            });
        }
        let run = &mut runs[position];
        if line.peak_bytes > run.peak_bytes {
            (run.peak_bytes, run.peak_time, run.peak_contents) =
                (line.peak_bytes, line.peak_time, line.peak_contents);
        }
        (run.last_active, run.ended) = (run.last_active.max(line.last_active), line.ended);
        run.executor_peak_bytes = run.executor_peak_bytes.max(line.executor_peak_bytes);
        run.disks.extend(line.disks);
    }
    // A client never learns its application's id, and is no run of its own.
    let beginnings = Vec::from_iter(
        runs.iter()
            .filter(|run| run.app_id.is_some())
            .map(|run| run.first_seen),
    );
    runs.retain(|run| {
        let is_its_own = |began: &Time| {
            may_have_submitted(run.peak_contents, (run.first_seen, run.last_active), *began)
        };
        run.app_id.is_some() || !beginnings.iter().any(is_its_own)
    });
    runs
}

impl PastRun {
    fn has_met(&self, shortage: &ShortageLine) -> bool {
        let is_its_disk = self.host == shortage.host && self.disks.contains(&shortage.filesystem);
        is_its_disk
            && shortage.began <= self.last_active.plus(UNSEEN_END)
            && self.first_seen <= shortage.time
    }

    fn id_in_words(&self) -> String {
        self.app_id
            .as_ref()
            .map(|id| format!(" ({id})"))
            .unwrap_or_default()
    }

    fn peak_in_words(&self) -> String {
        let (size, time) = (size_text(self.peak_bytes), self.peak_time.rfc3339());
        match self.peak_contents.in_words() {
            parts if parts.is_empty() => format!("a peak of {size} at {time}"),
            parts => format!("a peak of {size} at {time} ({parts})"),
        }
    }

    /// The last full disk that it met, or else the last low one. Whether it failed is not on record.
    fn shortage_in_words(&self, subject: &str, shortages: &[ShortageLine]) -> Option<String> {
        let met = shortages.iter().filter(|it| self.has_met(it));
        // When it was full, if that was while this ran.
        let full = |it: &ShortageLine| {
            let (from, until) = it.full_from.zip(it.full_until)?;
            (from <= self.last_active.plus(UNSEEN_END) && self.first_seen <= until).then_some(until)
        };
        let shortage = met.max_by_key(|it| full(it).is_some())?;
        let (disk, state) = (&shortage.filesystem, shortage.worst_in_words());
        let what = match full(shortage).map(|until| self.last_active.since(until)) {
            Some(delay) if self.ended && delay <= TIME_TO_FAIL => {
                let when = if delay <= MOMENT {
                    "when"
                } else {
                    "just after"
                };
                format!(
                    "{subject} ended at about {}, {when} {disk} was {state}",
                    self.last_active.rfc3339()
                )
            }
            _ => {
                let worst = shortage.worst_time.rfc3339();
                format!(
                    "{subject} ran while {disk} was low. At its worst, at {worst}, that was {state}"
                )
            }
        };
        Some(format!("{what}: {}.", shortage.holders_in_words()))
    }
}
