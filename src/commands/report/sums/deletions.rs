//! Adds up the journals.

use super::leaks::{LeakLabel, LeakShare};
use super::newest::{Dated, Newest};
use super::node::NodeRecords;
use super::scan_summary::hash_of;
use crate::commands::report::answers::fleet::{DeletedTotals, Deletion};
use crate::commands::report::selection::{DAY, Selection};
use crate::model::Time;
use crate::records::journal::reader::{Extent, Removal, StoredLine};
use std::collections::{BTreeMap, HashMap};

#[derive(Default)]
pub struct Deletions {
    pub totals: DeletedTotals,
    pub latest: Newest<Deletion>,
    pub by_application: HashMap<LeakLabel, LeakShare>,
    pub by_user: HashMap<LeakLabel, LeakShare>,
}

impl Dated for Deletion {
    fn time(&self) -> Time {
        self.time
    }

    fn rank(&self) -> [&str; 2] {
        [&self.host, &self.path]
    }
}

impl Deletions {
    pub fn add(
        &mut self,
        host: &str,
        node: &mut NodeRecords,
        time: Time,
        line: StoredLine,
        selection: &Selection,
    ) {
        if !node.is_new((time, &line.path, &line.action, &line.result, line.bytes)) {
            return;
        }
        let (filters, owner) = (&selection.filters, line.owner.clone());
        let whole = Deletion {
            time,
            host: host.into(),
            path: line.path.to_string_lossy().into(),
            action: line.action.clone(),
            result: line.result.clone(),
            app_id: line.app_id.clone(),
            app_name: line.app_name.clone(),
            user: line.submitter.as_ref().unwrap_or(&owner).clone(),
            bytes: 0,
            proof: line.proof.clone(),
            message: line.message.clone(),
        };
        let passes = |row: &Deletion| {
            filters.passes(
                row.app_id.as_deref(),
                row.app_name.as_deref(),
                [Some(&row.user), Some(&owner)],
            )
        };
        let has_failed = line.result == "failed";
        let mut rest = line.bytes;
        let mut removals = line.removals();
        // Cap the parts at what was freed, since hard links and open files can make them add up to more.
        for removal in &mut removals {
            removal.bytes = removal.bytes.min(rest);
            rest -= removal.bytes;
        }
        let gone = removals
            .iter()
            .filter(|removal| removal.extent == Extent::Whole);
        node.gone
            .extend(gone.map(|removal| hash_of(&removal.path.to_string_lossy())));
        let mut rows = rows_of(whole, &removals);
        rows.retain(|(row, parts)| passes(row) && (has_failed || !parts.is_empty()));
        let parts = || rows.iter().flat_map(|(_, parts)| parts);
        if selection.now.since(time) < DAY && !selection.is_in_the_future(time) {
            parts().for_each(|part| self.totals.last_24_hours.add(part.bytes));
        }
        if !selection.has(time) {
            return;
        }
        self.totals.failures += u64::from(rows.iter().any(|(row, _)| row.result == "failed"));
        for part in parts() {
            node.deleted_bytes = node.deleted_bytes.saturating_add(part.bytes);
            self.count(time, part, &owner);
        }
        for (row, _) in rows {
            self.latest.push(row, selection.most_rows);
        }
    }

    fn count(&mut self, time: Time, removal: &Removal, owner: &str) {
        let (totals, bytes) = (&mut self.totals, removal.bytes);
        totals.all.add(bytes);
        let code = removal.proof.first().map(|ground| ground.code.clone());
        totals
            .by_reason
            .entry(code.unwrap_or_default())
            .or_default()
            .add(bytes);
        let day = &time.rfc3339()[.."2026-01-31".len()];
        totals.by_day.entry(day.into()).or_default().add(bytes);
        // A partial removal is no leak of its own: a later scan has what is left, and an earlier one has all of it.
        if removal.extent == Extent::Part {
            return;
        }
        let share = LeakShare {
            on_disk: 0,
            deleted: bytes,
            directories: 1,
        };
        let application =
            LeakLabel::of_application(removal.app_name.as_deref(), removal.app_id.as_deref());
        let user = LeakLabel::Name(removal.submitter.as_deref().unwrap_or(owner).into());
        self.by_application
            .entry(application)
            .or_default()
            .add(share);
        self.by_user.entry(user).or_default().add(share);
    }
}

/// Divides a line into a row for its own directory, and one for each other application that was nested in it. Each
/// comes with the removals that it stands for.
fn rows_of(whole: Deletion, removals: &[Removal]) -> Vec<(Deletion, Vec<&Removal>)> {
    let own = (whole.app_id.clone(), whole.app_name.clone());
    let mut rows = BTreeMap::from([(own.clone(), (whole.clone(), Vec::new()))]);
    for removal in removals {
        let whose = match (removal.app_id.clone(), removal.app_name.clone()) {
            (None, None) => own.clone(),
            whose => whose,
        };
        let nested = || Deletion {
            path: removal.path.to_string_lossy().into(),
            result: "done".into(),
            app_id: removal.app_id.clone(),
            app_name: removal.app_name.clone(),
            user: removal.submitter.as_ref().unwrap_or(&whole.user).clone(),
            message: None,
            ..whole.clone()
        };
        let (row, parts) = rows.entry(whose).or_insert_with(|| (nested(), Vec::new()));
        row.bytes += removal.bytes;
        parts.push(removal);
    }
    // Show the proof of the largest part. A Worker's `spark-*` goes for a trivial reason, and the shuffle in it
    // for the one that matters.
    for (row, parts) in rows.values_mut() {
        if let Some(largest) = parts.iter().max_by_key(|part| part.bytes) {
            row.proof.clone_from(&largest.proof);
        }
    }
    rows.into_values().collect()
}
