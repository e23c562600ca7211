//! The conditions that the proofs rest on, each with a name, so that a test can drop it.
//!
//! A [`super::Rule`] says why data may go. A premise is one thing that must be true for a rule to be sound.

macro_rules! premises {
    ($($(#[$doc:meta])+ $name:ident,)*) => {
        /// One condition that a proof rests on.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Premise {
            $($(#[$doc])* $name,)*
        }

        #[cfg(test)]
        impl Premise {
            pub const ALL: &[Self] = &[$(Self::$name,)*];
        }
    };
}

premises! {
    // Holds and visibility.

    /// No process has it open, mapped or mounted, stands in it, or names it. Whoever does may read it next,
    /// Spark or not, so this assumes nothing of Spark.
    NobodyUsesIt,
    /// No log that a live JVM writes announces it. Spark logs each block directory as it makes it, so such a
    /// line outweighs every inference.
    NoLiveLogNamesIt,
    /// It is in no volume of kubelet's, recovery volume or image layer. Those are kept for processes that do
    /// not exist yet, which no look at the live ones can reveal.
    NoOneElseKeepsIt,
    /// All of it was read, and nothing in it is excluded or someone's work. Spark writes no table into its
    /// scratch, so one there was put there to be kept.
    ContentsAreSparks,
    /// It lies in a known local directory, or shows no sign of having been copied or moved. Spark never does
    /// either, so whoever did wants it.
    ItIsWhereSparkPutIt,
    /// No Python that may belong to its driver still runs. PySpark reads shipped files and broadcast
    /// values from the main directory without its JVM, and holds none of them open.
    NoPythonMayUseIt,
    /// `/proc` hides no process, and we share the host's PID namespace. Every proof about a maker is a
    /// statement about all live processes.
    ProcessesAreVisible,
    /// Every process of its owner could be read. Spark's directories are used by processes of the account that
    /// made them.
    OwnerIsInspectable,
    /// Its filesystem is a local one that this host does not export. Another machine's JVMs are in no list that
    /// we can read.
    FilesystemIsLocal,
    /// It is not shared into a Kata or gVisor guest, whose processes are not in our `/proc`.
    NoGuestSharesIt,
    /// Everything nested in it may go too. A Worker's main directory is dead with its Worker, while a service
    /// still serves the block directories in it.
    ChildrenAreDead,
    /// The log or database was written by root, the directory's owner or its manager. Each of those could
    /// delete it without us, and anyone else could lie.
    SourceIsTrusted,

    // Believing a stamp.

    /// The process in the stamp has ended. Pid, start time and boot together name one process for ever.
    StampedMakerHasEnded,
    /// The stamped maker was a Spark JVM that chose the name itself. What `cp` made, or what a JVM made again
    /// for its Worker, may be a live JVM's.
    MakerWasSpark,
    /// The stamp was written in our PID and time namespaces. From others, a live maker would have another pid
    /// or start, and look dead.
    StampIsNumberedAsWeSee,

    // Clearing a live JVM.

    /// Every entry of the class path and every open jar was read. One that was not may hold Spark.
    ClasspathWasRead,
    /// The JVM gives its threads names, as HotSpot's `VM Thread` shows. Early Java 8 does not, and would seem
    /// to run no context.
    ThreadsHaveNames,
    /// No thread was missed in the listing. A missing marker or RPC thread would hide a context.
    ThreadListIsWhole,
    /// The JVM does not run as root, whose files can be given to any account.
    JvmIsNotRoot,
    /// No user namespace or idmapped mount turns the JVM's uid into the directory's owner, as happens in a pod
    /// with `hostUsers: false`.
    UidIsNotMapped,
    /// Something shows how far the wall clock was set since the JVM started. HotSpot makes its `hsperfdata`
    /// file at a moment that we also know by the boot clock.
    ClockIsMeasured,
    /// Every interval is widened by that step. Births are on the wall clock as it was, and threads' starts on
    /// the wall clock as it is.
    ClockStepIsAllowedFor,
    /// The JVM is not stopped or frozen. One that is may be halfway between two steps that Spark otherwise
    /// takes within moments.
    JvmIsRunning,
    /// The JVM is not in the sandbox that holds the directory. A job makes temporary folders there at any time.
    JvmIsNotInItsSandbox,
    /// The directory was not born while the JVM started a context. Of two that were, either may be its own.
    BornOutsideItsStart,
    /// No link of its name stands in a local directory, and no stamp says that a copier made it. What was moved
    /// has a new birth and place, and may still be a live JVM's.
    NoLinkStandsForIt,
    /// It has shuffle or RDD files, a registration, or another JVM's whole logged start. A plugin's second
    /// block manager has none of these, because it only spills.
    ItShowsABlockManager,
    /// A block directory that was born with the JVM's context is in the same folder. If none is, this one may
    /// be it, moved or restored.
    OwnIsFoundBeside,
    /// JVMs that started together have a directory each. Otherwise the one that was found may be the other
    /// JVM's.
    OwnIsNoRivals,
    /// No two of the JVM's local directories lead to one folder. If a disk was drained into another, it has two
    /// directories there.
    LocalDirsAreDistinct,
    /// The logged start does not begin on its file's first line. Spark logs one line for each disk, and a
    /// rotation may have cut off the first.
    RecordIsWhole,
    /// The directories in the record were born with the JVM's running context. An appended log also has the
    /// starts of earlier runs.
    RecordFitsItsStart,
    /// The JVM listens on the port in the start's last line. Two JVMs can write to one log in the same second.
    RecordFitsItsPort,
    /// The directory's folder is none of those that the JVM names, compared by inode.
    NamedDirsAreOthers,
    /// The JVM's own directory is in each folder that it names. That shows that we have read the setting which
    /// Spark used, and that none of those folders is a copy.
    OwnIsFoundInNamedDirs,
    /// No block directory in this folder was born with the JVM's context. A job's code can replace a setting,
    /// though not a variable.
    OwnIsNotBesideToo,
    /// No directory in this folder is dated before its own birth. A restored one has a new birth, which no
    /// longer gives away a folder that a job's code has added to its setting.
    NothingIsRestoredHere,
    /// None of the JVM's arguments, variables, settings, open files or mounts leads into the enclosure. A
    /// manager tells a job of its folder in one of those ways.
    JvmIsNotTiedToEnclosure,
    /// No block directory in the enclosure was born with the JVM's context. A job's code can choose any folder.
    OwnIsNotInEnclosure,
    /// The JVM is known to work somewhere else. That it shows no tie is not enough, because its code may have
    /// chosen this folder.
    OwnIsFoundOutsideEnclosure,
    /// The directory cannot date from an earlier context of the JVM. All but block directories stay where that
    /// context's code put them, and later contexts go on using them from elsewhere.
    NoEarlierContextMadeIt,
    /// The `spark-*` holds what only a main directory does. Spark gives the same name to temporary folders,
    /// which a JVM can make at any time.
    ItIsAMainDir,
    /// The JVM's `userFiles-*` are where its setting says. Main directories stay where the first context made
    /// them, and that one's code may have chosen otherwise.
    MainDirsFollowTheSetting,
    /// A main directory that is dated with the JVM's running context is in the same folder. If none is, this
    /// one may be it.
    OwnMainDirIsFoundBeside,
    /// The main directory was born after the JVM's scheduler started, by when a driver has made all of its own.
    BornAfterOwnMainDir,
    /// The main directory was not born with the one that a restarted context uses. A job's code can name one
    /// folder twice, and then has two main directories in it.
    NotMadeWithItsMainDir,
    /// The main directory has a driver's or an executor's files, and no `executor-*`. A stray file could lie in
    /// a Worker's main directory too.
    ItIsAJobsMainDir,
    /// An `artifacts-*` that was born with one of the JVM's `Cleaner` threads is in the same folder. If none
    /// is, this one may be it.
    OwnArtifactsAreFoundBeside,
    /// The library has lain unchanged for a minute. A JVM closes the file that it has unpacked before it maps
    /// it.
    LibraryIsNotNew,

    // The shuffle service.

    /// It has no shuffle or RDD file. Those are what a service hands out after the executor has gone.
    NothingIsServable,
    /// Every file in it has a name that we know. A later Spark or a plugin may serve others.
    NoUnknownFileName,
    /// No database or log says that it was registered. A service that restarts reads its database back, and
    /// serves it again.
    NothingRegisteredIt,
    /// The log has the start's last line. One that ends sooner may have lost the registration.
    LoggedStartIsFinished,
    /// No source that could hold its registration went unread.
    NoGapMayHideARecord,
    /// No running service could hold it. A service can fail to write its database, so absence from one proves
    /// nothing.
    NoServiceRuns,
    /// A JVM with a block server's threads and no block manager counts as a service. Vendors start one under
    /// main classes of their own.
    ServiceIsKnownByThreads,
    /// Whatever listens on port 7337 counts as a service. It may be a proxy for one whose process we cannot
    /// see.
    ServiceIsKnownByPort,
    /// Nothing says that a service belongs on this host. A Worker's or a NodeManager's goes down with its
    /// daemon, and its applications run on.
    NoServiceMayBeRestarting,

    // The end of an application.

    /// No process on this host was started for the application. That outweighs any list, which may be stale or
    /// another cluster's.
    NoProcessRunsIt,
    /// No source lists it as running. Two sources can disagree during a failover.
    NobodyListsItAsRunning,
    /// Every source that could speak of it gave an answer. The silent one might have said that it runs.
    EverySourceAnswered,
    /// The list has every application with a process on this host. One that lacks any is filtered, or another
    /// cluster's.
    ListHasWhatRunsHere,
    /// The list is one that would have a `driver-*` id. A Worker starts a supervised driver again in the same
    /// directory, and lists of applications never name it.
    ListCoversDrivers,
    /// The command's output has an id of this manager's shape, or says that nothing runs. A standby, a login
    /// page and a failed step all print no id, and exit 0.
    OutputIsAList,
    /// The manager has this host, and each of its Workers, as a member. Another cluster's manager knows none of
    /// our applications.
    ManagerListsThisHost,
    /// Every Master on this host was asked. All Masters give out ids of the same shape.
    NoOtherMasterRunsHere,
    /// A log, a sandbox, a stamp or the id itself shows that this manager launched it, or else it is a day old.
    /// Two clusters can share a host.
    TiedToThisManager,
    /// The Mesos master has led for ten minutes. A new leader learns of frameworks only as they come back.
    MesosMasterHasRecovered,
    /// The Mesos master has no rule that hides frameworks from us. It would leave them out without a word.
    MesosListIsUnfiltered,
    /// The line about the removal is in a service's log. A job can print the same words.
    RemovalIsTheServicesWord,
    /// The same logs have this directory's registration. A Worker also removes an idle application that still
    /// runs, and may have stopped logging before it came back.
    ServiceLoggedItsRegistration,
    /// No registration of the application follows the removal.
    RemovalCameLast,
    /// Every rotation of the service's log was read. An unread one may have a later registration.
    ServiceLogsAreWhole,
    /// The `executor-*` was born before every running application started, by the Master's clock and by ours,
    /// and no JVM here has seen ours being set. A Worker makes it only after that start.
    OlderThanEveryRunningApp,
    /// Every application whose sandbox was born just before the `executor-*` has ended. One of those is its
    /// own.
    LaunchedAppsHaveEnded,
    /// No process has the sandbox as its working directory, its cgroup or its container id. An idle one holds
    /// nothing else open there.
    NoProcessBelongsToIt,
}

#[cfg(test)]
thread_local! {
    /// The premise that this thread's judge takes for granted.
    pub static DROPPED: std::cell::Cell<Option<Premise>> = const { std::cell::Cell::new(None) };
}

impl Premise {
    /// Returns `is_true`. Only a test can make it return anything else.
    #[inline]
    pub fn holds(self, is_true: bool) -> bool {
        #[cfg(test)]
        if DROPPED.get() == Some(self) {
            return true;
        }
        is_true
    }

    /// Returns what speaks against the premise, if anything does.
    #[inline]
    pub fn objection<T>(self, found: Option<T>) -> Option<T> {
        if self.holds(found.is_none()) {
            None
        } else {
            found
        }
    }
}
