//! Every block directory that the logs say was made, wherever it is and whether or not it is left.

use super::verdicts::Study;
use crate::evidence::logs::Found;
use crate::evidence::logs::scanner::{Line, LineSink, scan_large_file};
use crate::fs::{Links, Pulse};
use crate::host::is_gone;
use crate::model::{Author, ProcessId, Source};
use crate::spark::log_line::{Message, last_name};
use crate::spark::starts::StartSplitter;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// One log line that says that a block directory was made.
#[derive(Clone, Debug)]
pub struct Creation {
    /// The directory's path, as its maker saw it.
    pub path: PathBuf,
    pub source: Source,
    pub found: Found,
    /// Whether it belongs to the last block manager that started in its log.
    pub is_latest: bool,
}

impl Creation {
    pub fn name(&self) -> &str {
        last_name(self.path.to_str().unwrap_or_default())
    }

    /// The live JVM that still needs it, if it is gone.
    pub fn missed_by(&self, study: &Study) -> Option<ProcessId> {
        let Found::Writer(jvm) = self.found else {
            return None;
        };
        // A context that was stopped has deleted its own directories.
        if !self.is_latest || !study.judge.may_run_a_context(jvm) {
            return None;
        }
        let (host, jvm_view) = (
            study.round.host(),
            PathBuf::from(format!("/proc/{jvm}/root")),
        );
        let looked_up = host.stat(
            &jvm_view.join(self.path.strip_prefix("/").ok()?),
            Links::Refuse,
        );
        if looked_up.is_err_and(|error| is_gone(&error)) && host.exists(&jvm_view) {
            Some(jvm)
        } else {
            None
        }
    }
}

struct CreationCollector<'a> {
    lines: Vec<(String, u64)>,
    latest_start: usize,
    splitter: StartSplitter,
    pulse: &'a Pulse,
}

impl LineSink for CreationCollector<'_> {
    fn line(&mut self, line: Line) {
        match line.message {
            Message::Created(path) => {
                if self.splitter.created(&path, line.number) {
                    self.latest_start = self.lines.len();
                }
                self.lines.push((path, line.number));
            }
            Message::UsesService | Message::Initialized { .. } => self.splitter.moved_on(),
            _ => {}
        }
    }

    fn wants_more(&mut self, _: u64) -> bool {
        self.pulse.beat(0);
        !self.pulse.stopped()
    }
}

/// Reads the chosen logs whole, and returns the creations in them. A log that cannot be read is skipped.
pub fn creations(study: &Study, chosen: impl Fn(Found) -> bool) -> Vec<Creation> {
    let logs: Vec<_> = study
        .evidence
        .logs
        .iter()
        .filter(|log| chosen(log.found))
        .cloned()
        .collect();
    let host = study.round.settings.sources.host.clone();
    let read = study.round.supervisor.run_one_in_pool(move |pulse| {
        let (mut seen, mut creations) = (HashSet::new(), Vec::new());
        for log in &logs {
            let Some((file, stat)) = log
                .open(&*host)
                .ok()
                .filter(|(_, stat)| seen.insert(stat.id))
            else {
                continue;
            };
            let mut collector = CreationCollector {
                lines: Vec::new(),
                latest_start: 0,
                splitter: StartSplitter::default(),
                pulse,
            };
            scan_large_file(&*file, stat.size, log.size_limit(), &mut collector).ok();
            let log_path: Arc<Path> = log.path.as_path().into();
            creations.extend(collector.lines.into_iter().enumerate().map(
                |(index, (path, line))| Creation {
                    path: path.into(),
                    source: Source {
                        path: log_path.clone(),
                        line: Some(line),
                        author: Author::Unknown,
                    },
                    found: log.found,
                    is_latest: index >= collector.latest_start,
                },
            ));
        }
        creations
    });
    read.unwrap_or_default()
}
