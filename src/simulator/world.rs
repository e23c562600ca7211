//! A node as it really is: its clock, its files, its processes, and who needs each directory.

use crate::fs::Mount;
use crate::host::fake::{Body, Tree};
use crate::model::{Entry, Time};
use crate::spark::kinds::Kind;
use std::collections::BTreeMap;

pub const SECOND: u64 = 1000;
pub const MINUTE: u64 = 60 * SECOND;
pub const HOUR: u64 = 60 * MINUTE;
pub const HOST: &str = "worker7";
/// A folder in which people keep things, and no Spark works.
pub const KEPT: &str = "/data/kept";
pub const JOB_USER: u32 = 1000;
pub const STRANGER: u32 = 1001;

/// An index into [`World::processes`].
pub type Pid = usize;
type PlannedAction = Box<dyn FnOnce(&mut World)>;

/// The true state of a simulated node. All times are milliseconds since boot.
pub struct World {
    pub random: fastrand::Rng,
    pub uptime: u64,
    /// The wall clock at boot, as it is set now.
    pub boot_millis: i64,
    /// Each time that the wall clock was set, by how much.
    pub clock_steps: Vec<i64>,
    /// The uptime at the first of those.
    pub first_step_at: Option<u64>,
    /// Only ordinary things happen in it, and no mishap.
    pub is_calm: bool,
    /// What happened, for whoever has to explain a loss.
    pub history: Vec<String>,
    planned: BTreeMap<(u64, usize), PlannedAction>,
    actions_planned: usize,
    pub files: Tree,
    pub mounts: Vec<Mount>,
    pub local_dirs: Vec<String>,
    pub tmp: String,
    pub processes: Vec<Proc>,
    pub clusters: Vec<Cluster>,
    pub apps: Vec<SimulatedApp>,
    /// Each directory and library that was made, by name.
    pub made: BTreeMap<String, Made>,
    pub process_hiding: Option<ProcessHiding>,
    /// `Some` if `--active-apps-command` is given, with the applications that it wrongly leaves out.
    pub command_omits: Option<Vec<usize>>,
    pub is_command_broken: bool,
    /// The command succeeds and prints no id, as when it asks a standby.
    pub is_command_silent: bool,
    /// The paths that sparkdirs cannot open, though their owners can.
    pub unreadable: Vec<String>,
}

/// What hides processes from sparkdirs.
#[derive(Clone, Copy, PartialEq)]
pub enum ProcessHiding {
    Hidepid,
    PidNamespace,
    NoProc,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum ProcState {
    #[default]
    Running,
    Stopped,
    Dead,
}

#[derive(Clone, Default)]
pub struct Proc {
    pub state: ProcState,
    pub parent: Option<Pid>,
    pub started: u64,
    pub uid: u32,
    pub args: Vec<String>,
    pub environment: Vec<String>,
    pub cgroup: String,
    /// A sandbox that it will come back to, though it has nothing open there.
    pub needs: Option<String>,
    /// For a pod: a folder of the host's, and where the pod has it.
    pub volume: Option<(String, String)>,
    pub cwd: Option<String>,
    /// The path under which a container shows its working directory.
    pub cwd_alias: Option<String>,
    /// Its standard error.
    pub log: Option<String>,
    pub logs_at_info: bool,
    pub open: Vec<String>,
    pub mapped: Vec<String>,
    /// Its threads, each with its start, and the context that it ends with.
    pub threads: Vec<(&'static str, u64, Option<usize>)>,
    pub ports: Vec<(u16, Option<usize>)>,
    /// The wall clock when its entry in `/proc` was set up.
    pub looked_up_at: Time,
    pub quirks: Quirks,
    pub local_dirs: Vec<String>,
    pub tmp: String,
    /// For each class loader, its main directories.
    pub main_dirs: BTreeMap<usize, Vec<String>>,
    pub contexts: Vec<SparkContext>,
    /// An executor's application and id.
    pub executor_of: Option<(usize, usize)>,
}

impl Proc {
    pub fn has_visible_threads(&self) -> bool {
        !self.quirks.unnamed_threads && !self.quirks.threads_missed
    }
}

/// How a process differs from the usual one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Quirks {
    pub unnamed_threads: bool,
    pub shortened_threads: bool,
    pub threads_missed: bool,
    pub no_perf_data: bool,
    pub runs_as_root: bool,
    pub in_user_namespace: bool,
    pub own_network: bool,
    pub uninspectable: bool,
    pub fixed_port: bool,
    pub is_spark_4: bool,
}

#[derive(Clone, Default)]
pub struct SparkContext {
    pub is_running: bool,
    pub loader: usize,
    /// What it deletes when it stops.
    pub dirs: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Manager {
    Standalone,
    Yarn,
    Mesos,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ServiceKind {
    None,
    /// In the Worker or the NodeManager.
    Embedded,
    /// In a process of its own, under Spark's main class.
    Separate,
    /// Under another main class, in a network namespace of its own, on another port.
    Wrapped,
    /// No JVM at all, on the usual port in a network namespace of its own.
    Native,
}

#[derive(Clone)]
pub struct Cluster {
    pub manager: Manager,
    /// Its address is given to sparkdirs.
    pub is_given: bool,
    pub has_this_host: bool,
    pub master_runs_here: bool,
    pub work_dir: String,
    pub local_dirs: Vec<String>,
    /// The Worker, the NodeManager or the agent.
    pub daemon: Option<Pid>,
    pub service: ServiceKind,
    pub service_process: Option<Pid>,
    pub has_database: bool,
    /// The service has a database open, but no registration reaches it, as on a full disk.
    pub loses_database_writes: bool,
    pub answers: AnswerMode,
    /// A log that named a directory was deleted or cut short.
    pub lost_a_log: bool,
    pub lost_a_sandbox: bool,
}

/// How a manager answers.
#[derive(Clone, Copy, PartialEq)]
pub enum AnswerMode {
    Fully,
    /// It has restarted, and no longer knows what ended before.
    Forgetfully,
    /// Mesos: it hides frameworks from us. YARN: every other request fails.
    InPart,
    /// Mesos: it has just been elected, and no framework is back yet.
    Recovering,
    Never,
}

#[derive(Clone)]
pub struct SimulatedApp {
    pub id: String,
    pub cluster: usize,
    pub started: u64,
    pub is_running: bool,
    pub logs_at_info: bool,
    pub uses_service: bool,
    pub executors: Vec<Pid>,
    /// The Worker that made them, and its `executor-*` directories.
    pub dirs: Option<(Pid, Vec<String>)>,
    /// By executor id, what the service has on record.
    pub registered: BTreeMap<usize, Vec<String>>,
}

/// The truth about one directory or library: who made it, when, and who needs it.
#[derive(Clone)]
pub struct Made {
    pub need: Need,
    pub maker: Option<Pid>,
    /// Its first birth, and when that was.
    pub birth: Time,
    pub uptime: u64,
    /// Its birth since it was last copied.
    pub copied_at: Option<Time>,
    /// For a main directory, the birth of its newest `userFiles-*`.
    pub user_files_born: Option<Time>,
    /// A link of its name stands where it was.
    pub is_linked: bool,
    /// A PySpark driver's Python, which needs the main directory for as long as it lives.
    pub python: Option<Pid>,
    /// Whatever else is true, someone needs it.
    pub is_always_needed: bool,
}

/// Who needs a directory, and so for how long.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Need {
    Never,
    /// A main directory, a temporary folder, an `artifacts-*` or a library.
    ByProcess(Pid),
    Blocks(Pid),
    ExecutorDir {
        worker: Pid,
        app: usize,
    },
}

impl World {
    pub fn new(seed: u64) -> Self {
        Self {
            random: fastrand::Rng::with_seed(seed),
            uptime: HOUR,
            boot_millis: 1_767_225_600_000,
            clock_steps: Vec::new(),
            first_step_at: None,
            is_calm: true,
            history: Vec::new(),
            planned: BTreeMap::new(),
            actions_planned: 0,
            files: Tree::default(),
            mounts: vec![mount("/", "ext4", "rw")],
            local_dirs: vec!["/data/1".into()],
            tmp: "/tmp".into(),
            processes: Vec::new(),
            clusters: Vec::new(),
            apps: Vec::new(),
            made: BTreeMap::new(),
            process_hiding: None,
            command_omits: None,
            is_command_broken: false,
            is_command_silent: false,
            unreadable: Vec::new(),
        }
    }

    /// Adds a line to the history.
    pub fn note(&mut self, what: impl std::fmt::Display) {
        self.history.push(format!(
            "{:>9.3}s {what}",
            (self.uptime - HOUR) as f64 / 1000.0
        ));
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(..100) < percent
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> Option<T> {
        self.random.choice(choices).cloned()
    }

    /// The wall clock, as coarse as a filesystem reads it.
    pub fn now(&self) -> Time {
        self.wall_time(self.uptime / 4 * 4)
    }

    pub fn wall_time(&self, uptime: u64) -> Time {
        Time((self.boot_millis + uptime as i64) * 1_000_000)
    }

    /// Plans `action` for `delay` milliseconds from now.
    pub fn after(&mut self, delay: u64, action: impl FnOnce(&mut Self) + 'static) {
        self.actions_planned += 1;
        self.planned.insert(
            (self.uptime + delay, self.actions_planned),
            Box::new(action),
        );
    }

    /// Plans an action of a process after a random delay. It is skipped if the process is stopped or dead by
    /// then.
    pub fn then(
        &mut self,
        pid: Pid,
        delay: std::ops::Range<u64>,
        action: impl FnOnce(&mut Self) + 'static,
    ) {
        let delay = self.random.u64(delay);
        self.after(delay, move |world| {
            if world.processes[pid].state == ProcState::Running {
                action(world);
            }
        });
    }

    /// Lets time pass, and carries out the planned actions that fall due.
    pub fn wait(&mut self, millis: u64) {
        let until = self.uptime + millis;
        while let Some(next) = self
            .planned
            .first_entry()
            .filter(|next| next.key().0 <= until)
        {
            let ((due, _), action) = next.remove_entry();
            self.uptime = due;
            action(self);
        }
        self.uptime = until;
    }

    pub fn spawn(&mut self, process: Proc) -> Pid {
        let (pid, quirks) = (self.processes.len(), format!("{:?}", process.quirks));
        let quirks: Vec<_> = quirks
            .split(['{', ',', '}'])
            .filter_map(|field| field.trim().strip_suffix(": true"))
            .collect();
        self.note(format!(
            "{pid} starts: {} {:?} {quirks:?}",
            process.args.join(" "),
            process.environment
        ));
        self.processes.push(Proc {
            started: self.uptime,
            looked_up_at: self.now(),
            ..process
        });
        self.processes.len() - 1
    }

    pub fn kill(&mut self, pid: Pid) {
        self.note(format!("{pid} is killed"));
        self.processes[pid].state = ProcState::Dead;
    }

    pub fn is_alive(&self, pid: Pid) -> bool {
        self.processes[pid].state != ProcState::Dead
    }

    pub fn uuid(&mut self) -> String {
        uuid::Uuid::from_u128(self.random.u128(..)).to_string()
    }

    pub fn mkdir(&mut self, path: &str, uid: u32) {
        self.files
            .make(path, Body::Dir(BTreeMap::new()), uid, self.now());
    }

    pub fn append(&mut self, path: &str, uid: u32, bytes: impl AsRef<[u8]>) {
        self.files
            .make(path, Body::File(Vec::new()), uid, self.now());
        if let Some(Body::File(content)) = self.files.get_mut(path).map(|file| &mut file.body) {
            content.extend(bytes.as_ref());
        }
    }

    /// Writes a file into a directory, if that is still there.
    pub fn write_in(&mut self, dir: &str, name: &str) {
        if let Some(uid) = self.files.get(dir).map(|dir| dir.stat.uid) {
            self.append(&format!("{dir}/{name}"), uid, "x");
        }
    }

    pub fn log_line(&mut self, path: &str, uid: u32, message: &str) {
        let time = chrono::DateTime::from_timestamp_nanos(self.now().0).format("%y/%m/%d %H:%M:%S");
        self.append(path, uid, format!("{time} INFO Spark: {message}\n"));
    }

    /// Makes `<folder>/<prefix>-<uuid>`, and returns its path.
    pub fn scratch(&mut self, folder: &str, prefix: &str, uid: u32, need: Need) -> String {
        let path = format!("{folder}/{prefix}-{}", self.uuid());
        self.mkdir(&path, uid);
        self.record(&path, need);
        path
    }

    /// Notes that `path` was made just now, and who needs it.
    pub fn record(&mut self, path: &str, need: Need) {
        let made = Made {
            need,
            maker: match need {
                Need::ByProcess(pid) | Need::Blocks(pid) => Some(pid),
                Need::ExecutorDir { worker, .. } => Some(worker),
                Need::Never => None,
            },
            birth: self.now(),
            uptime: self.uptime,
            copied_at: None,
            user_files_born: None,
            is_linked: false,
            python: None,
            is_always_needed: false,
        };
        self.note(format!("made {path}: {need:?}"));
        self.made.insert(last_name(path).into(), made);
    }

    /// Notes that someone needs a directory for good.
    pub fn mark_as_needed(&mut self, path: &str) {
        self.made
            .get_mut(last_name(path))
            .expect("a directory that was made")
            .is_always_needed = true;
    }

    /// Whether the application runs, or still has a live executor. One that has not yet heard of the end still
    /// reads the others' shuffle.
    pub fn is_app_alive(&self, app: &SimulatedApp) -> bool {
        app.is_running || app.executors.iter().any(|pid| self.is_alive(*pid))
    }

    /// The truth: would deleting this entry take something that is still needed? Its children are
    /// entries of their own.
    pub fn is_needed(&self, entry: &Entry) -> bool {
        let app = self
            .apps
            .iter()
            .find(|app| entry.place.app_id.as_deref() == Some(&app.id));
        let has_a_process = || {
            let mut live = self
                .processes
                .iter()
                .filter(|process| process.state != ProcState::Dead);
            live.any(|process| {
                process
                    .cwd
                    .as_ref()
                    .or(process.needs.as_ref())
                    .is_some_and(|cwd| std::path::Path::new(cwd).starts_with(&entry.path))
            })
        };
        match entry.kind {
            Kind::MergeManager | Kind::YarnAppcache => {
                !entry.place.abandoned && app.is_some_and(|app| self.is_app_alive(app))
            }
            // A supervised driver is started again from its directory.
            Kind::WorkDir => {
                has_a_process()
                    || entry.name().starts_with("driver-") && app.is_some_and(|app| app.is_running)
            }
            Kind::MesosRun | Kind::YarnDeleted => has_a_process(),
            Kind::YarnFilecache | Kind::YarnLogs => true,
            _ => self.is_scratch_needed(entry),
        }
    }

    fn is_scratch_needed(&self, entry: &Entry) -> bool {
        let made = &self.made[entry.name()];
        made.is_always_needed
            || entry.path.starts_with(KEPT)
            || made.python.is_some_and(|python| self.is_alive(python))
            || match made.need {
                Need::Never => false,
                Need::ByProcess(pid) => self.is_alive(pid),
                Need::Blocks(pid) => {
                    self.is_alive(pid) || self.is_served(pid) && entry.own().files > 0
                }
                Need::ExecutorDir { worker, app } => {
                    self.is_alive(worker) && self.apps[app].is_running
                }
            }
    }

    /// Whether a shuffle service holds this executor's directories for an application that is alive.
    pub fn is_served(&self, pid: Pid) -> bool {
        let Some((app, executor)) = self.processes[pid].executor_of else {
            return false;
        };
        self.is_app_alive(&self.apps[app]) && self.apps[app].registered.contains_key(&executor)
    }
}

pub fn last_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn words(line: &str) -> Vec<String> {
    line.split(' ').map(Into::into).collect()
}

pub fn mount(point: &str, fs_type: &str, options: &str) -> Mount {
    Mount {
        point: point.into(),
        device: point.into(),
        root: "/".into(),
        fs_type: fs_type.into(),
        options: options.into(),
        is_idmapped: false,
    }
}
