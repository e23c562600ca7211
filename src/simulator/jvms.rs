//! What drivers and executors do, in the order and at the pace of real Spark.

use super::world::{
    JOB_USER, Need, Pid, Proc, ProcState, SECOND, SparkContext, World, last_name, words,
};

pub const SPARK_CLASSPATH: &str = "/opt/spark/classes";

pub fn java(main_and_arguments: &str) -> Vec<String> {
    words(&format!("java -cp {SPARK_CLASSPATH} {main_and_arguments}"))
}

impl World {
    /// A `spark-submit` or a notebook of the job user's, which works in the node's local directories.
    pub fn usual_driver(&self) -> Proc {
        Proc {
            uid: JOB_USER,
            args: java("org.apache.spark.deploy.SparkSubmit"),
            local_dirs: self.local_dirs.clone(),
            tmp: self.tmp.clone(),
            ..Proc::default()
        }
    }

    pub fn start_jvm(&mut self, process: Proc) -> Pid {
        let pid = self.spawn(process);
        self.then(pid, 10..300, move |world| {
            world.start_threads(pid, None, &["java"]);
            world.then(pid, 5..40, move |world| {
                if !world.processes[pid].quirks.no_perf_data {
                    let perf_data = format!("/run/hsperfdata_user/{pid}");
                    world.append(&perf_data, 0, "");
                    world.processes[pid].mapped.push(perf_data);
                }
                world.then(pid, 10..200, move |world| {
                    world.start_threads(pid, None, &["VM Thread"])
                });
            });
        });
        pid
    }

    /// Starts a driver and then its context. `downloads` is what `spark-submit` fetches into its temporary
    /// folder.
    pub fn start_driver(&mut self, process: Proc, downloads: Option<&'static str>) -> Pid {
        let pid = self.start_jvm(process);
        self.then(pid, 600..3 * SECOND, move |world| {
            world.make_temporary(pid, downloads);
            world.then(pid, 500..2 * SECOND, move |world| {
                world.start_context(pid, 0, false)
            });
        });
        pid
    }

    pub fn start_threads(&mut self, pid: Pid, context: Option<usize>, names: &[&'static str]) {
        let now = self.uptime;
        self.processes[pid]
            .threads
            .extend(names.iter().map(|name| (*name, now, context)));
    }

    pub fn log_info(&mut self, pid: Pid, message: &str) {
        let process = &self.processes[pid];
        if let (Some(log), true) = (process.log.clone(), process.logs_at_info) {
            self.log_line(&log, process.uid, message);
        }
    }

    /// Plans a step of a context's life, which is dropped if the context has stopped.
    fn in_context(
        &mut self,
        (pid, context): (Pid, usize),
        delay: std::ops::Range<u64>,
        step: fn(&mut Self, (Pid, usize)),
    ) {
        self.then(pid, delay, move |world| {
            if world.processes[pid].contexts[context].is_running {
                step(world, (pid, context));
            }
        });
    }

    /// Starts a context. One that `hangs` makes its block directories, and gets no further.
    pub fn start_context(&mut self, pid: Pid, loader: usize, hangs: bool) {
        let context = self.processes[pid].contexts.len();
        self.processes[pid].contexts.push(SparkContext {
            is_running: true,
            loader,
            dirs: Vec::new(),
        });
        if self.processes[pid].executor_of.is_some() {
            self.start_threads(pid, Some(context), &["rpc-client-3-1"]);
        } else {
            self.start_threads(
                pid,
                Some(context),
                &["rpc-boss-3-1", "dispatcher-event-loop-0"],
            );
            let port = self.random.u16(30_000..40_000);
            self.processes[pid].ports.push((port, Some(context)));
        }
        if hangs {
            return self.in_context((pid, context), 30..900, Self::make_block_dirs);
        }
        self.in_context((pid, context), 30..900, |world, at| {
            world.make_block_dirs(at);
            world.in_context(at, 1..150, Self::finish_block_manager);
        });
    }

    fn make_block_dirs(&mut self, (pid, context): (Pid, usize)) {
        for local_dir in self.processes[pid].local_dirs.clone() {
            let dir = self.scratch(
                &local_dir,
                "blockmgr",
                self.processes[pid].uid,
                Need::Blocks(pid),
            );
            self.log_info(pid, &format!("Created local directory at {dir}"));
            self.processes[pid].contexts[context].dirs.push(dir);
        }
    }

    fn finish_block_manager(&mut self, at: (Pid, usize)) {
        self.start_threads(at.0, Some(at.1), &["RemoteBlock-temp-file-clean-thread"]);
        if self.chance(10) {
            self.in_context(at, 100..60 * SECOND, Self::use_plugins);
        }
        if self.processes[at.0].executor_of.is_some() {
            return self.in_context(at, 100..600, |world, at| {
                world.start_threads(at.0, Some(at.1), &["dispatcher-event-loop-0"]);
                world.register_with_service(at.0);
                world.initialize(at);
                world.start_threads(at.0, Some(at.1), &["executor-heartbeater"]);
                world.in_context(at, 100..3 * SECOND, Self::fetch_jar);
            });
        }
        self.in_context(at, 5..200, |world, (pid, context)| {
            let main_dirs = world.main_dirs_of(pid, world.processes[pid].contexts[context].loader);
            let main_dir = world.pick(&main_dirs).expect("a local directory");
            let (user_files, now) = (
                format!("{main_dir}/userFiles-{}", world.uuid()),
                world.now(),
            );
            world
                .made
                .get_mut(last_name(&main_dir))
                .expect("it was made")
                .user_files_born = Some(now);
            world.mkdir(&user_files, world.processes[pid].uid);
            world.processes[pid].contexts[context].dirs.push(user_files);
            world.in_context((pid, context), 30..400, |world, at| {
                world.start_threads(at.0, Some(at.1), &["dag-scheduler-event-loop"]);
                world.initialize(at);
                if world.chance(40) {
                    world.make_pyspark_folder(at);
                }
                world.in_context(at, 3 * SECOND..9 * SECOND, Self::start_sql_session);
            });
        });
    }

    /// Makes a `pyspark-*` in any of the main directories, which need not be the one that has `userFiles-*`.
    fn make_pyspark_folder(&mut self, (pid, context): (Pid, usize)) {
        let main_dirs = self.main_dirs_of(pid, self.processes[pid].contexts[context].loader);
        let main_dir = self.pick(&main_dirs).expect("a local directory");
        let folder = format!("{main_dir}/pyspark-{}", self.uuid());
        self.mkdir(&folder, self.processes[pid].uid);
        let python = self.processes[pid]
            .parent
            .filter(|parent| self.processes[*parent].args[0] == "python3");
        self.made
            .get_mut(last_name(&main_dir))
            .expect("it was made")
            .python = python;
    }

    /// A plugin makes a block directory of its own in each local directory, and only spills into it.
    pub fn start_second_block_manager(&mut self, pid: Pid, context: usize) {
        let before = self.block_dirs_of(pid, context).len();
        self.make_block_dirs((pid, context));
        for dir in self.block_dirs_of(pid, context).split_off(before) {
            // No service is told of it.
            self.record(&dir, Need::ByProcess(pid));
            let spill = format!("0c/temp_local_{}", self.uuid());
            self.write_in(&dir, &spill);
        }
    }

    fn initialize(&mut self, (pid, context): (Pid, usize)) {
        let port = if self.processes[pid].quirks.fixed_port {
            7079
        } else {
            self.random.u16(40_000..60_000)
        };
        self.start_threads(pid, Some(context), &["shuffle-boss-6-1"]);
        self.processes[pid].ports.push((port, Some(context)));
        let id = self.processes[pid]
            .executor_of
            .map_or("driver".into(), |(_, id)| id.to_string());
        self.log_info(
            pid,
            &format!("Initialized BlockManager: BlockManagerId({id}, host, {port}, None)"),
        );
        self.in_context((pid, context), 100..2 * SECOND, |world, (pid, context)| {
            let name = if world.chance(15) {
                "0c/shuffle_0_0_0.arrow"
            } else {
                "0c/shuffle_0_0_0.data"
            };
            let disks = world.processes[pid].local_dirs.len();
            for dir in world.block_dirs_of(pid, context).into_iter().take(disks) {
                world.write_in(&dir, name);
            }
        });
    }

    pub fn block_dirs_of(&self, pid: Pid, context: usize) -> Vec<String> {
        let dirs = self.processes[pid]
            .contexts
            .get(context)
            .into_iter()
            .flat_map(|context| &context.dirs);
        dirs.filter(|dir| dir.contains("/blockmgr-"))
            .cloned()
            .collect()
    }

    /// The main `spark-*` directories of one class loader. The first call makes them.
    pub fn main_dirs_of(&mut self, pid: Pid, loader: usize) -> Vec<String> {
        if !self.processes[pid].main_dirs.contains_key(&loader) {
            let mut main_dirs = Vec::new();
            for local_dir in self.processes[pid].local_dirs.clone() {
                let main_dir = self.scratch(
                    &local_dir,
                    "spark",
                    self.processes[pid].uid,
                    Need::ByProcess(pid),
                );
                self.files
                    .get_mut(&main_dir)
                    .into_iter()
                    .for_each(|main_dir| main_dir.stat.mode &= !0o077);
                main_dirs.push(main_dir);
            }
            self.processes[pid].main_dirs.insert(loader, main_dirs);
        }
        self.processes[pid].main_dirs[&loader].clone()
    }

    /// Makes Gluten's and Hudi's directories. They keep these until the JVM exits, even if its context stops.
    fn use_plugins(&mut self, (pid, _): (Pid, usize)) {
        let process = self.processes[pid].clone();
        let gluten = process.local_dirs.iter().map(|dir| (dir, "gluten"));
        for (folder, prefix) in gluten.chain([(&process.tmp, "hudi-BITCASK")]) {
            self.scratch(folder, prefix, process.uid, Need::ByProcess(pid));
        }
    }

    /// An executor fetches the job's jar. Its first task does that, and fetches its own code from the driver's
    /// block manager.
    fn fetch_jar(&mut self, (pid, context): (Pid, usize)) {
        self.start_threads(pid, Some(context), &["shuffle-client-7-1"]);
        let main_dir = self.main_dirs_of(pid, 0).swap_remove(0);
        self.write_in(&main_dir, "11700000000000_lock");
        self.log_info(
            pid,
            &format!("Fetching spark://driver/job.jar to {main_dir}/fetchFileTemp1.tmp"),
        );
    }

    fn start_sql_session(&mut self, (pid, _): (Pid, usize)) {
        let process = &self.processes[pid];
        if process.quirks.is_spark_4
            && !process
                .threads
                .iter()
                .any(|(name, ..)| *name == "Cleaner-0")
        {
            self.scratch(
                &process.tmp.clone(),
                "artifacts",
                process.uid,
                Need::ByProcess(pid),
            );
            self.start_threads(pid, None, &["Cleaner-0"]);
        }
    }

    pub fn stop_context(&mut self, pid: Pid, context: usize) {
        self.note(format!("{pid} stops context {context}"));
        let process = &mut self.processes[pid];
        process.contexts[context].is_running = false;
        process.threads.retain(|(_, _, of)| *of != Some(context));
        process.ports.retain(|(_, of)| *of != Some(context));
        for dir in std::mem::take(&mut process.contexts[context].dirs) {
            self.files.take(&dir);
            // A copy that was linked to stays behind.
            self.made
                .get_mut(last_name(&dir))
                .into_iter()
                .for_each(|made| made.need = Need::Never);
        }
    }

    pub fn make_temporary(&mut self, pid: Pid, file: Option<&str>) -> String {
        let process = &self.processes[pid];
        let dir = self.scratch(
            &process.tmp.clone(),
            "spark",
            process.uid,
            Need::ByProcess(pid),
        );
        file.into_iter().for_each(|name| self.write_in(&dir, name));
        dir
    }

    /// Copies an archive to a temporary folder and unpacks it. The copy is open until it is unpacked, and of no
    /// use afterwards.
    pub fn add_archive(&mut self, pid: Pid) {
        let mut dirs = self.processes[pid]
            .contexts
            .iter()
            .flat_map(|context| &context.dirs);
        let Some(user_files) = dirs.find(|dir| dir.contains("/userFiles-")).cloned() else {
            return;
        };
        let copy = self.make_temporary(pid, Some("env.zip"));
        self.processes[pid].open.push(format!("{copy}/env.zip"));
        self.then(pid, 50..3 * SECOND, move |world| {
            world.write_in(&user_files, "environment/lib.so");
            world.processes[pid]
                .open
                .retain(|file| !file.starts_with(&copy));
            world
                .made
                .get_mut(last_name(&copy))
                .expect("it was made")
                .need = Need::Never;
        });
    }

    pub fn unpack_library(&mut self, pid: Pid) {
        let path = format!(
            "{}/liblz4-java-{}.so",
            self.processes[pid].tmp.clone(),
            self.random.u64(1 << 40..1 << 60)
        );
        self.append(&path, self.processes[pid].uid, "x");
        self.record(&path, Need::ByProcess(pid));
        self.then(pid, 1..20 * SECOND, move |world| {
            world.processes[pid].mapped.push(path)
        });
    }

    /// A driver that is running and has started a context at some time.
    pub fn some_driver(&mut self) -> Option<Pid> {
        let is_driver = |process: &Proc| {
            process.state == ProcState::Running
                && process.executor_of.is_none()
                && !process.contexts.is_empty()
        };
        let drivers: Vec<_> = (0..self.processes.len())
            .filter(|pid| is_driver(&self.processes[*pid]))
            .collect();
        self.pick(&drivers)
    }
}
