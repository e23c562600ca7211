//! Processes and servers that play Spark's parts, for tests that need only their words.

use crate::support::server::always;
use crate::support::site::*;
use serde_json::{Value, json};
use std::process::{Command, Stdio};

pub const SUBMIT: &str = "org.apache.spark.deploy.SparkSubmit";

/// A shell that is called `java`, has `args` for its arguments, and waits for input that never comes.
pub fn jvm(
    site: &Site,
    args: &[&str],
    configure: impl FnOnce(&mut Command) -> &mut Command,
) -> Running {
    let java = site.outside.join("java");
    std::os::unix::fs::symlink("/bin/sh", &java).ok();
    let mut command = Command::new(java);
    in_scope(&mut command)
        .arg("-s")
        .args(args)
        .stdin(Stdio::piped());
    let child = configure(&mut command).spawn().unwrap();
    wait_for("its start", || {
        std::fs::read_to_string(format!("/proc/{}/cmdline", child.id()))
            .is_ok_and(|line| line.contains("java\0-s"))
    });
    Running(child)
}

/// The address of a Master that lists these applications.
pub fn master(running: Value, completed: Value) -> String {
    always(
        json!({"status": "ALIVE", "workers": [], "activeapps": running, "completedapps": completed}),
    )
}

/// A dead executor's shuffle in a Worker's root, which its log says that it registered.
pub fn registered_shuffle(site: &Site, app: &str) -> std::path::PathBuf {
    let dir = blockmgr_with_shuffle(&site.executor_dir());
    write(
        site.root.join(format!("work/{app}/0/stderr")),
        executor_log(&[&dir], true),
    );
    dir
}
