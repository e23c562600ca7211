//! Reads the files, a few at a time, and names what it had to skip.

use super::inputs::Input;
use super::sums::Collection;
use super::sums::scan_summary::ScanSummary;
use crate::evidence::logs::{is_pipe, open_pipe};
use crate::fs::{Links, Pulse, cause, cores, lock, now};
use crate::host::{FileReader, Host, is_gone};
use crate::model::{Problem, Time};
use crate::output::console::warn;
use crate::output::words::counted;
use crate::records::objects::{each_object, is_torn};
use crate::records::record::{NOT_OURS, StoredRecord, parse};
use crate::study::Round;
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, Mutex};

/// The default limit on reader threads, each of which holds one scan in memory.
const MOST_READERS: usize = 8;
/// How many damaged lines of one file are named. The rest are only counted.
const DAMAGED_LINES_NAMED: usize = 5;

/// The state that the reader threads share.
struct ReadState {
    /// The inputs still to read, with their positions, in reverse order.
    waiting: Mutex<Vec<(usize, Input)>>,
    /// For each input, what is wrong with it. `None` until it has been read.
    faults: Mutex<Vec<Option<Vec<String>>>>,
    collection: Mutex<Collection>,
}

/// Adds the records of every input to `collection`, and returns what had to be skipped.
pub fn read_all(inputs: Vec<Input>, collection: &mut Collection, round: &Round) -> Vec<Problem> {
    let work = Arc::new(ReadState {
        waiting: Mutex::new(inputs.iter().cloned().enumerate().rev().collect()),
        faults: Mutex::new(vec![None; inputs.len()]),
        collection: Mutex::new(std::mem::take(collection)),
    });
    let readers = round
        .supervisor
        .threads
        .unwrap_or(cores().min(MOST_READERS));
    let host = round.settings.sources.host.clone();
    // A reader that hangs is started again, and goes on with the next file.
    round
        .supervisor
        .run_all(vec![work.clone(); readers], move |work, pulse| {
            let next = || lock(&work.waiting).pop().filter(|_| !pulse.stopped());
            while let Some((position, input)) = next() {
                let faults = read_one(&input, &*host, &work.collection, pulse);
                lock(&work.faults)[position] = Some(faults).filter(|_| !pulse.stopped());
            }
        });
    *collection = std::mem::take(&mut lock(&work.collection));
    let mut problems = Vec::new();
    for (input, faults) in inputs.iter().zip(lock(&work.faults).iter_mut()) {
        let faults = faults
            .take()
            .unwrap_or_else(|| vec![round.supervisor.gave_up()]);
        problems.extend(
            faults
                .into_iter()
                .map(|fault| Problem::new(&input.path, fault)),
        );
    }
    problems
}

fn read_one(
    input: &Input,
    host: &dyn Host,
    collection: &Mutex<Collection>,
    pulse: &Pulse,
) -> Vec<String> {
    let (mut faults, mut good, mut bad) = (Vec::new(), 0_u64, 0);
    let (mut is_foreign, mut torn) = (false, 0_u64);
    let name = input.path.to_string_lossy().to_lowercase();
    let is_named_as_a_scan = name.trim_end_matches(".gz").ends_with(".json");
    // Only a file that is appended to has torn lines. A scan that is cut short is a node's lost figures.
    let mut is_appended_to = name.contains(".jsonl");
    let ended = with_bytes(&input.path, host, |bytes, written| {
        each_object(bytes, |line, text| {
            pulse.beat(0);
            match parse(text) {
                Ok(record) => {
                    is_appended_to = !matches!(record, StoredRecord::Scan(..));
                    add(record, &input.node, Some(&input.path), written, collection);
                    good += 1;
                }
                Err(_) if is_appended_to && is_torn(text) => torn += 1,
                Err(fault) => {
                    bad += 1;
                    is_foreign |= fault == NOT_OURS;
                    if bad <= DAMAGED_LINES_NAMED {
                        faults.push(format!("line {line} was skipped: {fault}"));
                    }
                }
            }
            !pulse.stopped()
        })
    });
    if torn > 0 {
        let (path, torn) = (input.path.display(), counted(torn, "line"));
        warn(format!(
            "{path}: left out {torn} that a full disk had cut short"
        ));
    }
    if good == 0 && bad > 1 {
        faults = vec![format!("{}; so was every other line", faults[0])];
    } else if bad > DAMAGED_LINES_NAMED {
        faults.push(format!(
            "{} skipped too",
            counted(bad - DAMAGED_LINES_NAMED, "later line")
        ));
    }
    // Still list the node of a scan file that gave no record. A failed `ssh` leaves such a file, and the node
    // must show as stale instead of vanishing.
    let is_missing = ended.as_ref().is_err_and(is_gone);
    if is_named_as_a_scan && good == 0 && !is_foreign && !is_missing {
        lock(collection).node_for(None, &input.node);
    }
    match ended {
        Err(error) if good == 0 => faults.push(format!("it was skipped: {}", cause(error))),
        Err(error) => faults.push(format!("the rest of it was skipped: {}", cause(error))),
        // A journal is empty after its rotation, but a scan is empty only if it failed.
        Ok(()) if good == 0 && bad == 0 && (is_named_as_a_scan || is_pipe(&input.path)) => {
            faults.push("it was skipped: it is empty".into());
        }
        Ok(()) => {}
    }
    faults
}

/// Opens a file or a pipe, and calls `read` with its bytes and the time when it was written.
fn with_bytes(
    path: &Path,
    host: &dyn Host,
    read: impl FnOnce(&mut dyn Read, Time) -> io::Result<()>,
) -> io::Result<()> {
    if is_pipe(path) {
        return read(&mut open_pipe(path)?, now());
    }
    let (file, stat) = host.open(path, Links::Follow)?;
    read(&mut FileReader::new(&*file).take(stat.size), stat.mtime)
}

/// Adds one record to `collection`. `file_name` and `written` stand in for the host and the time that the first
/// release did not write.
pub fn add(
    record: StoredRecord,
    file_name: &str,
    file: Option<&Path>,
    written: Time,
    collection: &Mutex<Collection>,
) {
    let host = match &record {
        StoredRecord::Scan(_, scan) => scan.host.as_deref(),
        StoredRecord::Journal(_, line) => line.host.as_deref(),
        StoredRecord::Event(_, event) => event.host(),
    };
    let mut sums = lock(collection);
    let Some(node) = sums.node_for(host, file_name) else {
        return;
    };
    match record {
        StoredRecord::Scan(time, scan) => {
            // A scan takes long to sum up, so the other readers go on meanwhile.
            let filters = sums.selection.filters.clone();
            drop(sums);
            let summary = ScanSummary::new(
                &scan,
                time.unwrap_or(written),
                file.map(Into::into),
                &filters,
            );
            lock(collection).add_scan(node, summary);
        }
        StoredRecord::Journal(time, line) => sums.add_journal_line(node, time, line),
        StoredRecord::Event(time, event) => sums.add_event(node, time, event),
    }
}
