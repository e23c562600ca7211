//! Remembers what has hung, and fails every later call on it at once.
//!
//! A thread that hangs in the kernel cannot be called back. So it is left behind, and what it waits on
//! counts as unreadable until that call returns. One dead mount then costs one wait, however many paths
//! lead into it and however many turns `--every` takes.

use super::calls::{self, Call, lock};
use super::helper::HelperTask;
use crate::fs::resolve::{PathHandle, ResolveStep, resolve};
use crate::fs::{Links, Pulse};
use crate::model::{FileId, Problem};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, Weak, mpsc};
use std::time::{Duration, Instant};

/// How many paths are remembered for each stuck thing. One error names it, so the rest only help to choose the
/// words.
const MOST_PATHS: usize = 256;
/// Of the things that hung and have returned since, this many are remembered.
const MOST_RETURNED: usize = 64;
const MOST_PIDS: usize = 5;

static STUCK: Mutex<Vec<Stuck>> = Mutex::new(Vec::new());
/// Whether anything may hang now. While it is false, calls skip every check.
static HAS_ANY: AtomicBool = AtomicBool::new(false);

/// What a call hangs on.
#[derive(Clone, Debug, PartialEq, Eq)]
enum HangsOn {
    Device(u64),
    /// One name in one directory.
    Name(FileId, OsString),
}

/// One thing that hangs or has hung, and the call that showed it.
struct Stuck {
    hangs_on: HangsOn,
    /// The device that the call had reached, if all of its path could be resolved.
    reached: Option<u64>,
    call: Weak<Call>,
    message: String,
    /// The paths that led to it, each with when it last did.
    paths: Vec<(PathBuf, Instant)>,
}

/// Locks the list of all that hangs, and of the latest things that have returned, which a run may still have to
/// report. Older ones are dropped from it.
fn still_stuck() -> MutexGuard<'static, Vec<Stuck>> {
    let mut stuck = lock(&STUCK);
    let returned = stuck.iter().filter(|thing| !thing.is_hanging()).count();
    HAS_ANY.store(returned < stuck.len(), Relaxed);
    let mut surplus = returned.saturating_sub(MOST_RETURNED);
    stuck.retain(|thing| {
        let is_forgotten = surplus > 0 && !thing.is_hanging();
        surplus -= usize::from(is_forgotten);
        !is_forgotten
    });
    stuck
}

/// How many things hang now.
pub fn count() -> usize {
    let stuck = lock(&STUCK);
    stuck.iter().filter(|thing| thing.is_hanging()).count()
}

impl Stuck {
    fn is_hanging(&self) -> bool {
        self.call.strong_count() > 0
    }

    /// Notes that `path` has just led here. If there are too many, it replaces the one that did so longest ago.
    fn note(&mut self, path: &Path) {
        let (met, is_full) = (
            (path.into(), Instant::now()),
            self.paths.len() == MOST_PATHS,
        );
        if let Some(known) = self.paths.iter_mut().find(|(known, _)| known == path) {
            *known = met;
        } else if is_full {
            // The first names it in the error, so it stays.
            let oldest = self.paths[1..].iter_mut().min_by_key(|(_, at)| *at);
            oldest.into_iter().for_each(|oldest| *oldest = met.clone());
        } else {
            self.paths.push(met);
        }
    }

    fn paths_since(&self, start: Instant) -> Vec<PathBuf> {
        let met = self.paths.iter().filter(|(_, at)| *at >= start);
        met.map(|(path, _)| path.clone()).collect()
    }
}

/// Makes a call that may hang, unless `path` leads to something that has hung already.
pub fn watched<T>(
    path: &Path,
    links: Links,
    call: impl FnOnce() -> io::Result<T>,
) -> io::Result<T> {
    calls::during(path, links, || {
        refuse_if_stuck(path, links)?;
        call()
    })
}

fn refuse_if_stuck(path: &Path, links: Links) -> io::Result<()> {
    if HAS_ANY.load(Relaxed) {
        trace(path, links, &mut |_, _| {})?;
    }
    Ok(())
}

/// Whether an error says that a call hung, or was refused because an earlier one had.
pub fn is_stuck(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::TimedOut
}

/// Fails if `hangs_on` hangs now, and then notes that `path` led to it.
fn refuse(hangs_on: &HangsOn, path: &Path) -> io::Result<()> {
    let mut stuck = still_stuck();
    let is_it = |thing: &&mut Stuck| thing.is_hanging() && thing.hangs_on == *hangs_on;
    let Some(thing) = stuck.iter_mut().find(is_it) else {
        return Ok(());
    };
    thing.note(path);
    let message = thing.message.clone();
    Err(io::Error::new(io::ErrorKind::TimedOut, message))
}

/// Goes along `path`, and fails only at something that is stuck. Returns what is at its end.
fn trace(
    path: &Path,
    links: Links,
    before_lookup: &mut dyn FnMut(&PathHandle, HangsOn),
) -> io::Result<Option<PathHandle>> {
    let resolved = resolve(path, links, |step| {
        let ResolveStep::Lookup { dir, name } = step else {
            return Ok(());
        };
        let by_name = HangsOn::Name(dir.stat.id, name.into());
        refuse(&HangsOn::Device(dir.stat.id.dev), path)?;
        refuse(&by_name, path)?;
        before_lookup(dir, by_name);
        Ok(())
    });
    match resolved.map(|resolved| resolved.target) {
        Ok(Some(end)) => refuse(&HangsOn::Device(end.stat.id.dev), path).map(|()| Some(end)),
        Err(error) if is_stuck(&error) => Err(error),
        // The call itself will meet the same error.
        Ok(None) | Err(_) => Ok(None),
    }
}

/// Runs a probe that may hang too. Returns `None` if it has not answered within `wait`.
fn within<T: Send + 'static>(
    wait: Duration,
    probe: impl FnOnce() -> T + Send + 'static,
) -> Option<T> {
    HelperTask::start(probe).ok()?.wait_at_most(wait)
}

/// Finds out what the threads of a silent job are waiting on, and records that as stuck. Each probe may take
/// `wait`. Returns whether any of them was in a recorded call, so that a second try may get past it.
pub fn record_hangs(job: &Pulse, message: &str, wait: Duration) -> bool {
    let hanging = calls::in_flight(Some(job));
    for call in &hanging {
        if let Some((hangs_on, reached)) = locate_hang(call, wait) {
            lock(&STUCK).push(Stuck {
                hangs_on,
                reached,
                call: Arc::downgrade(call),
                message: message.into(),
                paths: vec![(call.path.clone(), Instant::now())],
            });
            HAS_ANY.store(true, Relaxed);
        }
    }
    !hanging.is_empty()
}

/// Finds the device or the name that `call` hangs on, and the device that it had reached. Returns `None` if
/// that is known already, or if no probe got as far as a lookup.
fn locate_hang(call: &Call, wait: Duration) -> Option<(HangsOn, Option<u64>)> {
    let (sender, lookups) = mpsc::channel();
    let (path, links) = (call.path.clone(), call.links);
    let traced = within(wait, move || {
        trace(&path, links, &mut |dir, name| {
            sender.send((dir.clone(), name)).ok();
        })
    });
    let end = traced.transpose().ok()?.flatten();
    let (last_dir, last_name) = lookups.try_iter().last()?;
    let nearest = end.as_ref().unwrap_or(&last_dir);
    if nearest.is_in_proc() {
        return Some((last_name, None));
    }
    let (device, fd) = (nearest.stat.id.dev, nearest.fd.clone());
    let has_silent_server = within(wait, move || rustix::fs::fstatfs(fd)).is_none();
    // A dying local disk answers `statfs` from memory. A second file that hangs on it gives it away.
    let reached = end.map(|_| device);
    let is_second = |thing: &Stuck| thing.is_hanging() && thing.reached == reached;
    let has_failed = reached.is_some() && lock(&STUCK).iter().any(is_second);
    if has_silent_server || has_failed {
        Some((HangsOn::Device(device), reached))
    } else {
        Some((last_name, reached))
    }
}

/// For a path through `/proc/PID`, returns the pid and the path as that process sees it.
fn as_seen_by_process(path: &Path) -> Option<(u32, PathBuf)> {
    let mut names = path.strip_prefix("/proc").ok()?.iter();
    let pid = names.next()?.to_str()?.parse().ok()?;
    // Reading `root`, `cwd` or `fd/N` as a link asks nothing of the file that it leads to.
    let through_link = path.ancestors().collect::<Vec<_>>().into_iter().rev();
    let seen = through_link.skip(3).take(4).find_map(|link| {
        let target = std::fs::read_link(link).ok()?;
        Some(target.join(path.strip_prefix(link).ok()?))
    });
    Some((pid, seen.unwrap_or(path.into()).components().collect()))
}

/// Adds an error for each stuck thing that was met since `start`, and that `problems` does not name yet.
pub(super) fn report(start: Instant, problems: &mut Vec<Problem>, named_by: &[(PathBuf, u32)]) {
    let met: Vec<_> = lock(&STUCK)
        .iter()
        .map(|thing| (thing.paths_since(start), thing.message.clone()))
        .collect();
    for (paths, message) in met {
        let is_one_of_them = |problem: &Problem| {
            let is_same = |path: &PathBuf| {
                std::path::absolute(path).is_ok_and(|full| full == problem.path)
                    || *path == problem.path
            };
            paths.iter().any(is_same)
        };
        if paths.is_empty() || problems.iter().any(is_one_of_them) {
            continue;
        }
        let seen: Vec<_> = paths.iter().map(|path| as_seen_by_process(path)).collect();
        let namers = named_by
            .iter()
            .filter(|(folder, _)| paths.iter().any(|path| path.starts_with(folder)));
        let pids: BTreeSet<_> = (seen.iter().flatten().map(|(pid, _)| pid))
            .chain(namers.map(|(_, pid)| pid))
            .collect();
        let pids: Vec<_> = pids.iter().map(|pid| format!("pid {pid}")).collect();
        let path = seen[0].as_ref().map_or(&paths[0], |(_, path)| path);
        let message = match &pids[..pids.len().min(MOST_PIDS)] {
            [] => message,
            some => format!("{message}; reached through {}", some.join(", ")),
        };
        problems.push(Problem::new(
            std::path::absolute(path).unwrap_or(path.clone()),
            message,
        ));
    }
}

/// The paths that any thread is waiting on.
pub fn waited_on() -> BTreeSet<PathBuf> {
    let calls = calls::in_flight(None);
    calls.iter().map(|call| call.path.clone()).collect()
}
