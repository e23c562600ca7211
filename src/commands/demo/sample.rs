//! A small YARN node in a temporary folder.

use crate::fs::cause;
use crate::spark::hash::Placement;
use anyhow::{Result, anyhow};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, SystemTime};
use tempfile::TempDir;

/// The sample node's folder, and the processes that stand for its live executors.
pub struct SampleNode {
    pub node: TempDir,
    /// The block directory of each executor that runs, and its process.
    pub running: Vec<(PathBuf, Child)>,
}

impl SampleNode {
    pub fn build(keep: bool) -> Result<Self> {
        let build = || -> io::Result<_> {
            let node = tempfile::Builder::new()
                .prefix("sparkdirs-demo-")
                .disable_cleanup(keep)
                .tempdir()?;
            let mut running = Vec::new();
            for executor in &EXECUTORS {
                let dir = executor.build(node.path())?;
                if executor.state == ExecutorState::Running {
                    let process = spawn_process_in(&dir)?;
                    running.push((dir, process));
                }
            }
            Ok(Self { node, running })
        };
        build().map_err(|error| {
            let folder = std::env::temp_dir();
            anyhow!(
                "cannot build the sample in {}: {}",
                folder.display(),
                cause(error)
            )
        })
    }
}

impl Drop for SampleNode {
    fn drop(&mut self) {
        for (_, process) in &mut self.running {
            process.wait().ok();
        }
    }
}

/// Returns the path at which a block manager would put this file, and makes its folder if that is missing.
pub fn block_path(name: &str, block_dir: &Path) -> io::Result<PathBuf> {
    let sub_dir = block_dir.join(format!("{:02x}", Placement::of(name).sub_dir(1, 64)));
    fs::create_dir_all(&sub_dir)?;
    Ok(sub_dir.join(name))
}

struct SampleExecutor {
    user: &'static str,
    app: &'static str,
    name: &'static str,
    maps: u32,
    idle_hours: u64,
    state: ExecutorState,
}

#[derive(PartialEq)]
enum ExecutorState {
    Running,
    Killed,
    KilledAfterRegistering,
    KilledWithoutLog,
}

const EXECUTORS: [SampleExecutor; 5] = [
    SampleExecutor {
        user: "etl",
        app: "0041",
        name: "nightly-etl",
        maps: 40,
        idle_hours: 72,
        state: ExecutorState::Killed,
    },
    SampleExecutor {
        user: "ml",
        app: "0042",
        name: "train-ranker",
        maps: 28,
        idle_hours: 168,
        state: ExecutorState::Running,
    },
    SampleExecutor {
        user: "etl",
        app: "0043",
        name: "orders-backfill",
        maps: 18,
        idle_hours: 26,
        state: ExecutorState::KilledAfterRegistering,
    },
    SampleExecutor {
        user: "adhoc",
        app: "0044",
        name: "",
        maps: 9,
        idle_hours: 50,
        state: ExecutorState::KilledWithoutLog,
    },
    SampleExecutor {
        user: "adhoc",
        app: "0045",
        name: "sales-eda",
        maps: 4,
        idle_hours: 0,
        state: ExecutorState::Killed,
    },
];

impl SampleExecutor {
    /// Writes what a YARN container leaves, and returns its block directory.
    fn build(&self, node: &Path) -> io::Result<PathBuf> {
        let app = format!("application_1700000000000_{}", self.app);
        let dir = node.join(format!(
            "usercache/{}/appcache/{app}/blockmgr-{}",
            self.user,
            uuid::Uuid::new_v4()
        ));
        for map in 0..self.maps {
            let data = vec![map as u8; 256 << 10];
            let index = [0, data.len() as u64].map(u64::to_be_bytes).concat();
            for (name, bytes) in [
                (format!("shuffle_0_{map}_0.data"), data),
                (format!("shuffle_0_{map}_0.index"), index),
            ] {
                fs::write(block_path(&name, &dir)?, bytes)?;
            }
        }
        let then = SystemTime::now() - Duration::from_secs(self.idle_hours * 3600);
        for entry in walkdir::WalkDir::new(&dir) {
            File::open(entry?.path())?.set_modified(then)?;
        }
        if self.state != ExecutorState::KilledWithoutLog {
            let logs = node.join(format!(
                "userlogs/{app}/container_1700000000000_{}_01_000002",
                self.app
            ));
            fs::create_dir_all(&logs)?;
            let mut log = File::create(logs.join("stderr"))?;
            let time = chrono::DateTime::<chrono::Utc>::from(then).format("%y/%m/%d %H:%M:%S");
            writeln!(
                log,
                "{time} INFO SparkContext: Submitted application: {}",
                self.name
            )?;
            writeln!(
                log,
                "{time} INFO DiskBlockManager: Created local directory at {}",
                dir.display()
            )?;
            if self.state == ExecutorState::KilledAfterRegistering {
                writeln!(
                    log,
                    "{time} INFO BlockManager: Registering executor with local external shuffle service."
                )?;
            }
            writeln!(
                log,
                "{time} INFO BlockManager: Initialized BlockManager: BlockManagerId(1, node, 40001, None)"
            )?;
        }
        Ok(dir)
    }
}

/// Starts the stand-in for a live executor: a process that waits in `dir` until its input is closed.
fn spawn_process_in(dir: &Path) -> io::Result<Child> {
    Command::new(std::env::current_exe()?)
        .args(["logs", "-", "--config", "/dev/null"])
        .current_dir(dir)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
}
