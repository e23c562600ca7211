//! Notices when a block is opened in a directory that would have been deleted, as a shuffle service does to serve it.

use crate::fs::Supervisor;
use crate::host::{FolderKey, Opens};
use crate::records::events::history::TrialLine;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::path::Path;
use std::sync::Arc;

/// Each folder that is followed takes about 1 KB of the kernel's memory. So there are two batches of this many,
/// and the older is dropped whole to make room.
const FOLDERS_IN_A_BATCH: usize = 32_768;

#[derive(Default)]
pub struct Readers {
    /// Oldest first.
    batches: VecDeque<Batch>,
}

struct Batch {
    opens: Arc<Opens>,
    /// The `would-delete` line of the directory that each folder is in.
    lines: HashMap<FolderKey, Arc<TrialLine>>,
}

impl Readers {
    /// Where the kernel refuses, only a block's access time can show that it was read.
    pub fn follow(&mut self, block_dir: &Path, line: TrialLine, supervisor: &Supervisor) {
        if self
            .batches
            .back()
            .is_none_or(|batch| batch.lines.len() >= FOLDERS_IN_A_BATCH)
        {
            let Ok(opens) = Opens::start() else { return };
            self.batches.drain(..self.batches.len().saturating_sub(1));
            self.batches.push_back(Batch {
                opens: opens.into(),
                lines: HashMap::new(),
            });
        }
        let Some(batch) = self.batches.back_mut() else {
            return;
        };
        let (opens, line) = (batch.opens.clone(), Arc::new(line));
        let folders = supervisor.call_on(block_dir, move |dir| opens.follow_folders_in(dir));
        batch.lines.extend(
            folders
                .into_iter()
                .flatten()
                .map(|folder| (folder, line.clone())),
        );
    }

    /// The directories in which a block has been opened since this was last asked, each with a reader's pid.
    pub fn take(&self) -> Vec<(TrialLine, u32)> {
        let reads = self.batches.iter().flat_map(|batch| {
            let opens = batch.opens.take().into_iter();
            opens.filter_map(|(folder, pid)| Some((batch.lines.get(&folder)?, pid)))
        });
        let by_path = BTreeMap::from_iter(reads.map(|(line, pid)| (&line.path, (line, pid))));
        by_path
            .into_values()
            .map(|(line, pid)| (TrialLine::clone(line), pid))
            .collect()
    }
}
