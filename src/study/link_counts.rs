//! What a removal really frees: a file's blocks go only with its last name.

use crate::model::{Contents, FileId, Tally};
use std::collections::HashMap;

/// For each file with several names, how many are left.
#[derive(Default)]
pub struct LinkCounts(HashMap<FileId, u64>);

impl LinkCounts {
    /// Records the removal of `before`, of which `after` remains. Returns what that freed, and the bytes that
    /// stay under other names.
    pub fn remove<'a>(
        &mut self,
        dev: u64,
        before: impl IntoIterator<Item = &'a Contents>,
        after: impl IntoIterator<Item = &'a Contents>,
    ) -> (Tally, u64) {
        let mut freed = Tally::default();
        let mut links = HashMap::new();
        for contents in before {
            freed += Tally {
                files: contents.total().files,
                bytes: contents.unshared_bytes,
            };
            for (&ino, link) in &contents.hard_links {
                links.entry(ino).or_insert((*link, 0)).1 += link.seen;
            }
        }
        for contents in after {
            freed.files = freed.files.saturating_sub(contents.total().files);
            freed.bytes = freed.bytes.saturating_sub(contents.unshared_bytes);
            for (ino, link) in &contents.hard_links {
                links
                    .entry(*ino)
                    .and_modify(|(_, removed)| *removed = removed.saturating_sub(link.seen));
            }
        }
        let mut retained = 0;
        for (ino, (link, removed)) in links.into_iter().filter(|(_, (_, removed))| *removed > 0) {
            let left = self.0.entry(FileId { dev, ino }).or_insert(link.links);
            // A walk that came after an earlier removal already sees fewer names.
            *left = link.links.min(*left).saturating_sub(removed);
            *(if *left == 0 {
                &mut freed.bytes
            } else {
                &mut retained
            }) += link.bytes;
        }
        (freed, retained)
    }
}
