//! Decides whose each new directory is: the job's, or a neighbour's on the same machine.
//!
//! Every survey may give evidence for either side, and each side keeps its strongest. So a directory stays the
//! neighbour's after the neighbour has died. This decides what is counted, and never what is deleted.

use super::family::Census;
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
pub enum Whose {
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
enum Sign {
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
pub struct Claim {
    for_the_job: Sign,
    for_another: Sign,
    /// Whose it is taken to be if there is no evidence at all.
    by_default: Whose,
    /// It lies in the job's own fresh directory.
    is_lent: bool,
    pub holds_blocks: bool,
}

impl Claim {
    pub fn whose(&self) -> Whose {
        match (self.for_the_job.cmp(&self.for_another), self.for_the_job) {
            _ if self.is_lent => Whose::TheJobs,
            (Ordering::Greater, _) => Whose::TheJobs,
            (Ordering::Less, Sign::Suspected) if self.was_only_touched() => Whose::Undecided,
            (Ordering::Less, _) => Whose::Anothers,
            (Ordering::Equal, Sign::None) => self.by_default,
            (Ordering::Equal, Sign::Suspected | Sign::BornWith) => Whose::Undecided,
            (Ordering::Equal, _) => Whose::TheJobs,
        }
    }

    /// True if the only evidence for a neighbour is a use by a process that is no JVM, such as a backup or a
    /// shell.
    pub fn was_only_touched(&self) -> bool {
        self.for_another == Sign::Touched
    }

    /// True if it is the job's, but an outside process is tied to it too. That may be a Worker or a
    /// NodeManager, which cleans up after the job's executors in its own time.
    pub fn is_kept_by_another(&self) -> bool {
        !self.is_lent && self.whose() == Whose::TheJobs && self.for_another >= Sign::BornWith
    }
}

/// The live processes just before and just after one survey.
pub struct Company<'a> {
    pub before: &'a Census,
    pub after: &'a Census,
    /// The job's processes, with their open files.
    pub members: &'a [Process],
}

/// The attribution of every directory that has appeared since the job started.
#[derive(Default)]
pub struct Claims {
    /// The operator says that no process is out of sight.
    pub assume_visible: bool,
    pub all: HashMap<Arc<Path>, Claim>,
    /// Every process of the job that was ever seen.
    members: HashSet<ProcessId>,
    accounts: HashSet<u32>,
    applications: HashSet<AppId>,
    /// For each JVM, the block directories in view that are likely to be its own.
    pub housed: HashMap<ProcessId, HashSet<Arc<Path>>>,
}

impl Claims {
    pub fn whose(&self, dir: &Path) -> Option<Whose> {
        self.all.get(dir).map(Claim::whose)
    }

    pub fn is_the_jobs(&self, dir: &Path) -> bool {
        self.whose(dir) == Some(Whose::TheJobs)
    }

    pub fn may_be_the_jobs(&self, dir: &Path) -> bool {
        self.whose(dir)
            .is_some_and(|whose| whose != Whose::Anothers)
    }

    /// True if one of this JVM's block directories counts as the job's.
    pub fn counts_blocks_of(&self, jvm: ProcessId) -> bool {
        let mut dirs = self.housed.get(&jvm).into_iter().flatten();
        dirs.any(|dir| self.is_the_jobs(dir))
    }

    pub fn is_a_member(&self, process: ProcessId) -> bool {
        self.members.contains(&process)
    }

    /// True if anything ties `dir` to a process outside the job, or if `dir` is not known.
    pub fn was_used_by_an_outsider(&self, dir: &Path) -> bool {
        self.all
            .get(dir)
            .is_none_or(|claim| claim.for_another != Sign::None)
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
        company: &Company,
        site_of: impl Fn(&Path) -> Site,
    ) {
        for member in company.before.members.iter().chain(&company.after.members) {
            self.members.insert(member.id);
            self.accounts.insert(member.uid);
        }
        self.accounts.insert(rustix::process::geteuid().as_raw());
        let nobody = Processes::default();
        let processes = study.evidence.facts.processes.as_ref().unwrap_or(&nobody);
        let used_by_members = names_in_use(company.members);
        for &index in new {
            let entry = &study.inventory.entries[index];
            let claim = self.all.remove(&*entry.path);
            let mut claim =
                claim.unwrap_or_else(|| self.first_claim(entry, site_of(&entry.path), processes));
            for (process, sign) in signs_of(study, index, processes) {
                // A process that came or went during the survey may be either side's.
                let is_an_outsider = [company.before, company.after]
                    .iter()
                    .all(|census| census.outsiders.contains(&process));
                if self.is_a_member(process) {
                    claim.for_the_job = claim.for_the_job.max(sign);
                } else if is_an_outsider {
                    claim.for_another = claim.for_another.max(sign);
                }
                if claim.holds_blocks && sign >= Sign::BornWith {
                    self.housed
                        .entry(process)
                        .or_default()
                        .insert(entry.path.as_path().into());
                }
            }
            let holder = entry.parent.map(|parent| &study.inventory.entries[parent]);
            let lies_in_the_jobs = holder.is_some_and(|holder| self.is_the_jobs(&holder.path));
            if self.is_an_executors(study, index, company) {
                claim.for_the_job = Sign::Certain;
            } else if lies_in_the_jobs && !claim.is_lent {
                claim.for_the_job = claim.for_the_job.max(Sign::BornWith);
            }
            let used = used_by_members.get(entry.name()).copied();
            claim.for_the_job = claim.for_the_job.max(used.unwrap_or_default());
            self.all.insert(entry.path.as_path().into(), claim);
        }
    }

    fn first_claim(&self, entry: &Entry, site: Site, processes: &Processes) -> Claim {
        // If the job runs Spark, and that was ruled out, then the maker is out of sight, as in another container.
        let runs_spark = (processes.jvms.iter())
            .any(|jvm| jvm.classpath == Classpath::HasSpark && self.is_a_member(jvm.id));
        let is_sight_limited =
            processes.visibility.is_in_pid_namespace || processes.visibility.has_hidepid;
        let may_be_hidden = runs_spark || is_sight_limited && !self.assume_visible;
        let by_default =
            if !self.accounts.contains(&entry.uid) || site == Site::Elsewhere && may_be_hidden {
                Whose::Anothers
            } else if runs_spark {
                Whose::Undecided
            } else {
                Whose::TheJobs
            };
        Claim {
            for_the_job: Sign::None,
            for_another: Sign::None,
            by_default,
            is_lent: site == Site::Lent,
            holds_blocks: entry.kind.holds_blocks(),
        }
    }

    /// Whether a cluster manager runs it for an application whose driver is the job's.
    fn is_an_executors(&mut self, study: &Study, index: usize, company: &Company) -> bool {
        let owner = study.owners.of(index);
        let is_a_member = |pid| company.members.iter().any(|member| member.id.pid == pid);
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

fn sign_of_use(is_jvm: bool) -> Sign {
    if is_jvm { Sign::Held } else { Sign::Touched }
}

/// Each process that the study ties to one directory, and how strongly.
fn signs_of(study: &Study, index: usize, processes: &Processes) -> Vec<(ProcessId, Sign)> {
    let entries = &study.inventory.entries;
    let makers = study.judge.possible_makers(entries, index, study.clock());
    let mut signs = Vec::from_iter(
        makers
            .into_iter()
            .map(|(jvm, likelihood)| match likelihood {
                Likelihood::NotCleared => (jvm, Sign::Suspected),
                Likelihood::Likely => (jvm, Sign::BornWith),
                Likelihood::OnRecord => (jvm, Sign::Held),
            }),
    );
    if let Some(Use::By { process, .. }) = processes.uses.named.get(entries[index].name()) {
        let is_jvm = processes.jvms.iter().any(|jvm| jvm.id == *process);
        signs.push((*process, sign_of_use(is_jvm)));
    }
    signs.extend((entries[index].stamp.as_ref()).map(|stamp| (stamp.maker, Sign::Certain)));
    signs
}

/// The scratch names that the job's processes have open. The study cannot say, since it keeps only one user of
/// each directory, and that may be a neighbour.
fn names_in_use(members: &[Process]) -> HashMap<&str, Sign> {
    let mut names = HashMap::<_, Sign>::new();
    for member in members {
        for handle in member.files.iter().chain(&member.cwd) {
            for name in scratch_names_in(handle.path.as_os_str().as_encoded_bytes()) {
                let sign = names.entry(name).or_default();
                *sign = sign_of_use(member.is_jvm).max(*sign);
            }
        }
    }
    names
}
