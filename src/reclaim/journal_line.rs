//! Describes an action for the journal.

use super::action::Action;
use crate::fs::{host_name, now, user_name};
use crate::inventory::Inventory;
use crate::records::journal::line::{JournalLine, NestedDirectory};
use crate::study::owners::Owners;

/// The line that records what an action did.
pub fn line_of<'a>(
    action: &'a Action,
    inventory: &'a Inventory,
    owners: &'a Owners,
) -> JournalLine<'a> {
    let entry = &inventory.entries[action.entry];
    let nested = action.nested.iter().map(|(index, proof)| {
        let entry = &inventory.entries[*index];
        NestedDirectory {
            path: entry.path.as_path().into(),
            kind: entry.kind,
            whose: owners.of(*index).into(),
            own_bytes: entry.own().bytes,
            own_files: entry.own().files,
            proof,
        }
    });
    JournalLine {
        schema_version: 1,
        time: now().rfc3339(),
        host: host_name(),
        path: entry.path.as_path().into(),
        kind: entry.kind,
        action: action.operation,
        result: action.outcome,
        uid: entry.uid,
        owner: user_name(entry.uid),
        whose: owners.of_tree(inventory.subtree(action.entry)).into(),
        pod: owners.pod_of(action.entry),
        bytes: action.freed.bytes,
        files: action.freed.files,
        proof: &action.reasons,
        nested: nested.collect(),
        message: action.message.as_deref(),
    }
}
