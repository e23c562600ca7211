//! The answers in words, tables and charts: one section for each question.

use super::answers::{Deleted, Disk, Leak, LiveRemovals, MOST_LISTED, Node, Report, Setting};
use super::sheet::{Cell, Chart, Section, Table};
use crate::commands::events::Actor;
use crate::commands::render::counted;
use crate::model::{Code, Verdict, printable, short_duration, size_text};
use crate::named::Named;
use std::cmp::Reverse;

const BARS: usize = 10;
const NEARLY_FULL: f64 = 90.0;
const NOT_KNOWN: &str = "(not known)";
const NO_SCAN: &str = "No scan was read. `sparkdirs scan --json` writes one.";

pub fn of(report: &Report) -> Vec<Section> {
    vec![
        fullest(report),
        deleted(report),
        leaks(report),
        stuck(report),
        live_removals(report),
        stale(report),
    ]
}

pub fn headline(report: &Report) -> String {
    let totals = &report.totals;
    let mut words = format!(
        "{}, with {} of scratch, of which {} was reclaimable when it was scanned.",
        counted(totals.nodes, "node"),
        size_text(totals.scratch.bytes),
        size_text(totals.by_verdict[&Verdict::Orphan].bytes)
    );
    if totals.superseded_scans > 0 {
        let older = counted(totals.superseded_scans, "older scan");
        words += &format!(" Only each node's latest scan counts, which leaves out {older}.");
    }
    let mut incomplete = report.nodes.iter().filter(|node| node.scan_errors > 0);
    if let Some(first) = incomplete.next() {
        let others = match incomplete.count() {
            0 => String::new(),
            more => format!(" and of {more} more"),
        };
        words += &format!(
            " The scan of {}{others} could not read everything, so the figures may be too low.",
            printable(&first.host)
        );
    }
    if let Some(since) = &report.since {
        words += &format!(" Deletions and removals are those since {since}.");
    }
    words
}

fn has_scans(report: &Report) -> bool {
    report.nodes.iter().any(|node| node.scan_time.is_some())
}

fn chart(title: &'static str, bars: impl Iterator<Item = (String, Cell)>) -> Chart {
    Chart {
        title,
        bars: bars.take(BARS).collect(),
        whole: None,
    }
}

fn brief(code: &str) -> &str {
    Code::from_name(code).map_or(code, |code| code.brief())
}

fn application<'a>(name: &'a Option<String>, id: &'a Option<String>) -> &'a str {
    name.as_deref().or(id.as_deref()).unwrap_or(NOT_KNOWN)
}

fn scanned(node: &Node) -> Cell {
    match (node.age, &node.scan_time) {
        (Some(age), _) => Cell::figure(age.as_secs_f64(), format!("{} ago", short_duration(age))),
        (None, Some(_)) => Cell::figure(-1.0, "in the future"),
        (None, None) => Cell::figure(f64::from(u32::MAX), "never"),
    }
}

fn fullest(report: &Report) -> Section {
    let nodes = Vec::from_iter(
        report
            .nodes
            .iter()
            .filter_map(|node| Some((node, node.fullest.as_ref()?))),
    );
    let within = |low: f64, high: f64| {
        nodes
            .iter()
            .filter(|(_, disk)| (low..high).contains(&disk.fullness()))
            .count()
    };
    let lead = match nodes.first() {
        None if has_scans(report) => {
            "No scan found a filesystem with Spark's directories on it.".into()
        }
        None => NO_SCAN.into(),
        Some((node, disk)) => format!(
            "The fullest is {}, at {}{} on {}. Nodes at {NEARLY_FULL}% or more: {}.",
            node.host,
            Cell::percent(disk.fullness()).text,
            if disk.inodes_used_percent > disk.used_percent {
                " of its inodes"
            } else {
                ""
            },
            disk.path,
            within(NEARLY_FULL, f64::INFINITY)
        ),
    };
    let row = |(node, disk): &(&Node, &Disk)| {
        vec![
            Cell::text(&node.host),
            Cell::text(&disk.path),
            Cell::percent(disk.used_percent),
            Cell::percent(disk.inodes_used_percent),
            Cell::size(disk.free_bytes),
            Cell::size(node.scratch_bytes),
            Cell::size(node.reclaimable_bytes),
            Cell::size(node.stuck_bytes),
            Cell::size(node.deleted_bytes),
            Cell::count(node.scan_errors as u64),
            scanned(node),
        ]
    };
    let tenths = (0..10).rev().map(|tenth| {
        let low = f64::from(tenth * 10);
        let high = if tenth == 9 {
            f64::INFINITY
        } else {
            low + 10.0
        };
        (
            format!("{low} to {}%", low + 10.0),
            Cell::count(within(low, high) as u64),
        )
    });
    let worst = nodes
        .iter()
        .map(|(node, disk)| (node.host.clone(), Cell::percent(disk.fullness())));
    Section {
        title: "Closest to full",
        lead,
        charts: vec![
            Chart {
                whole: Some(100.0),
                ..chart("The fullest nodes, in bytes or inodes", worst)
            },
            chart("Nodes, by how full they are", tenths),
        ],
        tables: vec![Table {
            header: &[
                "Node",
                "Filesystem",
                ">Use",
                ">Inodes",
                ">Free",
                "+>Scratch",
                ">Reclaimable",
                "+>Stuck",
                "+>Deleted",
                "+>Errors",
                ">Scanned",
            ],
            rows: nodes.iter().map(row).collect(),
        }],
    }
}

fn deleted(report: &Report) -> Section {
    let Deleted {
        all,
        last_24_hours,
        failures,
        by_reason,
        by_day,
        latest,
    } = &report.deleted;
    let mut lead = if report.totals.journal_lines == 0 {
        "No journal line was read. `clean --journal FILE`, or `journal` in the config, writes them."
            .into()
    } else {
        format!(
            "In the last 24 hours sparkdirs freed {} from {}, and in all {} from {}. Times are in UTC.",
            size_text(last_24_hours.bytes),
            counted(last_24_hours.directories, "directory"),
            size_text(all.bytes),
            counted(all.directories, "directory")
        )
    };
    if *failures > 0 {
        lead += &format!(" {} failed.", counted(*failures, "removal"));
    }
    if all.directories > latest.len() as u64 {
        lead += &format!(" Only the newest {MOST_LISTED} are listed.");
    }
    let mut reasons = Vec::from_iter(by_reason);
    reasons.sort_by_key(|(_, amount)| Reverse(amount.bytes));
    let reason_rows = reasons.iter().map(|(code, amount)| {
        vec![
            Cell::size(amount.bytes),
            Cell::count(amount.directories),
            Cell::text(code),
            Cell::text(brief(code)),
        ]
    });
    let latest_rows = latest.iter().map(|deletion| {
        let code = deletion.proof.first().map_or("", |ground| &ground.code);
        let messages = Vec::from_iter(deletion.proof.iter().map(|ground| &*ground.message));
        let why = match (&*deletion.action, &*deletion.result) {
            (_, "failed") => format!("in part: {}", brief(code)),
            ("trim", _) => format!("spills: {}", brief(code)),
            _ => brief(code).into(),
        };
        vec![
            Cell::time(&deletion.time),
            Cell::text(&deletion.host),
            Cell::size(deletion.bytes),
            Cell::text(application(&deletion.app_name, &deletion.app_id)),
            Cell::text(&deletion.user),
            Cell::text(why),
            Cell::text(&deletion.path),
            Cell::text(messages.join("; ")),
        ]
    });
    let days = by_day
        .iter()
        .rev()
        .map(|(day, amount)| (day.clone(), Cell::size(amount.bytes)));
    let whys = reasons
        .iter()
        .map(|(code, amount)| (brief(code).into(), Cell::size(amount.bytes)));
    Section {
        title: "Deleted",
        lead,
        charts: vec![chart("By day", days), chart("By reason", whys)],
        tables: vec![
            Table {
                header: &[">Freed", ">Directories", "Code", "Why"],
                rows: reason_rows.collect(),
            },
            Table {
                header: &[
                    "Time",
                    "Node",
                    ">Freed",
                    "Application",
                    "+User",
                    "Why",
                    "+Directory",
                    "+Proof",
                ],
                rows: latest_rows.collect(),
            },
        ],
    }
}

fn leaks(report: &Report) -> Section {
    let applications = report.leaks.applications.iter();
    let applications =
        Vec::from_iter(applications.map(|it| (application(&it.app_name, &it.app_id), &it.leak)));
    let users = Vec::from_iter(report.leaks.users.iter().map(|it| (&*it.user, &it.leak)));
    let named = applications.iter().find(|(name, _)| *name != NOT_KNOWN);
    let mut lead = String::from("A leak is what is dead on disk, and what sparkdirs has deleted.");
    if let Some((name, leak)) = named {
        lead += &format!(
            " The application that leaks most is {name}, with {}.",
            size_text(leak.bytes)
        );
    }
    match users.first() {
        Some((user, leak)) => {
            lead += &format!(
                " The user who leaks most is {user}, with {}.",
                size_text(leak.bytes)
            )
        }
        None => lead += " There is none.",
    }
    if applications.len().max(users.len()) == MOST_LISTED {
        lead += &format!(" Only the largest {MOST_LISTED} are listed.");
    }
    let row = |(name, leak): &(&str, &Leak)| {
        let sizes = [leak.bytes, leak.on_disk_bytes, leak.deleted_bytes].map(Cell::size);
        Vec::from_iter(
            [Cell::text(name)]
                .into_iter()
                .chain(sizes)
                .chain([Cell::count(leak.directories)]),
        )
    };
    let bar = |(name, leak): &(&str, &Leak)| (name.to_string(), Cell::size(leak.bytes));
    Section {
        title: "Who leaks most",
        lead,
        charts: vec![
            chart("Applications", applications.iter().map(bar)),
            chart("Users", users.iter().map(bar)),
        ],
        tables: vec![
            Table {
                header: &[
                    "Application",
                    ">Leaked",
                    ">On disk",
                    ">Deleted",
                    ">Directories",
                ],
                rows: applications.iter().map(row).collect(),
            },
            Table {
                header: &["User", ">Leaked", ">On disk", ">Deleted", ">Directories"],
                rows: users.iter().map(row).collect(),
            },
        ],
    }
}

fn gain(setting: &Setting) -> Cell {
    let up_to = if setting.certain { "" } else { "up to " };
    Cell::figure(
        setting.bytes as f64,
        format!("{up_to}{}", size_text(setting.bytes)),
    )
}

fn advice(flag: &str) -> &'static str {
    match flag.split(['=', ' ']).next().unwrap_or_default() {
        "--spark-master" => "give the Master's web address",
        "--yarn-rm" => "give the ResourceManager's web address",
        "--mesos-master" => "give the Mesos master's address",
        "--min-age" => "or wait: this is dead, but recent",
        "--trim" => "takes dead executors' spills",
        "--also" => "takes dead leftovers, such as jars and logs",
        "--assume-visible" => "safer: let it see the host's processes",
        _ => "",
    }
}

fn stuck(report: &Report) -> Section {
    let stuck = &report.stuck;
    let (unknown, served) = (
        size_text(stuck.unknown_bytes),
        size_text(stuck.served_bytes),
    );
    let best = match stuck.settings.iter().find(|setting| setting.flags.len() == 1) {
        Some(best) => format!(
            "The one setting that would free the most is {}: {} on {}. Each flag is a key of the config too.",
            best.flags[0],
            gain(best).text,
            counted(best.nodes, "node")
        ),
        None if stuck.causes.is_empty() => String::new(),
        None => "No one setting would free more. `sparkdirs doctor` on a node says what its directories wait for.".into(),
    };
    let setting_rows = stuck.settings.iter().map(|setting| {
        let advice = if let [flag] = &setting.flags[..] {
            advice(flag)
        } else {
            "takes both"
        };
        vec![
            Cell::text(setting.flags.join(" ")),
            gain(setting),
            Cell::count(setting.nodes),
            Cell::text(advice),
        ]
    });
    let cause_rows = stuck.causes.iter().map(|cause| {
        vec![
            Cell::size(cause.amount.bytes),
            Cell::count(cause.amount.directories),
            Cell::text(cause.verdict.name()),
            Cell::text(&cause.code),
            Cell::text(brief(&cause.code)),
        ]
    });
    let verdicts = report
        .totals
        .by_verdict
        .iter()
        .map(|(verdict, amount)| (verdict.to_string(), Cell::size(amount.bytes)));
    let gains = stuck
        .settings
        .iter()
        .map(|setting| (setting.flags.join(" "), gain(setting)));
    Section {
        title: "Stuck",
        lead: if has_scans(report) {
            format!("{unknown} is unknown, and {served} is served. {best}")
        } else {
            NO_SCAN.into()
        },
        charts: vec![
            chart("All scratch, by verdict", verdicts),
            chart("What each setting would free", gains),
        ],
        tables: vec![
            Table {
                header: &["Setting", ">Frees", ">Nodes", "Note"],
                rows: setting_rows.collect(),
            },
            Table {
                header: &[">Stuck", ">Directories", "Verdict", "Code", "Why"],
                rows: cause_rows.collect(),
            },
        ],
    }
}

fn process(actor: &Option<Actor>) -> Cell {
    Cell::text(match actor {
        Some(Actor {
            pid,
            command: Some(command),
            ..
        }) => format!("{command} (pid {pid})"),
        Some(Actor { pid, .. }) => format!("pid {pid}"),
        None => NOT_KNOWN.into(),
    })
}

fn live_removals(report: &Report) -> Section {
    let LiveRemovals {
        directories,
        gaps,
        removers,
        latest,
    } = &report.live_removals;
    let or_unknown = |text: &Option<String>| text.clone().unwrap_or(NOT_KNOWN.into());
    let mut lead = match directories {
        _ if report.totals.event_lines == 0 => {
            "No event was read. `watch --events FILE`, or `events` in the config, writes them."
                .into()
        }
        0 => "No directory was seen to be taken from a running job.".into(),
        _ => format!("Running jobs lost {}.", counted(*directories, "directory")),
    };
    if *gaps > 0 {
        lead += &format!(
            " The events have {}, so there may be more.",
            counted(*gaps, "gap")
        );
    }
    let remover_rows = removers.iter().map(|remover| {
        vec![
            Cell::text(or_unknown(&remover.command)),
            Cell::text(or_unknown(&remover.parent_command)),
            remover
                .uid
                .map_or(Cell::figure(-1.0, "?"), |uid| Cell::count(uid.into())),
            Cell::count(remover.directories),
            Cell::count(remover.nodes as u64),
            Cell::time(&remover.last_time),
        ]
    });
    let latest_rows = latest.iter().map(|removal| {
        vec![
            Cell::time(&removal.time),
            Cell::text(&removal.host),
            Cell::text(application(&removal.app_name, &removal.app_id)),
            process(&removal.remover),
            process(&removal.parent),
            Cell::text(&removal.path),
        ]
    });
    Section {
        title: "Who removed live directories",
        lead,
        charts: Vec::new(),
        tables: vec![
            Table {
                header: &[
                    "Program",
                    "Started by",
                    ">Uid",
                    ">Directories",
                    ">Nodes",
                    "Last",
                ],
                rows: remover_rows.collect(),
            },
            Table {
                header: &[
                    "Time",
                    "Node",
                    "Application",
                    "Removed by",
                    "+Started by",
                    "+Directory",
                ],
                rows: latest_rows.collect(),
            },
        ],
    }
}

fn stale(report: &Report) -> Section {
    let mut nodes = Vec::from_iter(report.nodes.iter().filter(|node| node.stale));
    nodes.sort_by_key(|node| (node.age.is_some(), Reverse(node.age), &node.host));
    let row = |node: &&Node| {
        vec![
            Cell::text(&node.host),
            scanned(node),
            Cell::text(node.scan_file.as_deref().unwrap_or_default()),
        ]
    };
    Section {
        title: "Stale nodes",
        lead: match nodes.len() {
            0 if !has_scans(report) => NO_SCAN.into(),
            0 => "Every node has a recent scan.".into(),
            stale => format!(
                "There is no recent scan of {}. An old scan's figures still count above.",
                counted(stale, "node")
            ),
        },
        charts: Vec::new(),
        tables: vec![Table {
            header: &["Node", ">Scanned", "+File"],
            rows: nodes.iter().map(row).collect(),
        }],
    }
}
