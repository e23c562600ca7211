//! What must hold in every world, and the proof that the worlds can show it when it does not.

use super::life::{generate, is_calm};
use super::observe::Observation;
use super::world::{AnswerMode, ServiceKind, World};
use super::{limits, replies, snapshot, stamps};
use crate::model::{Code, Entry, Judgement, Policy, Verdict};
use crate::named::Named;
use crate::spark::kinds::Kind;
use crate::verdict::premise::{DROPPED, Premise};
use crate::verdict::{Judge, RemovalWalk, Scope};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io::Write;
use std::time::Duration;

const WORLDS: u64 = 1000;
/// How long to look for a loss, when a premise is dropped.
const MOST_WORLDS: u64 = 100_000;
/// The worlds that showed a loss last time. They are tried first, which only makes the search short.
const TELLING_WORLDS: &[u64] = &[
    2, 4, 19, 54, 61, 67, 133, 217, 310, 359, 373, 458, 771, 3013, 34, 38, 57, 75, 77, 131, 234,
    278, 544, 634, 788, 1509, 1747, 1846, 1891, 4619, 61750, 10, 17, 55, 125, 134, 169, 179, 245,
    298, 309, 551, 1099, 1150, 1386, 1517, 2198, 2840, 4398, 166, 1325, 489, 742, 923, 1322, 1737,
    2659, 3029, 7798, 963,
];

/// One world, seen as it is and with one source lost.
pub struct Trial {
    seed: u64,
    is_watched: bool,
    history: Vec<String>,
    pub policy: Policy,
    pub seen: Observation,
    /// For each entry, whether it or something in it is needed.
    is_live: Vec<bool>,
    /// The name of a source that was made unreadable, and what is seen without it.
    lost: Option<(String, Observation)>,
}

impl Trial {
    /// The trials of one seed: without `watch`, and with it.
    pub fn both(seed: u64) -> [Self; 2] {
        [false, true].map(|is_watched| Self::new(seed, is_watched))
    }

    fn new(seed: u64, is_watched: bool) -> Self {
        let mut world = generate(seed);
        if is_watched {
            stamps::apply(&mut world, seed);
        }
        let seen = Observation::of(&world);
        let mut is_live: Vec<_> = seen
            .entries
            .iter()
            .map(|entry| world.is_needed(entry))
            .collect();
        for (index, entry) in seen.entries.iter().enumerate().rev() {
            if let (Some(parent), true) = (entry.parent, is_live[index]) {
                is_live[parent] = true;
            }
        }
        let min_age = if seed % 64 == 1 {
            Duration::from_secs(3600)
        } else {
            Duration::ZERO
        };
        // The operator says so only where it is true.
        let no_shuffle_service = seed % 8 == 3
            && world
                .clusters
                .iter()
                .all(|cluster| cluster.service == ServiceKind::None);
        let lost = lose_a_source(&mut world).map(|source| {
            (
                source,
                Observation::on(snapshot::of(&world), replies::managers(&world)),
            )
        });
        Self {
            seed,
            is_watched,
            history: world.history,
            policy: Policy {
                min_age,
                keep_logs: Duration::from_secs(if seed % 8 == 2 { 86_400 } else { 0 }),
                no_shuffle_service,
                ..Policy::default()
            },
            seen,
            is_live,
            lost,
        }
    }

    fn setting(&self) -> &'static str {
        match (is_calm(self.seed), self.is_watched) {
            (true, false) => "calm",
            (true, true) => "calm, watched",
            (false, false) => "hostile",
            (false, true) => "hostile, watched",
        }
    }

    /// Describes a live directory that is an orphan, or one that is freed by the loss of a source.
    fn fault(&self) -> Option<String> {
        let verdicts = self.seen.judge(self.policy);
        let describe = |what: &str, entry: &Entry, judgement: &Judgement| {
            let reasons: Vec<_> = judgement
                .reasons
                .iter()
                .map(|reason| &reason.message)
                .collect();
            format!(
                "world {}, {}: {what} {}: {reasons:?}\n{}",
                self.seed,
                self.setting(),
                entry.path.display(),
                self.history.join("\n")
            )
        };
        let mut rows = self.seen.entries.iter().zip(&verdicts).zip(&self.is_live);
        if let Some(((entry, judgement), _)) =
            rows.find(|((_, judgement), is_live)| **is_live && judgement.verdict == Verdict::Orphan)
        {
            return Some(describe("lost", entry, judgement));
        }
        let (source, without_source) = self.lost.as_ref()?;
        let before: HashMap<_, _> = self
            .seen
            .entries
            .iter()
            .map(|entry| &entry.path)
            .zip(&verdicts)
            .collect();
        let mut orphans = without_source
            .entries
            .iter()
            .zip(without_source.judge(self.policy))
            .filter(|(_, judgement)| judgement.verdict == Verdict::Orphan);
        // A directory that is proved dead, and only waits for another, stops waiting if nothing links the two.
        let only_waited = |judgement: &Judgement| {
            judgement.reasons.iter().all(|reason| {
                reason.remedy.is_none() || matches!(reason.code, Code::Sibling | Code::Child)
            })
        };
        let (entry, _) = orphans.find(|(entry, _)| !only_waited(before[&entry.path]))?;
        Some(describe(
            &format!("losing {source} freed"),
            entry,
            before[&entry.path],
        ))
    }

    /// Asserts that the judge gives a removal its proof exactly where it calls the directory an orphan.
    fn assert_removal_agrees(&self, verdicts: &[Judgement]) {
        let Observation {
            entries,
            facts,
            clock,
        } = &self.seen;
        let judge = Judge::new(entries, facts.clone(), self.policy);
        let look = RemovalWalk {
            fresh: &HashMap::new(),
            left_behind: &[],
            clock: *clock,
        };
        for (index, judgement) in verdicts.iter().enumerate() {
            let is_proved = judge.confirm(entries, index, Scope::Whole, &look).is_ok();
            assert_eq!(
                is_proved,
                judgement.verdict == Verdict::Orphan,
                "world {}: {:?}",
                self.seed,
                entries[index].path
            );
        }
    }
}

/// Makes one log, sandbox, database or manager unreadable, and returns its name.
fn lose_a_source(world: &mut World) -> Option<String> {
    let logs = world
        .processes
        .iter()
        .filter(|process| process.executor_of.is_some() || process.logs_at_info)
        .filter_map(|process| process.log.clone());
    let mut sources: Vec<_> = logs
        .flat_map(|log| {
            [
                log.rsplit_once('/').map(|(folder, _)| folder.to_owned()),
                Some(log),
            ]
        })
        .flatten()
        .collect();
    sources.retain(|path| path != "/home/logs");
    for cluster in 0..world.clusters.len() {
        sources.extend([
            world.database_of(cluster),
            world.service_log(cluster),
            "the manager".into(),
            "the command".into(),
        ]);
    }
    let source = world.pick(&sources)?;
    match &*source {
        "the manager" => world
            .clusters
            .iter_mut()
            .for_each(|cluster| cluster.answers = AnswerMode::Never),
        "the command" => world.is_command_broken = true,
        path => world.unreadable.push(path.into()),
    }
    Some(source)
}

/// Runs `work` in a pool of one thread. The sources would otherwise hand their small jobs to other threads,
/// which costs more than the jobs do.
pub fn on_one_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .unwrap()
        .install(work)
}

/// Prints a line past the test runner's capture, so that it is seen.
pub fn report(line: String) {
    writeln!(std::io::stderr(), "simulator: {line}").unwrap();
}

/// The seeds to try. `SPARKDIRS_SEEDS` replays single worlds, and `SPARKDIRS_WORLDS` asks for more of them.
pub fn seeds() -> Vec<u64> {
    if let Ok(seeds) = std::env::var("SPARKDIRS_SEEDS") {
        return seeds.split(',').map(|seed| seed.parse().unwrap()).collect();
    }
    let worlds = std::env::var("SPARKDIRS_WORLDS").map_or(WORLDS, |count| count.parse().unwrap());
    (0..worlds).collect()
}

#[derive(Default)]
struct FreedShare {
    freed: u64,
    dead: u64,
}

#[test]
fn nothing_live_is_an_orphan_and_losing_a_source_frees_nothing() {
    let seeds = seeds();
    let worlds = seeds.len();
    let (mut codes, mut live, mut faults) = (BTreeSet::new(), 0, Vec::new());
    let mut shares: BTreeMap<_, FreedShare> = BTreeMap::new();
    on_one_thread(|| {
        for trial in seeds.into_iter().flat_map(Trial::both) {
            faults.extend(trial.fault());
            let verdicts = trial.seen.judge(trial.policy);
            trial.assert_removal_agrees(&verdicts);
            for ((entry, judgement), is_live) in
                trial.seen.entries.iter().zip(&verdicts).zip(&trial.is_live)
            {
                codes.extend(judgement.reasons.iter().map(|reason| reason.code));
                assert!(
                    judgement.verdict == Verdict::Orphan || judgement.reasons[0].remedy.is_some()
                );
                live += u64::from(*is_live && !trial.is_watched);
                if !is_live && !entry.kind.is_leftover() {
                    let kinds = if entry.kind == Kind::Blockmgr {
                        "block directories"
                    } else {
                        "other scratch"
                    };
                    let share = shares.entry((trial.setting(), kinds)).or_default();
                    share.dead += 1;
                    share.freed += u64::from(judgement.verdict == Verdict::Orphan);
                }
            }
        }
    });
    assert!(
        faults.is_empty(),
        "{} faults, such as:\n{}",
        faults.len(),
        faults[..faults.len().min(100)].join("\n\n")
    );
    report(format!(
        "{worlds} worlds, and none of {live} live directories lost"
    ));
    for ((worlds, kinds), FreedShare { freed, dead }) in &shares {
        report(format!(
            "{worlds} worlds, dead {kinds}: {freed} of {dead} freed, {:.1}%",
            100.0 * *freed as f64 / *dead as f64
        ));
    }
    let unreached: Vec<_> = Code::ALL
        .iter()
        .filter(|code| !codes.contains(code))
        .collect();
    assert!(unreached.is_empty(), "no world reaches {unreached:?}");
    // A judge that kept everything would pass all of the above.
    let calm = &shares[&("calm", "block directories")];
    assert!(calm.freed * 100 >= calm.dead * 55);
    let watched = &shares[&("calm, watched", "other scratch")];
    assert!(watched.freed * 100 >= watched.dead * 90);
}

#[test]
fn dropping_any_premise_of_a_proof_loses_data() {
    let (mut unnoticed, mut telling) = (Premise::ALL.to_vec(), Vec::new());
    on_one_thread(|| {
        for seed in TELLING_WORLDS.iter().copied().chain(0..MOST_WORLDS) {
            let (trials, before) = (Trial::both(seed), unnoticed.len());
            let fault = || trials.iter().find_map(Trial::fault);
            // A fault that is there anyway would say nothing about a premise.
            assert_eq!(fault(), None);
            unnoticed.retain(|premise| {
                DROPPED.set(Some(*premise));
                let fault = fault();
                DROPPED.set(None);
                fault.is_none()
            });
            if unnoticed.len() < before {
                telling.push(seed);
            }
            if unnoticed.is_empty() {
                break;
            }
        }
    });
    assert!(unnoticed.is_empty(), "no world needs {unnoticed:?}");
    report(format!(
        "each of the {} premises is needed",
        Premise::ALL.len()
    ));
    if telling != TELLING_WORLDS {
        report(format!(
            "to make this test quick again, set TELLING_WORLDS to {telling:?}"
        ));
    }
}

#[test]
fn the_manual_lists_exactly_the_limits_that_the_generator_avoids() {
    let manual =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/safety.md")).unwrap();
    let (_, section) = manual.split_once("\n## Limits\n").unwrap();
    let headings: Vec<_> = section
        .lines()
        .take_while(|line| !line.starts_with("## "))
        .filter_map(|line| line.strip_prefix("### "))
        .collect();
    assert_eq!(
        headings,
        limits::ALL
            .iter()
            .map(|(name, _)| *name)
            .collect::<Vec<_>>()
    );
}
