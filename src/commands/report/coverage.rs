//! Works out which nodes and which period each kind of figure covers.

use super::answers::coverage::{Coverage, Period, Sources};
use super::selection::DAY;
use super::sums::Collection;
use super::sums::node::NodeRecords;
use crate::model::HOUR;

const NEARLY_ALL: f64 = 0.95;

pub fn sources(all: &Collection) -> Sources {
    let selection = &all.selection;
    let of = |period_of: &dyn Fn(&NodeRecords) -> Option<Period>| {
        let periods = all.nodes.values().filter_map(period_of);
        Some(Coverage {
            nodes: periods.clone().count(),
            period: periods.reduce(Period::with)?,
            partly_watched_nodes: None,
        })
    };
    // Measured up to now, since the records of a `watch` that has died look whole.
    let watched = |period_of: &dyn Fn(&NodeRecords) -> Option<Period>| {
        let coverage = of(period_of)?;
        let start = selection.since.unwrap_or(coverage.period.from);
        // The hour that is under way is not on record yet.
        let due = selection.now.minus(HOUR).since(start).as_secs_f64();
        let nodes = all.nodes.values().filter(|node| period_of(node).is_some());
        Some(Coverage {
            partly_watched_nodes: Some(
                nodes
                    .filter(|node| node.watched_seconds() < due * NEARLY_ALL)
                    .count(),
            ),
            ..coverage
        })
    };
    Sources {
        scans: of(&|node| Some(Period::at(node.latest.as_ref()?.time))),
        journals: of(&|node| node.journal_period()?.starting_at(selection.since)),
        journals_last_24_hours: of(&|node| {
            node.journal_period()?
                .starting_at(Some(selection.now.minus(DAY)))
        }),
        events: watched(&|node| node.events),
        history: watched(&|node| node.history),
        trial: watched(&|node| node.trial),
    }
}
