//! `sparkdirs watch`: stamps each scratch directory with its maker, and records who removes it.
//!
//! One thread listens to the kernel. Whatever may be slow has a thread of its own: the events file, the
//! metrics, and `--delete`. A notice that is missed only leaves a directory to inference.

mod existing;
mod figures;
mod growth;
mod observer;
mod reclaim;
mod recorder;
mod remover;
mod roots;
mod stamper;
mod tracker;
mod waiting;

use crate::fs::output::{Appender, RECORDS_MODE};
use crate::fs::{cause, lock, now, patience, stuck};
use crate::host::{Linux, Notices};
use crate::metrics::figures::{WatchCounts, seconds};
use crate::metrics::health::Duty;
use crate::metrics::publisher::Publisher;
use crate::model::PidContext;
use crate::output::console::{Console, warn, warn_of};
use crate::output::status::Status;
use crate::output::streams;
use crate::output::watchdog::Watchdog;
use crate::output::words::counted;
use crate::reclaim::cleaning::refuse_unsafe_options;
use crate::reclaim::options::CleanOptions;
use crate::records::events::event::{EventKind, WatchEvent};
use crate::study::Round;
use anyhow::{Context, Result, anyhow, bail};
use observer::Observer;
use reclaim::Reclaimer;
use recorder::Recorder;
use roots::WatchedRoots;
use stamper::Stamper;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, SyncSender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use waiting::Waiter;

/// How often the roots are looked up again, even if no mount has changed.
const BETWEEN_MAINTENANCE: Duration = Duration::from_secs(15);
/// Under a flood of notices, the makers and the signals get their turn after this many batches.
const MOST_BATCHES: usize = 1024;
/// How long the listening thread may be silent before `/healthz` fails. It wakes at least for each maintenance.
const LONGEST_SILENCE: Duration = Duration::from_secs(45);
const ROOTS_NAMED: usize = 8;

pub struct Options {
    /// Its paths are the roots. The rest counts only if it deletes or listens.
    pub clean: CleanOptions,
    pub events: Option<PathBuf>,
}

/// The listening thread's state, and what it shares with the other threads.
struct NoticeLoop<'a> {
    notices: Arc<Notices>,
    pid_context: PidContext,
    observer: Observer,
    round: &'a Round,
    present_roots: &'a Mutex<Vec<PathBuf>>,
    counts: &'a Mutex<WatchCounts>,
    /// This channel and the next hold one message at most, which stands for all that has happened since the
    /// last.
    changed_counts: SyncSender<()>,
    maker_exits: SyncSender<()>,
    publisher: &'a Publisher,
    has_lost_notices: bool,
}

pub fn run(
    options: &Options,
    publisher: &Publisher,
    round: &Round,
    watchdog: &Watchdog,
    console: &mut Console,
) -> Result<Status> {
    refuse_unsafe_options(&options.clean, round)?;
    // Listening has no time limit: `--timeout` is for each turn of `--delete`.
    let endless = &round.with_supervisor(round.supervisor.with_timeout(None));
    watchdog.follow(&endless.supervisor);
    let notices = Arc::new(Notices::open().map_err(|why| anyhow!("cannot watch: {why}"))?);
    let pid_context = Linux
        .pid_context()
        .context("cannot watch: /proc is missing, or is that of another PID namespace")?;
    let cannot_start = |error: io::Error| anyhow!("cannot start: {}", cause(error));
    streams::detach().map_err(cannot_start)?;
    watchdog.catch_signals().map_err(cannot_start)?;
    let mut waiter = Waiter::new().map_err(cannot_start)?;
    let roots = find_roots(options, notices.clone(), endless)?;
    if let Some(events) = &options.events {
        refuse_if_unwritable(events, "events", endless)?;
    }
    if let Some(journal) = options
        .clean
        .journal
        .as_ref()
        .filter(|_| options.clean.delete)
    {
        refuse_if_unwritable(journal, "journal", endless)?;
    }
    let mut recorder = Recorder::new(options.events.as_deref()).map_err(cannot_start)?;
    recorder.is_verbose = console.style.verbose;
    let observer = Observer {
        tracker: existing::track_all(roots.view(), pid_context, endless),
        stamper: Stamper::new(pid_context, endless),
        last_remover: None,
        roots,
        recorder,
    };

    let present_roots = &Mutex::new(observer.roots.to_clean());
    let counts = &Mutex::new(WatchCounts::carried_from(&publisher.old_textfile(endless)));
    let ((changed_counts, changes), (maker_exits, ends)) =
        (mpsc::sync_channel(1), mpsc::sync_channel(1));
    if !console.style.quiet {
        warn(start_message(
            &observer.roots.view().present,
            options,
            round,
        ));
    }
    // `--listen` runs turns too, which delete nothing, for the figures that it serves.
    let runs_turns = options.clean.delete || publisher.endpoint.is_some();
    let growth = &Mutex::new(Vec::new());
    let listened = std::thread::scope(|threads| {
        let (_listening, stop) = mpsc::channel();
        if publisher.has_destination() {
            threads.spawn(move || figures::publish(counts, growth, &changes, publisher, endless));
            let changed = changed_counts.clone();
            let report = move |figures: Vec<_>| {
                if std::mem::replace(&mut *lock(growth), figures.clone()) != figures {
                    changed.try_send(()).ok();
                }
            };
            threads.spawn(move || growth::follow(present_roots, endless, &stop, report));
        }
        if runs_turns {
            let reclaimer = Reclaimer {
                options: &options.clean,
                publisher,
                round,
                watchdog,
                roots: present_roots,
            };
            threads.spawn(move || reclaimer.run(&ends, console));
        }
        let mut notice_loop = NoticeLoop {
            notices,
            pid_context,
            observer,
            round: endless,
            present_roots,
            counts,
            changed_counts,
            maker_exits,
            publisher,
            has_lost_notices: false,
        };
        let listened = notice_loop.listen(&mut waiter);
        notice_loop.observer.recorder.finish(&endless.supervisor);
        listened
    });
    Ok(listened.map_or_else(
        |error| {
            warn(format!("cannot go on watching: {}", cause(error)));
            Status::Partial
        },
        |()| Status::Success,
    ))
}

fn start_message(roots: &[PathBuf], options: &Options, round: &Round) -> String {
    let named = roots
        .iter()
        .take(ROOTS_NAMED)
        .map(|root| format!(" {}", root.display()));
    let more = if roots.len() > ROOTS_NAMED {
        " …"
    } else {
        ""
    };
    let deleting = if options.clean.delete {
        let min_age = humantime::format_duration(round.settings.policy.min_age);
        format!("deleting what is dead and unchanged for {min_age}")
    } else {
        "deleting nothing".into()
    };
    let (count, named) = (counted(roots.len(), "root"), String::from_iter(named));
    format!("watching {count}{named}{more}; {deleting}")
}

fn find_roots(options: &Options, notices: Arc<Notices>, round: &Round) -> Result<WatchedRoots> {
    let roots = WatchedRoots::new(options.clean.paths(), notices, round);
    let refusals = &roots.view().refusals;
    if roots.are_unwatchable() {
        match refusals.first() {
            Some(first) => bail!("{}: {}", first.path.display(), first.message),
            None => bail!("cannot watch: no local filesystem answers"),
        }
    }
    if let Some(file) = roots.missing().find(|root| round.host().exists(root)) {
        bail!("{}: it is no directory", file.display());
    }
    warn_of(refusals);
    for root in roots.missing() {
        let root = root.display();
        warn(format!(
            "{root}: it does not exist yet, and will be watched once it is"
        ));
    }
    Ok(roots)
}

/// Fails if `path` cannot be appended to, as after a typing error. A disk that is full or hangs passes, since
/// that is when `watch` is needed most.
fn refuse_if_unwritable(path: &Path, what: &str, round: &Round) -> Result<()> {
    let may_pass =
        |error: &io::Error| error.kind() == io::ErrorKind::StorageFull || stuck::is_stuck(error);
    match round
        .supervisor
        .with_patience(patience::OF_WATCH)
        .call_on(path, |path| Appender::open(path, RECORDS_MODE))
    {
        Err(error) if !may_pass(&error) => {
            bail!(
                "{}: cannot write the {what}: {}",
                path.display(),
                cause(error)
            )
        }
        _ => Ok(()),
    }
}

impl NoticeLoop<'_> {
    /// Handles notices and the ends of makers, until a signal comes.
    fn listen(&mut self, waiter: &mut Waiter) -> io::Result<()> {
        let mut next_maintenance = Instant::now() + BETWEEN_MAINTENANCE;
        while self.round.supervisor.signal().is_none() {
            self.note_health();
            let woken = waiter.wait(&self.notices, &self.observer.tracker, next_maintenance)?;
            let is_maintenance_due = Instant::now() >= next_maintenance;
            if woken.have_mounts_changed || is_maintenance_due {
                self.observer.roots.refresh();
            }
            // Read the notices first: what a maker removed before it ended is still in the queue.
            let mut has_maker_ended = self.read_notices()?;
            for maker in woken.ended {
                has_maker_ended |= self.observer.ended(maker);
            }
            if is_maintenance_due {
                self.do_maintenance();
                next_maintenance = Instant::now() + BETWEEN_MAINTENANCE;
            }
            *lock(self.present_roots) = self.observer.roots.to_clean();
            if has_maker_ended {
                self.maker_exits.try_send(()).ok();
            }
        }
        Ok(())
    }

    fn note_health(&self) {
        let (health, observer) = (&self.publisher.health, &self.observer);
        health.expect_heartbeat_within(Duty::Listening, LONGEST_SILENCE);
        health.note(Duty::WatchingRoots, observer.roots.is_one_unwatched());
        let has_missed = self.has_lost_notices || observer.stamper.is_failing();
        health.note(Duty::Stamping, has_missed);
    }

    /// Handles the notices in the queue. Returns whether a maker was found to have ended.
    fn read_notices(&mut self) -> io::Result<bool> {
        let mut has_maker_ended = false;
        for _ in 0..MOST_BATCHES {
            let Some(batch) = self.notices.read(|notice| self.observer.wants(notice))? else {
                break;
            };
            for notice in &batch.notices {
                has_maker_ended |= notice.was_made && self.observer.made(notice);
                if notice.was_removed && self.observer.removed(notice) {
                    self.count(|counts| {
                        counts.live_removals += 1;
                        counts.last_live_removal = seconds(now());
                    });
                }
            }
            if batch.has_overflowed {
                self.note_overflow();
            }
            if self.round.supervisor.signal().is_some() {
                break;
            }
        }
        Ok(has_maker_ended)
    }

    fn note_overflow(&mut self) {
        self.has_lost_notices = true;
        self.count(|counts| counts.overflows += 1);
        let recorder = &mut self.observer.recorder;
        recorder.record(&WatchEvent::now(EventKind::Overflow));
        let message = "the kernel's queue overflowed; what was made meanwhile has no stamp, and is judged as usual";
        recorder.warn(None, message.into());
    }

    fn count(&self, change: impl FnOnce(&mut WatchCounts)) {
        change(&mut lock(self.counts));
        self.changed_counts.try_send(()).ok();
    }

    fn do_maintenance(&mut self) {
        self.observer.recorder.report_dropped();
        if std::mem::take(&mut self.has_lost_notices) {
            let view = self.observer.roots.view();
            self.observer.tracker = existing::track_all(view, self.pid_context, self.round);
        }
    }
}
