//! A running `watch`, and processes that make directories under it.

use crate::support::client::{address_in, get};
use crate::support::site::*;
use crate::support::standins::SUBMIT;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub const STAMP: &str = "security.sparkdirs";
pub const EXECUTOR: &str = "org.apache.spark.executor.CoarseGrainedExecutorBackend";
pub const WORKER: &str = "org.apache.spark.deploy.worker.Worker";

/// A filesystem of its own, so that `watch` hears of no other test.
pub fn watchable(kind: &str) -> Option<Site> {
    let has_tools = is_root() && has("perl") && (kind == "tmpfs" || has(&format!("mkfs.{kind}")));
    has_tools.then(|| Site::on_filesystem(kind))
}

pub fn attribute(path: &Path, name: &str) -> Option<Vec<u8>> {
    let mut value = [0; 4096];
    let length = rustix::fs::lgetxattr(path, name, &mut value[..]).ok()?;
    Some(value[..length].into())
}

pub fn is_stamped(path: &Path) -> bool {
    attribute(path, STAMP).is_some()
}

pub struct Watcher {
    process: Running,
    pid: Pid,
    pub events: PathBuf,
    out: PathBuf,
    err: PathBuf,
}

impl Watcher {
    /// On the site's root.
    pub fn start(site: &Site, args: &[&str]) -> Self {
        Self::with_only(site, &[&[text(&site.root)], args].concat())
    }

    pub fn with_only(site: &Site, args: &[&str]) -> Self {
        Self::recording_in(site, &site.home.path().join("events"), args)
    }

    pub fn recording_in(site: &Site, events: &Path, args: &[&str]) -> Self {
        let [out, err] = ["out", "err"].map(|name| site.home.path().join(name));
        let child = site
            .command(&[&["watch", "--events", text(events)], args].concat())
            .stdout(File::create(&out).unwrap())
            .stderr(File::create(&err).unwrap())
            .spawn()
            .unwrap();
        let mut process = Running(child);
        wait_for("watch to start", || {
            let said = fs::read_to_string(&err).unwrap();
            assert_eq!(process.0.try_wait().unwrap(), None, "{said}");
            said.contains("sparkdirs: watching ")
        });
        Self {
            pid: site.cleaner_in(&process.0),
            process,
            events: events.into(),
            out,
            err,
        }
    }

    pub fn pid(&self) -> i32 {
        self.pid.as_raw_pid()
    }

    pub fn out(&self) -> String {
        fs::read_to_string(&self.out).unwrap()
    }

    pub fn err(&self) -> String {
        fs::read_to_string(&self.err).unwrap()
    }

    /// The reply to a request for `path`. It must have been started with `--listen`.
    pub fn page(&self, path: &str) -> String {
        get(&address_in(&self.err()).unwrap(), path)
    }

    /// Waits until `/healthz` has these words, with the status that goes with them.
    pub fn wait_for_health(&self, words: &str) {
        wait_for(&format!("/healthz to say {words}"), || {
            let reply = self.page("/healthz");
            reply.contains(words) && reply.starts_with("HTTP/1.1 200") == (words == "ok")
        });
    }

    /// Does `work` while `watch` is stopped, so that it hears of all of it late.
    pub fn while_paused<T>(&self, work: impl FnOnce() -> T) -> T {
        kill_process(self.pid, Signal::STOP).unwrap();
        wait_for("the stop", || {
            let status = fs::read_to_string(format!("/proc/{}/status", self.pid())).unwrap();
            status.contains("State:\tT")
        });
        let result = work();
        kill_process(self.pid, Signal::CONT).unwrap();
        result
    }

    /// The whole lines so far, without those of the history, which come at times of their own.
    pub fn lines(&self) -> Vec<Value> {
        let history = ["usage", "watched", "shortage", "would-delete", "came-back"];
        let mut lines = self.all_lines();
        lines.retain(|line| history.iter().all(|kind| line["event"] != *kind));
        lines
    }

    pub fn all_lines(&self) -> Vec<Value> {
        let text = fs::read_to_string(&self.events).unwrap_or_default();
        let lines = text
            .split_inclusive('\n')
            .filter(|line| line.ends_with('\n'));
        lines
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect()
    }

    pub fn wait_for(&self, event: &str, dir: &Path) -> Value {
        let is_it = |line: &Value| line["event"] == event && line["path"] == *dir.to_string_lossy();
        let mut found = None;
        wait_for(&format!("{event} of {dir:?}"), || {
            found = self.all_lines().into_iter().find(is_it);
            found.is_some()
        });
        found.unwrap()
    }

    /// Has `maker` make a directory, and waits until that is recorded.
    pub fn sees(&self, maker: &mut Maker, folder: &Path, prefix: &str) -> PathBuf {
        let dir = maker.make(folder, prefix);
        self.wait_for("made", &dir);
        dir
    }

    /// Returns what it wrote to standard error.
    pub fn stop(mut self) -> String {
        kill_process(self.pid, Signal::TERM).unwrap();
        let status = self.process.0.wait().unwrap();
        assert_eq!(status.code(), Some(0), "{}", self.err());
        self.err()
    }
}

/// Perl under the name `java`. Unlike a shell, it makes a directory without starting another process.
pub struct Maker(Running);

/// Runs each line of its input, and answers with a line.
pub const OBEY: &str = r#"-e$|=1;while(<STDIN>){eval;print"$@\n"}"#;

pub fn java(site: &Site) -> PathBuf {
    let java = site.outside.join("java");
    std::os::unix::fs::symlink("/usr/bin/perl", &java).ok();
    java
}

impl Maker {
    pub fn driver(site: &Site, name: &str) -> Self {
        Self::jvm(site, &[SUBMIT, "--name", name, "job.py"], |command| command)
    }

    pub fn jvm(
        site: &Site,
        args: &[&str],
        configure: impl FnOnce(&mut Command) -> &mut Command,
    ) -> Self {
        Self::start(configure(Command::new(java(site)).arg(OBEY).args(args)))
    }

    /// The command ends in Perl with [`OBEY`].
    pub fn start(command: &mut Command) -> Self {
        // What the test has set itself is kept.
        let local_dirs = command
            .get_envs()
            .find(|(name, _)| *name == "SPARK_LOCAL_DIRS");
        let local_dirs =
            local_dirs.and_then(|(name, value)| Some((name.to_owned(), value?.to_owned())));
        let piped = in_scope(command)
            .envs(local_dirs)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let mut maker = Self(Running(piped.spawn().unwrap()));
        maker.run("1");
        maker
    }

    pub fn pid(&self) -> u32 {
        self.0.0.id()
    }

    #[track_caller]
    pub fn run(&mut self, perl: &str) {
        let (child, mut error) = (&mut self.0.0, String::new());
        writeln!(child.stdin.as_mut().unwrap(), "{perl}").unwrap();
        let mut answers = BufReader::new(child.stdout.as_mut().unwrap());
        answers.read_line(&mut error).unwrap();
        assert_eq!(error, "\n");
    }

    /// Starts something that does not return.
    pub fn begin(&mut self, perl: &str) {
        writeln!(self.0.0.stdin.as_mut().unwrap(), "{perl}").unwrap();
    }

    pub fn is_alive(&mut self) -> bool {
        self.0.0.try_wait().unwrap().is_none()
    }

    pub fn mkdir(&mut self, dir: &Path) {
        let bytes = dir.as_os_str().as_encoded_bytes().iter();
        let hex: String = bytes.map(|byte| format!("{byte:02x}")).collect();
        self.run(&format!("mkdir(pack('H*', '{hex}')) or die $!"));
    }

    pub fn make(&mut self, folder: &Path, prefix: &str) -> PathBuf {
        let dir = folder.join(named(prefix));
        self.mkdir(&dir);
        dir
    }
}
