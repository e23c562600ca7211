//! Which directories a scan shows, and in which order.

use crate::model::Verdict;
use crate::named::named_enum;
use crate::study::Study;
use crate::study::filter::Filter;
use std::cmp::Reverse;

named_enum! {
    Order {
        Size = "size",
        Files = "files",
        Idle = "idle",
        Path = "path",
        Verdict = "verdict",
        User = "user",
        App = "app",
    }
}

#[derive(Default)]
pub struct RowSelection {
    /// The verdicts to show. Empty means all of them.
    pub verdicts: Vec<Verdict>,
    pub sort: Option<Order>,
    pub filter: Filter,
}

impl RowSelection {
    fn shows(&self, study: &Study, index: usize) -> bool {
        let verdict = study.judgements[index].verdict;
        (self.verdicts.is_empty() || self.verdicts.contains(&verdict))
            && self.filter.passes(study, index)
    }

    /// The indices of the entries that are shown, in order.
    pub fn rows(&self, study: &Study) -> Vec<usize> {
        let all = 0..study.judgements.len();
        let mut rows: Vec<_> = all.filter(|index| self.shows(study, *index)).collect();
        let (inventory, totals) = (&study.inventory, study.inventory.nested_totals());
        rows.sort_by_key(|row| Reverse(totals[*row].bytes));
        match self.sort.unwrap_or(Order::Size) {
            Order::Size => {}
            Order::Files => rows.sort_by_key(|row| Reverse(totals[*row].files)),
            Order::Idle => rows.sort_by_cached_key(|row| inventory.newest_under(*row)),
            Order::Path => rows.sort_unstable(),
            Order::Verdict => rows.sort_by_key(|row| Reverse(study.judgements[*row].verdict)),
            Order::User => rows.sort_by_cached_key(|row| study.user(*row)),
            Order::App => rows.sort_by_key(|row| &study.owners.of(*row).app_id),
        }
        rows
    }
}
