//! Clears a Worker of a `spark-*`.
//!
//! A Worker makes one main directory in each local directory when it launches its first executor. It keeps that
//! main directory for good, also while it is empty, so neither age nor emptiness says anything.

use super::candidate::Candidate;
use super::judged_dir::{Clearance, Indication, JudgedDir};
use super::places::is_untied;
use crate::model::{FileId, NeighbourDir};
use crate::spark::kinds::Kind;
use crate::verdict::premise::Premise;
use crate::verdict::rule::Rule;

pub fn clearance(worker: &Candidate, judged: &JudgedDir) -> Clearance {
    // A stray file says nothing. Only what a driver or an executor puts in its own main directory does.
    let is_occupied = judged
        .dir
        .top
        .as_ref()
        .is_some_and(|top| top.names > 0 && !top.has_executor_dir);
    let is_in_place = !judged.was_moved();
    let cleared = judged.cleared_by([
        (Rule::MainDirOfAJob, &|| {
            is_occupied && Premise::ItIsAJobsMainDir.holds(is_a_jobs_main_dir(&judged.dir))
        }),
        // A Worker runs no user's code, so it works only where its settings say.
        (Rule::OutsideEnclosure, &|| is_untied(worker, judged)),
        (Rule::OwnMainDirOnRecord, &|| {
            is_in_place && has_main_dir_beside(worker, judged)
        }),
        (Rule::WorksElsewhere, &|| {
            is_in_place && works_elsewhere(worker, judged)
        }),
    ]);
    let why = "a Worker keeps its spark-* even when it is empty, and no running executor shows which one that is";
    cleared.unwrap_or(Indication::NotRuledOut(why).into())
}

fn is_a_jobs_main_dir(dir: &NeighbourDir) -> bool {
    dir.top
        .as_ref()
        .is_some_and(|top| top.has_job_files && !top.has_executor_dir)
}

/// Whether the paths that it gave to its running executors lead through another `spark-*` in the same folder,
/// and not through this one. Those paths lead through its main directory.
fn has_main_dir_beside(worker: &Candidate, judged: &JudgedDir) -> bool {
    let given = || worker.jvm.given_to_children.iter().flatten();
    // Its own local directory may lie in a `spark-*` too, which is then no main directory of its own.
    let is_main_dir_beside = |dir: &NeighbourDir| {
        dir.within == judged.dir.within && dir.top.as_ref().is_some_and(|top| top.has_executor_dir)
    };
    !given().any(|name| *name == judged.dir.name)
        && given()
            .filter_map(|name| judged.neighbours.named(name))
            .any(is_main_dir_beside)
}

/// Whether it names its local directories, this is in none of them, and each has a main directory that can be
/// its own.
fn works_elsewhere(worker: &Candidate, judged: &JudgedDir) -> bool {
    let Some(named) = &worker.jvm.local_dirs else {
        return false;
    };
    let may_be_its_main_dir = |dir: &NeighbourDir| {
        let looks_like_one = dir.kind == Kind::Spark && dir.is_private && !is_a_jobs_main_dir(dir);
        looks_like_one
            && worker.may_own_locally(dir.uid)
            && !worker.started_after(dir.birth.unwrap_or(dir.ctime))
    };
    let has_main_dir_in = |folder: &FileId| {
        judged
            .neighbours
            .all
            .dirs
            .iter()
            .rev()
            .any(|dir| dir.within == *folder && may_be_its_main_dir(dir))
    };
    Premise::NamedDirsAreOthers.holds(!named.dirs.contains(&judged.dir.within))
        && Premise::OwnIsFoundInNamedDirs.holds(named.dirs.iter().all(has_main_dir_in))
}
