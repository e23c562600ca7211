//! Turns the readings of all logs into records and gaps.

use super::digest::{Digest, LogReading};
use super::files::{Found, LogFile};
use crate::evidence::gaps::gap;
use crate::host::Host;
use crate::model::{
    Author, Gap, Label, LoggedStart, Origin, ProcessId, Records, Registration, ServiceLines,
    Source, Unread,
};
use crate::spark::kubernetes::LogFolder;
use crate::spark::layout::Place;
use crate::spark::log_file::is_named_for_a_service;
use crate::spark::log_line::{Message, last_name};
use std::collections::HashSet;
use std::sync::Arc;

#[derive(Default)]
pub struct Logged {
    pub records: Records,
    pub gaps: Vec<Gap>,
}

pub fn collect<'a>(
    host: &dyn Host,
    outcomes: impl Iterator<Item = (&'a LogFile, Result<Option<Arc<LogReading>>, String>)>,
) -> Logged {
    let (mut logged, mut seen) = (Logged::default(), HashSet::new());
    for (log, outcome) in outcomes {
        let saw_service = matches!(&outcome, Ok(Some(reading)) if reading.digest.saw_service);
        let failure = match outcome {
            Ok(Some(reading)) => {
                // One file can be found in several ways, and each JVM that writes to it has a claim of its own.
                if seen.insert((reading.id, writer(log))) {
                    add(log, &reading, &mut logged.records);
                }
                reading.failure.clone()
            }
            Ok(None) => None,
            Err(message) => Some(message),
        };
        logged
            .gaps
            .extend(failure.map(|message| gap(host, &log.path, unread(log, saw_service), message)));
    }
    logged
}

fn writer(log: &LogFile) -> Option<ProcessId> {
    match log.found {
        Found::Writer(jvm) => Some(jvm),
        _ => None,
    }
}

/// The kind of gap that `log` leaves if it cannot be read.
fn unread(log: &LogFile, saw_service: bool) -> Unread {
    match log.found {
        Found::Writer(jvm) => Unread::JvmFile(jvm),
        Found::Named => Unread::Named,
        Found::Daemon => Unread::Daemons,
        _ if saw_service || log.sandbox().is_some() || is_named_for_a_service(&log.path) => {
            Unread::Managers
        }
        _ if LogFolder::of_log(&log.path).is_some() => Unread::Managers,
        Found::InTree | Found::NearDaemon => Unread::OtherLog,
    }
}

/// Who could have written `log`, which decides how far it is believed.
fn author(log: &LogFile, reading: &LogReading) -> Author {
    match reading.author {
        _ if log.found == Found::Named => Author::Operator,
        author if LogFolder::of_log(&log.path).is_none() => author,
        Author::File {
            owner,
            folder_owner,
            is_world_writable: false,
            has_other_names: false,
        } if owner == folder_owner => Author::Container { owner },
        _ => Author::Unknown,
    }
}

fn add(log: &LogFile, reading: &LogReading, records: &mut Records) {
    let digest = &reading.digest;
    add_labels(log, digest, records);
    if digest.starts.is_empty() && !digest.saw_service && digest.worker.is_none() {
        return;
    }
    let source = Source {
        path: log.path.as_path().into(),
        line: None,
        author: author(log, reading),
    };
    let place = log.sandbox().unwrap_or_default();
    if let (Some(app_id), Some(worker)) = (&place.app_id, &digest.worker) {
        records
            .workers
            .entry(app_id.clone())
            .or_default()
            .push(worker.clone());
        records.drivers.extend(
            digest
                .driver
                .clone()
                .map(|address| (app_id.clone(), address)),
        );
    }
    add_origins(log, reading, &source, &place, records);
    for line in &digest.registrations {
        if let Message::Registered {
            app_id,
            executor_id,
            dirs,
            sub_dirs,
        } = &line.message
        {
            records.register(&Registration {
                source: Source {
                    line: Some(line.number),
                    ..source.clone()
                },
                app_id: app_id.as_str().into(),
                executor_id: executor_id.clone(),
                block_dirs: dirs.iter().map(|dir| last_name(dir).into()).collect(),
                sub_dirs: *sub_dirs,
            });
        }
    }
    let is_a_jobs_log = match log.found {
        Found::Writer(_) => true,
        Found::Named | Found::Daemon => false,
        Found::InTree | Found::NearDaemon => place.sandbox().is_some(),
    };
    for (app_id, marks) in &digest.applications {
        let lines = ServiceLines {
            log: source.clone(),
            is_a_jobs_log,
            registered: marks.registered.clone(),
            removed: marks.removed.clone(),
        };
        records
            .service_lines
            .entry(app_id.clone())
            .or_default()
            .push(lines);
    }
}

fn add_labels(log: &LogFile, digest: &Digest, records: &mut Records) {
    let mut own = None;
    if digest.own_label != Label::default() {
        own = log.sandbox().and_then(|place| place.app_id);
    }
    let own = own.iter().map(|app_id| (app_id, &digest.own_label));
    for (app_id, label) in own.chain(&digest.labels) {
        records
            .labels
            .entry(app_id.clone())
            .or_default()
            .fill_from(label);
    }
}

fn add_origins(
    log: &LogFile,
    reading: &LogReading,
    source: &Source,
    place: &Place,
    records: &mut Records,
) {
    let pod = LogFolder::of_log(&log.path).map(|folder| Arc::new(folder.into()));
    for start in &reading.digest.starts {
        let logged = Arc::new(LoggedStart {
            sandbox: place.sandbox().cloned(),
            homes: reading.folder.into_iter().chain([reading.id]).collect(),
            layout: place.manager,
            pod: pod.clone(),
            app_id: place.app_id.clone(),
            executor_id: start.executor_id.clone().or(place.executor_id.clone()),
            block_dirs: start.block_dirs.clone(),
            says_it_registers: start.says_it_registers,
            is_finished: start.executor_id.is_some(),
            port: start.port,
            label: start.label.clone(),
            announced_id: start.announced_id.clone(),
        });
        for mention in &start.mentions {
            let origin = Origin {
                source: Source {
                    line: Some(mention.mark.line),
                    ..source.clone()
                },
                time: mention.mark.time.clone(),
                created_at: mention.created_at.clone(),
                writer: writer(log),
                start: logged.clone(),
            };
            // Nearly every directory has one origin, and a vector would make room for four.
            records
                .origins
                .entry(mention.name.clone())
                .or_insert_with(|| Vec::with_capacity(1))
                .push(origin);
        }
    }
}
