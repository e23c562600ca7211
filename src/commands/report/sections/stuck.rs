//! What is stuck, and which setting would free it.

use super::basis::Source;
use super::brief;
use crate::commands::report::answers::fleet::{FleetReport, Setting};
use crate::commands::report::charts::Chart;
use crate::commands::report::layout::{Listing, Section};
use crate::model::size_text;
use crate::named::Named;
use crate::output::table::{Cell, left, right};
use crate::output::words::counted;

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
        "--no-shuffle-service" => "only for nodes that never run one; safer: --spark-master",
        "--min-age" => "or wait: this is dead, but recent",
        "--trim" => "takes dead executors' spills",
        "--also" => "takes dead leftovers, such as jars and logs",
        "--assume-visible" => "safer: let it see the host's processes",
        _ => "",
    }
}

pub fn stuck(report: &FleetReport) -> Section {
    if let Some(section) = Source::Scans.lacking("Stuck", report) {
        return section;
    }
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
        None if stuck.causes.is_empty() || report.filters.is_of_jobs() => String::new(),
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
        lead: format!(
            "{unknown} is unknown, and {served} is served, which includes what running jobs still need. {best}"
        ).trim_end().into(),
        basis: Source::Scans.basis(report),
        remedy: None,
        charts: vec![
            Chart::bars("All scratch, by verdict", verdicts),
            Chart::bars("What each setting would free", gains),
        ],
        tables: vec![
            Listing::whole("By setting", &[left("Setting"), right("Frees"), right("Nodes"), left("Note")], setting_rows),
            Listing::whole("By reason", &[right("Stuck"), right("Directories"), left("Verdict"), left("Code"), left("Why")], cause_rows),
        ],
    }
}
