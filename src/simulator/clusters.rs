//! What Workers, NodeManagers, Mesos agents and shuffle services do.

use super::database;
use super::jvms::java;
use super::world::{
    HOST, JOB_USER, Manager, Need, Pid, Proc, ProcState, SECOND, ServiceKind, SimulatedApp, World,
    words,
};

/// When the first cluster's ResourceManager first started. The second cluster's is older.
pub const YARN_TIMESTAMP: u64 = 1_700_000_000_000;

pub fn mesos_leader(cluster: usize) -> String {
    uuid::Uuid::from_u128(cluster as u128).to_string()
}

pub fn web_port(cluster: usize) -> u16 {
    8080 + cluster as u16
}

pub fn worker_port(worker: Pid) -> u16 {
    20_000 + worker as u16
}

impl World {
    pub fn start_master(&mut self, cluster: usize) {
        let ports = vec![(web_port(cluster), None)];
        self.start_jvm(Proc {
            uid: JOB_USER,
            args: java("org.apache.spark.deploy.master.Master"),
            ports,
            ..Proc::default()
        });
    }

    /// The address of a cluster's Master. On the nodes with two disks, both clusters spell it alike, as two
    /// Compose stacks would.
    pub fn master_url(&self, cluster: usize) -> String {
        let number = if self.local_dirs.len() > 1 {
            0
        } else {
            cluster
        };
        format!("spark://master{number}:7077")
    }

    pub fn start_daemon(&mut self, index: usize) {
        let cluster = self.clusters[index].clone();
        let (work_dir, local_dirs) = (&cluster.work_dir, cluster.local_dirs.join(","));
        self.mkdir(work_dir, JOB_USER);
        let mut daemon = Proc {
            uid: JOB_USER,
            local_dirs: cluster.local_dirs.clone(),
            ..Proc::default()
        };
        match cluster.manager {
            Manager::Standalone => {
                daemon.args = java(&format!(
                    "org.apache.spark.deploy.worker.Worker --work-dir {work_dir} {}",
                    self.master_url(index)
                ));
                if self.chance(70) {
                    daemon
                        .environment
                        .push(format!("SPARK_LOCAL_DIRS={local_dirs}"));
                }
            }
            Manager::Yarn => {
                let property = |name: &str, value: &str| {
                    format!(
                        "<property><name>yarn.nodemanager.{name}</name><value>{value}</value></property>"
                    )
                };
                let site = format!("/etc/yarn{index}/yarn-site.xml");
                self.files.take(&site);
                self.append(
                    &site,
                    0,
                    format!(
                        "<configuration>{}{}</configuration>",
                        property("local-dirs", &local_dirs),
                        property("log-dirs", work_dir)
                    ),
                );
                daemon.args = java("org.apache.hadoop.yarn.server.nodemanager.NodeManager");
                daemon
                    .environment
                    .push(format!("HADOOP_CONF_DIR=/etc/yarn{index}"));
            }
            Manager::Mesos => daemon.args = words(&format!("mesos-agent --work_dir={work_dir}")),
        }
        let pid = if cluster.manager == Manager::Mesos {
            self.spawn(daemon)
        } else {
            self.start_jvm(daemon)
        };
        self.clusters[index].daemon = Some(pid);
        if cluster.service == ServiceKind::Embedded {
            self.become_service(index, pid);
        }
    }

    pub fn start_service(&mut self, index: usize) {
        let mut process = Proc {
            uid: JOB_USER,
            ..Proc::default()
        };
        let service = self.clusters[index].service;
        process.quirks.own_network = service != ServiceKind::Separate;
        process.args = match service {
            ServiceKind::None | ServiceKind::Embedded => return,
            ServiceKind::Separate => java("org.apache.spark.deploy.ExternalShuffleService"),
            ServiceKind::Wrapped => java("com.example.ShuffleDaemon"),
            ServiceKind::Native => words("shuffle-server"),
        };
        let pid = if service == ServiceKind::Native {
            self.spawn(process)
        } else {
            self.start_jvm(process)
        };
        self.become_service(index, pid);
    }

    fn become_service(&mut self, index: usize, pid: Pid) {
        let service = self.clusters[index].service;
        self.clusters[index].service_process = Some(pid);
        self.start_threads(pid, None, &["shuffle-boss-1-1"]);
        let (logs_at_info, log) = (
            self.chance(50) && service != ServiceKind::Native,
            self.service_log(index),
        );
        self.append(&log, JOB_USER, "");
        let process = &mut self.processes[pid];
        process.ports.push((
            if service == ServiceKind::Wrapped {
                17337
            } else {
                7337
            },
            None,
        ));
        (process.log, process.logs_at_info) = (Some(log), logs_at_info);
        self.store_registrations(index);
    }

    pub fn service_log(&self, cluster: usize) -> String {
        format!("/data/logs{cluster}/shuffle.out")
    }

    pub fn database_of(&self, cluster: usize) -> String {
        format!("/data/state{cluster}/registeredExecutors.ldb")
    }

    fn store_registrations(&mut self, cluster: usize) {
        let is_written = self.clusters[cluster].has_database;
        if !is_written && !self.clusters[cluster].loses_database_writes {
            return;
        }
        let apps = self
            .apps
            .iter()
            .filter(|app| app.cluster == cluster && is_written);
        let files = database::files(apps.flat_map(|app| {
            app.registered
                .iter()
                .map(|(id, dirs)| (app.id.as_str(), *id, &dirs[..]))
        }));
        let database = self.database_of(cluster);
        self.files.take(&database);
        for (name, bytes) in files {
            self.append(&format!("{database}/{name}"), JOB_USER, bytes);
        }
        if let Some(service) = self.clusters[cluster].service_process {
            self.processes[service].open = vec![format!("{database}/000003.log")];
        }
    }

    /// `pid`, if that process is neither stopped nor dead.
    pub fn live(&self, pid: Option<Pid>) -> Option<Pid> {
        pid.filter(|pid| self.processes[*pid].state == ProcState::Running)
    }

    /// Starts an application with no executor yet, and returns its index.
    pub fn submit(&mut self, cluster: usize) -> usize {
        let number = self.apps.len();
        let id = match self.clusters[cluster].manager {
            Manager::Standalone => format!("app-20260101000000-{number:04}"),
            Manager::Yarn => format!(
                "application_{}_{number:04}",
                YARN_TIMESTAMP - cluster as u64
            ),
            Manager::Mesos => format!("{}-{number:04}", mesos_leader(cluster)),
        };
        self.add_app(id, cluster)
    }

    fn add_app(&mut self, id: String, cluster: usize) -> usize {
        let (logs_at_info, uses_service) = (
            self.chance(55),
            self.clusters[cluster].service != ServiceKind::None && self.chance(80),
        );
        let (executors, registered) = Default::default();
        self.apps.push(SimulatedApp {
            id,
            cluster,
            started: self.uptime,
            is_running: true,
            logs_at_info,
            uses_service,
            executors,
            dirs: None,
            registered,
        });
        self.apps.len() - 1
    }

    /// Adds a supervised driver that has failed, and that its Worker is about to run again.
    pub fn supervise_driver(&mut self, cluster: usize) {
        let id = format!("driver-20260101000000-{:04}", self.apps.len());
        self.append(
            &format!("{}/{id}/stderr", self.clusters[cluster].work_dir),
            JOB_USER,
            "failed\n",
        );
        self.add_app(id, cluster);
    }

    pub fn launch_executor(&mut self, app: usize) -> Option<Pid> {
        let cluster = self.clusters[self.apps[app].cluster].clone();
        let daemon = self
            .live(cluster.daemon)
            .filter(|daemon| self.processes[*daemon].started + SECOND < self.uptime)?;
        let (app_id, number) = (self.apps[app].id.clone(), self.apps[app].executors.len());
        let mut executor = Proc {
            uid: JOB_USER,
            parent: Some(daemon),
            args: java(&format!(
                "org.apache.spark.executor.CoarseGrainedExecutorBackend --app-id {app_id} --executor-id {number}"
            )),
            logs_at_info: self.apps[app].logs_at_info,
            tmp: self.tmp.clone(),
            executor_of: Some((app, number)),
            ..Proc::default()
        };
        let sandbox = match cluster.manager {
            Manager::Standalone => self.prepare_on_worker(app, daemon, &mut executor),
            Manager::Yarn => self.prepare_container(app, &mut executor),
            Manager::Mesos => self.prepare_mesos_run(app, &mut executor),
        };
        self.mkdir(&sandbox, JOB_USER);
        let log = executor
            .log
            .get_or_insert(format!("{sandbox}/stderr"))
            .clone();
        self.append(&log, JOB_USER, "");
        executor.cwd = Some(sandbox);
        let pid = self.start_jvm(executor);
        self.apps[app].executors.push(pid);
        self.then(pid, 600..3 * SECOND, move |world| {
            world.make_temporary(pid, Some("resources.json"));
            world.start_context(pid, 0, false);
        });
        Some(pid)
    }

    /// Sets up a Worker's executor, and returns its sandbox. The next two do the same for YARN and Mesos.
    fn prepare_on_worker(&mut self, app: usize, worker: Pid, executor: &mut Proc) -> String {
        let SimulatedApp {
            id,
            executors,
            cluster,
            ..
        } = &self.apps[app];
        let sandbox = format!(
            "{}/{id}/{}",
            self.clusters[*cluster].work_dir,
            executors.len()
        );
        let command = format!(
            "Spark Executor Command: \"java\" \"--worker-url\" \"spark://Worker@{HOST}:{}\"\n",
            worker_port(worker)
        );
        self.append(&format!("{sandbox}/stderr"), JOB_USER, command);
        if self.apps[app]
            .dirs
            .as_ref()
            .is_none_or(|(maker, _)| *maker != worker)
        {
            let main_dirs = self.main_dirs_of(worker, 0);
            let dirs = main_dirs
                .iter()
                .map(|main_dir| {
                    self.scratch(
                        main_dir,
                        "executor",
                        JOB_USER,
                        Need::ExecutorDir { worker, app },
                    )
                })
                .collect();
            self.apps[app].dirs = Some((worker, dirs));
        }
        executor.local_dirs = self.apps[app].dirs.clone().expect("they were just made").1;
        executor.environment.push(format!(
            "SPARK_EXECUTOR_DIRS={}",
            executor.local_dirs.join(":")
        ));
        sandbox
    }

    fn prepare_container(&mut self, app: usize, executor: &mut Proc) -> String {
        let SimulatedApp {
            id,
            executors,
            cluster,
            uses_service,
            ..
        } = self.apps[app].clone();
        let container = format!(
            "{}_01_{:06}",
            id.replace("application", "container"),
            executors.len()
        );
        executor.local_dirs = self.clusters[cluster]
            .local_dirs
            .iter()
            .map(|dir| format!("{dir}/usercache/etl/appcache/{id}"))
            .collect();
        let sandbox = format!("{}/{container}", executor.local_dirs[0]);
        executor.tmp = format!("{sandbox}/tmp");
        executor.log = Some(format!(
            "{}/{id}/{container}/stderr",
            self.clusters[cluster].work_dir
        ));
        if self.chance(80) {
            executor.environment = vec![
                format!("CONTAINER_ID={container}"),
                format!("LOCAL_DIRS={}", executor.local_dirs.join(",")),
            ];
        }
        if uses_service && self.chance(30) {
            self.mkdir(
                &format!("{}/merge_manager/00", executor.local_dirs[0]),
                JOB_USER,
            );
        }
        sandbox
    }

    fn prepare_mesos_run(&mut self, app: usize, executor: &mut Proc) -> String {
        let SimulatedApp {
            id,
            executors,
            cluster,
            uses_service,
            ..
        } = self.apps[app].clone();
        let run = self.uuid();
        let sandbox = format!(
            "{}/slaves/S0/frameworks/{id}/executors/{}/runs/{run}",
            self.clusters[cluster].work_dir,
            executors.len()
        );
        executor.local_dirs = if uses_service {
            self.local_dirs.clone()
        } else {
            vec![sandbox.clone()]
        };
        executor.tmp = sandbox.clone();
        if self.chance(40) {
            executor.cwd_alias = Some("/mnt/mesos/sandbox".into());
        }
        executor.environment.push(format!(
            "MESOS_SANDBOX={}",
            executor.cwd_alias.as_ref().unwrap_or(&sandbox)
        ));
        sandbox
    }

    pub fn register_with_service(&mut self, pid: Pid) {
        let Some((app, executor)) = self.processes[pid]
            .executor_of
            .filter(|(app, _)| self.apps[*app].uses_service)
        else {
            return;
        };
        self.log_info(
            pid,
            "Registering executor with local external shuffle service.",
        );
        self.start_threads(pid, Some(0), &["shuffle-client-4-1"]);
        let (cluster, dirs) = (self.apps[app].cluster, self.block_dirs_of(pid, 0));
        let Some(service) = self.live(self.clusters[cluster].service_process) else {
            return self.kill(pid);
        };
        let (id, list) = (&self.apps[app].id, dirs.join(", "));
        let line = format!(
            "Registered executor AppExecId{{appId={id}, execId={executor}}} with ExecutorShuffleInfo{{localDirs=[{list}], subDirsPerLocalDir=64}}"
        );
        self.log_info(service, &line);
        self.apps[app].registered.insert(executor, dirs);
        self.store_registrations(cluster);
    }

    /// The service forgets an application. It may fail to delete the directories, and here it always does.
    pub fn remove_from_service(&mut self, app: usize) {
        let cluster = self.apps[app].cluster;
        if let Some(service) = self.live(self.clusters[cluster].service_process) {
            self.log_info(
                service,
                &format!(
                    "Application {} removed, cleanupLocalDirs = true",
                    self.apps[app].id
                ),
            );
            self.apps[app].registered.clear();
            self.store_registrations(cluster);
        }
    }

    /// Ends an application. One that `lingers` leaves its executors running for now.
    pub fn end_app(&mut self, app: usize, lingers: bool) {
        self.apps[app].is_running = false;
        if lingers {
            return;
        }
        self.apps[app]
            .executors
            .clone()
            .into_iter()
            .for_each(|pid| self.kill(pid));
        if self.clusters[self.apps[app].cluster].service == ServiceKind::Embedded {
            self.remove_from_service(app);
        }
        if let Some((worker, dirs)) = self.apps[app].dirs.clone()
            && self.is_alive(worker)
        {
            dirs.iter().for_each(|dir| drop(self.files.take(dir)));
        }
    }

    pub fn some_running_app(&mut self) -> Option<usize> {
        let running: Vec<_> = (0..self.apps.len())
            .filter(|app| self.apps[*app].is_running && !self.apps[*app].id.starts_with("driver-"))
            .collect();
        self.pick(&running)
    }
}
