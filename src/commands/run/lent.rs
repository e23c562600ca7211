//! The fresh local directories that a job with no PATH is lent, and their removal.

use super::claims::{Claim, Claims};
use crate::commands::console::warn;
use crate::evidence::user_of_folder;
use crate::fs::remove::{Guard, cannot_remove, remove_tree};
use crate::fs::stuck::watched;
use crate::fs::{Dir, Links, Pulse, Stat, cause};
use crate::host::is_gone;
use crate::model::{FileId, Problem, Time};
use crate::spark::kinds::Kind;
use crate::study::{Judged, Settings};
use crate::verdict::lent::{Loan, Release, Scratch, release};
use anyhow::{Result, ensure};
use std::ffi::OsString;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use walkdir::os::unix::MetadataExt;
use walkdir::{DirEntry, WalkDir};

const LOCAL_DIRS: &str = "SPARK_LOCAL_DIRS";
/// Spark's launcher puts these on the driver's command line. `JAVA_TOOL_OPTIONS` would add a line to the job's output.
const JAVA_OPTIONS: &str = "SPARK_SUBMIT_OPTS";
/// Someone's `du` or `ls` is soon out of the way.
const TRIES: usize = 5;
const BETWEEN_TRIES: Duration = Duration::from_millis(400);

#[derive(Clone)]
pub struct Lent {
    pub path: PathBuf,
    id: FileId,
}

/// One on each of the disks that Spark would have used.
pub fn make(settings: &Settings) -> Result<Vec<Lent>> {
    let named = std::env::var(LOCAL_DIRS).unwrap_or_default();
    let named = named
        .split(',')
        .map(str::trim)
        .filter(|dir| !dir.is_empty());
    let mut bases = Vec::from_iter(named.map(PathBuf::from));
    if bases.is_empty() {
        bases.push(std::env::temp_dir());
    }
    let (mut lent, mut failures) = (Vec::new(), Vec::new());
    for base in bases {
        match settings.supervisor.call_on(&base, make_in) {
            Ok(made) => lent.push(made),
            Err(error) => failures.push(format!(
                "cannot make a local directory in {}: {}",
                base.display(),
                cause(error)
            )),
        }
    }
    ensure!(
        !lent.is_empty(),
        "{}; set {LOCAL_DIRS} to another folder",
        failures.join("; ")
    );
    // Spark, too, goes on without a disk that has failed.
    failures.into_iter().for_each(warn);
    Ok(lent)
}

fn make_in(base: &Path) -> io::Result<Lent> {
    std::fs::create_dir_all(base)?;
    let base = base.canonicalize()?;
    if base.as_os_str().as_encoded_bytes().contains(&b',') {
        return Err(io::Error::other("Spark would split its path at the comma"));
    }
    let mut builder = tempfile::Builder::new();
    builder
        .prefix("sparkdirs-run-")
        .rand_bytes(10)
        .permissions(PermissionsExt::from_mode(0o700));
    let path = builder.tempdir_in(base)?.keep();
    let id = Stat::of_name(rustix::fs::CWD, &path)?.id;
    Ok(Lent { path, id })
}

/// `java.io.tmpdir` moves too, as under YARN: a killed JVM leaves its libraries and a `spark-*` there.
pub fn variables(lent: &[PathBuf]) -> Vec<(&'static str, OsString)> {
    let Some(first) = lent.first() else {
        return Vec::new();
    };
    let dirs = Vec::from_iter(lent.iter().map(|dir| dir.as_os_str())).join(",".as_ref());
    let quoted = first
        .to_string_lossy()
        .replace('\\', "\\\\")
        .replace('"', "\\\"");
    // The last one wins, so the caller's own setting does.
    let mut options = OsString::from(format!("\"-Djava.io.tmpdir={quoted}\" "));
    options.push(std::env::var_os(JAVA_OPTIONS).unwrap_or_default());
    vec![(LOCAL_DIRS, dirs), (JAVA_OPTIONS, options)]
}

/// What is known once the job has ended.
pub struct Aftermath<'a> {
    pub study: &'a Judged,
    pub claims: &'a Claims,
    /// What is left of the job, in words.
    pub still_running: Option<&'a str>,
}

impl Lent {
    pub fn take_back(&self, aftermath: &Aftermath) -> Result<(), Problem> {
        let Aftermath {
            study,
            still_running,
            ..
        } = aftermath;
        let found = study.settings.host().stat(&self.path, Links::Refuse);
        if found.is_err_and(|error| is_gone(&error)) {
            return Ok(());
        }
        let supervisor = study.settings.supervisor.with_timeout(None);
        let mut decision = self.decide(aftermath);
        for _ in 1..TRIES {
            if decision.is_ok() || still_running.is_some() {
                break;
            }
            std::thread::sleep(BETWEEN_TRIES);
            decision = self.decide(aftermath);
        }
        let kept = |why| Problem::new(&self.path, format!("it was not removed: {why}"));
        let work = (
            self.clone(),
            Arc::new(decision.map_err(kept)?),
            study.walker.now,
        );
        let done = supervisor.per_disk_once(vec![work], |(lent, release, surveyed), pulse| {
            let guard = BornBefore(surveyed);
            watched(&lent.path, Links::Refuse, || {
                lent.remove(&release, &guard, pulse)
            })
        });
        match done.into_iter().flatten().next() {
            Some(Ok(failure)) => failure.map_or(Ok(()), Err),
            Some(Err(error)) => Err(Problem::new(&self.path, cannot_remove(error))),
            None => Err(kept(supervisor.gave_up())),
        }
    }

    fn decide(&self, aftermath: &Aftermath) -> Result<Release, String> {
        let Aftermath {
            study,
            claims,
            still_running,
        } = *aftermath;
        let (host, walker) = (study.settings.sources.host.clone(), study.walker.clone());
        let supervisor = study.settings.supervisor.with_timeout(None);
        let seen = supervisor.per_disk(vec![self.path.clone()], move |path, pulse| {
            let excluded = (!walker.exclude.is_empty())
                .then(|| first_in(&path, pulse, |name| walker.exclude.matches(name.path())));
            let us = rustix::process::geteuid();
            let is_foreign = |name: &DirEntry| {
                name.metadata()
                    .is_ok_and(|found| found.uid() != us.as_raw())
            };
            let foreign = (!us.is_root()).then(|| first_in(&path, pulse, is_foreign));
            (
                excluded.flatten(),
                foreign.flatten(),
                user_of_folder(&*host, &path, pulse),
            )
        });
        let seen = seen.into_iter().flatten().next();
        let (excluded, foreign, user) = seen.ok_or_else(|| supervisor.gave_up())?;
        let inside = study
            .rows()
            .filter(|(entry, _)| entry.path.starts_with(&self.path));
        let scratch = inside.map(|(entry, judgement)| Scratch {
            judgement,
            volume: entry.volume,
            is_likelier_anothers: (claims.all.get(&*entry.path))
                .is_none_or(Claim::is_likelier_anothers),
        });
        let was_listed = study
            .inventory
            .roots
            .iter()
            .any(|root| root.path == self.path);
        release(Loan {
            id: self.id,
            still_running,
            user,
            excluded,
            foreign,
            has_run_an_executor: claims.has_run_an_executor,
            scratch: was_listed.then(|| scratch.collect()),
        })
    }

    fn remove(
        &self,
        release: &Release,
        guard: &BornBefore,
        pulse: &Pulse,
    ) -> io::Result<Option<Problem>> {
        let parent = Dir::open(self.path.parent().unwrap_or(&self.path))?;
        let name = self.path.file_name().unwrap_or_default();
        let top = parent.child(name)?;
        if top.stat.id != release.id() {
            return Err(io::Error::other("it was replaced while the job ran"));
        }
        Ok(remove_tree(&parent, name, &top, &self.path, guard, pulse).in_one(&self.path))
    }
}

fn first_in(top: &Path, pulse: &Pulse, is_wanted: impl Fn(&DirEntry) -> bool) -> Option<PathBuf> {
    let names = WalkDir::new(top)
        .same_file_system(true)
        .into_iter()
        .flatten();
    names
        .inspect(|_| pulse.beat(0))
        .find(is_wanted)
        .map(DirEntry::into_path)
}

/// Scratch that appears once the job is gone is somebody else's.
struct BornBefore(Time);

impl Guard for BornBefore {
    fn pace(&self) {}

    fn veto(&self, name: &[u8], dir: &Dir) -> Option<&'static str> {
        let is_new =
            Kind::of_name(name).is_some() && dir.stat.birth.unwrap_or(dir.stat.ctime) > self.0;
        is_new.then_some("it appeared after the job had ended")
    }
}
