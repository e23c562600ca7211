//! Clears a Worker of a `spark-*`.
//!
//! A Worker makes one root in each local directory when it launches its first executor. It keeps that
//! root for good, also while it is empty, so neither age nor emptiness says anything.

use super::places::is_untied;
use super::subject::{Claim, Standing, Subject};
use super::suspect::Suspect;
use crate::model::{FileId, Sighting};
use crate::spark::kinds::Kind;
use crate::verdict::premise::Premise;
use crate::verdict::rule::Rule;

pub fn standing(worker: &Suspect, subject: &Subject) -> Standing {
    // A stray file says nothing. Only what a driver or an executor puts in its own root does.
    let is_occupied = subject
        .dir
        .top
        .as_ref()
        .is_some_and(|top| top.names > 0 && !top.has_executor_dir);
    let is_in_place = !subject.was_moved();
    let cleared = subject.cleared_by([
        (Rule::RootOfAJob, &|| {
            is_occupied && Premise::ItIsAJobsRoot.holds(is_a_jobs_root(&subject.dir))
        }),
        // A Worker runs no user's code, so it works only where its settings say.
        (Rule::OutsideEnclosure, &|| is_untied(worker, subject)),
        (Rule::OwnRootOnRecord, &|| {
            is_in_place && has_root_beside(worker, subject)
        }),
        (Rule::WorksElsewhere, &|| {
            is_in_place && works_elsewhere(worker, subject)
        }),
    ]);
    let why = "a Worker keeps its spark-* even when it is empty, and no running executor shows which one that is";
    cleared.unwrap_or(Claim::Suspect(why).into())
}

fn is_a_jobs_root(dir: &Sighting) -> bool {
    dir.top
        .as_ref()
        .is_some_and(|top| top.has_job_files && !top.has_executor_dir)
}

/// The paths that it gave to a running executor lead through its root.
fn has_root_beside(worker: &Suspect, subject: &Subject) -> bool {
    let given = || worker.jvm.handed_down.iter().flatten();
    // Its own local directory may lie in a `spark-*` too, which is then no root of its own.
    let is_root_beside = |dir: &Sighting| {
        dir.within == subject.dir.within && dir.top.as_ref().is_some_and(|top| top.has_executor_dir)
    };
    !given().any(|name| *name == subject.dir.name)
        && given()
            .filter_map(|name| subject.neighbours.named(name))
            .any(is_root_beside)
}

/// It names its local directories, this is in none of them, and each has a root that can be its own.
fn works_elsewhere(worker: &Suspect, subject: &Subject) -> bool {
    let Some(named) = &worker.jvm.local_dirs else {
        return false;
    };
    let may_be_its_root = |dir: &Sighting| {
        let looks_like_one = dir.kind == Kind::Spark && dir.is_private && !is_a_jobs_root(dir);
        looks_like_one
            && worker.may_own_locally(dir.uid)
            && !worker.started_after(dir.birth.unwrap_or(dir.ctime))
    };
    let has_root_in = |folder: &FileId| {
        subject
            .neighbours
            .all
            .dirs
            .iter()
            .rev()
            .any(|dir| dir.within == *folder && may_be_its_root(dir))
    };
    Premise::NamedDirsAreOthers.holds(!named.dirs.contains(&subject.dir.within))
        && Premise::OwnIsFoundInNamedDirs.holds(named.dirs.iter().all(has_root_in))
}
