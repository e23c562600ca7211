//! Every rule that can free data, each with why it is sound and what it assumes of Spark.
//!
//! A proof lists the rules that it used, by these names. `docs/verdicts.md` has a line for each.

use crate::named::named_enum;

named_enum! {
    /// One step of a proof.
    Rule {
        // Its maker is gone.

        /// The kernel told `watch` which process made the directory, that process was a Spark JVM which chose the
        /// name itself, and it has ended. It assumes that no JVM takes over another's directory, which holds for
        /// every kind but `merge_manager` and a recovery volume.
        MakerEnded = "maker-ended",
        /// No JVM runs on this host at all. It assumes that only a JVM makes and keeps scratch. PySpark's Python
        /// is the exception, and has a hold of its own.
        NoLiveJvm = "no-live-jvm",
        /// No process has the library mapped, and no JVM can be between unpacking it and loading it. It assumes
        /// that a running JVM loads what it unpacks within a minute, and never loads that file a second time.
        LibraryUnused = "library-unused",
        /// The only processes that name the directory are another sparkdirs, the shell that started one, or a
        /// shell that was once in it. None of those reads the files on a job's behalf. It assumes nothing of
        /// Spark, because an executor's words always count.
        OnlyLookedAt = "only-looked-at",

        // A live JVM did not make it.

        /// The JVM has no Spark thread, and its whole class path and every jar that it has open were read and
        /// hold no Spark. It assumes that a class loader keeps its jars open.
        HasNoSpark = "has-no-spark",
        /// The JVM's main class is one of Spark's or YARN's daemons, which make no directory of this kind. It
        /// assumes that those daemons run no job's code, as is so from Spark 1.0 to 4.3.
        RoleMakesNone = "role-makes-none",
        /// The directory belongs to an account whose files this JVM cannot make. It assumes that Spark never
        /// changes the owner of its directories.
        OtherOwner = "other-owner",
        /// The JVM started after the directory was born. A copy is born later than its original, so moving a
        /// directory cannot defeat this. It assumes that Spark makes each directory afresh under a random name.
        StartedLater = "started-later",
        /// The JVM runs no context, or only contexts that started after this block directory was born. It assumes
        /// that a context's RPC threads start before its block directories are made, and last as long as they do.
        ContextStartedLater = "context-started-later",
        /// The JVM's log, registration or Python daemon names its block directories, and this is none of them. A
        /// plugin's second block manager is in no such record, so the directory must also show a whole block
        /// manager at work. It assumes that a JVM has only one of those at a time.
        RecordOmitsIt = "record-omits-it",
        /// The JVM's own block directory was found in the same folder by its birth, and this one shows a whole
        /// block manager at work. It assumes that each context makes one such directory in each local directory,
        /// between the start of its RPC threads and of its `RemoteBlock-temp` thread.
        OwnBlockDirBeside = "own-block-dir-beside",
        /// The JVM names its local directories, its own directory was found in each, and this one is in none. It
        /// assumes Spark's order of variables and settings, which a plugin's block manager follows too.
        WorksElsewhere = "works-elsewhere",
        /// The directory lies in a folder that a manager, or `run`, made for one job. Nothing ties the JVM to that
        /// folder, and it is known to work in another. It assumes that a job is told of such a folder by an
        /// argument, a variable, a setting or its working directory.
        OutsideEnclosure = "outside-enclosure",
        /// This `spark-*` is a main directory with a job's files in it, and the JVM's own main directory is
        /// beside it: by its log, or for a Worker by the paths that it gave to a running executor. It assumes
        /// one main directory for each JVM in each local directory.
        OwnMainDirOnRecord = "own-root-on-record",
        /// The same, where a driver's own main directory is found by the birth of its `userFiles-*`. It assumes
        /// that a driver makes that folder between the start of its `RemoteBlock-temp` thread and of its
        /// scheduler.
        OwnMainDirDated = "own-root-dated",
        /// The JVM's own `artifacts-*` was found in the same folder by its birth. It assumes that Spark 4 makes one
        /// for each JVM, within two seconds of starting a `Cleaner` thread.
        OwnArtifactsBeside = "own-artifacts-beside",
        /// The JVM is a Worker, and this `spark-*` holds a driver's or an executor's files. It assumes that a
        /// Worker puts nothing in its own main directory but `executor-*`.
        MainDirOfAJob = "root-of-a-job",

        // No shuffle service needs it.

        /// Neither it nor its executor's other directories have a shuffle or an RDD file, or one of an unknown name.
        /// It assumes that a service hands out nothing else, and writes only into `merge_manager`.
        NothingToServe = "nothing-to-serve",
        /// A NodeManager has renamed its tree in order to delete it. It assumes that YARN never renames one back, and
        /// that a service looks for files only under the paths that were registered.
        RenamedByYarn = "renamed-by-yarn",
        /// Its log or its stamp says that a driver made it. It assumes that only executors register with a service,
        /// which holds in local mode too.
        MadeByADriver = "made-by-a-driver",
        /// The log in its executor's sandbox has the whole start of the block manager, with no registration. It
        /// assumes that Spark logs the registration before the start's last line, through the same logger.
        StartedUnregistered = "started-unregistered",
        /// No service that could hold it runs, has it on record, or is known to have run here. It assumes that a
        /// service shows itself by its threads, its port or its database.
        NoService = "no-service",
        /// `--no-shuffle-service` says that this host runs none, and nothing that was observed says otherwise. It
        /// assumes that the operator is right about a service that has left no trace.
        OperatorSaysNoService = "operator-says-no-service",

        // Its application has ended.

        /// A manager lists the application as completed, or gives it a final state, and nothing says that it runs.
        /// It assumes that a manager never starts an application again under the same id.
        ListedAsEnded = "listed-as-ended",
        /// The shuffle service logged this directory's registration, and after that the application's removal. It
        /// assumes that a service forgets every executor of an application that it removes.
        ServiceRemovedIt = "service-removed-it",
        /// The active Master that launched the application no longer knows it. It assumes that a Master which is
        /// `ALIVE` lists every application that can still run a task.
        MasterOmitsIt = "master-omits-it",
        /// The active ResourceManager that gave out the id says that it has no such application. It assumes that
        /// it forgets only those that have finished.
        ResourceManagerOmitsIt = "resource-manager-omits-it",
        /// The leading Mesos master of this agent, which hides nothing from us, no longer knows the framework. It
        /// assumes that frameworks come back to a new leader within ten minutes.
        MesosOmitsIt = "mesos-omits-it",
        /// `--active-apps-command` printed a list of this manager's applications, without this one. It assumes that
        /// the operator's command lists all of them whenever it lists any.
        CommandOmitsIt = "command-omits-it",
        /// Nothing names the application of this `executor-*`, but its Master runs none at all. It assumes that a
        /// Worker makes one only for an application that its Master lists.
        MasterRunsNothing = "master-runs-nothing",
        /// Nothing names the application of this `executor-*`, but it was born with the sandbox of one that has
        /// ended, and before every one that runs. It assumes that a Worker makes it within five seconds of an
        /// application's first sandbox.
        LaunchHasEnded = "launch-has-ended",

        // Only some files go.

        /// These files are spills or uncommitted output in a dead executor's directory. It assumes that a service
        /// never hands out `temp_*` files, or those with a UUID after a shuffle file's name.
        PrivateFiles = "private-files",
        /// These files are jars in an ended application's sandbox, whose logs stay. It assumes that Spark has only
        /// copied them there.
        FetchedJars = "fetched-jars",
    }
}
