//! What a JVM's main class and thread names mean.

/// The ports of a driver's web UI, which takes the first that is free.
pub const UI_PORTS: std::ops::RangeInclusive<u16> = 4040..=4056;

/// What a JVM is, where its main class says so.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    Master,
    ResourceManager,
    HistoryServer,
    Worker,
    NodeManager,
    ShuffleService,
    Executor,
    /// The ApplicationMaster of a client-mode job on YARN. It has RPC threads, but never a context.
    ExecutorLauncher,
    /// A driver that a Worker launched. It has one RPC environment besides those of its contexts.
    DriverWrapper,
    /// Any other driver, or anything that could embed one.
    #[default]
    Other,
}

impl Role {
    pub fn of_command_line(args: &[String]) -> Self {
        let class = main_class(args).and_then(|class| class.strip_prefix("org.apache."));
        let is_given_a_job = args.iter().any(|arg| arg == "--class");
        match class.unwrap_or_default() {
            "spark.deploy.master.Master" => Self::Master,
            "spark.deploy.history.HistoryServer" => Self::HistoryServer,
            "spark.deploy.worker.Worker" => Self::Worker,
            "spark.deploy.worker.DriverWrapper" => Self::DriverWrapper,
            "spark.deploy.yarn.ExecutorLauncher" if !is_given_a_job => Self::ExecutorLauncher,
            "spark.deploy.ExternalShuffleService"
            | "spark.deploy.mesos.MesosExternalShuffleService" => Self::ShuffleService,
            "spark.executor.CoarseGrainedExecutorBackend"
            | "spark.executor.YarnCoarseGrainedExecutorBackend"
            | "spark.scheduler.cluster.k8s.KubernetesExecutorBackend" => Self::Executor,
            "hadoop.yarn.server.resourcemanager.ResourceManager" => Self::ResourceManager,
            "hadoop.yarn.server.nodemanager.NodeManager" => Self::NodeManager,
            _ => Self::Other,
        }
    }

    /// Whether it may run users' code, and so a block manager.
    pub fn runs_jobs(self) -> bool {
        matches!(self, Self::Executor | Self::DriverWrapper | Self::Other)
    }
}

/// The first argument that is neither an option nor an option's value.
fn main_class(args: &[String]) -> Option<&str> {
    from_main_class(args).first().map(String::as_str)
}

/// The main class or the jar, and the arguments that it is given.
pub fn from_main_class(args: &[String]) -> &[String] {
    let takes_value = [
        "-cp",
        "-classpath",
        "--class-path",
        "-p",
        "--module-path",
        "--add-opens",
        "--add-exports",
        "--add-modules",
    ];
    let is_class =
        |pair: &[String]| !pair[1].starts_with('-') && !takes_value.contains(&pair[0].as_str());
    let before = args.windows(2).position(is_class);
    before.map_or(&[], |before| &args[before + 1..])
}

/// A thread whose presence, or whose start time, says something about its JVM's directories.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ThreadKind {
    /// HotSpot's `VM Thread`. If this one has its name, then the JVM passes all thread names to the kernel.
    Vm,
    /// Starts with a context's RPC environment, before its block manager, and lasts as long.
    EventLoop,
    /// Accepts a driver's RPC connections. Each RPC environment has at most one.
    RpcBoss,
    OtherRpc,
    /// `RemoteBlock-temp-file-clean-thread`, which a block manager starts just after it has made its
    /// directories.
    Marker,
    /// `dag-scheduler-event-loop`, which a driver starts after it has made its main `spark-*` directories.
    Scheduler,
    /// Hands out blocks, for a block manager or for a shuffle service.
    ShuffleServer,
    /// Spark 4 starts one as it makes its `artifacts-*`. Other libraries start some too.
    Cleaner,
    /// Any other thread that runs only while a context does.
    OtherContext,
}

/// The beginnings of thread names. The first that fits decides.
const THREADS: [(&str, ThreadKind); 18] = [
    ("VM Thread", ThreadKind::Vm),
    ("rpc-boss-", ThreadKind::RpcBoss),
    ("rpc-", ThreadKind::OtherRpc),
    ("dispatcher-", ThreadKind::OtherRpc),
    ("netty-rpc-", ThreadKind::OtherRpc),
    ("RemoteBlock-tem", ThreadKind::Marker),
    ("dag-scheduler-e", ThreadKind::Scheduler),
    ("shuffle-boss", ThreadKind::ShuffleServer),
    ("shuffle-server", ThreadKind::ShuffleServer),
    ("Cleaner-", ThreadKind::Cleaner),
    // Akka's, before Spark 1.6.
    ("sparkDriver", ThreadKind::OtherContext),
    ("sparkExecutor", ThreadKind::OtherContext),
    ("spark-akka", ThreadKind::OtherContext),
    ("spark-listener", ThreadKind::OtherContext),
    ("Spark Context", ThreadKind::OtherContext),
    ("block-manager-", ThreadKind::OtherContext),
    ("driver-heartbea", ThreadKind::OtherContext),
    ("executor-heartb", ThreadKind::OtherContext),
];

/// How many bytes begin a shortened thread name. The kernel keeps 15 bytes of a name. JDKs after 25 keep the
/// first 7, `..` and the last 6.
const SHORTENED_HEAD: usize = 7;

impl ThreadKind {
    pub fn of_name(name: &str) -> Option<Self> {
        let shortened = name
            .split_at_checked(SHORTENED_HEAD)
            .and_then(|(head, rest)| Some((head, rest.strip_prefix("..")?)));
        match shortened {
            None if name.starts_with("dispatcher-even") => Some(Self::EventLoop),
            None => THREADS
                .iter()
                .find(|(start, _)| name.starts_with(start))
                .map(|(_, kind)| *kind),
            Some(("dispatc", tail)) if tail.contains("op-") => Some(Self::EventLoop),
            // Netty's pools end in two numbers. `shuffle-exchange-1`, which outlives its context, ends in one.
            Some(("shuffle", tail)) if tail.matches('-').count() < 2 => None,
            // A shortened client passes for a server here, because its name may have lost the word.
            Some((head, _)) => {
                let fits = |start: &str| start.starts_with(head) || head.starts_with(start);
                THREADS
                    .iter()
                    .find(|(start, _)| fits(start))
                    .map(|(_, kind)| *kind)
            }
        }
    }

    pub fn is_rpc(self) -> bool {
        matches!(self, Self::EventLoop | Self::RpcBoss | Self::OtherRpc)
    }

    /// Whether a JVM that has such a thread may be running a context.
    pub fn is_of_a_context(self) -> bool {
        !matches!(self, Self::Vm | Self::Cleaner | Self::ShuffleServer)
    }
}

/// Whether this names the thread on which Hadoop runs Spark's shutdown hooks, in either spelling.
pub fn is_a_shutdown_hook(thread: &str) -> bool {
    thread.starts_with("shutdown-hook") || thread.starts_with("shutdow..")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_daemons_class_among_the_arguments_gives_no_role() {
        let role = |line: &str| {
            Role::of_command_line(&line.split(' ').map(String::from).collect::<Vec<_>>())
        };
        assert_eq!(
            role("java -cp /x/* -Xmx1g org.apache.spark.deploy.master.Master --port 1"),
            Role::Master
        );
        assert_eq!(
            role(
                "java -cp x org.apache.spark.deploy.SparkSubmit --class org.apache.spark.deploy.master.Master"
            ),
            Role::Other
        );
    }

    #[test]
    fn a_thread_is_known_in_either_spelling() {
        let threads = [
            (
                "RemoteBlock-temp-file-clean-thread",
                Some(ThreadKind::Marker),
            ),
            ("dispatcher-event-loop-0", Some(ThreadKind::EventLoop)),
            ("dispatcher-event-loop-127", Some(ThreadKind::EventLoop)),
            ("dispatcher-BlockManagerMaster", Some(ThreadKind::OtherRpc)),
            ("dag-scheduler-event-loop", Some(ThreadKind::Scheduler)),
            ("shuffle-boss-6-1", Some(ThreadKind::ShuffleServer)),
            ("shuffle-server-12-34", Some(ThreadKind::ShuffleServer)),
            ("executor-heartbeater", Some(ThreadKind::OtherContext)),
            ("shuffle-exchange-0", None),
            ("Reference Handler", None),
        ];
        for (name, kind) in threads {
            let shortened = format!("{}..{}", &name[..7], &name[name.len() - 6..]);
            assert_eq!(
                [&name[..15], &shortened].map(ThreadKind::of_name),
                [kind; 2],
                "{name}"
            );
        }
    }
}
