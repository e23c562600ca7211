//! Cleans the lent directories once the job has ended. What goes is decided by `clean`, and the rest is named.

use super::lent::{HOOK, Lent};
use crate::evidence::user_of_folder;
use crate::fs::{Dir, Links, Observed, cause};
use crate::model::{Problem, Use, shell_word};
use crate::reclaim::lent::delete_in_lent;
use crate::reclaim::options::CleanOptions;
use crate::study::Round;
use rustix::fs::{AtFlags, unlinkat};
use rustix::io::Errno;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// How many times to look for a process that uses a directory. Someone's `du` or `ls` soon ends.
const TRIES: usize = 5;
const BETWEEN_TRIES: Duration = Duration::from_millis(400);
/// Of the names that stay in one directory, this many are listed.
const MOST_NAMED: usize = 20;

#[derive(Default)]
pub struct CleanupResult {
    pub removed: Vec<PathBuf>,
    /// What stays, and why. None of it counts as a failure of the job.
    pub kept: Vec<Problem>,
    pub problems: Vec<Problem>,
}

/// Cleans and removes each lent directory that nothing uses. `still_running` is what is left of the job, in
/// words.
pub fn clean_lent(
    lent: &[Lent],
    still_running: Option<&str>,
    options: &CleanOptions,
    round: &Round,
) -> CleanupResult {
    let (mut cleaned, mut unused) = (CleanupResult::default(), Vec::new());
    for lent in lent {
        let obstacle = match round.host().stat(&lent.path, Links::Refuse).into() {
            Observed::Absent => {
                cleaned.removed.push(lent.path.clone());
                continue;
            }
            Observed::Failed(error) => Some(cause(error)),
            Observed::Seen(stat) if stat.id != lent.id => {
                Some("it was replaced while the job ran".into())
            }
            Observed::Seen(_) => match still_running {
                Some(process) => Some(format!("{process} of the job still runs")),
                None => lasting_user(&lent.path, round),
            },
        };
        match obstacle {
            Some(why) => cleaned.kept.push(Problem::new(&lent.path, why)),
            None => unused.push(lent),
        }
    }
    if unused.is_empty() {
        return cleaned;
    }
    let paths = Vec::from_iter(unused.iter().map(|lent| lent.path.clone()));
    let (judged, refusal) = match delete_in_lent(&paths, options, round) {
        Ok(remains) => {
            cleaned.problems = remains.problems;
            (remains.kept, None)
        }
        Err(refusal) => (Vec::new(), Some(format!("{refusal:#}"))),
    };
    for lent in unused {
        let own = lent.clone();
        match round
            .supervisor
            .call_on(&lent.path, move |_| remove_if_empty(&own))
        {
            Ok(true) => cleaned.removed.push(lent.path.clone()),
            Ok(false) => cleaned.kept.extend(name_what_stays(
                &lent.path,
                &judged,
                refusal.as_deref(),
                round,
            )),
            Err(error) => cleaned.problems.push(Problem::new(
                &lent.path,
                format!("cannot remove: {}", cause(error)),
            )),
        }
    }
    cleaned
}

/// Says what uses `folder`, if something does at every try. The job may have told a daemon or a container of
/// the directory, which can then come back to it at any time.
fn lasting_user(folder: &Path, round: &Round) -> Option<String> {
    let supervisor = round.supervisor.with_timeout(None);
    let user = || {
        let (host, folder) = (round.settings.sources.host.clone(), folder.to_owned());
        let found = supervisor.run_one_in_pool(move |pulse| user_of_folder(&*host, &folder, pulse));
        match found.unwrap_or_else(|| Err(supervisor.gave_up())) {
            Ok(None) => None,
            Ok(Some(Use::By {
                process, command, ..
            })) => Some(format!("pid {process} ({command}) uses it")),
            Ok(Some(Use::MountedAt(point))) => {
                Some(format!("it is mounted at {}", point.display()))
            }
            Err(why) => Some(why),
        }
    };
    for _ in 1..TRIES {
        user()?;
        std::thread::sleep(BETWEEN_TRIES);
    }
    user()
}

/// Removes a lent directory whose job was never started.
pub fn remove_unused(lent: &Lent) {
    remove_if_empty(lent).ok();
}

/// Removes our own file, and then the directory if nothing else is in it.
fn remove_if_empty(lent: &Lent) -> io::Result<bool> {
    match unlinkat(Dir::reopen(&lent.path, lent.id)?, HOOK, AtFlags::empty()) {
        Ok(()) | Err(Errno::NOENT) => {}
        Err(error) => return Err(error.into()),
    }
    match rustix::fs::rmdir(&lent.path) {
        Ok(()) => Ok(true),
        Err(Errno::NOTEMPTY | Errno::EXIST) => Ok(false),
        Err(error) => Err(error.into()),
    }
}

fn name_what_stays(
    lent: &Path,
    judged: &[Problem],
    refusal: Option<&str>,
    round: &Round,
) -> Vec<Problem> {
    let paths = round.host().children(lent, |_, _| true).unwrap_or_default();
    let with_why = |path: &PathBuf| {
        let verdict = judged
            .iter()
            .find(|kept| kept.path == *path)
            .map(|kept| &*kept.message);
        Problem::new(
            path,
            refusal.or(verdict).unwrap_or("it is not Spark's scratch"),
        )
    };
    let mut kept = Vec::from_iter(paths.iter().take(MOST_NAMED).map(with_why));
    if kept.len() < paths.len() || paths.is_empty() {
        kept.push(Problem::new(
            lent,
            format!(
                "it is not empty; `ls -A {}` lists all of it",
                shell_word(lent)
            ),
        ));
    }
    kept
}
