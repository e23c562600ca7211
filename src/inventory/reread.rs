//! Reads a folder with the help of a [`Memory`]: its names only if it has changed, and of its files only
//! those that are new or may still grow.

use super::measure::{Measurer, OpenFolder};
use super::memory::{FinishedTotals, Memory, RememberedFolder};
use super::preallocation::preallocated_bytes;
use super::sum::Sum;
use crate::fs::visitor::Item;
use crate::fs::{Pulse, Stat, read_names};
use crate::model::FileId;
use crate::spark::block::Block;
use crate::spark::kinds::Kind;
use rustix::fs::FileType;
use rustix::io::Errno;
use std::ffi::{CStr, CString};
use std::sync::Arc;
use std::time::Duration;
use xxhash_rust::xxh3::xxh3_64;

/// How long a file must be unchanged to count as finished. Spark writes a cached block under its final name, so
/// a name alone does not show that.
const QUIET: Duration = Duration::from_secs(15);
/// A folder with fewer finished files is not remembered, because reading it again is as quick.
const FEWEST_FILES: usize = 8;

pub struct Rereader<'a> {
    pub measurer: &'a Measurer<'a>,
    pub memory: &'a Memory,
}

/// The names in a folder, set against what is remembered of it.
struct Changes {
    /// The names that are not known to be finished files.
    to_read: Vec<CString>,
    /// Whether every finished file that is remembered is still there, under the same name.
    has_all_finished: bool,
}

impl Rereader<'_> {
    /// Adds a child of `at` without opening it, if nothing in it can have changed. Returns whether it did.
    pub fn recall(&self, at: &OpenFolder, item: Item, sum: &mut Sum) -> bool {
        let id = FileId {
            dev: at.dir.stat.id.dev,
            ino: item.ino,
        };
        let Some(known) = self.memory.get(id) else {
            return false;
        };
        // The walk must decide for itself what to make of a folder with a scratch directory's name.
        if !known.unfinished.is_empty() || Kind::of_name(item.name.to_bytes()).is_some() {
            return false;
        }
        match Stat::quick(at.dir, item.name) {
            Ok(stat) if stat.id == id && known.ctime == Some(stat.ctime) => {
                self.measurer.directory_named(at.dir, item.name, &stat, sum);
                self.add_finished(&known, sum);
                true
            }
            _ => false,
        }
    }

    /// Adds up the files of the open folder `at`. `None` leaves it to the walk, which knows what to do about
    /// a folder in it and about an error.
    pub fn read(&self, at: &OpenFolder, pulse: &Pulse) -> Option<Sum> {
        let Stat {
            id, ctime, links, ..
        } = at.dir.stat;
        // Most filesystems count a link for each folder in it.
        let has_folders = links > 2;
        if has_folders {
            return None;
        }
        let known = self.memory.get(id);
        self.memory.set(id, None);
        let mut folder = known.map_or_else(RememberedFolder::new, Arc::unwrap_or_clone);
        let mut to_read = std::mem::take(&mut folder.unfinished);
        if folder.ctime != Some(ctime) {
            let mut changes = list(at, &folder, pulse)?;
            if !changes.has_all_finished {
                folder = RememberedFolder::new();
                changes = list(at, &folder, pulse)?;
            }
            to_read = changes.to_read;
        }
        folder.ctime = Some(ctime).filter(|ctime| ctime.is_a_tick_before(self.measurer.walker.now));
        let (mut sum, mut finished) = (Sum::default(), Sum::default());
        folder.finished.add_to(&mut finished);
        for name in to_read {
            if pulse.stopped() {
                return None;
            }
            pulse.beat(1);
            let stat = Stat::quick(at.dir, &name);
            let if_finished = stat.ok().filter(|stat| self.is_finished(at, &name, stat));
            let sum = if if_finished.is_some() {
                &mut finished
            } else {
                &mut sum
            };
            self.measurer.check_name(at, &name, false, sum);
            self.measurer.named_file(at, &name, stat, sum);
            match if_finished {
                Some(stat) => {
                    folder.inodes.push(stat.id.ino);
                    folder.names_hash = folder.names_hash.wrapping_add(xxh3_64(name.to_bytes()));
                }
                None => folder.unfinished.push(name),
            }
        }
        folder.finished = FinishedTotals::of(finished);
        folder.sort_inodes();
        self.add_finished(&folder, &mut sum);
        let is_worth_it = folder.inodes.len() >= FEWEST_FILES;
        self.memory.set(id, is_worth_it.then_some(folder));
        Some(sum)
    }

    /// Whether a file is not expected to change again, so that its size can be remembered.
    fn is_finished(&self, at: &OpenFolder, name: &CStr, stat: &Stat) -> bool {
        let block = Block::parse(name.to_bytes());
        let kind = at.context.unwrap_or(block.kind);
        let is_a_copy = self.measurer.target.kind == Kind::YarnFilecache && !block.private;
        let is_quiet = stat.ctime.plus(QUIET) < self.measurer.walker.now;
        (kind.is_written_once() || is_a_copy)
            && is_quiet
            && stat.links == 1
            && preallocated_bytes(stat) == 0
            && !self.measurer.is_held(stat)
    }

    fn add_finished(&self, folder: &RememberedFolder, sum: &mut Sum) {
        folder.finished.add_to(sum);
        let held = &mut sum.contents.held;
        *held = held.or_else(|| folder.held_among(self.measurer.held));
    }
}

/// Lists the folder, and compares it with `known`. Leaves it ready to be listed again. Returns `None` if it may
/// have a folder in it, or could not be listed.
fn list(at: &OpenFolder, known: &RememberedFolder, pulse: &Pulse) -> Option<Changes> {
    let (mut to_read, mut found, mut names_hash) = (Vec::new(), 0_usize, 0_u64);
    let listed = read_names(at.dir, |entry| {
        let may_be_a_folder = matches!(entry.file_type(), FileType::Directory | FileType::Unknown);
        if may_be_a_folder || pulse.stopped() {
            return Err(Errno::INTR);
        }
        if known.inodes.binary_search(&entry.ino()).is_ok() {
            found += 1;
            names_hash = names_hash.wrapping_add(xxh3_64(entry.file_name().to_bytes()));
        } else {
            to_read.push(entry.file_name().into());
        }
        if (found + to_read.len()).is_multiple_of(256) {
            pulse.beat(0);
        }
        Ok(())
    });
    rustix::fs::seek(at.dir, rustix::fs::SeekFrom::Start(0)).ok()?;
    listed.ok()?;
    Some(Changes {
        to_read,
        has_all_finished: (found, names_hash) == (known.inodes.len(), known.names_hash),
    })
}

#[cfg(test)]
mod tests {
    use crate::fs::{Stat, Supervisor, now};
    use crate::inventory::{Exclude, Inventory, Memory, Walker};
    use crate::model::{Contents, FileId};
    use crate::testing::seeded;
    use proptest::prelude::*;
    use std::fs::{self, File};
    use std::io::Write;
    use std::path::PathBuf;
    use std::sync::Arc;
    use std::sync::atomic::Ordering::Relaxed;
    use std::time::Duration;

    const SPILL: &str = "temp_local_3f2a9c1e-7b4d-4e0a-9c55-0d1e2f3a4b5c";

    /// A block directory of two folders, with 20 map outputs in each.
    struct Fixture {
        _home: tempfile::TempDir,
        top: PathBuf,
        memory: Arc<Memory>,
        held: Vec<FileId>,
        /// How long after its files were written the walks believe that they run.
        later: Duration,
    }

    impl Fixture {
        fn new() -> Self {
            let home = tempfile::tempdir().unwrap();
            let top = home
                .path()
                .join("blockmgr-7000656f-3c1d-4b5e-8f2a-0123456789ab");
            let fixture = Self {
                _home: home,
                top,
                memory: Arc::default(),
                held: Vec::new(),
                later: Duration::from_secs(60),
            };
            (0..40).for_each(|map| fixture.append(&output(map)));
            fixture
        }

        fn append(&self, name: &str) {
            let path = self.top.join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            let file = File::options().create(true).append(true).open(path);
            file.unwrap().write_all(&[1; 8192]).unwrap();
        }

        fn hold(&mut self, name: &str) {
            self.held = vec![Stat::of_target(&self.top.join(name)).unwrap().id];
        }

        /// Also returns how many names it looked at.
        fn walk(&self, memory: Option<Arc<Memory>>) -> (Contents, u64) {
            let (supervisor, roots) = (Supervisor::default(), [self.top.clone()]);
            let mut inventory =
                Inventory::list(&roots, &Exclude::default(), None, &Supervisor::default());
            let walker = Walker {
                now: now().plus(self.later),
                by_dataset: true,
                held: self.held.clone(),
                memory,
                ..Walker::default()
            };
            inventory.measure(&|_| true, &walker.into(), &supervisor);
            // The walk's clock runs ahead, so it cannot tell that the kernel's has not yet ticked.
            std::thread::sleep(Duration::from_millis(11));
            let contents = *inventory.entries.remove(0).contents.unwrap();
            (contents, supervisor.progress.names.load(Relaxed))
        }

        /// Checks it against a walk without memory, and returns how many files it looked at.
        fn refresh(&self) -> u64 {
            let ((remembered, names), (fresh, _)) =
                (self.walk(Some(self.memory.clone())), self.walk(None));
            assert_eq!(format!("{remembered:?}"), format!("{fresh:?}"));
            names - 2
        }
    }

    fn output(map: u32) -> String {
        format!("0{}/shuffle_{}_{map}_0.data", map % 2, map % 3)
    }

    #[test]
    fn only_new_and_unfinished_files_are_looked_at_again() {
        let fixture = Fixture::new();
        assert_eq!((fixture.refresh(), fixture.refresh()), (40, 0));
        fixture.append(&output(40));
        assert_eq!((fixture.refresh(), fixture.refresh()), (1, 0));
        for _ in 0..2 {
            fixture.append(&format!("01/{SPILL}"));
            assert_eq!(fixture.refresh(), 1);
        }
        fs::remove_file(fixture.top.join(output(0))).unwrap();
        assert_eq!((fixture.refresh(), fixture.refresh()), (20 + 1, 1));
    }

    #[test]
    fn a_cached_block_is_followed_while_it_is_open_or_fresh() {
        for is_open in [true, false] {
            let mut fixture = Fixture::new();
            fixture.append("00/rdd_1_1");
            if is_open {
                fixture.hold("00/rdd_1_1");
            } else {
                fixture.later = Duration::ZERO;
            }
            fixture.refresh();
            fixture.append("00/rdd_1_1");
            fixture.refresh();
        }
    }

    proptest! {
        #![proptest_config(seeded(12))]

        #[test]
        fn a_refresh_finds_what_a_whole_walk_does(changes in prop::collection::vec((0..7, 0..60_u32), 8)) {
            let mut fixture = Fixture::new();
            fixture.refresh();
            for (round, (change, map)) in (100..).zip(changes) {
                let (name, spill) = (output(map), format!("0{}/{SPILL}", map % 2));
                let path = fixture.top.join(&name);
                match change {
                    0 => fixture.append(&output(round)),
                    1 => fixture.append(&spill),
                    2 => drop(fs::remove_file(path)),
                    3 => drop(fs::rename(fixture.top.join(spill), path)),
                    // On ext4 the new file gets the old one's inode.
                    4 if fs::remove_file(&path).is_ok() => fixture.append(&format!("0{}/rdd_1_{round}", map % 2)),
                    5 if path.exists() => fixture.hold(&name),
                    _ => fixture.append(&format!("0{}/inner/_SUCCESS", map % 2)),
                }
                let (remembered, fresh) = (fixture.walk(Some(fixture.memory.clone())).0, fixture.walk(None).0);
                // Which of two flaws is met first is a matter of chance.
                let plain = |contents: Contents| format!("{:?}", (contents.flaw.is_some(), Contents { flaw: None, ..contents }));
                prop_assert_eq!(plain(remembered), plain(fresh));
            }
        }
    }
}
