//! The table of kinds: what each directory is called, where it sits, what it may contain, who makes
//! it, and who may need it once its maker is gone.

use crate::named::{Named, named_enum};
use crate::spark::block::{Block, FileKind};
use crate::spark::contents::Contains;
use crate::spark::ids::{app_of_container, is_standalone_id, is_yarn_app, is_yarn_deleted};
use crate::spark::names::{digits, generated, hex, is_uuid, native_library, parts_of};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

named_enum! {
    /// What a scratch directory or another leftover is.
    Kind {
        Blockmgr = "blockmgr",
        Spark = "spark",
        Executor = "executor",
        MergeManager = "merge-manager",
        SparkLocal = "spark-local",
        Artifacts = "artifacts",
        WorkDir = "work-dir",
        MesosRun = "mesos-run",
        YarnAppcache = "yarn-appcache",
        YarnDeleted = "yarn-deleted",
        NativeLib = "native-lib",
        Gluten = "gluten",
        HudiSpill = "hudi-spill",
        LooseCache = "loose-cache",
        TempCheckpoint = "temp-checkpoint",
        HiveSession = "hive-session",
        YarnFilecache = "yarn-filecache",
        YarnLogs = "yarn-logs",
    }
}

/// One row of the table.
struct KindRow {
    pattern: NamePattern,
    parent: ParentRule,
    contains: Contains,
    maker: Maker,
    needed_by: NeededBy,
    deletion_gate: DeletionGate,
}

enum NamePattern {
    /// This prefix and a UUID.
    Generated(&'static str),
    Matching(fn(&[u8]) -> bool),
    /// Any name will do, because the parent says what it is.
    Any,
    /// It is a file, and no directory.
    File(fn(&[u8]) -> bool),
    /// Its name says too little, so [`kind_by_surroundings`] decides.
    Surrounded,
}

/// Where a directory must sit in order to be of a kind.
enum ParentRule {
    Any,
    SparkDir,
    /// An application's share of a local directory: `appcache/<id>` or an `executor-*`.
    ApplicationDir,
    Appcache,
    MesosRuns,
}

/// Which process makes a kind of directory, and when.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Maker {
    /// A driver's or an executor's block manager, as it starts.
    BlockManager,
    /// Whichever executor of the application comes first. The others use it too.
    FirstExecutor,
    /// A driver, an executor or a Worker: once in each local directory as its main directory, and at any time
    /// as a temporary folder.
    SparkJvm,
    /// A Worker, which may run inside a driver in `local-cluster` mode.
    Worker,
    /// A driver, when its first SQL session starts.
    SqlSession,
    ClusterManager,
    /// Any JVM that loads the library, with or without Spark.
    AnyJvm,
    /// A driver or an executor, at any time.
    SparkJob,
    /// Any JVM that runs users' code, with or without Spark, at any time.
    AnyJob,
}

/// What lets `clean` delete it, once it is proved dead.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeletionGate {
    Always,
    /// `--also`, with or without a list. No kind joins these, because cron jobs rely on what it means.
    WithAlso,
    /// Only `--also=KIND`, because other programs make such names or know how to use what is in them.
    IfNamed,
    Never,
}

/// Who may still need it when its maker is gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NeededBy {
    Nobody,
    /// A shuffle service, for as long as there is a file in it to serve.
    ServiceReading,
    /// A shuffle service, which writes here, so that even an empty one is needed.
    ServiceWriting,
    /// The application, until it ends.
    Application,
    /// The application, and after it the verdicts on its scratch, which rest on the logs in here.
    ApplicationAndVerdicts,
    /// The NodeManager, which keeps a list of these and removes them itself.
    NodeManager,
}

impl Kind {
    const fn row(self) -> KindRow {
        match self {
            Self::Blockmgr => KindRow {
                pattern: NamePattern::Generated("blockmgr-"),
                parent: ParentRule::Any,
                contains: Contains::HashedBlocks,
                maker: Maker::BlockManager,
                needed_by: NeededBy::ServiceReading,
                deletion_gate: DeletionGate::Always,
            },
            Self::Spark => KindRow {
                pattern: NamePattern::Generated("spark-"),
                parent: ParentRule::Any,
                contains: Contains::TemporaryFiles,
                maker: Maker::SparkJvm,
                needed_by: NeededBy::Nobody,
                deletion_gate: DeletionGate::Always,
            },
            Self::Executor => KindRow {
                pattern: NamePattern::Generated("executor-"),
                parent: ParentRule::SparkDir,
                contains: Contains::TemporaryFiles,
                maker: Maker::Worker,
                needed_by: NeededBy::Nobody,
                deletion_gate: DeletionGate::Always,
            },
            Self::MergeManager => KindRow {
                pattern: NamePattern::Matching(is_merge_manager),
                parent: ParentRule::ApplicationDir,
                contains: Contains::HashedBlocks,
                maker: Maker::FirstExecutor,
                needed_by: NeededBy::ServiceWriting,
                deletion_gate: DeletionGate::Always,
            },
            Self::SparkLocal => KindRow {
                pattern: NamePattern::Matching(is_spark_local),
                parent: ParentRule::Any,
                contains: Contains::HashedBlocks,
                maker: Maker::BlockManager,
                needed_by: NeededBy::ServiceReading,
                deletion_gate: DeletionGate::Always,
            },
            Self::Artifacts => KindRow {
                pattern: NamePattern::Generated("artifacts-"),
                parent: ParentRule::Any,
                contains: Contains::Sessions,
                maker: Maker::SqlSession,
                needed_by: NeededBy::Nobody,
                deletion_gate: DeletionGate::Always,
            },
            Self::WorkDir => KindRow {
                pattern: NamePattern::Matching(is_standalone_id),
                parent: ParentRule::Any,
                contains: Contains::StandaloneSandboxes,
                maker: Maker::ClusterManager,
                needed_by: NeededBy::ApplicationAndVerdicts,
                deletion_gate: DeletionGate::WithAlso,
            },
            Self::MesosRun => KindRow {
                pattern: NamePattern::Any,
                parent: ParentRule::MesosRuns,
                contains: Contains::Anything,
                maker: Maker::ClusterManager,
                needed_by: NeededBy::ApplicationAndVerdicts,
                deletion_gate: DeletionGate::WithAlso,
            },
            Self::YarnAppcache => KindRow {
                pattern: NamePattern::Matching(is_yarn_app),
                parent: ParentRule::Appcache,
                contains: Contains::Anything,
                maker: Maker::ClusterManager,
                needed_by: NeededBy::Application,
                deletion_gate: DeletionGate::WithAlso,
            },
            Self::YarnDeleted => KindRow {
                pattern: NamePattern::Matching(is_yarn_deleted),
                parent: ParentRule::Any,
                contains: Contains::Anything,
                maker: Maker::ClusterManager,
                needed_by: NeededBy::Nobody,
                deletion_gate: DeletionGate::WithAlso,
            },
            Self::NativeLib => KindRow {
                pattern: NamePattern::File(|name| native_library(name).is_some()),
                parent: ParentRule::Any,
                contains: Contains::Anything,
                maker: Maker::AnyJvm,
                needed_by: NeededBy::Nobody,
                deletion_gate: DeletionGate::WithAlso,
            },
            Self::Gluten => KindRow {
                pattern: NamePattern::Generated("gluten-"),
                parent: ParentRule::Any,
                contains: Contains::TemporaryFiles,
                maker: Maker::SparkJob,
                needed_by: NeededBy::Nobody,
                deletion_gate: DeletionGate::Always,
            },
            Self::HudiSpill => KindRow {
                pattern: NamePattern::Matching(is_hudi_spill),
                parent: ParentRule::Any,
                contains: Contains::TemporaryFiles,
                maker: Maker::AnyJob,
                needed_by: NeededBy::Nobody,
                deletion_gate: DeletionGate::IfNamed,
            },
            Self::LooseCache => KindRow {
                pattern: NamePattern::File(is_fetch_cache),
                parent: ParentRule::Any,
                contains: Contains::Anything,
                maker: Maker::SparkJob,
                needed_by: NeededBy::Nobody,
                deletion_gate: DeletionGate::IfNamed,
            },
            Self::TempCheckpoint => KindRow {
                pattern: NamePattern::Generated("temporary-"),
                parent: ParentRule::Any,
                contains: Contains::Checkpoint,
                maker: Maker::SparkJob,
                needed_by: NeededBy::Nobody,
                deletion_gate: DeletionGate::IfNamed,
            },
            Self::HiveSession => KindRow {
                pattern: NamePattern::Matching(|name| {
                    name.strip_suffix(b"_resources").is_some_and(is_uuid)
                }),
                parent: ParentRule::Any,
                contains: Contains::TemporaryFiles,
                maker: Maker::AnyJob,
                needed_by: NeededBy::Nobody,
                deletion_gate: DeletionGate::IfNamed,
            },
            Self::YarnFilecache => KindRow {
                pattern: NamePattern::Surrounded,
                parent: ParentRule::Any,
                contains: Contains::Anything,
                maker: Maker::ClusterManager,
                needed_by: NeededBy::NodeManager,
                deletion_gate: DeletionGate::Never,
            },
            Self::YarnLogs => KindRow {
                pattern: NamePattern::Surrounded,
                parent: ParentRule::Any,
                contains: Contains::Anything,
                maker: Maker::ClusterManager,
                needed_by: NeededBy::NodeManager,
                deletion_gate: DeletionGate::Never,
            },
        }
    }

    pub fn contains(self) -> Contains {
        self.row().contains
    }

    pub fn maker(self) -> Maker {
        self.row().maker
    }

    pub fn needed_by(self) -> NeededBy {
        self.row().needed_by
    }

    pub fn deletion_gate(self) -> DeletionGate {
        self.row().deletion_gate
    }

    /// What comes before the UUID in its name, if it has one.
    pub fn prefix(self) -> Option<&'static str> {
        match self.row().pattern {
            NamePattern::Generated(prefix) => Some(prefix),
            _ => None,
        }
    }

    /// The scratch kind that `name` has if it sits in the right place.
    pub fn of_name(name: &[u8]) -> Option<Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|kind| !kind.is_leftover() && kind.row().pattern.matches(name))
    }

    /// Whether it is a leftover. Those are not Spark's scratch, and go only with `clean --also`, if at all.
    pub fn is_leftover(self) -> bool {
        self.deletion_gate() != DeletionGate::Always
    }

    pub fn is_a_file(self) -> bool {
        matches!(self.row().pattern, NamePattern::File(_))
    }

    /// Whether it is left unlisted inside a sandbox or scratch. There it counts for what holds it, and goes
    /// when that does.
    pub fn is_unlisted_when_nested(self) -> bool {
        matches!(
            self.deletion_gate(),
            DeletionGate::IfNamed | DeletionGate::Never
        )
    }

    /// Whether a JVM that starts after it was made may use it all the same.
    pub fn may_be_taken_over(self) -> bool {
        matches!(
            self,
            Self::MergeManager | Self::TempCheckpoint | Self::LooseCache
        )
    }

    /// Whether a block manager keeps its blocks here.
    pub fn holds_blocks(self) -> bool {
        self.maker() == Maker::BlockManager
    }
}

impl NamePattern {
    fn matches(&self, name: &[u8]) -> bool {
        match self {
            Self::Generated(prefix) => generated(name, prefix),
            Self::Matching(test) => test(name),
            Self::Any => true,
            Self::File(_) | Self::Surrounded => false,
        }
    }
}

impl ParentRule {
    fn matches(&self, above: &[&[u8]]) -> bool {
        match (self, above) {
            (Self::Any, _) => true,
            (Self::SparkDir, [.., parent]) => generated(parent, "spark-"),
            (Self::ApplicationDir, [.., parent]) => {
                is_yarn_app(parent) || generated(parent, "executor-")
            }
            (Self::Appcache, [.., b"appcache"]) => true,
            // An agent keeps its own state under `meta`, in a tree of the same shape.
            (
                Self::MesosRuns,
                [
                    before @ ..,
                    b"slaves",
                    _,
                    b"frameworks",
                    _,
                    b"executors",
                    _,
                    b"runs",
                ],
            ) => !matches!(before, [.., b"meta"]),
            _ => false,
        }
    }
}

fn is_hudi_spill(name: &[u8]) -> bool {
    generated(name, "hudi-BITCASK-") || generated(name, "hudi-ROCKS_DB-")
}

fn is_fetch_cache(name: &[u8]) -> bool {
    matches!(
        Block::parse(name).kind,
        FileKind::FetchCache | FileKind::FetchLock
    )
}

fn is_merge_manager(name: &[u8]) -> bool {
    let attempt = name.strip_prefix(b"merge_manager");
    attempt
        .is_some_and(|attempt| attempt.is_empty() || attempt.strip_prefix(b"_").is_some_and(digits))
}

fn is_spark_local(name: &[u8]) -> bool {
    let parts = name
        .strip_prefix(b"spark-local-")
        .and_then(|rest| rest.split_at_checked(14));
    parts.is_some_and(|(time, random)| {
        digits(time) && random.len() == 5 && random[0] == b'-' && hex(&random[1..])
    })
}

/// The kind of the directory at `path`, if its name is whole and sits where its maker puts it.
pub fn kind_of_dir(path: &Path) -> Option<Kind> {
    let parts = parts_of(path);
    let (name, above) = parts.split_last().filter(|(_, above)| !above.is_empty())?;
    Kind::ALL
        .iter()
        .copied()
        .find(|kind| kind.row().pattern.matches(name) && kind.row().parent.matches(above))
}

/// The kind of leftover that a file of this name is, if it is one.
pub fn kind_of_file(name: &[u8]) -> Option<Kind> {
    let is_it = |kind: &Kind| matches!(kind.row().pattern, NamePattern::File(test) if test(name));
    Kind::ALL.iter().copied().find(is_it)
}

/// Whether a directory has a name in it that passes a test.
pub type HasChild<'a> = dyn Fn(&Path, &dyn Fn(&[u8]) -> bool) -> bool + 'a;

/// The kind of the directory at `path`, if its name fits and what lies in it or beside it agrees.
pub fn kind_by_surroundings(path: &Path, has_child: &HasChild) -> Option<Kind> {
    let (name, parent) = (path.file_name()?.as_bytes(), path.parent()?);
    if name == b"filecache" {
        let is_a_users = parent
            .parent()
            .is_some_and(|dir| dir.ends_with("usercache"));
        let is_public = || has_child(parent, &|name| name == b"usercache");
        return (is_a_users || is_public()).then_some(Kind::YarnFilecache);
    }
    if is_uuid(name) && parent.ends_with("operation_logs") {
        return Some(Kind::HiveSession);
    }
    // A NodeManager keeps its own notes in a tree of the same shape as the logs.
    if is_yarn_app(name) && !parent.ends_with("nmPrivate") {
        let has_containers = has_child(path, &|name| app_of_container(name).is_some());
        return has_containers.then_some(Kind::YarnLogs);
    }
    None
}

/// The scratch directories that `path` is or lies in, innermost first.
pub fn enclosing_scratch(path: &Path) -> impl Iterator<Item = &Path> {
    path.ancestors()
        .filter(|dir| kind_of_dir(dir).is_some_and(|kind| !kind.is_leftover()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const UUID: &str = "3f2a9c1e-7b4d-4e0a-9c55-0d1e2f3a4b5c";

    #[test]
    fn only_whole_names_are_scratch() {
        let kind = |name: &str| Kind::of_name(name.replace('U', UUID).as_bytes());
        assert_eq!(kind("blockmgr-U"), Some(Kind::Blockmgr));
        assert_eq!(
            kind("spark-local-20140308110217-7c3e"),
            Some(Kind::SparkLocal)
        );
        assert_eq!(kind("merge_manager_2"), Some(Kind::MergeManager));
        for name in [
            "spark-events",
            "spark-warehouse",
            "spark-local-dir-1",
            "blockmgr-U.bak",
            "xspark-U",
            "merge_manager_",
            "spark-U\n",
        ] {
            assert_eq!(kind(name), None, "{name}");
        }
        assert_eq!(
            Kind::of_name(format!("spark-{}", UUID.to_uppercase()).as_bytes()),
            None
        );
    }

    #[test]
    fn a_name_counts_only_where_its_maker_puts_it() {
        let kind = |path: &str| kind_of_dir(Path::new(&path.replace('U', UUID)));
        assert_eq!(kind("/d/spark-U/executor-U"), Some(Kind::Executor));
        assert_eq!(
            kind("/m/slaves/a/frameworks/f/executors/7/runs/r"),
            Some(Kind::MesosRun)
        );
        for other in [
            "/d/executor-U",
            "/src/merge_manager",
            "/m/meta/slaves/a/frameworks/f/executors/7/runs/r",
            "/d/photos_DEL_1",
        ] {
            assert_eq!(kind(other), None, "{other}");
        }
    }
}
