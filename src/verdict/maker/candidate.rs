//! One live JVM as a possible maker of directories, and what has been found out about it.

use super::clock::{ClockStep, clock_step_of};
use super::contexts::Contexts;
use super::owner::can_make_files_of;
use crate::model::{Classpath, Entry, FileId, Gap, Jvm, NeighbourDir, Source, Time, Unread};
use crate::spark::ids::DirName;
use crate::verdict::premise::Premise;
use crate::verdict::visibility::is_on_a_local_disk;
use std::collections::HashSet;
use std::ops::RangeInclusive;

pub struct Candidate {
    pub jvm: Jvm,
    /// How far the wall clock was set during its life. `None` if nothing measures that.
    pub clock_step: Option<ClockStep>,
    pub contexts: Contexts,
    /// One of its logs or settings files could not be read.
    has_unread_file: bool,
    /// The accounts that its directories may have been given to since it made them.
    pub chowned_uids: Vec<u32>,
    /// The records that name all of its block directories.
    pub own_records: Vec<OwnRecord>,
    pub own_found_in: FoldersWithOwn,
    /// The `spark-*` that were given a `userFiles-*` as one of its running contexts started.
    pub used_main_dirs: Vec<NeighbourDir>,
}

/// A log, a registration or a child's environment that names a live JVM's block directories.
pub struct OwnRecord {
    pub block_dirs: Vec<DirName>,
    /// The `spark-*` that the same log goes on to fetch into.
    pub main_dirs: Vec<DirName>,
    /// Where it was read. `None` for the environment of the JVM's own child, which no stranger can write.
    pub source: Option<Source>,
    /// It begins on the first line of its file, so a rotation may have cut off its first directories.
    /// A pod's log may be rotated even in the middle of a line.
    pub may_be_cut: bool,
}

/// The folders in which its own directory of each kind was found.
#[derive(Default)]
pub struct FoldersWithOwn {
    pub block_dirs: HashSet<FileId>,
    pub main_dirs: HashSet<FileId>,
    pub artifacts: HashSet<FileId>,
}

impl Candidate {
    pub fn new(jvm: &Jvm, all: &[Jvm], gaps: &[Gap]) -> Self {
        Self {
            jvm: jvm.clone(),
            clock_step: clock_step_of(jvm, all),
            contexts: Contexts::of(jvm),
            has_unread_file: gaps.iter().any(|gap| gap.unread == Unread::JvmFile(jvm.id)),
            chowned_uids: Vec::new(),
            own_records: Vec::new(),
            own_found_in: FoldersWithOwn::default(),
            used_main_dirs: Vec::new(),
        }
    }

    /// Whether it has no Spark thread, and all of its class path and its open jars were read and hold no Spark.
    pub fn has_no_spark(&self) -> bool {
        let lacks_spark = match self.jvm.classpath {
            Classpath::LacksSpark => true,
            Classpath::Unread | Classpath::SetOutOfSight => Premise::ClasspathWasRead.holds(false),
            Classpath::HasSpark => false,
        };
        lacks_spark && self.contexts.is_idle()
    }

    /// Whether a directory of `uid`'s, on the same filesystem as `beside`, can be one that it made.
    pub fn may_own(&self, uid: u32, beside: &Entry) -> bool {
        // A file server can squash or map owners as it likes.
        !is_on_a_local_disk(beside) || self.may_own_locally(uid)
    }

    /// Whether a directory of `uid`'s on a local disk can be one that it made.
    pub fn may_own_locally(&self, uid: u32) -> bool {
        can_make_files_of(&self.jvm, uid) || self.chowned_uids.contains(&uid)
    }

    /// Whether at most one of the local directories that it names leads to `folder`. Two do if one of its disks
    /// was drained into another, and finding its own directory there then says nothing of a second.
    pub fn has_one_local_dir_in(&self, folder: FileId) -> bool {
        let named = self.jvm.local_dirs.iter().flat_map(|named| &named.dirs);
        Premise::LocalDirsAreDistinct.holds(named.filter(|dir| **dir == folder).count() <= 1)
    }

    /// Whether something that was born at `birth` was surely made before `moment`.
    pub fn is_before(&self, birth: Time, moment: Time) -> bool {
        self.clock_step
            .is_some_and(|clock_step| birth < *clock_step.widen(moment..=moment).start())
    }

    /// Whether something that was born at `birth` was surely made after `moment`.
    pub fn is_after(&self, birth: Time, moment: Time) -> bool {
        self.clock_step
            .is_some_and(|clock_step| birth > *clock_step.widen(moment..=moment).end())
    }

    /// Whether something that was born at `birth` may have been made during `span`, as far as we can tell.
    pub fn may_be_during(&self, birth: Time, span: RangeInclusive<Time>) -> bool {
        self.clock_step
            .unwrap_or_default()
            .widen(span)
            .contains(&birth)
    }

    pub fn latest_moment_of(&self, dated: Time) -> Time {
        self.clock_step.unwrap_or_default().latest_moment_of(dated)
    }

    pub fn started_after(&self, birth: Time) -> bool {
        self.is_before(birth, self.jvm.started)
    }

    /// Whether it runs no context that can have made a block directory with this birth. A block manager is done
    /// with its directories when its context stops, so only the running contexts count.
    pub fn runs_no_context_as_old_as(&self, birth: Time) -> bool {
        self.contexts.is_idle() || self.is_before(birth, self.contexts.earliest_start())
    }

    /// Whether `main_dir` was given a `userFiles-*` during one of `spans`.
    pub fn has_user_files_in(
        &self,
        main_dir: &NeighbourDir,
        spans: &[RangeInclusive<Time>],
    ) -> bool {
        let mut births = main_dir
            .top
            .iter()
            .flat_map(|top| &top.user_files)
            .flatten();
        births.any(|birth| {
            spans
                .iter()
                .any(|span| self.may_be_during(*birth, span.clone()))
        })
    }

    pub fn uses_main_dir(&self, main_dir: &NeighbourDir) -> bool {
        self.used_main_dirs
            .iter()
            .any(|used| used.id == main_dir.id)
    }

    pub fn was_starting_a_context(&self, birth: Time) -> bool {
        self.contexts
            .span()
            .is_some_and(|span| self.may_be_during(birth, span))
    }

    /// Whether what we see of it can be taken as the whole story. A stopped JVM may be halfway through
    /// making something, and an unread log may name a directory that we would not take for its own.
    pub fn is_observable(&self) -> bool {
        Premise::JvmIsRunning.holds(!self.jvm.is_stopped) && !self.has_unread_file
    }

    /// Whether one of its own records names this block directory, or an unread file of its own might.
    pub fn may_have_on_record(&self, name: &str) -> bool {
        let mut recorded = self
            .own_records
            .iter()
            .flat_map(|record| &record.block_dirs);
        self.has_unread_file || recorded.any(|own| &**own == name)
    }

    /// Whether its own directories can be found by their births.
    pub fn can_date_own_dirs(&self) -> bool {
        self.is_observable() && self.contexts.is_settled() && self.clock_step.is_some()
    }

    pub fn lacks_threads_or_clock(&self) -> bool {
        !self.contexts.has_readable_threads() || self.clock_step.is_none()
    }

    /// Words for what hinders the rules from clearing it of a directory with this birth, if anything does.
    pub fn obstacle(&self, birth: Option<Time>) -> Option<&'static str> {
        let obstacles = [
            (self.jvm.is_stopped, "it is stopped"),
            (
                self.has_unread_file,
                "its log or its settings cannot be read",
            ),
            (
                self.clock_step.is_none(),
                "it has no hsperfdata file, so its start cannot be compared with a file's birth",
            ),
            (
                birth.is_none(),
                "this filesystem or kernel gives no birth times",
            ),
            (
                !self.contexts.has_readable_threads(),
                "its threads have no names, or could not all be listed",
            ),
        ];
        obstacles
            .into_iter()
            .find(|(applies, _)| *applies)
            .map(|(_, obstacle)| obstacle)
    }
}
