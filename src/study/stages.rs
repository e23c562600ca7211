//! The way from roots to verdicts that every command takes: [`Listed`], [`Triaged`], [`Judged`].

use super::owners::Owners;
use super::protection;
use super::settings::Settings;
use crate::evidence::discovery::{Discovery, Purpose, discover};
use crate::evidence::managers::Managers;
use crate::evidence::{Evidence, Gatherer, Interest, Sources};
use crate::fs::{Dir, Supervisor, cause, proves_absence, user_name};
use crate::host::{Guarded, Host};
use crate::inventory::{Inventory, Memory, Walker};
use crate::model::{DeletedOpen, Entry, Facts, FileId, Judgement, MARK_VERSION, Policy, Problem};
use crate::spark::kinds::Kind;
use crate::spark::layout::{Keeper, Layout};
use crate::verdict::{Clock, Judge, is_the_only_protection};
use anyhow::{Result, bail};
use rustix::fs::{XattrFlags, fsetxattr};
use std::path::PathBuf;
use std::sync::Arc;

/// What a command wants beyond sizes and verdicts.
#[derive(Clone, Debug, Default)]
pub struct Detail {
    pub interest: Interest,
    /// Tally blocks by RDD and shuffle too.
    pub by_dataset: bool,
    /// For figures that are taken again and again. No removal may rest on it.
    pub memory: Option<Arc<Memory>>,
}

/// The directories are known, and nothing else.
pub struct Listed {
    pub inventory: Inventory,
    /// The discovered roots that are as safe to list when nothing names them any longer. A volume that a
    /// later pod takes over is not, since it is known as one only by its pod.
    pub worth_remembering: Vec<PathBuf>,
    settings: Settings,
}

/// The evidence is in. Nothing has been walked, so nothing is an orphan yet.
pub struct Triaged {
    pub inventory: Inventory,
    pub evidence: Evidence,
    judge: Judge,
    walker: Arc<Walker>,
    gatherer: Arc<Gatherer>,
    unmarked: Vec<Problem>,
    settings: Settings,
}

/// Every entry has its verdict.
pub struct Judged {
    pub inventory: Arc<Inventory>,
    pub evidence: Evidence,
    /// One for each entry.
    pub judgements: Vec<Judgement>,
    pub owners: Arc<Owners>,
    pub judge: Judge,
    pub walker: Arc<Walker>,
    pub gatherer: Arc<Gatherer>,
    /// The folders that lack a mark which later runs need, because it could not be written.
    pub unmarked: Vec<Problem>,
    pub settings: Settings,
}

impl Settings {
    /// For a command's own look at a file, which costs no more than that look if it hangs.
    pub fn host(&self) -> Box<dyn Host> {
        Box::new(Guarded {
            host: self.sources.host.clone(),
            supervisor: self.supervisor.clone(),
        })
    }

    /// What processes, settings files and convention point to. Some of it may not exist.
    pub fn discover(&self) -> Vec<Discovery> {
        let host = self.sources.host.clone();
        let found = self.supervisor.run_one_in_pool(move |pulse| {
            let mounts = host.mounts(None);
            let mut found = discover(
                &*host,
                &host.processes(&mounts, pulse).unwrap_or_default().processes,
            );
            found.retain(|place| mounts.is_searchable(&place.path));
            found
        });
        found.unwrap_or_default()
    }

    /// For a command that shows no verdict: no manager is asked, and nothing is refused.
    pub fn without_verdicts(&self) -> Self {
        let sources = Sources {
            managers: Managers::nobody(),
            ..self.sources.clone()
        };
        Self {
            sources,
            policy: Policy::default(),
            ..self.clone()
        }
    }

    /// One that knows of no open file.
    pub fn walker(&self, inventory: &Inventory, detail: &Detail) -> Walker {
        let now = self.host().now();
        let aliases = inventory.roots.iter().flat_map(|root| root.aliases.clone());
        Walker {
            now,
            trim_before: now.minus(self.policy.min_age),
            exclude: self.exclude.clone().with_aliases(aliases),
            by_dataset: detail.by_dataset,
            listed: Arc::new(inventory.entries.iter().map(|entry| entry.id).collect()),
            held: Vec::new(),
            memory: detail.memory.clone(),
        }
    }

    pub fn uses_discovery(&self, paths: &[PathBuf]) -> bool {
        paths.is_empty() && self.roots.is_empty()
    }

    /// Lists the paths, or else the config's roots, or else those that are discovered.
    pub fn list(&self, paths: &[PathBuf]) -> Listed {
        if !self.uses_discovery(paths) {
            return self.list_exactly(if paths.is_empty() { &self.roots } else { paths });
        }
        let roots = self
            .discover()
            .into_iter()
            .filter(|place| place.purpose == Purpose::Root);
        let places = Vec::from_iter(roots);
        let mut roots = Vec::from_iter(places.iter().map(|place| place.path.clone()));
        for root in &self.once_discovered {
            if !roots.contains(root) {
                roots.push(root.clone());
            }
        }
        let mut inventory = Inventory::list_guesses(&roots, &self.exclude, &self.supervisor);
        // The pod that led here may have ended by the time that its mounts are read again.
        for place in places.iter().filter(|place| place.is_for_adoption) {
            let entries = inventory.entries.iter_mut();
            for entry in entries.filter(|entry| entry.path.starts_with(&place.path)) {
                let place = Arc::make_mut(&mut entry.place);
                place.keeper.get_or_insert(Keeper::NextPod);
            }
            roots.retain(|root| !place.path.starts_with(root) && !root.starts_with(&place.path));
        }
        Listed {
            worth_remembering: roots,
            ..Listed::new(inventory, self)
        }
    }

    /// Lists these roots, even if there are none.
    pub fn list_exactly(&self, roots: &[PathBuf]) -> Listed {
        Listed::new(
            Inventory::list(roots, &self.exclude, &self.supervisor),
            self,
        )
    }
}

impl Listed {
    pub fn new(inventory: Inventory, settings: &Settings) -> Self {
        Self {
            inventory,
            worth_remembering: Vec::new(),
            settings: settings.clone(),
        }
    }

    pub fn triage(self, detail: &Detail) -> Result<Triaged> {
        let Self {
            mut inventory,
            settings,
            ..
        } = self;
        let gatherer = Gatherer::new(
            &inventory,
            settings.sources.clone(),
            &detail.interest,
            &settings.supervisor,
        );
        let evidence = gatherer.gather(&settings.supervisor);
        protection::protect_siblings_of_excluded(
            &mut inventory,
            &evidence.facts.records,
            &settings.supervisor,
        );
        let judge = Judge::new(&inventory.entries, evidence.facts.clone(), settings.policy);
        let unmarked = leave_marks(&judge, &inventory, &settings);
        if settings.policy.no_shuffle_service
            && let Some(service) = judge.certain_service()
        {
            bail!("--no-shuffle-service is refused: {service} is running");
        }
        let walker = Walker {
            held: held_inodes(&evidence.facts),
            ..settings.walker(&inventory, detail)
        };
        Ok(Triaged {
            inventory,
            evidence,
            judge,
            walker: walker.into(),
            gatherer,
            unmarked,
            settings,
        })
    }

    /// Gathers the evidence and walks everything.
    pub fn judge_all(self) -> Result<Judged> {
        Ok(self.triage(&Detail::default())?.walk(|_| true))
    }
}

/// Marks the folders of which this run knows what a later one could not see. Returns those that refused.
fn leave_marks(judge: &Judge, inventory: &Inventory, settings: &Settings) -> Vec<Problem> {
    let now = settings.host().now();
    let mut unmarked = Vec::new();
    for (entry, mark) in judge.new_marks(&inventory.entries, Clock { began: now, now }) {
        let (folder, id, name) = (
            entry.path.parent().unwrap_or(&entry.path),
            entry.within,
            mark.attribute(),
        );
        let written = settings.supervisor.call_on(folder, move |folder| {
            Ok(fsetxattr(
                Dir::reopen(folder, id)?,
                name,
                MARK_VERSION,
                XattrFlags::empty(),
            )?)
        });
        if let Err(error) = written
            && is_the_only_protection(entry, &mark)
            && !proves_absence(&error)
        {
            let (name, why) = (mark.attribute(), cause(error));
            let message = format!(
                "cannot set {name}, which tells later runs to keep what is here, so --exclude it: {why}"
            );
            unmarked.push(Problem::new(folder, message));
        }
    }
    unmarked
}

/// The inodes that a walk must look out for, sorted.
pub fn held_inodes(facts: &Facts) -> Vec<FileId> {
    let mut held: Vec<_> = facts
        .processes
        .iter()
        .flat_map(|processes| processes.uses.held.keys().copied())
        .collect();
    held.sort_unstable();
    held
}

impl Triaged {
    /// For each entry, the best verdict that it could get.
    pub fn prospects(&self) -> Vec<Judgement> {
        self.judge.triage(
            &self.inventory.entries,
            Clock {
                began: self.walker.now,
                now: self.walker.now,
            },
        )
    }

    /// Walks the entries whose indices are chosen, and gives the verdicts.
    pub fn walk(self, chosen: impl Fn(usize) -> bool) -> Judged {
        let Self {
            mut inventory,
            evidence,
            judge,
            walker,
            gatherer,
            unmarked,
            settings,
        } = self;
        inventory.measure(chosen, &walker, &settings.supervisor);
        let mut study = Judged {
            inventory: inventory.into(),
            evidence,
            judgements: Vec::new(),
            owners: Arc::default(),
            judge,
            walker,
            gatherer,
            unmarked,
            settings,
        };
        study.give_verdicts();
        study
    }

    pub fn problems_with(&self, more: &[Problem]) -> Vec<Problem> {
        problems(
            &self.inventory,
            &self.evidence,
            &self.settings.supervisor,
            more,
        )
    }
}

impl Judged {
    pub fn rows(&self) -> impl Iterator<Item = (&Entry, &Judgement)> + Clone {
        self.inventory.entries.iter().zip(&self.judgements)
    }

    /// For each entry, the best verdict that it could get once it is walked.
    pub fn prospects(&self) -> Vec<Judgement> {
        self.judge.triage(&self.inventory.entries, self.clock())
    }

    pub fn clock(&self) -> Clock {
        Clock {
            began: self.walker.now,
            now: self.settings.host().now(),
        }
    }

    /// Walks more entries, and gives the verdicts again.
    pub fn walk_more(&mut self, chosen: impl Fn(usize) -> bool) {
        Arc::make_mut(&mut self.inventory).measure(chosen, &self.walker, &self.settings.supervisor);
        self.give_verdicts();
    }

    /// Walks the chosen entries again, and forgets the others' contents. The verdicts still rest on the first
    /// evidence, so they are only for show.
    pub fn walk_anew(&mut self, chosen: impl Fn(usize) -> bool) {
        let now = self.settings.host().now();
        let walker = Arc::make_mut(&mut self.walker);
        (walker.now, walker.trim_before) = (now, now.minus(self.settings.policy.min_age));
        Arc::make_mut(&mut self.inventory).forget_contents();
        self.walk_more(chosen);
    }

    fn give_verdicts(&mut self) {
        let (host, clock) = (self.settings.host(), self.clock());
        let entries = &self.inventory.entries;
        self.judgements = self.judge.verdicts(entries, clock);
        self.owners = Owners::new(
            entries,
            &self.judgements,
            &self.evidence.facts,
            &host.names(),
        )
        .into();
        // Only the verdicts' evidence says whose an entry is.
        let protected =
            self.settings
                .protection
                .reasons(&self.settings.exclude, &self.inventory, &self.owners);
        if !protected.is_empty() {
            let entries = &mut Arc::make_mut(&mut self.inventory).entries;
            for (index, why) in protected {
                entries[index].protected = Some(why);
            }
            self.judgements = self.judge.verdicts(entries, clock);
        }
    }

    /// What is wrong with an `--exclude`, if one cannot be relied on.
    pub fn lapsed_exclusion(&mut self) -> Option<String> {
        let lapse = |study: &Self| {
            let Settings {
                protection,
                exclude,
                ..
            } = &study.settings;
            protection::lapse(protection, exclude, &study.inventory, &study.owners)
        };
        lapse(self)?;
        // It may match a file in a directory that nobody had cause to walk.
        self.walk_more(|_| true);
        lapse(self)
    }

    /// Whose job it is. A container's logs may belong to the NodeManager, and their path names nobody.
    pub fn user(&self, index: usize) -> String {
        let entry = &self.inventory.entries[index];
        if entry.kind == Kind::YarnLogs {
            self.owners.of(index).user().into()
        } else {
            entry.user(user_name)
        }
    }

    /// From its path, or else from the sandbox whose log announces it, or from its pod.
    pub fn layout(&self, index: usize) -> Layout {
        let entry = &self.inventory.entries[index];
        let origins = self.evidence.facts.records.origins_of(entry.name());
        entry
            .place
            .manager
            .or_else(|| origins.iter().find_map(|origin| origin.start.layout))
            .or(self.owners.pod_of(index).map(|_| Layout::Kubernetes))
            .unwrap_or(Layout::Local)
    }

    pub fn deleted_open(&self) -> impl Iterator<Item = (&FileId, &DeletedOpen)> {
        self.evidence
            .facts
            .processes
            .iter()
            .flat_map(|processes| &processes.deleted_open)
    }

    pub fn problems(&self) -> Vec<Problem> {
        self.problems_with(&[])
    }

    /// With those that a command has met by itself.
    pub fn problems_with(&self, more: &[Problem]) -> Vec<Problem> {
        problems(
            &self.inventory,
            &self.evidence,
            &self.settings.supervisor,
            more,
        )
    }
}

fn problems(
    inventory: &Inventory,
    evidence: &Evidence,
    supervisor: &Supervisor,
    more: &[Problem],
) -> Vec<Problem> {
    let all = inventory.problems().chain(&evidence.problems).chain(more);
    let mut problems = Vec::from_iter(all.cloned());
    supervisor.report_hangs(&mut problems, &evidence.named_by_processes);
    problems.sort();
    problems.dedup();
    problems
}
