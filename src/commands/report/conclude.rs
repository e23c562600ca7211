//! Turns the sums of all that was read into the report.

use super::answers::{
    ApplicationLeak, DirectoryTotal, DiskUsage, FleetReport, FleetTotals, Leaks, MOST_LISTED,
    NodeSummary, RemoverGroup, Setting, StuckCause, StuckScratch, UserLeak,
};
use super::collection::{Collection, NodeRecords, is_in_the_future};
use super::leaks::{LeakLabel, LeakShare, rank};
use super::scan_summary::{DeadDir, ScanSummary};
use crate::model::{Time, Verdict};
use crate::named::Named;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

type States = BTreeMap<(Verdict, String), DirectoryTotal>;

fn is_stuck(verdict: Verdict) -> bool {
    matches!(verdict, Verdict::Unknown | Verdict::Served)
}

pub fn conclude(mut all: Collection, stale_after: Duration) -> FleetReport {
    join_old_records_to_their_hosts(&mut all);
    all.keep_the_newest();
    let nodes = all
        .nodes
        .iter()
        .map(|(host, known)| node(host, known, all.now, stale_after));
    let mut nodes = Vec::from_iter(nodes);
    let fullness = |node: &NodeSummary| node.fullest.as_ref().map_or(-1.0, DiskUsage::fullness);
    nodes.sort_by(|a, b| fullness(b).total_cmp(&fullness(a)));

    let states = states(&all);
    let mut by_verdict = BTreeMap::from_iter(
        Verdict::ALL
            .iter()
            .map(|verdict| (*verdict, DirectoryTotal::default())),
    );
    let mut scratch = DirectoryTotal::default();
    for ((verdict, _), amount) in &states {
        by_verdict.entry(*verdict).or_default().merge(*amount);
        scratch.merge(*amount);
    }
    all.live_removals.removers = removers(&all);
    FleetReport {
        since: all.since.map(Time::rfc3339),
        leaks: leaks(&all),
        stuck: StuckScratch {
            unknown_bytes: by_verdict[&Verdict::Unknown].bytes,
            served_bytes: by_verdict[&Verdict::Served].bytes,
            causes: causes(states),
            settings: settings(&all),
        },
        totals: FleetTotals {
            nodes: nodes.len(),
            stale_nodes: nodes.iter().filter(|node| node.stale).count(),
            scratch,
            by_verdict,
            superseded_scans: all.superseded_scans,
            journal_lines: all.journal_lines,
            event_lines: all.event_lines,
        },
        nodes,
        deleted: all.deleted,
        live_removals: all.live_removals,
    }
}

/// Merges the records under a file's name into the one host that such files name. A node that was upgraded from
/// the first release has records under both.
fn join_old_records_to_their_hosts(all: &mut Collection) {
    let by_file_name = std::mem::take(&mut all.hosts_by_file_name);
    let all_hosts: HashSet<_> = by_file_name.values().flatten().collect();
    for (file_name, hosts) in &by_file_name {
        let is_a_hosts_own = all_hosts.contains(file_name);
        let Some(host) = hosts
            .first()
            .filter(|_| hosts.len() == 1 && !is_a_hosts_own)
        else {
            continue;
        };
        let Some(old) = all.nodes.remove(file_name) else {
            continue;
        };
        let known = all.nodes.entry(host.clone()).or_default();
        known.deleted_bytes = known.deleted_bytes.saturating_add(old.deleted_bytes);
        known.gone.extend(old.gone);
        if let Some(scan) = old.latest {
            all.add_scan(host.clone(), scan);
        }
        for deletion in all
            .deleted
            .latest
            .iter_mut()
            .filter(|it| it.host == *file_name)
        {
            deletion.host.clone_from(host);
        }
    }
}

fn scans(all: &Collection) -> impl Iterator<Item = &ScanSummary> {
    all.nodes.values().filter_map(|known| known.latest.as_ref())
}

fn node(host: &str, known: &NodeRecords, now: Time, stale_after: Duration) -> NodeSummary {
    let scan = known.latest.as_ref();
    let age = scan
        .filter(|scan| !is_in_the_future(scan.time, now))
        .map(|scan| now.since(scan.time));
    let bytes = |counts: fn(Verdict) -> bool| {
        let own = scan.iter().flat_map(|scan| &scan.scratch);
        let own = own.map(|((verdict, _), amount)| (*verdict, amount.bytes));
        let shared = scan
            .iter()
            .flat_map(|scan| &scan.shared)
            .map(|dir| (dir.state.0, dir.bytes));
        let counted = own.chain(shared).filter(|(verdict, _)| counts(*verdict));
        counted.map(|(_, bytes)| bytes).fold(0, u64::saturating_add)
    };
    NodeSummary {
        host: host.into(),
        scan_time: scan.map(|scan| scan.time.rfc3339()),
        scan_file: scan.and_then(|scan| Some(scan.file.as_ref()?.to_string_lossy().into())),
        scan_errors: scan.map_or(0, |scan| scan.errors),
        stale: age.is_none_or(|age| age > stale_after),
        age,
        fullest: scan.and_then(|scan| scan.fullest.clone()),
        scratch_bytes: bytes(|_| true),
        reclaimable_bytes: bytes(|verdict| verdict == Verdict::Orphan),
        stuck_bytes: bytes(is_stuck),
        deleted_bytes: known.deleted_bytes,
    }
}

/// Adds up the scratch by verdict and deciding code. A directory that several nodes see on a network filesystem
/// counts once, with its least deletable verdict.
fn states(all: &Collection) -> States {
    let (mut states, mut shared) = (States::new(), HashMap::new());
    for scan in scans(all) {
        for (state, amount) in &scan.scratch {
            states.entry(state.clone()).or_default().merge(*amount);
        }
        for dir in &scan.shared {
            let known = shared.entry(dir.path_hash).or_insert(dir);
            *known = std::cmp::min_by_key(*known, dir, |dir| dir.state.0);
        }
    }
    for dir in shared.into_values() {
        states.entry(dir.state.clone()).or_default().add(dir.bytes);
    }
    states
}

fn causes(states: States) -> Vec<StuckCause> {
    let stuck = states
        .into_iter()
        .filter(|((verdict, _), _)| is_stuck(*verdict));
    let mut causes = Vec::from_iter(stuck.map(|((verdict, code), amount)| StuckCause {
        verdict,
        code,
        amount,
    }));
    causes.sort_by_key(|cause| Reverse(cause.amount.bytes));
    causes
}

fn settings(all: &Collection) -> Vec<Setting> {
    let mut by_flags = BTreeMap::new();
    for (flags, gain) in scans(all).flat_map(|scan| &scan.gains) {
        let setting = by_flags.entry(flags).or_insert_with(|| Setting {
            flags: flags.clone(),
            bytes: 0,
            certain: true,
            nodes: 0,
        });
        setting.bytes = setting.bytes.saturating_add(gain.bytes);
        setting.certain &= !gain.is_uncertain;
        setting.nodes += 1;
    }
    let mut settings = Vec::from_iter(by_flags.into_values());
    settings.sort_by_key(|setting| Reverse(setting.bytes));
    settings
}

fn leaks(all: &Collection) -> Leaks {
    let application = |(label, leak): (&LeakLabel, _)| ApplicationLeak {
        app_name: label.name(),
        app_id: label.id(),
        leak,
    };
    let user = |(label, leak): (&LeakLabel, _)| UserLeak {
        user: label.name().unwrap_or_default(),
        leak,
    };
    let applications = shares(all, &all.deleted_by_application, |dead| dead.application);
    let applications = rank(applications).map(application).collect();
    let users = shares(all, &all.deleted_by_user, |dead| dead.user);
    Leaks {
        applications,
        users: rank(users).map(user).collect(),
    }
}

/// Lists each label's deleted bytes and dead bytes. A directory that a scan found dead and that a journal says
/// was deleted counts only as deleted.
fn shares<'a>(
    all: &'a Collection,
    deleted: &'a HashMap<LeakLabel, LeakShare>,
    label_of: fn(&DeadDir) -> u32,
) -> Vec<(&'a LeakLabel, LeakShare)> {
    // Allocate it once: growing it would hold two copies of the largest list that there is.
    let most = deleted.len() + scans(all).map(|scan| scan.labels.len()).sum::<usize>();
    let mut shares = Vec::with_capacity(most);
    shares.extend(deleted.iter().map(|(label, share)| (label, *share)));
    // A shared directory counts only for the first node that has it, and not at all if any node deleted it.
    let mut shared_seen = HashSet::new();
    let is_gone_anywhere = |dead: &DeadDir| {
        all.nodes
            .values()
            .any(|known| known.gone.contains(&dead.path_hash))
    };
    for known in all.nodes.values() {
        let Some(scan) = &known.latest else {
            continue;
        };
        let mut by_label = vec![LeakShare::default(); scan.labels.len()];
        for dead in &scan.dead {
            // Check its parents too, since the first release's journal names only the outermost directory
            // deleted.
            let mut with_parents =
                std::iter::successors(Some(dead), |it| Some(&scan.dead[it.parent? as usize]));
            let is_counted_elsewhere =
                dead.is_shared && (!shared_seen.insert(dead.path_hash) || is_gone_anywhere(dead));
            if !is_counted_elsewhere && !with_parents.any(|it| known.gone.contains(&it.path_hash)) {
                by_label[label_of(dead) as usize].add(LeakShare {
                    on_disk: dead.bytes,
                    deleted: 0,
                    directories: 1,
                });
            }
        }
        shares.extend(
            scan.labels
                .iter()
                .zip(by_label)
                .filter(|(_, share)| share.directories > 0),
        );
    }
    shares
}

fn removers(all: &Collection) -> Vec<RemoverGroup> {
    let removers = all
        .removers
        .iter()
        .map(|((command, parent, uid), removals)| RemoverGroup {
            command: command.clone(),
            parent_command: parent.clone(),
            uid: *uid,
            directories: removals.directories,
            nodes: removals.nodes.len(),
            last_time: removals.last.rfc3339(),
        });
    let mut removers = Vec::from_iter(removers);
    removers.sort_by_key(|remover| Reverse(remover.directories));
    removers.truncate(MOST_LISTED);
    removers
}
