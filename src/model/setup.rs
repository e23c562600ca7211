//! How a live Spark JVM is set up, for advice. No verdict rests on any of it.

use crate::spark::version::SparkVersion;
use std::collections::BTreeMap;
use std::path::PathBuf;

pub const LOCAL_DIR: &str = "spark.local.dir";
pub const UI_PORT: &str = "spark.ui.port";
pub const REMOVE_SHUFFLE: &str = "spark.shuffle.service.removeShuffle";
pub const OLD_FETCH_PROTOCOL: &str = "spark.shuffle.useOldFetchProtocol";
pub const WORKER_CLEANUP: &str = "spark.worker.cleanup.enabled";
pub const CODEC: &str = "spark.io.compression.codec";
pub const COMPRESS_RDDS: &str = "spark.rdd.compress";
pub const THRIFT_CLEANUP: &str = "spark.sql.thriftserver.shuffleDependency.fileCleanup.enabled";
pub const CONNECT_CLEANUP: &str = "spark.sql.connect.shuffleDependency.fileCleanup.enabled";
pub const CONNECT_CLEANUP_IN_4_0: &str = "spark.sql.shuffleDependency.fileCleanup.enabled";
pub const CLASSIC_CLEANUP: &str = "spark.sql.classic.shuffleDependency.fileCleanup.enabled";

/// The only settings that are kept. Any other may hold a secret.
pub const SETTINGS_FOR_ADVICE: [&str; 11] = [
    UI_PORT,
    LOCAL_DIR,
    REMOVE_SHUFFLE,
    OLD_FETCH_PROTOCOL,
    WORKER_CLEANUP,
    CODEC,
    COMPRESS_RDDS,
    THRIFT_CLEANUP,
    CONNECT_CLEANUP,
    CONNECT_CLEANUP_IN_4_0,
    CLASSIC_CLEANUP,
];

#[derive(Clone, Debug, Default)]
pub struct Setup {
    pub version: Option<SparkVersion>,
    /// Those of [`SETTINGS_FOR_ADVICE`] that its arguments or its settings file give. A job's code can set more.
    pub settings: BTreeMap<&'static str, String>,
    /// The local directories that it names.
    pub workplaces: Vec<Workplace>,
    /// The variable that names them, and so overrules `spark.local.dir`.
    pub overruling_variable: Option<&'static str>,
    /// A Worker's work directory.
    pub work_dir: Option<PathBuf>,
    /// The folder of its `java`, if it was started by a whole path and shares our mounts.
    pub java_folder: Option<PathBuf>,
    pub refuses_jcmd: bool,
}

/// One local directory of a JVM.
#[derive(Clone, Debug)]
pub struct Workplace {
    /// Its absolute path, as the JVM sees it.
    pub theirs: PathBuf,
    /// Our path to it. `None` if it is on a filesystem that only the JVM's container has.
    pub ours: Option<PathBuf>,
}

impl Setup {
    /// A switch's value, if it is given.
    pub fn switch(&self, setting: &str) -> Option<bool> {
        Some(self.settings.get(setting)?.eq_ignore_ascii_case("true"))
    }
}
