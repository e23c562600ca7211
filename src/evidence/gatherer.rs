//! Asks every source, in the one order that is safe, and as often as it is needed.

use super::discovery::{discover_with_config, local_dirs};
use super::host_config::facts::exports;
use super::inventory_summary::InventorySummary;
use super::kubernetes::PodListing;
use super::logs::{self, LogCache, LogFile, PipedLog, ReadContext};
use super::managers::{Answers, Managers};
use super::places::{search_near_daemons, search_trees, work_dirs, workers_dirs};
use super::processes::{self, Classpaths, ProcessFindings};
use super::reading::ProcessReading;
use super::search::{Findings, LogSearch};
use super::{db, gaps, launches, neighbours};
use crate::fs::{Mounts, Pulse, Supervisor, lock};
use crate::host::{Audited, FailedRead, FailedReadKind, Host, Process};
use crate::inventory::Inventory;
use crate::model::{
    Classpath, Facts, Given, HostConfig, Launches, NeighbourDir, Neighbours, Problem, Unread,
};
use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

/// The host, and the logs, databases and cluster managers that the operator has named.
#[derive(Clone)]
pub struct Sources {
    pub host: Arc<dyn Host>,
    pub logs: Vec<PathBuf>,
    pub piped_logs: Vec<PipedLog>,
    pub databases: Vec<PathBuf>,
    pub managers: Managers,
}

/// What a command wants to know beyond the verdicts on what is listed.
#[derive(Clone, Debug, Default)]
pub struct Interest {
    /// A path whose directories matter though they may be gone.
    pub path: Option<PathBuf>,
    /// More trees to search for logs and databases.
    pub trees: Vec<PathBuf>,
    /// Read every log to its end, rather than the top where the creation line is.
    pub whole_logs: bool,
}

/// The result of one gathering: the facts for the judge, and what was read for them.
#[derive(Debug, Default)]
pub struct Evidence {
    pub facts: Arc<Facts>,
    /// Sources that the operator named and that could not be read.
    pub problems: Vec<Problem>,
    pub logs: Vec<LogFile>,
    /// The databases that were read, each with how many executors it lists.
    pub databases: Vec<(PathBuf, usize)>,
    /// The folders that were discovered through a process, each with its pid.
    pub named_by_processes: Vec<(PathBuf, u32)>,
}

/// Gathers evidence on one inventory. What cannot have changed is read only the first time.
pub struct Gatherer {
    sources: Sources,
    whole_logs: bool,
    summary: InventorySummary,
    in_trees: Findings,
    classpaths: Classpaths,
    earlier: Option<Arc<ProcessReading>>,
    /// The neighbours that the listing saw after `earlier`, and that so need no second look.
    listed_neighbours: Mutex<Vec<NeighbourDir>>,
    stable: OnceLock<StableEvidence>,
    /// What the managers said. An application that has ended stays ended, so they are asked once.
    answers: OnceLock<Answers>,
}

/// The evidence that only the first gathering reads. A JVM or a sandbox that appears after the listing made
/// nothing in it, so this needs no second look.
struct StableEvidence {
    near_daemons: Findings,
    named_by_processes: Vec<(PathBuf, u32)>,
    neighbours: Arc<Neighbours>,
    launches: Arc<Launches>,
    pods: PodListing,
    log_cache: LogCache,
    host_config: Arc<HostConfig>,
    /// The reads that failed. What they missed is still missing in every later gathering.
    failures: Vec<FailedRead>,
}

/// The live JVMs that may have Spark. A node may run dozens of others in pods, each with a busy log.
fn with_spark<'a>(
    live: &'a [Process],
    seen: Option<&ProcessFindings>,
) -> impl Iterator<Item = &'a Process> {
    let jvms = seen.iter().flat_map(|seen| &seen.processes.jvms);
    let may_have_spark = jvms.filter(|jvm| jvm.classpath != Classpath::LacksSpark);
    let ids: HashSet<_> = may_have_spark.map(|jvm| jvm.id).collect();
    live.iter().filter(move |process| ids.contains(&process.id))
}

impl Gatherer {
    /// Searches the roots for logs and databases, and prepares to gather.
    ///
    /// Each gathering reads the processes anew, so the maker of a listed directory is either seen or gone.
    /// `earlier` replaces those readings. It must have come before the listing, and [still be
    /// valid](ProcessReading::is_still_valid).
    pub fn new(
        inventory: &mut Inventory,
        sources: Sources,
        interest: &Interest,
        earlier: Option<Arc<ProcessReading>>,
        supervisor: &Supervisor,
    ) -> Arc<Self> {
        let roots = inventory.roots.iter().map(|root| &root.path);
        let trees = roots.chain(&interest.trees).cloned().collect();
        let listings = std::mem::take(&mut inventory.listings);
        let mut in_trees = search_trees(&sources.host, trees, listings, supervisor);
        let unlisted = inventory.unlisted.iter();
        let unlisted = unlisted.map(|folder| gaps::failed(&folder.path, &folder.message));
        let hung = inventory
            .hung
            .iter()
            .map(|folder| gaps::hung(&folder.path, &folder.message));
        gaps::add_new(&mut in_trees.gaps, unlisted.chain(hung).collect());
        Arc::new(Self {
            in_trees,
            summary: InventorySummary::of(inventory, interest.path.as_deref()),
            whole_logs: interest.whole_logs,
            listed_neighbours: match earlier.as_ref().and_then(|reading| reading.processes()) {
                Some(processes) if !processes.jvms.is_empty() => {
                    neighbours::of_entries(&inventory.entries)
                }
                _ => Vec::new(),
            }
            .into(),
            earlier,
            sources,
            classpaths: Classpaths::default(),
            stable: OnceLock::new(),
            answers: OnceLock::new(),
        })
    }

    /// Reads the sources on this host, and then asks the managers. If the former is cut short, no fact is kept.
    pub fn gather(self: &Arc<Self>, supervisor: &Supervisor) -> Evidence {
        let (this, allowance) = (self.clone(), supervisor.allowance());
        let gathered = supervisor
            .run_one_in_pool(move |pulse| this.on_this_host(allowance, pulse))
            .flatten();
        let Some(mut evidence) = gathered.filter(|_| !supervisor.is_over()) else {
            // Partial evidence could free a directory that is in use, so all of it is dropped.
            let why = supervisor.gave_up();
            let problems = vec![Problem::new("/proc", format!("gathering evidence: {why}"))];
            return Evidence {
                facts: Facts {
                    processes: Err(why),
                    ..Facts::default()
                }
                .into(),
                problems,
                ..Evidence::default()
            };
        };
        let answers = self.answers.get_or_init(|| {
            self.sources.managers.ask(
                &self.summary.applications(&evidence.facts),
                &*self.sources.host,
                supervisor,
            )
        });
        Arc::make_mut(&mut evidence.facts).rosters = answers.rosters.clone();
        evidence.problems.extend(answers.problems.iter().cloned());
        evidence
    }

    /// Reads every source on this host. Returns `None` if it was stopped. Processes come first, because what a
    /// process that was already gone has written cannot change.
    fn on_this_host(&self, allowance: Duration, pulse: &Pulse) -> Option<Evidence> {
        let audited = Audited::new(&*self.sources.host);
        let host: &dyn Host = &audited;
        let reading = self.earlier.clone().unwrap_or_else(|| {
            ProcessReading::take(&*self.sources.host, &self.classpaths, pulse).into()
        });
        let (mounts, live, seen) = (&reading.mounts, reading.live(), &reading.seen);

        let search = LogSearch {
            host,
            mounts,
            pulse,
            listings: None,
        };
        let named = logs::find_named(&search, &self.sources.logs);
        // Not `get_or_init`: a try that hangs in here must neither block the next, nor leave it a partial
        // result.
        if self.stable.get().is_none() {
            let stable = self.read_stable(mounts, live, seen.as_ref().ok(), &named, pulse);
            if pulse.stopped() {
                return None;
            }
            self.stable.set(stable).ok();
        }
        let stable = self.stable.get()?;
        let mut reached_through_proc = logs::find_written(&search, live);
        let (of_containers, unlisted) = stable
            .pods
            .logs_of_jvms(host, with_spark(live, seen.as_ref().ok()));
        reached_through_proc.extend(of_containers);
        reached_through_proc.extend(self.sources.piped_logs.iter().map(PipedLog::as_log));
        let logs = logs::in_order(
            reached_through_proc,
            &named.logs,
            &self.in_trees.logs,
            &stable.near_daemons.logs,
        );
        let uses = seen.as_ref().ok().map(|seen| &seen.processes.uses);
        let logged = stable
            .log_cache
            .read(&ReadContext::new(host, allowance, pulse), &logs, uses);

        let open = live
            .iter()
            .flat_map(|process| processes::open_databases(host, process));
        let found = self
            .in_trees
            .databases
            .iter()
            .chain(&stable.near_daemons.databases)
            .cloned()
            .chain(open);
        let stored = db::read_all(
            host,
            found,
            &self.sources.databases,
            stable.log_cache.wanted(),
            pulse,
        );

        let mut records = logged.records;
        stored
            .registrations
            .iter()
            .for_each(|registration| records.register(registration));
        let mut gaps = [
            &named.gaps[..],
            &logged.gaps,
            &unlisted,
            &stored.gaps,
            &self.in_trees.gaps,
            &stable.near_daemons.gaps,
        ]
        .concat();
        let failures = [
            &reading.failures[..],
            &audited.take_failures(),
            &stable.failures,
        ]
        .concat();
        gaps::add_new(
            &mut gaps,
            gaps::of_failures(&*self.sources.host, &failures, live),
        );
        let mut of_process_table = failures
            .iter()
            .filter(|failure| failure.kind == FailedReadKind::ProcessTable);
        let processes = match of_process_table.next() {
            Some(failure) => Err(format!("{}: {}", failure.path.display(), failure.message)),
            None => seen
                .as_ref()
                .map(|seen| seen.processes.clone())
                .map_err(String::clone),
        };
        let named_gaps = gaps.iter().filter(|gap| gap.unread == Unread::Named);
        Some(Evidence {
            problems: named_gaps
                .map(|gap| Problem::new(&gap.path, &gap.message))
                .collect(),
            facts: Arc::new(Facts {
                processes,
                host_config: stable.host_config.clone(),
                records,
                neighbours: stable.neighbours.clone(),
                launches: stable.launches.clone(),
                pods: stable.pods.pods.clone(),
                gaps,
                given: Given {
                    logs: !self.sources.logs.is_empty() || !self.sources.piped_logs.is_empty(),
                    databases: !self.sources.databases.is_empty(),
                },
                ..Facts::default()
            }),
            logs,
            databases: stored.read,
            named_by_processes: stable.named_by_processes.clone(),
        })
    }

    fn read_stable(
        &self,
        mounts: &Mounts,
        live: &[Process],
        seen: Option<&ProcessFindings>,
        named: &Findings,
        pulse: &Pulse,
    ) -> StableEvidence {
        let audited = Audited::new(&*self.sources.host);
        let search = &LogSearch {
            host: &audited,
            mounts,
            pulse,
            listings: None,
        };
        let (places, mut host_config) = discover_with_config(search.host, live);
        host_config.exports = exports(search.host);
        let mut failures = audited.take_failures();
        // A file that only a job names is reached through `/proc`, and costs only that job.
        let hung = failures.iter().filter(|failure| {
            failure.kind == FailedReadKind::Hung && !failure.path.starts_with("/proc")
        });
        let hung = Vec::from_iter(hung.map(|failure| gaps::hung(&failure.path, &failure.message)));
        // One that is missed here is only not known as a local directory, which keeps more.
        host_config.local_dirs = local_dirs(&*self.sources.host, mounts, &places);
        let pods = PodListing::read(search.host, live, &self.summary.folders);
        let mut near_daemons = search_near_daemons(search, &places);
        near_daemons.gaps.extend(hung);
        // Only root may read pods' logs, which must not keep a user of that machine from cleaning `/tmp`.
        if seen.is_some_and(|seen| seen.processes.visibility.runs_as_root) {
            let of_pods = pods.logs_of_spark_pods(search.host);
            near_daemons = near_daemons.merge(of_pods).without_repeats();
        }
        let named_by_processes = places
            .into_iter()
            .filter_map(|place| Some((place.path, place.process?.pid)));
        failures.extend(audited.take_failures());
        let mut neighbours = match seen.filter(|seen| !seen.processes.jvms.is_empty()) {
            Some(seen) => neighbours::read(
                search.host,
                self.summary.folders.iter().chain(&seen.local_dirs),
                std::mem::take(&mut lock(&self.listed_neighbours)),
                search.pulse,
            ),
            None => Neighbours::default(),
        };
        let unlisted = audited.take_failures();
        neighbours.has_failed_read = unlisted
            .iter()
            .any(|failure| failure.kind == FailedReadKind::Broken);
        // Launches are only ever compared with a Master's list.
        let launches = if self.sources.managers.spark_masters.is_empty() {
            Launches::default()
        } else {
            launches::read(
                search.host,
                &work_dirs([&self.in_trees, &near_daemons, named]),
                &workers_dirs(search.host, live),
                search.pulse,
            )
        };
        let nearby = neighbours.dirs.iter().map(|dir| dir.name.clone());
        let log_cache = LogCache::new(&self.summary.names, nearby, self.whole_logs);
        StableEvidence {
            near_daemons,
            named_by_processes: named_by_processes.collect(),
            neighbours: neighbours.into(),
            launches: launches.into(),
            pods,
            log_cache,
            host_config: host_config.into(),
            failures: [failures, audited.take_failures()].concat(),
        }
    }
}
