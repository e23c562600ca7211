//! Works out which nodes and which period each kind of figure covers.

use super::answers::coverage::{Coverage, Period, Sources};
use super::selection::DAY;
use super::sums::Collection;
use super::sums::node::{NodeRecords, Watched};

pub fn sources(all: &Collection) -> Sources {
    let selection = &all.selection;
    let of = |period_of: &dyn Fn(&NodeRecords) -> Option<Period>| {
        let periods = all.nodes.values().filter_map(period_of);
        Some(Coverage {
            nodes: periods.clone().count(),
            period: periods.reduce(Period::with)?,
            watched_percent: None,
        })
    };
    let watched = |part: fn(&NodeRecords) -> &Watched| {
        let coverage = of(&|node| part(node).period)?;
        let seconds: f64 = all.nodes.values().map(|node| part(node).seconds).sum();
        // Each node's last hour is not on record until it is over.
        let due = (coverage.period.seconds() - 3600.0) * coverage.nodes as f64;
        Some(Coverage {
            watched_percent: (due > 0.0).then(|| (seconds / due * 100.0).floor().min(100.0)),
            ..coverage
        })
    };
    let history = watched(|node| &node.history);
    Sources {
        scans: of(&|node| Some(Period::at(node.latest.as_ref()?.time))),
        journals: of(&|node| node.journal_period()?.starting_at(selection.since)),
        journals_last_24_hours: of(&|node| {
            node.journal_period()?
                .starting_at(Some(selection.now.minus(DAY)))
        }),
        events: of(&|node| node.events).map(|events| Coverage {
            watched_percent: history.and_then(|history| history.watched_percent),
            ..events
        }),
        history,
        trial: watched(|node| &node.trial),
    }
}
