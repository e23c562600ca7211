//! Writes on a folder what this run knows of it, and a later one could not see.

use super::round::Round;
use crate::fs::{Dir, cause, proves_absence};
use crate::inventory::Inventory;
use crate::model::{MARK_VERSION, Problem};
use crate::verdict::{Clock, Judge, is_the_only_protection};
use rustix::fs::{XattrFlags, fsetxattr};

/// Marks the folders of which this run knows what a later one could not see. Returns a problem for each mark
/// that could not be written, and that is an entry's only protection.
pub fn leave_marks(judge: &Judge, inventory: &Inventory, round: &Round) -> Vec<Problem> {
    let now = round.host().now();
    let mut unmarked = Vec::new();
    for (entry, mark) in judge.new_marks(&inventory.entries, Clock { began: now, now }) {
        let (folder, id, name) = (
            entry.path.parent().unwrap_or(&entry.path),
            entry.within,
            mark.attribute(),
        );
        let written = round.supervisor.call_on(folder, move |folder| {
            Ok(fsetxattr(
                Dir::reopen(folder, id)?,
                name,
                MARK_VERSION,
                XattrFlags::empty(),
            )?)
        });
        if let Err(error) = written
            && is_the_only_protection(entry, &mark)
            && !proves_absence(&error)
        {
            let (name, why) = (mark.attribute(), cause(error));
            let message = format!(
                "cannot set {name}, which tells later runs to keep what is here, so --exclude it: {why}"
            );
            unmarked.push(Problem::new(folder, message));
        }
    }
    unmarked
}
