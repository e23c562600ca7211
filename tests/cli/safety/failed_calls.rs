//! Fails each system call of a real `clean --delete` in turn, and in bursts, beside every kind of protection.
//!
//! One run under `strace` lists the calls. Each is then failed by its name and the file that it is about, because
//! `strace` counts for each thread, and a count alone would hit the same few calls again and again.

use super::shuffle_service::registered_in;
use crate::support::server::always;
use crate::support::site::*;
use crate::support::standins::{SUBMIT, jvm};
use crate::support::watcher::{Maker, OBEY, WORKER, Watcher, watchable};
use serde_json::json;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Stdio;

/// The kernel cannot fail these, or the program has no way on if it does.
const NEVER_FAILED: &str = "!execve,exit,exit_group,futex,brk,munmap,madvise,mprotect,sched_yield,rt_sigreturn,\
    rt_sigprocmask,sigaltstack,set_robust_list,set_tid_address,rseq,arch_prctl,getpid,gettid,geteuid,getuid,getegid,\
    getgid,clock_gettime,clock_nanosleep,uname,close,fcntl";
/// Of the calls of one name on one file, this many of the first are failed.
const MOST_EACH: usize = 4;

struct Node {
    site: Site,
    /// A file in each directory that must survive, with what protects it.
    kept: Vec<(&'static str, PathBuf)>,
    /// It is made again for each run, so that every run has a removal to fail.
    dead: PathBuf,
    arguments: Vec<String>,
    _processes: (Vec<Running>, Maker),
}

/// Each protected directory has one protection and no other, so that the loss of any one shows.
fn node() -> Option<Node> {
    let mut site = watchable("tmpfs").filter(|_| has("strace"))?;
    let (root, outside) = (site.root.clone(), site.outside.clone());
    let shuffle = |folder: &Path| blockmgr_with_shuffle(folder).join("0c/shuffle_0_0_0.data");
    let dir_of = |file: &Path| file.ancestors().nth(2).unwrap().to_owned();
    let mut kept = Vec::new();
    let mut keep = |why, file: PathBuf| {
        kept.push((why, file.clone()));
        file
    };

    let watcher = Watcher::start(&site, &[]);
    let mut maker = Maker::start(std::process::Command::new("perl").arg(OBEY));
    keep(
        "a live maker's stamp",
        write(
            watcher
                .sees(&mut maker, &root, "blockmgr")
                .join("00/rdd_0_0"),
            "x",
        ),
    );
    watcher.stop();

    let open = keep("an open file", shuffle(&root));
    let stood_in = dir_of(&keep("a working directory", shuffle(&root)));
    let in_a_variable = dir_of(&keep("a variable", shuffle(&root)));
    let mut processes = vec![
        Running::idle(|sleep| sleep.stdin(std::fs::File::open(&open).unwrap())),
        Running::idle(|sleep| sleep.current_dir(&stood_in).env("DIR", &in_a_variable)),
    ];
    site.mount(
        "--bind",
        &dir_of(&keep("a mount", shuffle(&root))),
        &outside.join("volume"),
    );

    let logged = dir_of(&keep("a sandbox's log", shuffle(&root)));
    write(
        root.join(format!("work/{APP}/0/stderr")),
        executor_log(&[&logged], true),
    );
    let named_in_a_log = dir_of(&keep("a named log", shuffle(&root)));
    let log = write(outside.join("service.log"), "nothing yet\n");
    write(
        outside.join("service.log.1"),
        registration(APP, &named_in_a_log),
    );
    let in_a_workers_log = dir_of(&keep("a live Worker's log", shuffle(&root)));
    let workers_log = write(
        outside.join("logs/worker.out"),
        registration(APP, &in_a_workers_log),
    );
    let workers_log = std::fs::File::options()
        .append(true)
        .open(workers_log)
        .unwrap();
    processes.push(jvm(&site, &[WORKER], |command| command.stdout(workers_log)));
    let (_, in_a_database, its_app) = registered_in(&site, "registeredExecutors.ldb");
    keep("a database", in_a_database.join("0c/shuffle_0_0_0.data"));

    let excluded = dir_of(&keep("an exclusion", shuffle(&root.join("kept"))));
    let sibling = dir_of(&keep("an excluded sibling", shuffle(&root)));
    write(
        root.join("work/app-20260101000000-0002/0/stderr"),
        executor_log(&[&excluded, &sibling], false),
    );
    std::os::unix::fs::symlink(root.join("kept"), outside.join("link")).unwrap();
    keep(
        "an excluded file",
        write(root.join(named("spark")).join("notes.keep"), "x"),
    );
    keep(
        "a table",
        write(root.join(named("spark")).join("t/_SUCCESS"), "x"),
    );
    keep(
        "a fresh heap dump",
        write(root.join(named("spark")).join("a.hprof"), "x"),
    );
    age(
        &dir_of(&keep("a copy's date", shuffle(&root.join("saved")))),
        1,
    );
    keep("a mark", shuffle(&root.join("recovery")));
    sh(
        r#"setfattr -n user.sparkdirs.keep.recovery -v 1 "$1""#,
        &[&root.join("recovery")],
    );
    keep("YARN's delay", shuffle(&site.appcache(YARN_APP)));
    let delay = "<name>yarn.nodemanager.delete.debug-delay-sec</name><value>3600</value>";
    write(
        outside.join("hadoop/yarn-site.xml"),
        format!("<configuration><property>{delay}</property></configuration>"),
    );

    processes.push(jvm(&site, &[SUBMIT], |command| {
        std::os::unix::process::CommandExt::uid(command, JOB_UID)
    }));
    let of_a_live_jvm = dir_of(&keep("a live JVM", shuffle(&root)));
    sh(&format!(r#"chown -R {JOB_UID} "$1""#), &[&of_a_live_jvm]);

    let config = write(
        outside.join("config"),
        "version = 1\nexclude = ['link', '*.keep']\nmin-age = 0",
    );
    chmod(&config, 0o644);
    let master = always(json!({"status": "ALIVE", "workers": [], "activeapps": [{"id": APP}]}));
    let arguments = [
        ["--config", text(&config)],
        ["--log", text(&log)],
        ["--spark-master", &master],
        [
            "--active-apps-command",
            &format!("echo {APP} {YARN_APP}0 app-20260101000000-0002 {its_app}"),
        ],
        ["--threads", "1"],
        ["--assume-visible", text(&root)],
    ];
    Some(Node {
        arguments: arguments.concat().into_iter().map(Into::into).collect(),
        dead: root.join(named("blockmgr")),
        site,
        kept,
        _processes: (processes, maker),
    })
}

impl Node {
    /// Returns the trace. `$$` in `options` is the pid of the binary, which `strace -D` lets keep the shell's.
    fn clean_under_strace(&self, options: &str) -> String {
        write(self.dead.join("00/broadcast_0"), "x");
        let trace = self.site.home.path().join("trace");
        let script = format!(r#"exec strace -D -f -qq -y -o "$0" {options} "$@""#);
        let mut command = std::process::Command::new("sh");
        in_scope(&mut command)
            .args([
                "-c",
                &script,
                text(&trace),
                env!("CARGO_BIN_EXE_sparkdirs"),
                "clean",
                "--delete",
                "-q",
            ])
            .args(&self.arguments)
            .env("HADOOP_CONF_DIR", self.site.outside.join("hadoop"))
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let child = command.spawn().unwrap();
        let own_dir = format!("/proc/{}/", child.id());
        // The pipes end only once `strace` has.
        let said = child.wait_with_output().unwrap().stderr;
        let trace =
            String::from_utf8_lossy(&std::fs::read(trace).unwrap()).replace(&own_dir, "/proc/$$/");
        for (why, file) in &self.kept {
            let failed = Vec::from_iter(trace.lines().filter(|line| line.contains("INJECTED")));
            assert!(
                exists(file),
                "lost in spite of {why}: {options}\n{failed:#?}\n{}",
                String::from_utf8_lossy(&said)
            );
        }
        trace
    }

    /// How often each call was made on each file, or on none.
    fn calls(&self) -> BTreeMap<(String, Option<String>), usize> {
        let trace = self.clean_under_strace(&format!("-e 'trace={NEVER_FAILED}'"));
        assert!(!exists(&self.dead), "with no failure, what is dead must go");
        let ours = Vec::from_iter(
            self._processes
                .0
                .iter()
                .map(|process| process.0.id())
                .chain([self._processes.1.pid()]),
        );
        let mut calls = BTreeMap::new();
        for line in trace.lines() {
            let Some((name, arguments)) = line
                .split_once(' ')
                .and_then(|(_, call)| call.trim().split_once('('))
            else {
                continue;
            };
            let file = file_in(arguments);
            // Other tests' processes come and go, and are out of this one's scope.
            let pid =
                file.and_then(|file| file.strip_prefix("/proc/")?.split('/').next()?.parse().ok());
            // The loader's and the runtime's.
            let is_not_ours = file.is_some_and(|file| {
                ["/lib", "/usr/", "/sys/", "/etc/ld."]
                    .iter()
                    .any(|start| file.starts_with(start))
            });
            if !is_not_ours
                && name
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
                && pid.is_none_or(|pid| ours.contains(&pid))
            {
                *calls
                    .entry((name.to_owned(), file.map(Into::into)))
                    .or_default() += 1;
            }
        }
        calls
    }
}

/// The first whole path among a call's arguments, or else that of its first descriptor.
fn file_in(arguments: &str) -> Option<&str> {
    let first = arguments.split([',', ')']).next()?;
    let of_descriptor = first
        .split_once("</")
        .filter(|(descriptor, _)| *descriptor != "AT_FDCWD");
    let start = match of_descriptor {
        Some((descriptor, _)) => descriptor.len() + 1,
        None => arguments.find("\"/")? + 1,
    };
    arguments[start..].split(['"', '>']).next()
}

#[test]
fn no_failed_call_frees_anything() {
    let Some(node) = node() else { return };
    let (calls, mut runs, mut failed) = (node.calls(), 0, 0);
    for (position, ((name, file), count)) in calls.iter().enumerate() {
        let path = file
            .as_ref()
            .map_or(String::new(), |file| format!(r#"-P "{file}""#));
        let error = ["EIO", "ENOMEM", "EMFILE"][position % 3];
        let mut fail = |when: &str| {
            let options = format!(
                "--seccomp-bpf {path} -e trace={name} -e inject={name}:error={error}:when={when}"
            );
            let was_failed = node.clean_under_strace(&options).contains("INJECTED");
            runs += 1;
            failed += usize::from(was_failed);
            was_failed
        };
        let in_one_thread = (1..=*count.min(&MOST_EACH))
            .take_while(|when| fail(&when.to_string()))
            .count();
        if in_one_thread > 1 {
            fail("1+");
        }
    }
    // As when memory or descriptors run out for a moment: every call that can fail does.
    for first in (1..120).step_by(3) {
        let calls = "%file,read,pread64,getdents64,fstat";
        let when = format!("{first}..{}", first + 4);
        node.clean_under_strace(&format!(
            "-e trace={calls} -e inject={calls}:error=ENOMEM:when={when}"
        ));
    }
    println!(
        "{failed} of {runs} runs had a call fail, of {} kinds",
        calls.len()
    );
    assert!(failed * 2 > runs && calls.len() > 100, "{failed} of {runs}");
}
