//! Turns the sums of all that was read into the report.

use super::answers::coverage::Listed;
use super::answers::fleet::{
    ApplicationLeak, Deleted, DirectoryTotal, DiskUsage, FilesystemSummary, FleetReport,
    FleetTotals, Leaks, NodeSummary, Setting, StuckCause, StuckScratch, UserLeak,
};
use super::selection::Selection;
use super::sums::Collection;
use super::sums::leaks::{LeakLabel, LeakShare, rank};
use super::sums::node::NodeRecords;
use super::sums::scan_summary::{ScanSummary, ScannedDir};
use super::{coverage, filesystems};
use crate::model::Verdict;
use crate::named::Named;
use crate::records::events::history::LOW_PERCENT;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

type States = BTreeMap<(Verdict, String), DirectoryTotal>;

fn is_stuck(verdict: Verdict) -> bool {
    matches!(verdict, Verdict::Unknown | Verdict::Served)
}

pub fn conclude(mut all: Collection) -> FleetReport {
    join_old_records_to_their_hosts(&mut all);
    let (selection, most_rows) = (&all.selection, all.selection.most_rows);
    let nodes = all
        .nodes
        .iter()
        .map(|(host, known)| node(host, known, selection));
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
    let (filesystems, coverage) = (filesystems(&all), coverage::sources(&all));
    let is_nearly_full = |it: &&FilesystemSummary| !it.stale && it.usage.fullness() >= LOW_PERCENT;
    let (leaks, settings, reclaimable_bytes) =
        (leaks(&all), settings(&all), reclaimable_bytes(&all));
    let (usage, usage_by_user) = all.usage.finish(selection);
    let report = FleetReport {
        since: selection.since,
        filters: selection.filters.clone(),
        leaks,
        stuck: StuckScratch {
            unknown_bytes: by_verdict[&Verdict::Unknown].bytes,
            served_bytes: by_verdict[&Verdict::Served].bytes,
            causes: causes(states),
            settings,
        },
        totals: FleetTotals {
            nodes: nodes.len(),
            stale_nodes: nodes.iter().filter(|node| node.stale).count(),
            scratch,
            by_verdict,
            reclaimable_bytes,
            nearly_full_filesystems: filesystems.iter().filter(is_nearly_full).count(),
            superseded_scans: all.superseded_scans,
            journal_lines: all.journal_lines,
            event_lines: all.event_lines,
        },
        nodes,
        filesystems: Listed::first(most_rows, filesystems.into_iter()),
        shortages: all.shortages.finish(selection),
        timeline: all.hours.into_values().collect(),
        usage,
        usage_by_user,
        trial: coverage.trial.map(|_| all.trial.finish(most_rows)),
        coverage,
        deleted: Deleted {
            totals: all.deletions.totals,
            latest: all.deletions.latest.finish(most_rows),
        },
        live_removals: all.losses.finish(most_rows),
        left_out: BTreeMap::new(),
        now: selection.now,
    };
    report.with_cuts_noted()
}

fn filesystems(all: &Collection) -> Vec<FilesystemSummary> {
    let of_node = |(host, node): (&String, _)| filesystems::of_node(host, node, &all.selection);
    let mut rows = Vec::from_iter(all.nodes.iter().flat_map(of_node));
    rows.sort_by(|a, b| {
        (a.stale.cmp(&b.stale)).then(b.usage.fullness().total_cmp(&a.usage.fullness()))
    });
    rows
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
        known.newest = known.newest.max(old.newest);
        old.journal
            .into_iter()
            .for_each(|lines| lines.add_to(&mut known.journal));
        if let Some(scan) = old.latest {
            all.add_scan(host.clone(), scan);
        }
        for deletion in all
            .deletions
            .latest
            .rows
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

fn node(host: &str, known: &NodeRecords, selection: &Selection) -> NodeSummary {
    let scan = known.latest.as_ref();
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
        scan_time: scan.map(|scan| scan.time),
        scan_file: scan.and_then(|scan| Some(scan.file.as_ref()?.to_string_lossy().into())),
        scan_errors: scan.map_or(0, |scan| scan.errors),
        stale: scan.is_none_or(|scan| selection.is_stale(scan.time)),
        fullest: scan.and_then(|scan| scan.fullest().cloned()),
        scratch_bytes: bytes(|_| true),
        reclaimable_bytes: bytes(|verdict| verdict == Verdict::Orphan),
        stuck_bytes: bytes(is_stuck),
        deleted_bytes: known.deleted_bytes,
        journal: known
            .journal_period()
            .and_then(|it| it.starting_at(selection.since)),
        events: known.events,
        history: known.history,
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
    let (deletions, most_rows) = (&all.deletions, all.selection.most_rows);
    let applications = rank(shares(all, &deletions.by_application, |dead| {
        dead.application
    }));
    let applications = Listed::first(most_rows, applications.map(application));
    let users = rank(shares(all, &deletions.by_user, |dead| dead.user));
    Leaks {
        applications,
        users: Listed::first(most_rows, users.map(user)),
    }
}

/// Calls `each` with every scan, and with its dead directories that no journal says were deleted. A shared one
/// counts only for the first node that has it, and not at all if any node deleted it.
fn each_scans_leaks<'a>(
    all: &'a Collection,
    mut each: impl FnMut(&'a ScanSummary, Vec<&'a ScannedDir>),
) {
    let mut shared_seen = HashSet::new();
    let is_gone_anywhere = |dead: &ScannedDir| {
        all.nodes
            .values()
            .any(|known| known.gone.contains(&dead.path_hash))
    };
    for known in all.nodes.values() {
        let Some(scan) = &known.latest else {
            continue;
        };
        let left = scan.dirs.iter().filter(|dir| dir.is_a_leak).filter(|dead| {
            let is_counted_elsewhere =
                dead.is_shared && (!shared_seen.insert(dead.path_hash) || is_gone_anywhere(dead));
            !is_counted_elsewhere && !scan.is_gone(dead, &known.gone)
        });
        each(scan, left.collect());
    }
}

fn reclaimable_bytes(all: &Collection) -> u64 {
    let mut sum = 0;
    each_scans_leaks(all, |_, dead| {
        let orphans = dead.iter().filter(|dir| dir.is_reclaimable);
        sum = orphans.map(|dir| dir.bytes).fold(sum, u64::saturating_add);
    });
    sum
}

/// Lists each label's deleted bytes and dead bytes. A directory that a scan found dead and that a journal says
/// was deleted counts only as deleted.
fn shares<'a>(
    all: &'a Collection,
    deleted: &'a HashMap<LeakLabel, LeakShare>,
    label_of: fn(&ScannedDir) -> u32,
) -> Vec<(&'a LeakLabel, LeakShare)> {
    // Allocate it once: growing it would hold two copies of the largest list that there is.
    let most = deleted.len() + scans(all).map(|scan| scan.labels.len()).sum::<usize>();
    let mut shares = Vec::with_capacity(most);
    shares.extend(deleted.iter().map(|(label, share)| (label, *share)));
    each_scans_leaks(all, |scan, dead| {
        let mut by_label = vec![LeakShare::default(); scan.labels.len()];
        for dir in dead {
            by_label[label_of(dir) as usize].add(LeakShare {
                on_disk: dir.bytes,
                deleted: 0,
                directories: 1,
            });
        }
        let labelled = scan.labels.iter().zip(by_label);
        shares.extend(labelled.filter(|(_, share)| share.directories > 0));
    });
    shares
}
