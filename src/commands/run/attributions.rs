//! Decides whose each new directory is: the job's, or a neighbour's on the same machine.
//!
//! Every survey may give evidence for either side, and each side keeps its strongest. So a directory stays the
//! neighbour's after the neighbour has died. This decides what is counted, and never what is deleted.

use super::process_tree::ProcessSplit;
use crate::host::Process;
use crate::model::{Classpath, Entry, ProcessId, Processes, Use};
use crate::spark::ids::AppId;
use crate::spark::kinds::scratch_names_in;
use crate::study::Study;
use crate::verdict::Likelihood;
use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ownership {
    TheJobs,
    Anothers,
    Undecided,
}

/// Where a directory lies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Site {
    Lent,
    UnderAPath,
    Elsewhere,
}

/// How strongly a directory is tied to a process, from the weakest to the strongest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum TieStrength {
    #[default]
    None,
    /// A live JVM cannot be ruled out as its maker.
    Suspected,
    /// A process that is no JVM uses it, which may only be looking.
    Touched,
    /// It was born as a JVM started its context.
    BornWith,
    /// A JVM has it open or on record.
    Held,
    /// The kernel named its maker, or a cluster manager runs it for the job's driver.
    Certain,
}

/// The strongest evidence so far that one directory is the job's, and that it is another's.
#[derive(Clone, Debug)]
pub struct Attribution {
    for_the_job: TieStrength,
    for_another: TieStrength,
    /// Whose it is taken to be if there is no evidence at all.
    by_default: Ownership,
    /// It lies in the job's own fresh directory.
    is_lent: bool,
    pub holds_blocks: bool,
}

impl Attribution {
    pub fn ownership(&self) -> Ownership {
        match (self.for_the_job.cmp(&self.for_another), self.for_the_job) {
            _ if self.is_lent => Ownership::TheJobs,
            (Ordering::Greater, _) => Ownership::TheJobs,
            (Ordering::Less, TieStrength::Suspected) if self.was_only_touched() => {
                Ownership::Undecided
            }
            (Ordering::Less, _) => Ownership::Anothers,
            (Ordering::Equal, TieStrength::None) => self.by_default,
            (Ordering::Equal, TieStrength::Suspected | TieStrength::BornWith) => {
                Ownership::Undecided
            }
            (Ordering::Equal, _) => Ownership::TheJobs,
        }
    }

    /// True if the only evidence for a neighbour is a use by a process that is no JVM, such as a backup or a
    /// shell.
    pub fn was_only_touched(&self) -> bool {
        self.for_another == TieStrength::Touched
    }

    /// True if it is the job's, but an outside process is tied to it too. That may be a Worker or a
    /// NodeManager, which cleans up after the job's executors in its own time.
    pub fn is_kept_by_another(&self) -> bool {
        !self.is_lent
            && self.ownership() == Ownership::TheJobs
            && self.for_another >= TieStrength::BornWith
    }
}

/// The live processes just before and just after one survey.
pub struct SurveyProcesses<'a> {
    pub before: &'a ProcessSplit,
    pub after: &'a ProcessSplit,
    /// The job's processes, with their open files.
    pub members: &'a [Process],
}

/// The attribution of every directory that has appeared since the job started.
#[derive(Default)]
pub struct Attributions {
    /// The operator says that no process is out of sight.
    pub assume_visible: bool,
    pub all: HashMap<Arc<Path>, Attribution>,
    /// Every process of the job that was ever seen.
    members: HashSet<ProcessId>,
    accounts: HashSet<u32>,
    applications: HashSet<AppId>,
    /// For each JVM, the block directories in view that are likely to be its own.
    pub block_dirs_by_jvm: HashMap<ProcessId, HashSet<Arc<Path>>>,
}

impl Attributions {
    pub fn ownership(&self, dir: &Path) -> Option<Ownership> {
        self.all.get(dir).map(Attribution::ownership)
    }

    pub fn is_the_jobs(&self, dir: &Path) -> bool {
        self.ownership(dir) == Some(Ownership::TheJobs)
    }

    pub fn may_be_the_jobs(&self, dir: &Path) -> bool {
        self.ownership(dir)
            .is_some_and(|ownership| ownership != Ownership::Anothers)
    }

    /// True if one of this JVM's block directories counts as the job's.
    pub fn counts_blocks_of(&self, jvm: ProcessId) -> bool {
        let mut dirs = self.block_dirs_by_jvm.get(&jvm).into_iter().flatten();
        dirs.any(|dir| self.is_the_jobs(dir))
    }

    pub fn is_a_member(&self, process: ProcessId) -> bool {
        self.members.contains(&process)
    }

    /// True if anything ties `dir` to a process outside the job, or if `dir` is not known.
    pub fn was_used_by_an_outsider(&self, dir: &Path) -> bool {
        self.all
            .get(dir)
            .is_none_or(|attribution| attribution.for_another != TieStrength::None)
    }

    pub fn had_pid(&self, pid: u32) -> bool {
        self.members.iter().any(|member| member.pid == pid)
    }

    /// Adds the evidence of one survey. `new` has the indices of the scratch directories that were not there
    /// before the job.
    pub fn update(
        &mut self,
        study: &Study,
        new: &[usize],
        around_survey: &SurveyProcesses,
        site_of: impl Fn(&Path) -> Site,
    ) {
        for member in around_survey
            .before
            .members
            .iter()
            .chain(&around_survey.after.members)
        {
            self.members.insert(member.id);
            self.accounts.insert(member.uid);
        }
        self.accounts.insert(rustix::process::geteuid().as_raw());
        let nobody = Processes::default();
        let processes = study.evidence.facts.processes.as_ref().unwrap_or(&nobody);
        let used_by_members = names_in_use(around_survey.members);
        for &index in new {
            let entry = &study.inventory.entries[index];
            let attribution = self.all.remove(&*entry.path);
            let mut attribution = attribution
                .unwrap_or_else(|| self.first_attribution(entry, site_of(&entry.path), processes));
            for (process, strength) in ties_of(study, index, processes) {
                // A process that came or went during the survey may be either side's.
                let is_an_outsider = [around_survey.before, around_survey.after]
                    .iter()
                    .all(|split| split.outsiders.contains(&process));
                if self.is_a_member(process) {
                    attribution.for_the_job = attribution.for_the_job.max(strength);
                } else if is_an_outsider {
                    attribution.for_another = attribution.for_another.max(strength);
                }
                if attribution.holds_blocks && strength >= TieStrength::BornWith {
                    self.block_dirs_by_jvm
                        .entry(process)
                        .or_default()
                        .insert(entry.path.as_path().into());
                }
            }
            let holder = entry.parent.map(|parent| &study.inventory.entries[parent]);
            let lies_in_the_jobs = holder.is_some_and(|holder| self.is_the_jobs(&holder.path));
            if self.is_an_executors(study, index, around_survey) {
                attribution.for_the_job = TieStrength::Certain;
            } else if lies_in_the_jobs && !attribution.is_lent {
                attribution.for_the_job = attribution.for_the_job.max(TieStrength::BornWith);
            }
            let used = used_by_members.get(entry.name()).copied();
            attribution.for_the_job = attribution.for_the_job.max(used.unwrap_or_default());
            self.all.insert(entry.path.as_path().into(), attribution);
        }
    }

    fn first_attribution(&self, entry: &Entry, site: Site, processes: &Processes) -> Attribution {
        // If the job runs Spark, and that was ruled out, then the maker is out of sight, as in another container.
        let runs_spark = (processes.jvms.iter())
            .any(|jvm| jvm.classpath == Classpath::HasSpark && self.is_a_member(jvm.id));
        let is_sight_limited =
            processes.visibility.is_in_pid_namespace || processes.visibility.has_hidepid;
        let may_be_hidden = runs_spark || is_sight_limited && !self.assume_visible;
        let by_default =
            if !self.accounts.contains(&entry.uid) || site == Site::Elsewhere && may_be_hidden {
                Ownership::Anothers
            } else if runs_spark {
                Ownership::Undecided
            } else {
                Ownership::TheJobs
            };
        Attribution {
            for_the_job: TieStrength::None,
            for_another: TieStrength::None,
            by_default,
            is_lent: site == Site::Lent,
            holds_blocks: entry.kind.holds_blocks(),
        }
    }

    /// Whether a cluster manager runs it for an application whose driver is the job's.
    fn is_an_executors(
        &mut self,
        study: &Study,
        index: usize,
        around_survey: &SurveyProcesses,
    ) -> bool {
        let owner = study.owners.of(index);
        let is_a_member = |pid| {
            around_survey
                .members
                .iter()
                .any(|member| member.id.pid == pid)
        };
        let is_managed = study.inventory.entries[index].place.manager.is_some();
        let Some(app_id) = owner.app_id.as_ref().filter(|_| is_managed) else {
            return false;
        };
        if (owner.driver.as_ref()).is_some_and(|driver| is_a_member(driver.pid)) {
            self.applications.insert(app_id.clone());
        }
        self.applications.contains(app_id)
    }
}

fn strength_of_use(is_jvm: bool) -> TieStrength {
    if is_jvm {
        TieStrength::Held
    } else {
        TieStrength::Touched
    }
}

/// Each process that the study ties to one directory, and how strongly.
fn ties_of(study: &Study, index: usize, processes: &Processes) -> Vec<(ProcessId, TieStrength)> {
    let entries = &study.inventory.entries;
    let makers = study.judge.possible_makers(entries, index, study.clock());
    let mut ties = Vec::from_iter(
        makers
            .into_iter()
            .map(|(jvm, likelihood)| match likelihood {
                Likelihood::NotCleared => (jvm, TieStrength::Suspected),
                Likelihood::Likely => (jvm, TieStrength::BornWith),
                Likelihood::OnRecord => (jvm, TieStrength::Held),
            }),
    );
    if let Some(Use::By { process, .. }) = processes.uses.named.get(entries[index].name()) {
        let is_jvm = processes.jvms.iter().any(|jvm| jvm.id == *process);
        ties.push((*process, strength_of_use(is_jvm)));
    }
    ties.extend((entries[index].stamp.as_ref()).map(|stamp| (stamp.maker, TieStrength::Certain)));
    ties
}

/// The scratch names that the job's processes have open. The study cannot say, since it keeps only one user of
/// each directory, and that may be a neighbour.
fn names_in_use(members: &[Process]) -> HashMap<&str, TieStrength> {
    let mut names = HashMap::<_, TieStrength>::new();
    for member in members {
        for handle in member.files.iter().chain(&member.cwd) {
            for name in scratch_names_in(handle.path.as_os_str().as_encoded_bytes()) {
                let strength = names.entry(name).or_default();
                *strength = strength_of_use(member.is_jvm).max(*strength);
            }
        }
    }
    names
}
